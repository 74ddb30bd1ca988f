//! The one way in. Every request passes these checks, in this order, before a handler sees it: its host and
//! origin, its token, and the room for its body.

mod accounts;
mod guesses;
mod intake;
mod site;
mod token;

use std::sync::Arc;
use std::time::Instant;

use aws_lc_rs::digest::{SHA256, digest};
use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

pub(crate) use self::accounts::{Accounts, require_admin};
use self::intake::Budget;
pub(crate) use self::intake::Share;
use self::site::Site;
pub use self::token::Token;
use crate::app::{App, Shared};
use crate::error::HttpResult;
use crate::{Options, api, page};

pub(crate) const MAX_BODY_BYTES: usize = 10 << 20;
/// An error that quotes its request is cut here.
const MAX_MESSAGE_BYTES: usize = 1000;

const PROTECTIONS: [(HeaderName, HeaderValue); 5] = [
    (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    (header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY")),
    // Under `no-referrer`, browsers send our own forms with the origin `null`.
    (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (HeaderName::from_static("cross-origin-resource-policy"), HeaderValue::from_static("same-origin")),
];

pub(crate) struct Guard {
    pub accounts: Accounts,
    site: Site,
    content_policy: HeaderValue,
    /// Apart, so that neither a stranger nor a flood of scoring shuts the analyst out.
    public: Budget,
    scoring: Budget,
    desk: Budget,
}

impl Guard {
    pub fn new(accounts: Accounts, options: &Options) -> Self {
        // The sign-in page may fetch nothing, so it carries the style sheet, which its hash allows.
        let style = BASE64_STANDARD.encode(digest(&SHA256, page::STYLE.as_bytes()));
        let policy = format!(
            "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{style}'; img-src 'self'; \
             connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        Self {
            accounts,
            site: Site::new(options),
            content_policy: policy.parse().expect("the policy is ASCII"),
            public: Budget::new(128 << 20, 16 << 10, options.timeout),
            scoring: Budget::new(256 << 20, MAX_BODY_BYTES, options.timeout),
            desk: Budget::new(256 << 20, MAX_BODY_BYTES, options.timeout),
        }
    }
}

/// The budget that a request draws on, if it may come in. Its sender's account is added to it.
async fn check<'a>(app: &'a Arc<App>, request: &mut Parts) -> HttpResult<&'a Budget> {
    let guard = &app.guard;
    guard.site.check(request)?;
    let budget = match request.uri.path() {
        "/health" | page::SIGN_IN => return Ok(&guard.public),
        "/v1/url" | "/v1/text" | "/v1/scan" | "/v1/scan/file" | "/v1/embed" => &guard.scoring,
        _ => &guard.desk,
    };
    let account = accounts::sender(app, &request.headers).await?;
    request.extensions.insert(account);
    Ok(budget)
}

pub(crate) async fn admit(State(app): Shared, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let (route, uri) = (request.extensions().get::<MatchedPath>().cloned(), request.uri().clone());
    let mut response = pass(&app, request, next).await.into_response();
    let status = response.status();
    if status.is_client_error() || status.is_server_error() {
        response = explain(&app, &uri, response).await;
    }
    let headers = response.headers_mut();
    headers.extend(PROTECTIONS);
    headers.insert(header::CONTENT_SECURITY_POLICY, app.guard.content_policy.clone());
    app.metrics.record(route.as_ref().map_or("unknown", MatchedPath::as_str), status, started.elapsed());
    response
}

async fn pass(app: &Arc<App>, request: Request, next: Next) -> HttpResult<Response> {
    let (mut parts, mut body) = request.into_parts();
    let received = async { check(app, &mut parts).await?.receive(&mut body).await }.await;
    let (share, bytes) = received.inspect_err(|_| intake::discard(&parts, body, app.options.timeout))?;
    parts.extensions.insert(share.clone());
    share.hold_until_sent(next.run(Request::from_parts(parts, bytes.into())).await).await
}

/// Words every failure, ours or an extractor's, as JSON for a program and as a page for a person.
async fn explain(app: &App, uri: &axum::http::Uri, response: Response) -> Response {
    let (mut parts, body) = response.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let message = match String::from_utf8_lossy(&body[..body.len().min(MAX_MESSAGE_BYTES)]) {
        message if message.is_empty() => parts.status.canonical_reason().unwrap_or_default().to_lowercase(),
        message => message.into_owned(),
    };
    if parts.status == StatusCode::UNAUTHORIZED {
        parts.headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    } else if parts.status.is_server_error() {
        app.log(format_args!("error: {}: {message}", uri.path()));
    }
    let (kind, body) = if api::serves(uri.path()) {
        ("application/json", json!(api::Error { error: message }).to_string())
    } else {
        ("text/html; charset=utf-8", page::failure(uri, parts.status, &message))
    };
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    Response::from_parts(parts, Body::from(body))
}
