//! The analyst's page. It is rendered here and works without scripts; one small script adds the keys.

mod assets;
mod chart;
mod check;
mod highlight;
mod inbox;
mod marks;
mod models;
mod session;
mod show;
mod sources;
mod story;
mod upload;
mod visit;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::Html;
use axum::routing::{MethodRouter, get, post};

pub(crate) use self::show::word;
pub(crate) use self::visit::Notices;
use self::visit::{Notice, Visit};
use crate::app::App;
use crate::error::{Answer, Failure};

pub(crate) const SIGN_IN: &str = "/sign-in";
pub(crate) const STYLE: &str = include_str!("../../static/style.css");

type Page = Answer<Html<String>>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(inbox::stories))
        .route("/documents", get(inbox::documents))
        .route("/stories/{id}", get(story::story))
        .route("/documents/{id}", get(story::document))
        .route("/marks", get(marks::list).post(marks::mark))
        .route("/marks/undo", post(marks::undo))
        .route("/check", get(check::form).post(check::check))
        .route("/assets", get(assets::list).post(assets::add))
        .route("/assets/import", post(assets::import))
        .route("/assets/{id}", get(assets::one).post(assets::replace))
        .route("/assets/{id}/remove", post(assets::remove))
        .route("/sources", get(sources::list).post(sources::add))
        .route("/sources/import", post(sources::import))
        .route("/sources/starter", post(sources::add_starters))
        .route("/sources/change", post(sources::change))
        .route("/sources/collect", post(sources::collect))
        .route("/models", get(models::list))
        .route("/models/retrain", post(models::retrain))
        .route("/models/roll-back", post(models::roll_back))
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
    let page = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            let is_news = status == StatusCode::FORBIDDEN || uri.path() == SIGN_IN;
            session::page(uri, is_news.then_some(message))
        }
        _ => {
            let title = status.canonical_reason().filter(|_| status != StatusCode::UNPROCESSABLE_ENTITY);
            render(&Failed { visit: Visit::default(), title: title.unwrap_or("That did not work"), message })
        }
    };
    page.map(|page| page.0).unwrap_or_default()
}
