//! Who asks for a page, and where they are.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::StatusCode;
use axum::http::request::Parts;
use desk::Account;
use url::form_urlencoded::{self, Serializer};

use super::Notice;
use crate::app::App;
use crate::error::{Failure, HttpResult};

/// What every page is told.
#[derive(Default)]
pub(crate) struct Visit {
    /// The path and query, for a form to return to.
    pub here: String,
    pub account: Option<Account>,
    pub notice: Option<Notice>,
}

impl Visit {
    /// Whether the page belongs under this tab.
    pub fn is_in(&self, tab: &str) -> bool {
        let section = self.here.split(['/', '?']).nth(1);
        section.map(|section| if section == "stories" { "" } else { section }) == tab.strip_prefix('/')
    }

    pub fn name(&self) -> &str {
        self.account.as_ref().map_or("", Account::name)
    }

    pub fn is_admin(&self) -> bool {
        self.account == Some(Account::Admin)
    }

    /// This address with one parameter changed, or left out if `value` is empty. Any other change leads to the
    /// first page.
    pub fn with(&self, name: &str, value: impl AsRef<str>) -> String {
        let (path, query) = self.here.split_once('?').unwrap_or((&self.here, ""));
        let mut pairs: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
        pairs.retain(|(other, _)| other != name && other != "page");
        pairs.push((name.into(), value.as_ref().into()));
        pairs.retain(|(_, value)| !value.is_empty());
        match Serializer::new(String::new()).extend_pairs(pairs).finish() {
            query if query.is_empty() => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Infallible> {
        let address = request.uri.path_and_query().map_or("/", |address| address.as_str());
        let (here, key) = match address.rsplit_once("notice=") {
            Some((here, key)) if here.ends_with(['?', '&']) => (&here[..here.len() - 1], key.parse().ok()),
            _ => (address, None),
        };
        let account = request.extensions.get::<Account>().cloned();
        let notice = account.as_ref().and_then(|account| app.notices.take(key, account));
        Ok(Self { here: here.to_owned(), account, notice })
    }
}

/// The number in a page's path. With anything else there, there is no such page.
pub(super) struct Id<T = i64>(pub T);

impl<S: Send + Sync, T: std::str::FromStr> FromRequestParts<S> for Id<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, state: &S) -> HttpResult<Self> {
        let id = Path::<String>::from_request_parts(request, state).await.ok().and_then(|id| id.parse().ok());
        id.map(Self).ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, "there is nothing at this address"))
    }
}

/// `address` if it is a path on this server, or else the inbox.
pub(super) fn local(address: &str) -> &str {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && !b"\\#".contains(&byte));
    if is_plain && address.starts_with('/') && !address.starts_with("//") { address } else { "/" }
}
