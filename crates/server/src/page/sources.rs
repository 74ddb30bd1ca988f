//! Sources: their health, and adding more.

use std::io::Write;

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{AddedSources, DestinationStatus, Health, SourceOptions, SourceStatus, first_few};
use sources::{Listing, Source};

use super::source::{SourceForm, check_address};
use super::upload::Upload;
use super::{Notice, Page, Visit, render, show};
use crate::app::{App, Shared};
use crate::background::Activity;
use crate::error::{Failure, HttpResult};

pub(super) const PAGE: &str = "/sources";

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources {
    visit: Visit,
    /// Those in trouble first.
    sources: Vec<SourceStatus>,
    destinations: Vec<DestinationStatus>,
    /// What the services ask to have shown.
    credits: Vec<&'static str>,
    activity: Activity,
    /// `None` when the server collects only on request.
    minutes: Option<u32>,
    blank: SourceOptions,
}

pub(super) async fn list(app: Shared, visit: Visit) -> Page {
    app.blocking(|App { desk, background, options, .. }| {
        // Asked first, so that a collection which ends meanwhile is not shown as over without its results.
        let activity = background.activity();
        let mut sources = desk.sources()?;
        sources.sort_by_key(|source| !matches!(source.health, Health::Failing | Health::Overdue));
        let minutes = options.collects.then_some(desk.settings().collect_minutes);
        let (destinations, credits) = (desk.destinations()?, desk.notices()?);
        render(&Sources {
            visit,
            sources,
            destinations,
            credits,
            activity,
            minutes,
            blank: SourceOptions::default(),
        })
    })
    .await
}

pub(super) async fn add(app: Shared, Form(form): Form<SourceForm>) -> HttpResult<Redirect> {
    check_address(&form.address)?;
    app.blocking(move |app| {
        let (name, options) = (show::filled(&form.name), form.over(SourceOptions::default()));
        Ok(added(app, &app.desk.add_source(form.address.trim(), name.as_deref(), options)?))
    })
    .await
}

/// Takes the OPML file that a feed reader exports.
pub(super) async fn import(app: Shared, mut upload: Upload) -> HttpResult<Redirect> {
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
        let mut feeds = app.desk.add_source(&path, None, SourceOptions::default())?;
        feeds.problems.iter_mut().for_each(|problem| *problem = problem.replace(&*path, &upload.name));
        Ok(added(app, &feeds))
    })
    .await
}

pub(super) async fn add_starters(app: Shared) -> HttpResult<Redirect> {
    app.blocking(|app| Ok(added(app, &app.desk.add_starter_sources()?))).await
}

/// Adds the advisory services that the inventory's packages need.
pub(super) async fn add_missing(app: Shared) -> HttpResult<Redirect> {
    app.blocking(|app| {
        let mut all = AddedSources::default();
        for address in app.desk.missing_sources()? {
            let AddedSources { names, known, .. } =
                app.desk.add_source(&address, None, SourceOptions::default())?;
            all.names.extend(names);
            all.known.extend(known);
        }
        Ok(added(app, &all))
    })
    .await
}

fn added(app: &App, added: &AddedSources) -> Redirect {
    if !added.names.is_empty() {
        app.background.collect_now(false);
    }
    let problems = first_few(&added.problems, 10, "left out");
    app.notices.show_at(PAGE, Notice { problems, ..Notice::new(added.describe()) })
}

pub(super) async fn collect(app: Shared) -> Redirect {
    app.background.collect_now(true);
    Redirect::to(PAGE)
}
