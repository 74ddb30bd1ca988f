//! Changing one source.

use askama::Template;
use axum::Form;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::Redirect;
use desk::{Desk, SourceOptions, SourceStatus};
use serde::Deserialize;
use sources::Source;
use url::form_urlencoded::Serializer;

use super::sources::PAGE;
use super::{Named, Notice, Page, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::{Failure, HttpResult};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SourceForm {
    pub address: String,
    pub name: String,
    label: String,
    trusted: bool,
    private: bool,
    full_text: bool,
    seen: String,
}

impl SourceForm {
    pub fn over(&self, old: SourceOptions) -> SourceOptions {
        let Self { trusted, private, full_text, .. } = *self;
        SourceOptions { label: show::from_word(&self.label), trusted, private, full_text, ..old }
    }
}

/// A token must not open the server's own files.
pub(super) fn check_address(address: &str) -> HttpResult<()> {
    if address.trim().parse::<Source>().map_err(Failure::refused)?.is_local() {
        return Err(Failure::refused(
            "a feed's address starts with https://, and a service is named like nvd or osv:PyPI; \
             the page cannot read the server's own files, but Check takes an upload",
        ));
    }
    Ok(())
}

#[derive(Template)]
#[template(path = "source.html")]
struct SourcePage {
    visit: Visit,
    source: SourceStatus,
}

/// All that the form shows of a source's options.
fn revision(options: &SourceOptions) -> String {
    serde_json::json!([options.label, options.trusted, options.private, options.full_text]).to_string()
}

fn find(desk: &Desk, name: &str) -> HttpResult<SourceStatus> {
    let found = desk.sources()?.into_iter().find(|source| source.name == name);
    found.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, "this source has been renamed or removed"))
}

pub(super) async fn form(app: Shared, visit: Visit, Query(Named { name }): Query<Named>) -> Page {
    app.blocking(move |app| render(&SourcePage { visit, source: find(&app.desk, &name)? })).await
}

pub(super) async fn edit(
    app: Shared,
    Query(Named { name }): Query<Named>,
    Form(form): Form<SourceForm>,
) -> HttpResult<Redirect> {
    let address = show::filled(&form.address);
    address.as_deref().map(check_address).transpose()?;
    app.blocking(move |App { desk, notices, .. }| {
        if revision(&find(desk, &name)?.options) != form.seen {
            let here =
                format!("{PAGE}/edit?{}", Serializer::new(String::new()).append_pair("name", &name).finish());
            let changed = desk::Error::Changed("someone else has edited this source".into());
            return notices.report(&here, Err(changed.into()));
        }
        let changed = desk.change_source(&name, |source| {
            source.options = form.over(source.options);
            source.name.clone_from(&form.name);
            if let Some(address) = address {
                source.address = address;
            }
        })?;
        Ok(notices.show_at(PAGE, Notice::new(changed.describe())))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Change {
    name: String,
    action: Action,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Action {
    Pause,
    Resume,
    Remove,
}

pub(super) async fn change(app: Shared, Form(Change { name, action }): Form<Change>) -> HttpResult<Redirect> {
    app.blocking(move |App { desk, notices, .. }| {
        let done = if action == Action::Remove {
            desk.remove_source(&name).map(|name| format!("Removed {name}. Its documents stay."))
        } else {
            let changed = desk.change_source(&name, |source| source.options.paused = action == Action::Pause);
            changed.map(|changed| changed.describe())
        };
        notices.report(PAGE, done.map(Notice::new).map_err(Into::into))
    })
    .await
}
