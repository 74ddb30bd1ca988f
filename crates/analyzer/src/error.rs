//! Why a file cannot be used.

use std::fmt::Display;

/// A file that cannot be used at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It cannot be read as a table.
    #[error(transparent)]
    Table(#[from] tables::Error),
    /// It can be read, but does not hold what it should.
    #[error("{place}: {cause}")]
    Content {
        /// The file, and the line if one is at fault.
        place: String,
        /// What is wrong, and how to mend it.
        cause: String,
    },
}

impl Error {
    pub(crate) fn content(place: impl Display, cause: impl Display) -> Self {
        Self::Content { place: place.to_string(), cause: cause.to_string() }
    }
}
