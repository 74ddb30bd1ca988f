//! Where the analyst is, and what came of the form that led there.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Redirect;

use crate::app::{App, lock};

const UNSEEN_NOTICES: usize = 64;

/// What every page is told.
#[derive(Default)]
pub(crate) struct Visit {
    /// The path and query, for a form to return to.
    pub here: String,
    pub notice: Option<Notice>,
}

impl Visit {
    /// Whether the page belongs under this tab.
    pub fn is_in(&self, tab: &str) -> bool {
        let section = self.here.split(['/', '?']).nth(1);
        section.map(|section| if section == "stories" { "" } else { section }) == tab.strip_prefix('/')
    }
}

#[derive(Default)]
pub(crate) struct Notice {
    pub text: String,
    pub problems: Vec<String>,
    /// The mark that it offers to undo.
    pub undo: Option<i64>,
}

impl Notice {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Notices wait here and the address holds only a number, so that a link cannot put words on the page.
#[derive(Default)]
pub(crate) struct Notices {
    next: AtomicU64,
    unseen: Mutex<VecDeque<(u64, Notice)>>,
}

impl Notices {
    /// Sends the browser to `address`, which shows the notice once.
    pub fn show_at(&self, address: &str, notice: Notice) -> Redirect {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        let mut unseen = lock(&self.unseen);
        unseen.truncate(UNSEEN_NOTICES);
        unseen.push_front((number, notice));
        let address = local(address);
        Redirect::to(&format!("{address}{}notice={number}", if address.contains('?') { '&' } else { '?' }))
    }

    fn take(&self, number: u64) -> Option<Notice> {
        let mut unseen = lock(&self.unseen);
        let at = unseen.iter().position(|notice| notice.0 == number)?;
        unseen.remove(at).map(|notice| notice.1)
    }
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Infallible> {
        let address = request.uri.path_and_query().map_or("/", |address| address.as_str());
        let (here, number) = match address.rsplit_once("notice=") {
            Some((here, number)) if here.ends_with(['?', '&']) => {
                (&here[..here.len() - 1], number.parse().ok())
            }
            _ => (address, None),
        };
        Ok(Self { here: here.to_owned(), notice: number.and_then(|number| app.notices.take(number)) })
    }
}

/// `address` if it is a path on this server, or else the inbox.
pub(super) fn local(address: &str) -> &str {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && !b"\\#".contains(&byte));
    if is_plain && address.starts_with('/') && !address.starts_with("//") { address } else { "/" }
}
