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
    pub(crate) is_bad_record: bool,
}

impl Error {
    /// Whether only one row, record or member is lost, and reading goes on after it.
    pub fn is_bad_record(&self) -> bool {
        self.is_bad_record
    }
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
    #[error("it says that it has {stated} entries, but has {found}; fetch it again")]
    Miscounted { stated: u64, found: u64 },
    #[error("it has so many values that it would take more than the limit of {} MB in memory; split it", .0 >> 20)]
    TooDense(usize),
    #[error("reading it takes more than the limit of {0} seconds")]
    TooSlow(u64),
    #[error("its reader failed; the file may be damaged")]
    Crashed,
    #[error("reading stopped before the end")]
    Stopped,
    #[error("{0}")]
    Setting(String),
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("it did not answer in time ({0})")]
    TimedOut(String),
    #[error("its reply was cut off: {0}")]
    Interrupted(String),
    #[error("it answered HTTP {}{}", ureq::http::StatusCode::from_u16(*.0).unwrap_or_default(), advice(*.0))]
    Status(u16),
    #[error("it asks not to be called before {0:.0}")]
    Throttled(jiff::Timestamp),
    #[error("it reports an error: {0}")]
    Service(String),
    #[error(
        "it answered with a web page or plain text, not with a feed; the address is wrong, or it blocks programs"
    )]
    WebPage,
    #[error("its reply unpacks to more than the limit of {} MB", .0 >> 20)]
    ReplyTooLarge(usize),
    #[error(
        "it is in a private network, where no feed or redirect may lead; to trust it, add its address as the source"
    )]
    PrivateNetwork,
    #[error("it is not on the feed's own site")]
    OtherSite,
    #[error("{0}")]
    Refused(&'static str),
}

fn advice(status: u16) -> &'static str {
    match status {
        401 | 403 => "; check the key, or whether the site allows programs",
        404 => "; check the address",
        407 => "; give the proxy's address with a user and password",
        410 => "; it is gone for good, so remove it",
        _ => "",
    }
}

impl Problem {
    pub(crate) fn at(self, place: impl Display) -> Error {
        Error { place: place.to_string(), problem: self, is_bad_record: false }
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
