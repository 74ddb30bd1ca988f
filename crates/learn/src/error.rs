//! What can go wrong, in words that name the cause and the fix.

use std::io;
use std::path::{Path, PathBuf};

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be read, trained or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table could not be read.
    #[error(transparent)]
    Table(#[from] tables::Error),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A file, a folder or a data set is not what it should be.
    #[error("{place}: {problem}")]
    Unusable {
        /// Its name.
        place: String,
        /// What is wrong, and the fix.
        problem: String,
    },
    /// The settings contradict each other, the data or the base model.
    #[error("{0}")]
    Settings(String),
    /// The loss or its gradient is no longer a finite number.
    #[error("training diverged at step {step}; no model was written. Try a --learning-rate below {rate}")]
    Diverged {
        /// The step, from 1.
        step: usize,
        /// The peak learning rate.
        rate: f32,
    },
    /// The caller's [`Callbacks`](crate::Callbacks) asked to stop.
    #[error("training was stopped")]
    Stopped,
    /// The GPU failed while a model was scoring.
    #[error("the GPU failed while scoring: {0}; free its memory, or leave out --device")]
    Gpu(candle_core::Error),
    /// A tensor operation failed.
    #[error("a tensor operation failed: {0}")]
    Tensor(#[from] candle_core::Error),
}

impl Error {
    pub(crate) fn unusable(place: impl ToString, problem: impl ToString) -> Self {
        Self::Unusable { place: place.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
