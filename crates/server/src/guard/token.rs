//! The one secret, and the browser's session that is drawn from it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use aws_lc_rs::hmac;
use axum::http::{HeaderMap, header};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use jiff::Timestamp;
use subtle::ConstantTimeEq;

use crate::{Error, Result};

const SESSION_SECONDS: i64 = 90 * 24 * 3600;

/// The secret that every request must show.
pub struct Token {
    secret: String,
    key: hmac::Key,
    /// Cookies ignore ports, so each desk on a machine needs a name of its own.
    cookie: String,
}

impl Token {
    /// A token of the operator's choosing.
    pub fn new(secret: &str) -> Result<Self> {
        let secret = secret.trim().to_owned();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Token);
        }
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        let cookie = format!("threatsift-{}", BASE64.encode(&hmac::sign(&key, b"cookie").as_ref()[..3]));
        Ok(Self { secret, key, cookie })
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
                let secret = random_secret()?;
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

    /// Whether a request has the token, or a session that has not ended.
    pub(crate) fn is_shown_in(&self, headers: &HeaderMap) -> bool {
        if let Some(authorization) = headers.get(header::AUTHORIZATION)
            && let Some((scheme, guess)) = authorization.to_str().unwrap_or_default().split_once(' ')
            && scheme.eq_ignore_ascii_case("bearer")
        {
            return self.is(guess);
        }
        let lines =
            headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        lines.into_iter().any(|line| {
            let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            cookies.any(|(name, session)| name == self.cookie && self.is_live(session))
        })
    }

    /// A `Set-Cookie` value. It holds a signed end date, not the token; a new token ends every session.
    pub(crate) fn open_session(&self, over_tls: bool) -> String {
        let session = self.session_until(Timestamp::now().as_second() + SESSION_SECONDS);
        self.set_cookie(&session, SESSION_SECONDS) + if over_tls { "; Secure" } else { "" }
    }

    pub(crate) fn close_session(&self) -> String {
        self.set_cookie("", 0)
    }

    fn set_cookie(&self, session: &str, seconds: i64) -> String {
        format!("{}={session}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Strict", self.cookie)
    }

    fn session_until(&self, end: i64) -> String {
        format!("{end}.{}", BASE64.encode(hmac::sign(&self.key, &end.to_be_bytes())))
    }

    fn is_live(&self, session: &str) -> bool {
        let end = session.split('.').next().and_then(|end| end.parse().ok()).unwrap_or(0);
        end > Timestamp::now().as_second()
            && session.as_bytes().ct_eq(self.session_until(end).as_bytes()).into()
    }
}

fn random_secret() -> io::Result<String> {
    let mut bytes = [0u8; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| io::Error::other("the system gave no random numbers"))?;
    Ok(bytes.map(|byte| format!("{byte:02x}")).concat())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_with_its_date_or_its_token() {
        let (token, other) = (Token::new("one").unwrap(), Token::new("other").unwrap());
        let now = Timestamp::now().as_second();
        let (live, ended) = (token.session_until(now + 600), token.session_until(now - 1));
        let extended = ended.replace(&(now - 1).to_string(), &(now + 600).to_string());
        assert!(token.is_live(&live));
        assert!(!other.is_live(&live) && !token.is_live(&ended) && !token.is_live(&extended));
    }
}
