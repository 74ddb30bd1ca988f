//! The desk's own token.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use subtle::ConstantTimeEq;

use crate::{Error, Result};

/// The desk's own token, whose holder manages the users.
pub struct Token {
    secret: String,
}

impl Token {
    /// A token of the operator's choosing.
    pub fn new(secret: &str) -> Result<Self> {
        let secret = secret.trim().to_owned();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Token);
        }
        Ok(Self { secret })
    }

    /// The file in which a desk's token is kept.
    pub fn file(home: &Path) -> PathBuf {
        home.join("token")
    }

    /// The token of the desk in `home`. The first call makes one, in a file that only its owner can read.
    pub fn kept_in(home: &Path) -> Result<Self> {
        let path = Self::file(home);
        let at_file =
            |cause: &dyn fmt::Display| Error::TokenFile { path: path.clone(), cause: cause.to_string() };
        let secret = match read_private(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let secret = desk::random_secret()?;
                desk::write_private(&path, &format!("{secret}\n"))?;
                secret
            }
            read => read.map_err(|error| at_file(&error))?,
        };
        Self::new(&secret)
            .map_err(|error| at_file(&format_args!("{error}; delete the file to get a new one")))
    }

    /// The secret itself.
    pub fn reveal(&self) -> &str {
        &self.secret
    }

    pub(crate) fn is(&self, guess: &str) -> bool {
        guess.trim().as_bytes().ct_eq(self.secret.as_bytes()).into()
    }
}

fn read_private(path: &Path) -> io::Result<String> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(path)?) & 0o077 != 0 {
        return Err(io::Error::other(
            "other users can read it; run `chmod 600` on it, or delete it to get a new token",
        ));
    }
    fs::read_to_string(path)
}
