//! Rows of CSV and its relatives.
//!
//! The `csv` crate reads on to the end of the file after a stray quote, and keeps the quotes of `a, "b"`.
//! Here a stray quote costs one row.

use memchr::memchr;

use crate::columns::Header;
use crate::row::Cell;
use crate::{Column, Lines, MAX_LINE_BYTES, Problem, Result, Row};

/// The unquoted cells of one record.
#[derive(Default)]
pub(crate) struct Record {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

/// How a line left the record.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Complete,
    InQuotes,
    /// A quote that opened on an earlier line closed in the middle of a cell, so it was a stray one.
    Broken,
}

impl Record {
    /// The cells of one line alone, trimmed.
    pub fn cells_of(line: &[u8], separator: u8) -> Vec<String> {
        let mut record = Self::default();
        if record.start(line, separator) != State::Complete {
            record.ends.push(record.bytes.len());
        }
        record.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
    }

    fn start(&mut self, line: &[u8], separator: u8) -> State {
        self.bytes.clear();
        self.ends.clear();
        self.push_cells(line, separator)
    }

    fn push_cells(&mut self, mut rest: &[u8], separator: u8) -> State {
        loop {
            let start = self.bytes.len();
            let mut literal = true;
            if let Some(quoted) = skip_spaces(rest).strip_prefix(b"\"") {
                let Some(after) = self.push_quoted(quoted) else { return State::InQuotes };
                // In `"Hello" she said`, the quotes are part of the text.
                literal = after.first().is_some_and(|&next| next != separator);
                if literal { self.bytes.truncate(start) } else { rest = after }
            }
            let end = if literal { memchr(separator, rest).unwrap_or(rest.len()) } else { 0 };
            self.bytes.extend_from_slice(&rest[..end]);
            self.ends.push(self.bytes.len());
            match rest.get(end + 1..) {
                Some(next) => rest = next,
                None => return State::Complete,
            }
        }
    }

    /// Copies up to the closing quote, and returns what follows it.
    fn push_quoted<'a>(&mut self, mut rest: &'a [u8]) -> Option<&'a [u8]> {
        while let Some(quote) = memchr(b'"', rest) {
            self.bytes.extend_from_slice(&rest[..quote]);
            if rest.get(quote + 1) != Some(&b'"') {
                return Some(skip_spaces(&rest[quote + 1..]));
            }
            self.bytes.push(b'"');
            rest = &rest[quote + 2..];
        }
        self.bytes.extend_from_slice(rest);
        None
    }

    fn resume(&mut self, line: &[u8], separator: u8) -> State {
        self.bytes.push(b'\n');
        let Some(after) = self.push_quoted(line) else { return State::InQuotes };
        self.ends.push(self.bytes.len());
        match after.split_first() {
            None => State::Complete,
            Some((&next, rest)) if next == separator => self.push_cells(rest, separator),
            Some(_) => State::Broken,
        }
    }

    /// Takes `line` as it stands, with no quoting.
    fn literal(&mut self, line: &[u8], separator: u8) {
        self.bytes.clear();
        self.ends.clear();
        for cell in line.split(|&byte| byte == separator) {
            self.bytes.extend_from_slice(cell);
            self.ends.push(self.bytes.len());
        }
    }

    fn get(&self, index: usize) -> Option<&[u8]> {
        let end = *self.ends.get(index)?;
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        Some(self.bytes[start..end].trim_ascii())
    }

    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).filter_map(|index| self.get(index))
    }
}

fn skip_spaces(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == b' ').count()..]
}

/// The separator of a file with one column, since no line holds it.
pub(crate) const NO_SEPARATOR: u8 = b'\n';

/// The rows below a header.
pub(crate) struct Delimited {
    separator: u8,
    header: Header,
    record: Record,
    /// The first line of a record that goes on, in case that its quote proves stray.
    first_line: Vec<u8>,
}

impl Delimited {
    pub fn new(separator: u8, header: Header) -> Self {
        Self { separator, header, record: Record::default(), first_line: Vec::new() }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn next(&mut self, lines: &mut Lines, columns: &[Column]) -> Option<Result<Row>> {
        loop {
            let number = match self.read_record(lines)? {
                Ok(number) => number,
                Err(error) => return Some(Err(error)),
            };
            // Files joined with `cat` repeat their header.
            let is_header = self.record.cells().eq(self.header.headings.iter().map(String::as_bytes));
            // A table pasted from Markdown ends in a fence.
            if !is_header && !matches!(self.record.bytes.trim_ascii(), b"" | b"```") {
                return Some(self.row(number, columns).map_err(|problem| problem.at(lines.name(), number)));
            }
        }
    }

    fn read_record(&mut self, lines: &mut Lines) -> Option<Result<u64>> {
        let line = match lines.next_line()? {
            Ok(line) => line,
            Err(error) => return Some(Err(error)),
        };
        let number = line.number;
        let mut state = self.record.start(line.bytes, self.separator);
        if state == State::Complete {
            return Some(Ok(number));
        }
        line.bytes.clone_into(&mut self.first_line);
        lines.mark();
        while state == State::InQuotes && self.record.bytes.len() <= MAX_LINE_BYTES {
            state = match lines.next_line() {
                Some(Ok(line)) => self.record.resume(line.bytes, self.separator),
                Some(Err(error)) if !error.is_bad_row() => return Some(Err(error)),
                _ => State::Broken,
            };
        }
        if state == State::Complete {
            lines.unmark();
            return Some(Ok(number));
        }
        lines.rewind();
        // Tab-separated files and single columns are often written with no quoting at all.
        if matches!(self.separator, b'\t' | NO_SEPARATOR) {
            self.record.literal(&self.first_line, self.separator);
            return Some(Ok(number));
        }
        Some(Err(Problem::UnclosedQuote.at(lines.name(), number)))
    }

    fn row(&self, number: u64, columns: &[Column]) -> Result<Row, Problem> {
        let expected = self.header.headings.len();
        if self.record.cells().skip(expected).any(|cell| !cell.is_empty()) {
            return Err(Problem::ExtraCells { found: self.record.ends.len(), expected });
        }
        let mut cells = Vec::with_capacity(columns.len());
        for (column, position) in columns.iter().zip(&self.header.positions) {
            cells.push(match position.and_then(|at| self.record.get(at)) {
                Some(bytes) => text_cell(bytes)?,
                None if column.required => return Err(Problem::MissingCell(column.name)),
                None => Cell::default(),
            });
        }
        Ok(Row::new(number, cells))
    }
}

pub(crate) fn text_cell(bytes: &[u8]) -> Result<Cell, Problem> {
    Ok(str::from_utf8(bytes).map_err(|_| Problem::Encoding)?.trim().to_owned().into())
}
