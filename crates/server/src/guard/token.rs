//! The desk's own token.

use std::io::ErrorKind;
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
        let at_file = |cause: &dyn fmt::Display| Error::TokenFile {
            path: path.clone(),
            cause: format!("{cause}. To get a new token, delete the file"),
        };
        let secret = match desk::check_private(&path).and_then(|()| fs::read_to_string(&path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let secret = desk::random_secret()?;
                desk::write_private(&path, &format!("{secret}\n"))?;
                secret
            }
            read => read.map_err(|error| at_file(&error))?,
        };
        Self::new(&secret).map_err(|error| at_file(&error))
    }

    /// The secret itself.
    pub fn reveal(&self) -> &str {
        &self.secret
    }

    pub(crate) fn is(&self, guess: &str) -> bool {
        guess.trim().as_bytes().ct_eq(self.secret.as_bytes()).into()
    }
}
