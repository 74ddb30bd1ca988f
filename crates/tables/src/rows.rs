//! The reader that serves every format.

use std::path::Path;
use std::sync::Arc;

use crate::delimited::text_cell;
use crate::layout::{self, Layout};
use crate::parquet::{self, Parquet};
use crate::{Column, Input, Lines, Problem, Result, Row, json, workbook};

/// The largest workbook or JSON array, the two formats that are read whole.
const MAX_WHOLE_FILE_BYTES: usize = 128 << 20;

/// The rows of a table or list, in order. Empty rows are passed over.
///
/// An item that [is a bad row](crate::Error::is_bad_row) does not stop the rest; any other error is the last item.
pub struct Rows {
    name: Arc<str>,
    columns: Vec<Column>,
    body: RowReader,
    /// Where each column is, in formats that have a header.
    positions: Option<Vec<Option<usize>>>,
    headers: Vec<Vec<String>>,
}

enum RowReader {
    Streamed(Box<(Lines, Layout)>),
    Other(Box<dyn Iterator<Item = Result<Row>> + Send>),
}

impl Rows {
    /// Opens a file, a folder of Parquet files, or standard input for `-`, and finds `columns` in it.
    pub fn open(path: impl AsRef<Path>, columns: &[Column]) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Self::new(Input::open(path)?, columns);
        }
        let (name, mut parts): (Arc<str>, _) =
            (path.to_string_lossy().into(), parquet::parts(path)?.into_iter());
        let first = Self::open(parts.next().ok_or_else(|| Problem::Folder.in_file(&name))?, columns)?;
        let (positions, headers, wanted) = (first.positions.clone(), first.headers.clone(), columns.to_vec());
        let rest = parts.flat_map(move |part| match Self::open(part, &wanted) {
            Ok(rows) => Some(rows).into_iter().flatten().chain(None),
            Err(error) => None.into_iter().flatten().chain(Some(Err(error))),
        });
        Ok(Self {
            name,
            columns: columns.to_vec(),
            body: RowReader::Other(Box::new(first.chain(rest))),
            positions,
            headers,
        })
    }

    /// Finds `columns` in `input`, whose format is told from its content.
    pub fn new(input: Input, columns: &[Column]) -> Result<Self> {
        Self::within(input, columns, workbook::MAX_CELL_BYTES)
    }

    /// Like [`Rows::new`], but a workbook's wanted cells may come to no more than `max_cell_bytes`.
    pub fn within(mut input: Input, columns: &[Column], max_cell_bytes: usize) -> Result<Self> {
        let (name, extension) = (input.name().clone(), input.extension());
        let start = input.peek(4)?;
        let (body, positions, headers) = if start.starts_with(parquet::SIGNATURE) {
            let file = Parquet::open(input, columns)?;
            let (positions, headings) = (file.positions.clone(), file.headings.clone());
            (RowReader::Other(Box::new(file)), Some(positions), vec![headings])
        } else if start.starts_with(b"PK\x03\x04") {
            let file = input.into_file(MAX_WHOLE_FILE_BYTES)?;
            let workbook::Sheets { rows, positions, headers } =
                workbook::read(file, columns, max_cell_bytes).map_err(|problem| problem.in_file(&name))?;
            let name = name.clone();
            let unreadable = move |error| Problem::Io(error).in_file(&name);
            let rows = rows.into_rows().map_err(&unreadable)?.map(move |row| row.map_err(&unreadable));
            (RowReader::Other(Box::new(rows)), Some(positions), headers)
        } else if is_json_array(start, &extension) {
            let bytes = input.decoded().read_all(MAX_WHOLE_FILE_BYTES)?;
            let (rows, keys) = json::array_rows(bytes, &name, columns)?;
            (RowReader::Other(Box::new(rows)), None, vec![keys])
        } else {
            let mut lines = input.lines();
            let layout = layout::detect(&mut lines, &extension, columns)?;
            let (positions, headings) = match &layout {
                Layout::List(column) => {
                    (Some((0..columns.len()).map(|at| (at == *column).then_some(0)).collect()), Vec::new())
                }
                Layout::Delimited(table) => {
                    (Some(table.header().positions.clone()), table.header().headings.clone())
                }
                Layout::JsonLines(keys) => (None, keys.clone()),
            };
            (RowReader::Streamed(Box::new((lines, layout))), positions, vec![headings])
        };
        let headers =
            headers.into_iter().filter(|headings| headings.iter().any(|heading| !heading.is_empty()));
        Ok(Self { name, columns: columns.to_vec(), body, positions, headers: headers.collect() })
    }

    /// The name that errors use.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// All headings of each table or sheet that is read, or the keys of the first JSON objects. A list has none.
    pub fn headers(&self) -> &[Vec<String>] {
        &self.headers
    }

    /// Whether the file has this column. Always true for JSON, where each row names its own.
    pub fn has_column(&self, column: usize) -> bool {
        self.positions.as_ref().is_none_or(|positions| positions[column].is_some())
    }
}

fn is_json_array(start: &[u8], extension: &str) -> bool {
    // Ignoring zeros and the byte-order mark lets this see through UTF-16.
    let mut marks = start.iter().filter(|byte| byte.is_ascii_graphic());
    let (first, second, third) = (marks.next(), marks.next(), marks.next());
    first == Some(&b'[') && (extension == "json" || (second, third) == (Some(&b'{'), Some(&b'"')))
}

impl Iterator for Rows {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        let (lines, layout) = match &mut self.body {
            RowReader::Other(rows) => return rows.next(),
            RowReader::Streamed(streamed) => &mut **streamed,
        };
        let list_column = match layout {
            Layout::Delimited(table) => return table.next(lines, &self.columns),
            Layout::List(column) => Some(*column),
            Layout::JsonLines(_) => None,
        };
        loop {
            let line = match lines.next_line()? {
                Ok(line) if line.bytes.trim_ascii().is_empty() => continue,
                Ok(line) => line,
                Err(error) => return Some(Err(error)),
            };
            let row = match list_column {
                Some(at) => {
                    text_cell(line.bytes).map(|cell| Row::single(line.number, self.columns.len(), at, cell))
                }
                None => json::row(line.bytes, line.number, &self.columns),
            };
            return Some(row.map_err(|problem: Problem| problem.at(&self.name, line.number)));
        }
    }
}
