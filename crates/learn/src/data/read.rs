//! Reading labelled rows, and the unlabelled inputs of a corpus.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tables::{Column, Row, Rows};

use super::labels::labels_in;
use super::{Dataset, Labels, Truth};
use crate::{Error, Kind, Result, Span};

/// The share of a list's first lines that must look like URLs for it to be a list of them.
const URL_SHARE: f32 = 0.8;

/// The rows that show which columns a file has. JSON Lines has no header to ask.
const FIRST_ROWS: usize = 200;

/// Other names of the `url` column, best first, in training and in scoring.
pub const URL_HEADINGS: &[&str] = &["urls", "link", "links", "uri", "href", "domain", "host", "hostname"];
/// Other names of the `text` column, likewise.
pub const TEXT_HEADINGS: &[&str] =
    &["texts", "sentence", "body", "content", "message", "description", "title"];

const COLUMNS: [Column; 5] = [
    Column::optional("url").aliases(URL_HEADINGS),
    Column::optional("text"),
    Column::optional(TEXT_HEADINGS[0]).aliases(TEXT_HEADINGS),
    Column::optional("label").aliases(&["labels", "class", "category", "target"]),
    Column::optional("spans"),
];
const URL: usize = 0;
const TEXT: usize = 1;
const OTHER_PROSE: usize = 2;
const LABEL: usize = 3;
const SPANS: usize = 4;

/// A table's rows, and what its first ones show.
struct Table {
    name: String,
    first: Vec<tables::Result<Row>>,
    rest: Rows,
}

impl Table {
    fn open(path: &Path, columns: &[Column]) -> Result<Self> {
        let mut rest = Rows::open(path, columns)?;
        let (name, mut first) = (rest.name().to_string(), Vec::new());
        for row in rest.by_ref().take(FIRST_ROWS) {
            first.push(if row.as_ref().is_err_and(tables::Error::is_bad_row) { row } else { Ok(row?) });
        }
        if first.iter().all(Result::is_err) {
            return Err(first.into_iter().find_map(Result::err).map_or_else(|| no_rows(&name), Error::from));
        }
        Ok(Self { name, first, rest })
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.first.iter().flatten().filter_map(move |row| row.filled(column))
    }

    fn has(&self, column: usize) -> bool {
        self.cells(column).next().is_some()
    }

    /// The column to read. A `url` beside a `text` is only where the text came from, unless URLs are wanted.
    fn input(&self, wanted: Option<Kind>) -> Result<(usize, Kind)> {
        let order = match wanted {
            Some(Kind::Url) => [URL, TEXT, OTHER_PROSE],
            Some(Kind::Text) => [TEXT, OTHER_PROSE, URL],
            None => [TEXT, URL, OTHER_PROSE],
        };
        let column = order.into_iter().find(|&column| self.has(column)).ok_or_else(|| {
            Error::unusable(
                &self.name,
                "no column is named `url` or `text`; put one of those names in the header row",
            )
        })?;
        Ok((column, wanted.unwrap_or(if column == URL { Kind::Url } else { Kind::Text })))
    }

    fn rows(self) -> impl Iterator<Item = tables::Result<Row>> {
        self.first.into_iter().chain(self.rest)
    }
}

fn no_rows(file: &str) -> Error {
    Error::unusable(file, "it has no usable rows")
}

impl Dataset {
    /// Reads a table with the columns `url` or `text`, and `label` or `spans`. Bad rows go to `skip`.
    pub fn read(path: &Path, kind: Option<Kind>, skip: &mut dyn FnMut(Error)) -> Result<Self> {
        let table = Table::open(path, &COLUMNS)?;
        let (file, (column, kind), has_labels) = (table.name.clone(), table.input(kind)?, table.has(LABEL));
        if !has_labels && !table.has(SPANS) {
            return Err(Error::unusable(file, "no column is named `label`; put that name in the header row"));
        }
        let (mut inputs, mut places, mut labels, mut spans) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for row in table.rows() {
            let Some(mut row) = good_row(row, skip)? else { continue };
            let taken = match (row.get(column).trim(), row.get(LABEL).trim()) {
                ("", _) => Err(format!("the row has no `{}`", ["url", "text", "text"][column])),
                (_, "") if has_labels => Err("the row has no `label`".to_owned()),
                (_, label) if has_labels => {
                    labels.push(labels_in(label));
                    Ok(())
                }
                _ => parse_spans(row.get(SPANS), row.get(column)).map(|parsed| spans.push(parsed)),
            };
            match taken {
                Ok(()) => {
                    inputs.push(row.take(column));
                    places.push((row.line(), row.sheet().cloned()));
                }
                Err(problem) => skip(Error::unusable(format!("{file}, {}", row.place()), problem)),
            }
        }
        if inputs.is_empty() {
            return Err(no_rows(&file));
        }
        let truth = match has_labels {
            true => {
                Truth::Classes(Labels::from_rows(&labels).map_err(|problem| Error::unusable(&file, problem))?)
            }
            false => Truth::Spans(spans),
        };
        let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        let (lines, sheets) = places.into_iter().unzip();
        Ok(Self { name, kind, inputs, truth, file, lines, sheets })
    }
}

fn good_row(row: tables::Result<Row>, skip: &mut dyn FnMut(Error)) -> Result<Option<Row>> {
    match row {
        Err(error) if error.is_bad_row() => {
            skip(error.into());
            Ok(None)
        }
        row => Ok(Some(row?)),
    }
}

/// Offsets in a file count code points.
fn parse_spans(json: &str, text: &str) -> Result<Vec<Span>, String> {
    #[derive(Deserialize)]
    struct Written {
        #[serde(rename = "type", alias = "label")]
        label: String,
        start: usize,
        end: usize,
    }
    let written: Vec<Written> = serde_json::from_str(json)
        .map_err(|error| format!("`spans` is not a list of type, start and end: {error}"))?;
    let bytes: Vec<usize> = text.char_indices().map(|(byte, _)| byte).chain([text.len()]).collect();
    let convert = |Written { label, start, end }| match (bytes.get(start), bytes.get(end)) {
        (Some(&from), Some(&to)) if from < to => Ok(Span { label, range: from..to }),
        _ => Err(format!("the span {start}-{end} is empty or lies outside the text")),
    };
    written.into_iter().map(convert).collect()
}

/// Whether a file is a table with a column of labels.
pub fn has_labels(path: &Path) -> bool {
    Table::open(path, &COLUMNS).is_ok_and(|table| table.has(LABEL))
}

/// Streams the inputs of a table or a plain list, and returns their kind. Bad rows go to `skip`.
pub(super) fn read_inputs(
    files: &[PathBuf],
    mut kind: Option<Kind>,
    skip: &mut dyn FnMut(Error),
    mut take: impl FnMut(String) -> Result<()>,
) -> Result<Kind> {
    for file in files {
        kind = Some(read_inputs_of(file, kind, skip, &mut take)?);
    }
    kind.ok_or_else(|| Error::Settings("there is no data to train on".into()))
}

fn read_inputs_of(
    path: &Path,
    kind: Option<Kind>,
    skip: &mut dyn FnMut(Error),
    mut take: impl FnMut(String) -> Result<()>,
) -> Result<Kind> {
    let table = Table::open(path, &[COLUMNS[URL], COLUMNS[TEXT].or_lines(), COLUMNS[OTHER_PROSE]])?;
    let (column, named) = table.input(kind)?;
    let like_urls =
        table.cells(column).filter(|input| input.contains('.') && !input.contains(char::is_whitespace));
    let is_url_list = like_urls.count() as f32 >= URL_SHARE * table.cells(column).count() as f32;
    for row in table.rows() {
        if let Some(input) =
            good_row(row, skip)?.map(|mut row| row.take(column)).filter(|input| !input.is_empty())
        {
            take(input)?;
        }
    }
    Ok(kind.unwrap_or(if is_url_list { Kind::Url } else { named }))
}
