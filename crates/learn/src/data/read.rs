//! Reading labelled rows, and the unlabelled inputs of a corpus.

use std::path::Path;

use serde::Deserialize;
use tables::{Column, Row, Rows};

use super::classes::{class_of, classes_of};
use super::{Dataset, Labels, Truth};
use crate::{Error, Kind, Result, Span};

const MAX_CLASSES: usize = 1000;
/// The share of a list's first lines that must look like URLs for it to be a list of them.
const URL_SHARE: f32 = 0.8;

const URL: Column = Column::optional("url").aliases(&["urls", "link", "uri", "domain"]);
const TEXT: Column =
    Column::optional("text").aliases(&["texts", "sentence", "body", "content", "message", "description"]);
const LABEL: Column = Column::optional("label").aliases(&["labels", "class", "category", "target"]);
const SPANS: Column = Column::optional("spans");

/// Which of the first two columns to read.
fn input_column(rows: &Rows, wanted: Option<Kind>) -> Result<(usize, Kind)> {
    let fails = |problem| Err(Error::unusable(rows.name(), problem));
    match (rows.has_column(0), rows.has_column(1), wanted) {
        (true, true, None) => fails("it has both a `url` and a `text` column; choose one with --column"),
        (true, _, Some(Kind::Url)) | (true, false, _) => Ok((0, wanted.unwrap_or(Kind::Url))),
        (_, true, _) => Ok((1, wanted.unwrap_or(Kind::Text))),
        (false, false, _) => {
            fails("no column is named `url` or `text`; put one of those names in the header row")
        }
    }
}

impl Dataset {
    /// Reads a table with the columns `url` or `text`, and `label` or `spans`. Bad rows go to `skip`.
    pub fn read(path: &Path, kind: Option<Kind>, skip: &mut dyn FnMut(Error)) -> Result<Self> {
        let rows = Rows::open(path, &[URL, TEXT, LABEL, SPANS])?;
        let (file, (column, kind)) = (rows.name().to_string(), input_column(&rows, kind)?);
        let has_labels = rows.has_column(2);
        if !has_labels && !rows.has_column(3) {
            return Err(Error::unusable(file, "no column is named `label`; put that name in the header row"));
        }
        let (mut inputs, mut lines, mut labels, mut spans) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            let Some(mut row) = good_row(row, skip)? else { continue };
            let taken = match (row.get(column).trim(), row.get(2).trim()) {
                ("", _) => Err(format!("the row has no `{}`", ["url", "text"][column])),
                (_, "") if has_labels => Err("the row has no `label`".to_owned()),
                (_, label) if has_labels => {
                    labels.push(label.to_owned());
                    Ok(())
                }
                _ => parse_spans(row.get(3), row.get(column)).map(|parsed| spans.push(parsed)),
            };
            match taken {
                Ok(()) => {
                    inputs.push(row.take(column));
                    lines.push(row.line());
                }
                Err(problem) => skip(Error::unusable(format!("{file}, line {}", row.line()), problem)),
            }
        }
        if inputs.is_empty() {
            return Err(Error::unusable(file, "it has no usable rows"));
        }
        let truth = if has_labels { Truth::Classes(one_hot(&labels, &file)?) } else { Truth::Spans(spans) };
        let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, kind, inputs, truth, file, lines })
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

fn one_hot(labels: &[String], file: &str) -> Result<Labels> {
    let classes = classes_of(labels.iter());
    if classes.len() > MAX_CLASSES {
        let problem = format!(
            "{} different labels are more than the limit of {MAX_CLASSES}; is `label` the right column?",
            classes.len()
        );
        return Err(Error::unusable(file, problem));
    }
    let mut known = foldhash::HashMap::default();
    let mut targets = vec![0.0; labels.len() * classes.len()];
    for (label, target) in labels.iter().zip(targets.chunks_exact_mut(classes.len())) {
        target[*known
            .entry(label)
            .or_insert_with(|| class_of(label, &classes).expect("the classes are the labels"))] = 1.0;
    }
    Ok(Labels { classes, targets })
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

/// Streams the inputs of a table or a plain list, and returns their kind. Bad rows go to `skip`.
pub(super) fn read_inputs(
    path: &Path,
    kind: Option<Kind>,
    skip: &mut dyn FnMut(Error),
    mut take: impl FnMut(String) -> Result<()>,
) -> Result<Kind> {
    let rows = Rows::open(path, &[URL, TEXT.or_lines()])?;
    let (column, named) = input_column(&rows, kind)?;
    let (mut seen, mut like_urls) = (0, 0);
    for row in rows {
        let Some(input) =
            good_row(row, skip)?.map(|mut row| row.take(column)).filter(|input| !input.trim().is_empty())
        else {
            continue;
        };
        if seen < 1000 {
            seen += 1;
            like_urls += usize::from(input.contains('.') && !input.contains(char::is_whitespace));
        }
        take(input)?;
    }
    if seen == 0 {
        return Err(Error::unusable(path.display(), "it has no usable rows"));
    }
    Ok(kind.unwrap_or(if like_urls as f32 >= URL_SHARE * seen as f32 { Kind::Url } else { named }))
}
