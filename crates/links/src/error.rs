//! What can go wrong, other than a link that is no link.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Invalid;

/// The result of anything that reads a file or a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file or a model that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Table(#[from] tables::Error),
    #[error(transparent)]
    Learn(#[from] learn::Error),
    #[error("{}: this model cannot judge links: {problem}", folder.display())]
    Model { folder: PathBuf, problem: &'static str },
    #[error("the model has no topic {name:?}; it has {known}")]
    Topic { name: String, known: String },
    #[error("the built-in URL model has no phishing task")]
    NoPhishingTask,
    #[error("{}, {place}: the entry is {cause}; write one domain or URL on each line", file.display())]
    Entry { file: PathBuf, place: String, cause: Invalid },
    #[error(
        "{0}: no request can be read; name the field that holds the URL, host or address with --field NAME, or --field NUMBER in a log with no header"
    )]
    NoRequests(Arc<str>),
    #[error("{file}: no request can be read; name the column to judge with --field NAME (found: {columns})")]
    NoColumn { file: Arc<str>, columns: String },
    #[error("the sites outgrew memory, and a temporary file failed: {0}; set TMPDIR to a folder with room")]
    Temporary(io::Error),
}
