//! Sources: their health, and changes to them.

use std::io::Write;

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{AddedSources, DestinationStatus, Health, SourceOptions, SourceStatus, first_few};
use serde::Deserialize;
use sources::{Listing, Source};

use super::upload::Upload;
use super::{Notice, Page, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::{Answer, Failure};

const PAGE: &str = "/sources";

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources {
    visit: Visit,
    /// Those in trouble first.
    sources: Vec<SourceStatus>,
    destinations: Vec<DestinationStatus>,
    /// What the services ask to have shown.
    credits: Vec<&'static str>,
    collecting: bool,
    /// `None` when the server collects only on request.
    minutes: Option<u32>,
}

pub(super) async fn list(app: Shared, visit: Visit) -> Page {
    app.blocking(|App { desk, chores, options, .. }| {
        // Asked first, so that a collection which ends meanwhile is not shown as over without its results.
        let collecting = chores.activity().collecting;
        let mut sources = desk.sources()?;
        sources.sort_by_key(|source| !matches!(source.health, Health::Failing | Health::Overdue));
        let minutes = options.collects.then_some(desk.settings().collect_minutes);
        let (destinations, credits) = (desk.destinations()?, desk.notices()?);
        render(&Sources { visit, sources, destinations, credits, collecting, minutes })
    })
    .await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct NewSource {
    address: String,
    name: String,
    label: String,
    trusted: bool,
    private: bool,
    full_text: bool,
}

pub(super) async fn add(app: Shared, Form(new): Form<NewSource>) -> Answer<Redirect> {
    let NewSource { address, name, label, trusted, private, full_text } = new;
    // The token must not open the server's own files.
    if address.parse::<Source>().map_err(Failure::refused)?.is_local() {
        return Err(Failure::refused(
            "a feed's address starts with https://, and a service is named like nvd or osv:PyPI; \
             a file or folder is added on the server, with `threatsift source add`",
        ));
    }
    let options = SourceOptions {
        label: show::from_word(&label),
        trusted,
        private,
        full_text,
        ..SourceOptions::default()
    };
    app.blocking(move |app| {
        let name = Some(name.trim()).filter(|name| !name.is_empty());
        Ok(added(app, &app.desk.add_source(&address, name, options)?))
    })
    .await
}

/// Takes the OPML file that a feed reader exports.
pub(super) async fn import(app: Shared, mut upload: Upload) -> Answer<Redirect> {
    let upload = upload.required_file()?;
    app.blocking(move |app| {
        let mut file = tempfile::NamedTempFile::with_suffix(".opml").map_err(Failure::internal)?;
        file.write_all(&upload.bytes).map_err(Failure::internal)?;
        let path = file.path().to_string_lossy();
        let by_its_name =
            |error: sources::Error| Failure::refused(error.to_string().replace(&*path, &upload.name));
        if Listing::read(&path).map_err(by_its_name)?.sources.iter().any(Source::is_local) {
            return Err(Failure::refused(format!("{} is not an OPML list of feeds", upload.name)));
        }
        Ok(added(app, &app.desk.add_source(&path, None, SourceOptions::default())?))
    })
    .await
}

pub(super) async fn add_starters(app: Shared) -> Answer<Redirect> {
    app.blocking(|app| Ok(added(app, &app.desk.add_starter_sources()?))).await
}

fn added(app: &App, added: &AddedSources) -> Redirect {
    app.chores.collect_now(false);
    let text: Vec<String> =
        [added.describe()].into_iter().chain(first_few(&added.problems, 3, "left out")).collect();
    app.notices.show_at(PAGE, Notice::new(text.join(" ")))
}

#[derive(Deserialize)]
pub(super) struct Change {
    name: String,
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Pause,
    Resume,
    Remove,
}

pub(super) async fn change(app: Shared, Form(Change { name, action }): Form<Change>) -> Answer<Redirect> {
    app.blocking(move |App { desk, notices, .. }| {
        let done = match action {
            Action::Pause => {
                desk.change_source(&name, |source| source.options.paused = true).map(|_| "Paused")
            }
            Action::Resume => {
                desk.change_source(&name, |source| source.options.paused = false).map(|_| "Resumed")
            }
            Action::Remove => desk.remove_source(&name).map(|_| "Removed"),
        }?;
        Ok(notices.show_at(PAGE, Notice::new(format!("{done} {name}."))))
    })
    .await
}

pub(super) async fn collect(app: Shared) -> Redirect {
    app.chores.collect_now(true);
    Redirect::to(PAGE)
}
