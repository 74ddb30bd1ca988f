//! What came of a form.

use std::collections::HashMap;
use std::sync::Mutex;

use axum::http::StatusCode;
use axum::response::Redirect;
use desk::Account;

use super::held::Held;
use super::show;
use super::visit::local;
use crate::app::lock;
use crate::error::HttpResult;

#[derive(Clone, Default)]
pub(crate) struct Notice {
    pub text: String,
    pub failed: bool,
    pub problems: Vec<String>,
    /// A new token, to be copied.
    pub secret: Option<String>,
    /// The mark that it offers to undo.
    pub undo: Option<i64>,
}

impl Notice {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn failed(why: impl AsRef<str>) -> Self {
        Self { failed: true, ..Self::new(show::sentence(why.as_ref())) }
    }
}

/// Notices wait here and the address holds only a key, so that a link cannot put words on the page.
#[derive(Default)]
pub(crate) struct Notices {
    after_forms: Held<Notice, 256>,
    for_people: Mutex<HashMap<String, Notice>>,
}

impl Notices {
    /// Sends the browser to `address`, which shows the notice once.
    pub fn show_at(&self, address: &str, notice: Notice) -> Redirect {
        let (address, key) = (local(address), self.after_forms.put(notice));
        Redirect::to(&format!("{address}{}notice={key}", if address.contains('?') { '&' } else { '?' }))
    }

    /// Shows what came of an action. Where its subject has changed or gone, `address` shows the present state.
    pub fn report(&self, address: &str, outcome: HttpResult<Notice>) -> HttpResult<Redirect> {
        match outcome {
            Ok(notice) => Ok(self.show_at(address, notice)),
            Err(failure) if matches!(failure.status, StatusCode::CONFLICT | StatusCode::NOT_FOUND) => {
                Ok(self.show_at(address, Notice::failed(failure.message)))
            }
            Err(failure) => Err(failure),
        }
    }

    /// Shows a notice on the next page that someone opens.
    pub fn leave_for(&self, account: &Account, notice: Notice) {
        lock(&self.for_people).insert(account.name().to_owned(), notice);
    }

    pub(super) fn take(&self, key: Option<u64>, account: &Account) -> Option<Notice> {
        let after_form = key.and_then(|key| self.after_forms.take(key));
        after_form.or_else(|| lock(&self.for_people).remove(account.name()))
    }
}
