//! Why the server cannot start, and why a request fails.

use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use axum::extract::multipart::MultipartError;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

/// The result of this crate's fallible functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the server cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {address}: {cause}; choose another address with --listen")]
    Listen {
        /// The address.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The token's file cannot be used.
    #[error("{}: {cause}", path.display())]
    TokenFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The token could not stand in a header.
    #[error("a token is one or more ASCII letters, digits and signs, with no space")]
    Token,
    /// The desk or its models cannot be opened.
    #[error(transparent)]
    Desk(#[from] desk::Error),
    /// The system gave no threads, signals or random numbers.
    #[error("cannot start: {0}")]
    System(#[from] io::Error),
}

/// A request's failure. It leaves a handler as plain text, which the guard turns into JSON or a page.
#[derive(Debug)]
pub(crate) struct Failure {
    pub status: StatusCode,
    pub message: String,
    /// The seconds after which the same request may succeed.
    retry_after: Option<u16>,
}

pub(crate) type HttpResult<T> = Result<T, Failure>;

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), retry_after: None }
    }

    /// The request is well formed, but cannot be carried out.
    pub fn refused(message: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    /// Gives a refusal a status that says more.
    pub fn refused_as(self, status: StatusCode) -> Self {
        if self.status == StatusCode::UNPROCESSABLE_ENTITY { Self { status, ..self } } else { self }
    }

    pub fn too_large(message: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    }

    pub fn try_later(seconds: u16, message: impl Display) -> Self {
        Self { retry_after: Some(seconds), ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }
}

impl From<desk::Error> for Failure {
    fn from(error: desk::Error) -> Self {
        match error {
            desk::Error::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error),
            desk::Error::Changed(_) => Self::new(StatusCode::CONFLICT, error),
            desk::Error::Refused(_) | desk::Error::Source(_) => Self::refused(error),
            _ => Self::internal(error),
        }
    }
}

impl From<MultipartError> for Failure {
    fn from(error: MultipartError) -> Self {
        Self::new(error.status(), error.body_text())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let retry_after = self.retry_after.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        (self.status, retry_after, self.message).into_response()
    }
}
