//! Who sends a request: the holder of a token, or of a browser's session.

use std::path::Path;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use axum::http::{HeaderMap, StatusCode, header};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use desk::{Account, Desk};

use super::Token;
use super::guesses::Guesses;
use crate::app::App;
use crate::error::{Failure, HttpResult};

const SESSION_SECONDS: i64 = 90 * 24 * 3600;

pub(crate) struct Accounts {
    token: Token,
    /// Cookies ignore ports, so each desk on a machine needs a name of its own.
    cookie: String,
    guesses: Guesses,
}

impl Accounts {
    pub fn new(token: Token, home: &Path) -> Self {
        let desk = digest(&SHA256, home.as_os_str().as_encoded_bytes());
        let cookie = format!("threatsift-{}", BASE64_URL_SAFE_NO_PAD.encode(&desk.as_ref()[..3]));
        Self { token, cookie, guesses: Guesses::default() }
    }

    /// Opens a session, and returns its `Set-Cookie` value.
    pub fn sign_in(&self, desk: &Desk, token: &str, over_tls: bool) -> HttpResult<String> {
        let open = || Ok(desk.open_session(token, self.token.reveal(), SESSION_SECONDS)?);
        let Some(secret) = self.guesses.limit(token, open)? else {
            return Err(Failure::new(StatusCode::UNAUTHORIZED, "that is not a token of this desk"));
        };
        Ok(self.set_cookie(&secret, SESSION_SECONDS) + if over_tls { "; Secure" } else { "" })
    }

    /// Ends the request's session, and returns the `Set-Cookie` value that makes the browser forget it.
    pub fn sign_out(&self, desk: &Desk, headers: &HeaderMap) -> HttpResult<String> {
        if let Some(secret) = self.session_in(headers) {
            desk.close_session(&secret)?;
        }
        Ok(self.set_cookie("", 0))
    }

    fn set_cookie(&self, secret: &str, seconds: i64) -> String {
        format!("{}={secret}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Strict", self.cookie)
    }

    fn session_in(&self, headers: &HeaderMap) -> Option<String> {
        headers.get_all(header::COOKIE).iter().find_map(|line| {
            let line = String::from_utf8_lossy(line.as_bytes());
            let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            cookies.find(|(name, _)| *name == self.cookie).map(|(_, secret)| secret.to_owned())
        })
    }

    fn holder(&self, desk: &Desk, token: &str) -> HttpResult<Option<Account>> {
        self.guesses.limit(token, || Ok(desk.account(token, self.token.reveal())?))
    }
}

pub(super) async fn sender(app: &Arc<App>, headers: &HeaderMap) -> HttpResult<Account> {
    let accounts = &app.guard.accounts;
    let found = match (bearer(headers), accounts.session_in(headers)) {
        // The desk's own token needs no database, which keeps scoring quick.
        (Some(token), _) if accounts.token.is(token) => {
            accounts.guesses.limit(token, || Ok(Some(Account::Admin)))?
        }
        (Some(token), _) => {
            let token = token.to_owned();
            app.blocking(move |app| app.guard.accounts.holder(&app.desk, &token)).await?
        }
        (None, Some(secret)) => {
            app.blocking(move |app| Ok(app.desk.session(&secret, app.guard.accounts.token.reveal())?)).await?
        }
        (None, None) => None,
    };
    let advice = "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`";
    found.ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, advice))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

pub(crate) fn require_admin(account: &Account) -> HttpResult<()> {
    match account {
        Account::Admin => Ok(()),
        Account::User(_) => {
            Err(Failure::new(StatusCode::FORBIDDEN, "only the desk's own token manages users"))
        }
    }
}
