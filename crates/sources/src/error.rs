//! What can go wrong with a file or a service, and where.

use std::fmt::Display;

/// The result of reading or collecting.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem and its place. It never holds a secret.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// A file, perhaps with a line, or a host.
    pub place: String,
    /// The cause.
    pub problem: Problem,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Problem {
    #[error(transparent)]
    Table(#[from] tables::Problem),
    #[error("this is {what}, which is not read; {advice}")]
    Unsupported { what: &'static str, advice: &'static str },
    #[error("not valid {format}: {detail}")]
    Malformed { format: &'static str, detail: String },
    #[error("the catalogue says that it has {stated} entries, but has {found}; fetch it again")]
    Miscounted { stated: u64, found: u64 },
    #[error("reading stopped before the end")]
    Stopped,
}

impl Problem {
    pub(crate) fn at(self, place: impl Display) -> Error {
        Error { place: place.to_string(), problem: self }
    }

    pub(crate) fn malformed(format: &'static str, detail: impl Display) -> Self {
        Self::Malformed { format, detail: detail.to_string() }
    }

    pub(crate) fn io(error: std::io::Error) -> Self {
        tables::Problem::Io(error).into()
    }

    pub(crate) fn too_large(limit: usize) -> Self {
        tables::Problem::TooLarge(limit).into()
    }
}

impl From<tables::Error> for Error {
    fn from(error: tables::Error) -> Self {
        Problem::Table(error.problem).at(place(&error.file, error.line))
    }
}

pub(crate) fn place(file: &str, line: Option<u64>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}, line {line}"))
}
