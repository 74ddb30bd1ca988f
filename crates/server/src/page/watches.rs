//! Watches: suppliers and searches to follow beside the inventory.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{Watch, WatchStatus};
use serde::Deserialize;

use super::{Named, Notice, Page, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::HttpResult;

const PAGE: &str = "/watches";

#[derive(Template)]
#[template(path = "watches.html")]
struct Watches {
    visit: Visit,
    watches: Vec<WatchStatus>,
}

pub(super) async fn list(app: Shared, visit: Visit) -> Page {
    app.blocking(|app| render(&Watches { visit, watches: app.desk.watches()? })).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WatchForm {
    name: String,
    aliases: String,
    search: String,
}

pub(super) async fn add(app: Shared, Form(form): Form<WatchForm>) -> HttpResult<Redirect> {
    let aliases = form.aliases.split(',').filter_map(show::filled).collect();
    let watch = Watch { name: form.name, aliases, search: show::filled(&form.search) };
    app.blocking(|app| {
        let WatchStatus { watch, stories } = app.desk.add_watch(watch)?;
        let text = format!("Watching {}: {} so far.", watch.name, show::counted(stories, "story", "stories"));
        Ok(app.notices.show_at(PAGE, Notice::new(text)))
    })
    .await
}

pub(super) async fn remove(app: Shared, Form(Named { name }): Form<Named>) -> HttpResult<Redirect> {
    app.blocking(move |App { desk, notices, .. }| {
        let outcome = desk.remove_watch(&name).map(|()| Notice::new(format!("No longer watching {name}.")));
        notices.report(PAGE, outcome.map_err(Into::into))
    })
    .await
}
