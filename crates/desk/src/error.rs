//! What can go wrong at the desk.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// The result of this crate's fallible functions.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the desk could not do something. No message holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder holds no desk.
    #[error("there is no desk in {}: run `threatsift init` first, or name the folder with --home", .0.display())]
    NoDesk(PathBuf),
    /// Nothing has the id or name that was given.
    #[error("{0}")]
    NotFound(String),
    /// The request makes no sense as it stands.
    #[error("{0}")]
    Refused(String),
    /// What an action was meant for is no longer as its user saw it. The text says who or what changed it.
    #[error("nothing was done, since it has changed: {0}")]
    Changed(String),
    /// A file of the desk cannot be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The database failed. The transaction in hand was rolled back.
    #[error("the database: {cause}{}", advice(cause))]
    Database {
        /// SQLite's error.
        cause: rusqlite::Error,
    },
    /// A source could not be named or read.
    #[error(transparent)]
    Source(#[from] sources::Error),
    /// The filter could not be opened.
    #[error(transparent)]
    Scan(#[from] scan::Error),
    /// The link judge could not be opened.
    #[error(transparent)]
    Links(#[from] links::Error),
    /// Fine-tuning failed or was stopped, or the GPU failed while scoring.
    #[error(transparent)]
    Model(#[from] learn::Error),
    /// Doc2Vec's training failed.
    #[error(transparent)]
    Doc2Vec(#[from] doc2vec::Error),
    /// A result could not be written.
    #[error("cannot write the result")]
    Output(#[from] io::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Database { cause }
    }
}

impl Error {
    /// For `map_err`: a failure at `path`.
    pub(crate) fn at<E: ToString>(path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

fn advice(cause: &rusqlite::Error) -> &'static str {
    match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "; nothing is lost: free some disk space and run the command again"
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            "; restore desk.sqlite from a backup with `threatsift restore`, or move it aside and run `threatsift init`"
        }
        Some(ErrorCode::DatabaseBusy) => "; another program has held it for a minute",
        _ => "",
    }
}
