//! Why a filter or scanner could not be made.

use std::path::PathBuf;

/// The result of this crate's fallible functions.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a filter or scanner could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A BERT model could not be opened.
    #[error(transparent)]
    Bert(#[from] learn::Error),
    /// A Doc2Vec model could not be opened.
    #[error(transparent)]
    Doc2Vec(#[from] doc2vec::Error),
    /// The link judge could not be made.
    #[error(transparent)]
    Links(#[from] links::Error),
    /// A threshold lies outside 0 to 1.
    #[error("the threshold must be a number from 0 to 1, not {0}")]
    Threshold(f32),
    /// An entry of a list is no domain or URL.
    #[error("{entry:?} is {cause}")]
    ListEntry {
        /// As it was given.
        entry: String,
        /// What it is instead.
        cause: links::Invalid,
    },
    /// The model does not sort texts into kept and dropped.
    #[error("{} is not a text filter: {problem}", folder.display())]
    NotAFilter {
        /// The model's folder.
        folder: PathBuf,
        /// What it is instead.
        problem: String,
    },
}
