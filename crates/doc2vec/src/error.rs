use std::io;
use std::path::PathBuf;

/// The result of this crate's fallible functions.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a model could not be trained, saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, or the corpus, does not allow training.
    #[error("{0}")]
    Unusable(String),
    /// Training produced numbers that are not finite.
    #[error("training diverged: lower the learning rate")]
    Diverged,
    /// The model's file could not be read or written.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// `read` or `write`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The model's file is damaged, or of another version.
    #[error("{} is not a Doc2Vec model that this program reads: {problem}; train it again", path.display())]
    Corrupt {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
}
