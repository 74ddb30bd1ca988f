//! The HTTP API. Its results are the command line's, as the same types serialise them.

mod assets;
mod body;
mod marks;
mod openapi;
mod paging;
mod plan;
mod schemas;
mod scores;
mod stories;
mod users;

use std::sync::Arc;

use axum::routing::{delete, get, post, put};
use axum::{Json, Router};
use serde_json::json;

use self::body::{JsonBody, List};
use crate::app::{App, Shared};
use crate::error::HttpResult;
use crate::metrics;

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
        .route("/v1/brief", get(stories::brief).post(stories::visit))
        .route("/v1/stories", get(stories::list))
        .route("/v1/stories/{id}", get(stories::one))
        .route("/v1/search", get(stories::search))
        .route("/v1/affected/{cve}", get(stories::affected))
        .route("/v1/plan", get(plan::list))
        .route("/v1/plan/{asset}", get(plan::work))
        .route("/v1/report", get(plan::report))
        .route("/v1/marks", get(marks::list).post(marks::add))
        .route("/v1/marks/{mark}", delete(marks::undo))
        .route("/v1/assets", get(assets::list).post(assets::add).put(assets::replace_all))
        .route("/v1/assets/preview", post(assets::preview))
        .route("/v1/assets/undo", post(assets::undo))
        .route("/v1/assets/{id}", put(assets::replace).delete(assets::remove))
        .route("/v1/assets/{id}/match", put(assets::correct))
        .route("/v1/watches", get(stories::watches).post(stories::add_watch))
        .route("/v1/watches/{name}", delete(stories::remove_watch))
        .route("/v1/users", get(users::list).post(users::add))
        .route("/v1/users/{name}", delete(users::remove))
        .route("/v1/sources", get(stories::sources))
}

/// Whether a path is for programs, and not part of the page.
pub(crate) fn serves(path: &str) -> bool {
    path.starts_with("/v1/") || matches!(path, "/health" | "/metrics" | "/openapi.json")
}

type Reply<T> = HttpResult<Json<T>>;

async fn reply<T: Send + 'static>(
    app: Shared,
    work: impl FnOnce(&App) -> HttpResult<T> + Send + 'static,
) -> Reply<T> {
    app.blocking(work).await.map(Json)
}
