//! The analyst's page. It is rendered here and works without scripts; one small script adds the keys.

mod asset;
mod asset_form;
mod assets;
mod chart;
mod check;
mod held;
mod highlight;
mod import;
mod inbox;
mod last_visit;
mod marks;
mod models;
mod notice;
mod pager;
mod pasted;
mod people;
mod plan;
mod review;
mod session;
mod show;
mod source;
mod sources;
mod story;
mod upload;
mod visit;
mod watches;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::Html;
use axum::routing::{MethodRouter, get, post};
use serde::Deserialize;

pub(crate) use self::import::Uploads;
pub(crate) use self::notice::{Notice, Notices};
pub(crate) use self::show::word;
use self::visit::Visit;
use crate::app::{App, Sender};
use crate::error::{Failure, HttpResult};

pub(crate) const SIGN_IN: &str = "/sign-in";
pub(crate) const STYLE: &str = include_str!("../../static/style.css");

type Page = HttpResult<Html<String>>;

#[derive(Deserialize)]
struct Search {
    #[serde(default)]
    q: String,
}

/// A form or query that names a source, a watch or a user.
#[derive(Deserialize)]
struct Named {
    name: String,
}

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(inbox::stories))
        .route("/seen", post(inbox::mark_seen))
        .route("/stories/{id}", get(story::story))
        .route("/plan", get(plan::show))
        .route("/plan.csv", get(plan::csv))
        .route("/plan.md", get(plan::markdown))
        .route("/report", get(plan::report))
        .route("/report.html", get(plan::report_to_send))
        .route("/documents", get(review::list))
        .route("/documents/{id}", get(story::document))
        .route("/marks", get(marks::list).post(marks::mark))
        .route("/marks/undo", post(marks::undo))
        .route("/check", get(check::form).post(check::check))
        .route("/assets", get(assets::list).post(assets::add))
        .route("/assets/undo", post(assets::undo))
        .route("/assets/import", post(import::upload))
        .route("/assets/import/{key}", get(import::preview).post(import::apply))
        .route("/assets/{id}", get(asset::show).post(asset::replace))
        .route("/assets/{id}/match", post(asset::correct))
        .route("/assets/{id}/remove", post(asset::remove))
        .route("/watches", get(watches::list).post(watches::add))
        .route("/watches/remove", post(watches::remove))
        .route("/sources", get(sources::list).post(sources::add))
        .route("/sources/import", post(sources::import))
        .route("/sources/starter", post(sources::add_starters))
        .route("/sources/missing", post(sources::add_missing))
        .route("/sources/collect", post(sources::collect))
        .route("/sources/edit", get(source::form).post(source::edit))
        .route("/sources/change", post(source::change))
        .route("/models", get(models::list))
        .route("/models/retrain", post(models::retrain))
        .route("/models/roll-back", post(models::roll_back))
        .route("/people", get(people::list).post(people::add))
        .route("/people/remove", post(people::remove))
        .route(SIGN_IN, get(session::form).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/static/style.css", file("text/css; charset=utf-8", STYLE))
        .route(
            "/static/page.js",
            file("text/javascript; charset=utf-8", include_str!("../../static/page.js")),
        )
        .route("/static/icon.svg", file("image/svg+xml", include_str!("../../static/icon.svg")))
}

fn file(media_type: &'static str, content: &'static str) -> MethodRouter<Arc<App>> {
    get(move || async move { ([(header::CONTENT_TYPE, media_type)], content) })
}

fn render(template: &impl Template) -> Page {
    template.render().map(Html).map_err(Failure::internal)
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failed<'a> {
    visit: Visit,
    title: &'a str,
    message: &'a str,
}

/// The page for a failed request. One that the guard turned away is offered the sign-in form.
pub(crate) fn failure(uri: &Uri, status: StatusCode, message: &str) -> String {
    let message = &show::sentence(message);
    let page = match status {
        _ if uri.path() == SIGN_IN || status == StatusCode::FORBIDDEN => session::page(uri, Some(message)),
        StatusCode::UNAUTHORIZED => session::page(uri, None),
        _ => {
            let title = status.canonical_reason().filter(|_| status != StatusCode::UNPROCESSABLE_ENTITY);
            render(&Failed { visit: Visit::default(), title: title.unwrap_or("That did not work"), message })
        }
    };
    page.map(|page| page.0).unwrap_or_default()
}
