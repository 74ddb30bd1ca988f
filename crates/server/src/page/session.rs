//! Signing in and out.

use askama::Template;
use axum::Form;
use axum::extract::Query;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use url::form_urlencoded;

use super::visit::local;
use super::{Page, SIGN_IN, STYLE, render};
use crate::app::Shared;
use crate::error::HttpResult;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    style: &'a str,
    next: &'a str,
    problem: Option<&'a str>,
}

/// The form, which leads on to the page that was asked for.
pub(super) fn page(uri: &Uri, problem: Option<&str>) -> Page {
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let next = match uri.path() {
        SIGN_IN => {
            query.find(|(name, _)| name == "next").map(|(_, next)| next.into_owned()).unwrap_or_default()
        }
        _ => uri.to_string(),
    };
    render(&SignIn { style: STYLE, next: local(&next), problem })
}

pub(super) async fn form(uri: Uri) -> Page {
    page(&uri, None)
}

#[derive(Deserialize)]
pub(super) struct Next {
    #[serde(default)]
    next: String,
}

#[derive(Deserialize)]
pub(super) struct Attempt {
    token: String,
}

pub(super) async fn sign_in(
    app: Shared,
    headers: HeaderMap,
    Query(Next { next }): Query<Next>,
    Form(attempt): Form<Attempt>,
) -> HttpResult<impl IntoResponse> {
    let over_tls = headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let cookie =
        app.blocking(move |app| app.guard.accounts.sign_in(&app.desk, &attempt.token, over_tls)).await?;
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(local(&next))))
}

pub(super) async fn sign_out(app: Shared, headers: HeaderMap) -> HttpResult<impl IntoResponse> {
    let cookie = app.blocking(move |app| app.guard.accounts.sign_out(&app.desk, &headers)).await?;
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(SIGN_IN)))
}
