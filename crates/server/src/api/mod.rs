//! The HTTP API. Its results are the command line's, as the same types serialise them.

mod openapi;
mod records;
mod schemas;
mod scores;

use std::error::Error;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::routing::{delete, get, post, put};
use axum::{Json, Router};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde_json::json;

use crate::app::App;
use crate::error::{Answer, Failure};
use crate::metrics;
use crate::scoring::{MAX_INPUTS, too_many_inputs};

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/health", get(async || Json(json!({"status": "ok"}))))
        .route("/metrics", get(metrics::scrape))
        .route("/openapi.json", get(async || Json(openapi::document())))
        .route("/v1/url", post(scores::url))
        .route("/v1/text", post(scores::text))
        .route("/v1/scan", post(scores::scan))
        .route("/v1/scan/file", post(scores::scan_file))
        .route("/v1/embed", post(scores::embed))
        .route("/v1/stories", get(records::stories))
        .route("/v1/stories/{id}", get(records::story))
        .route("/v1/search", get(records::search))
        .route("/v1/affected/{cve}", get(records::affected))
        .route("/v1/marks", get(records::marks).post(records::mark))
        .route("/v1/marks/{mark}", delete(records::undo))
        .route("/v1/assets", get(records::assets).post(records::add_assets).put(records::replace_assets))
        .route("/v1/assets/{id}", put(records::replace_asset).delete(records::remove_asset))
        .route("/v1/sources", get(records::sources))
}

/// Whether a path is for programs, and not part of the page.
pub(crate) fn serves(path: &str) -> bool {
    path.starts_with("/v1/") || matches!(path, "/health" | "/metrics" | "/openapi.json")
}

/// A JSON object, whatever the request's `Content-Type`: `curl -d` sends a wrong one, and the guard does not
/// rely on it.
pub(crate) struct Body<T>(T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(Failure::internal)?;
        // PowerShell and Notepad write a byte-order mark.
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        if !json.starts_with(b"{") {
            return Err(Failure::new(StatusCode::BAD_REQUEST, "the body must be a JSON object, in UTF-8"));
        }
        match Json::from_bytes(json) {
            Ok(Json(value)) => Ok(Self(value)),
            Err(error) if error.body_text().contains(OVER_THE_LIMIT) => Err(too_many_inputs()),
            Err(error) => {
                let cause = error.source().map_or_else(|| error.body_text(), ToString::to_string);
                Err(Failure::new(error.status(), format!("in the body: {cause}")))
            }
        }
    }
}

const OVER_THE_LIMIT: &str = "the list is over the limit";

/// A list that stops being read at the limit, since millions of tiny items take far more memory than their JSON.
pub(crate) struct List<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Items(PhantomData))
    }
}

struct Items<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
    type Value = List<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<List<T>, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose()).take(MAX_INPUTS + 1);
        let items: Vec<T> = items.collect::<Result<_, _>>()?;
        if items.len() > MAX_INPUTS { Err(de::Error::custom(OVER_THE_LIMIT)) } else { Ok(List(items)) }
    }
}
