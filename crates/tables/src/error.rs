//! What can go wrong while reading, and where.

use std::io;
use std::sync::Arc;

/// The result of reading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem with a file, or with one of its rows.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {problem}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct Error {
    /// The file's name, as the user gave it.
    pub file: Arc<str>,
    /// The line of a bad row; `None` when the whole file is at fault.
    pub line: Option<u64>,
    /// The cause.
    pub problem: Problem,
}

impl Error {
    /// Whether only one row is lost, and reading goes on after it.
    pub fn is_bad_row(&self) -> bool {
        self.line.is_some()
    }
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("this is not a text file; save it as CSV UTF-8, xlsx or JSON Lines")]
    Binary,
    #[error("larger than the limit of {} MB; split it", .0 >> 20)]
    TooLarge(usize),
    #[error("cannot be read as an xlsx workbook: {0}")]
    Workbook(String),
    #[error("not valid zip: {0}")]
    Zip(String),
    #[error("it holds more than the limit of {0} files; split it")]
    TooManyMembers(usize),
    #[error("cannot be read as Parquet: {0}")]
    Parquet(String),
    #[error("this is a folder with no Parquet files; name a file")]
    Folder,
    #[error("no column is named `{wanted}` (found: {found}); put that name in the header row")]
    MissingColumn { wanted: &'static str, found: String },
    #[error("two columns are named `{0}`; rename or remove one")]
    DuplicateColumn(String),
    #[error("the text is not UTF-8 (perhaps Windows-1252); save the file as UTF-8 (in Excel: CSV UTF-8)")]
    Encoding,
    #[error("the row has no `{0}`")]
    MissingCell(&'static str),
    #[error("the row has {found} cells but the header has {expected}; quote cells that hold the separator")]
    ExtraCells { found: usize, expected: usize },
    #[error("a quoted cell is never closed; write a quote inside a cell as \"\"")]
    UnclosedQuote,
    #[error("not valid JSON: {0}")]
    Json(String),
}

impl Problem {
    pub(crate) fn in_file(self, file: &Arc<str>) -> Error {
        Error { file: file.clone(), line: None, problem: self }
    }

    pub(crate) fn at(self, file: &Arc<str>, line: u64) -> Error {
        Error { file: file.clone(), line: Some(line), problem: self }
    }
}
