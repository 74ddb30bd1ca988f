//! The HTTP API. Its results are the command line's, as the same types serialise them.

mod assets;
mod body;
mod marks;
mod openapi;
mod paging;
mod plan;
mod scores;
mod stories;
mod users;

use std::sync::Arc;

use axum::{Json, Router};
use schemars::JsonSchema;
use serde::Serialize;

use self::body::{JsonBody, List};
use self::openapi::Api;
use crate::app::{App, Shared};
use crate::error::HttpResult;
use crate::metrics;

pub(crate) fn routes() -> Router<Arc<App>> {
    Api::new()
        .add("POST /v1/url", "judge_urls", "Judge links, without fetching them", scores::url)
        .add("POST /v1/text", "filter_texts", "Tell which texts are about security", scores::text)
        .add("POST /v1/scan", "scan", "Scan documents against the inventory", scores::scan)
        .add("POST /v1/scan/file", "scan_file", "Scan a mail, feed, page or advisory", scores::scan_file)
        .add("POST /v1/embed", "embed", "A built-in model's vectors", scores::embed)
        .add("GET /v1/brief", "get_brief", "What is new since the sender's last visit", stories::brief)
        .add("POST /v1/brief", "visit", "The same, which then counts as seen", stories::visit)
        .add("GET /v1/stories", "list_stories", "Stories, the most urgent first", stories::list)
        .add("GET /v1/stories/{id}", "get_story", "A story with its documents", stories::one)
        .add("GET /v1/search", "search", "Search every stored document", stories::search)
        .add("GET /v1/affected/{cve}", "affected", "What a CVE means for each asset", stories::affected)
        .add("GET /v1/plan", "get_plan", "The patch plan", plan::list)
        .add("GET /v1/plan/{asset}", "get_work", "One asset's work, with its flaws", plan::work)
        .add("GET /v1/report", "get_report", "The weekly report", plan::report)
        .add("GET /v1/marks", "list_marks", "The latest marks", marks::list)
        .add("POST /v1/marks", "mark", "Record marks, all or none", marks::add)
        .add("DELETE /v1/marks/{mark}", "undo", "Take a mark back", marks::undo)
        .add("GET /v1/assets", "list_assets", "The inventory, with matches and flaws", assets::list)
        .add("POST /v1/assets", "add_assets", "Add assets", assets::add)
        .add("PUT /v1/assets", "replace_assets", "Replace the whole inventory", assets::replace_all)
        .add("POST /v1/assets/preview", "preview_assets", "What an import would change", assets::preview)
        .add("GET /v1/assets/undo", "preview_undo", "What an undo would change", assets::preview_undo)
        .add("POST /v1/assets/undo", "undo_assets", "Take back the latest change", assets::undo)
        .add("PUT /v1/assets/{id}", "replace_asset", "Replace an asset's fields", assets::replace)
        .add("DELETE /v1/assets/{id}", "remove_asset", "Remove an asset", assets::remove)
        .add("PUT /v1/assets/{id}/match", "match_asset", "Say which product it is", assets::correct)
        .add("GET /v1/watches", "list_watches", "Watches", stories::watches)
        .add("POST /v1/watches", "add_watch", "Follow a supplier or a search", stories::add_watch)
        .add("DELETE /v1/watches/{name}", "remove_watch", "Stop a watch", stories::remove_watch)
        .add("GET /v1/users", "list_users", "Users", users::list)
        .add("POST /v1/users", "add_user", "Add a user, and get their token", users::add)
        .add("DELETE /v1/users/{name}", "remove_user", "Remove a user, and end their sessions", users::remove)
        .add("GET /v1/sources", "list_sources", "Sources and their health", stories::sources)
        .add("GET /health", "health", "Whether the server answers", health)
        .add("GET /metrics", "metrics", "Metrics for Prometheus", metrics::scrape)
        .into_router()
}

/// The body of every failure.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Error {
    /// The cause, and what to do.
    pub error: String,
}

#[derive(Serialize, JsonSchema)]
struct Alive {
    /// Always `ok`.
    status: &'static str,
}

async fn health() -> Reply<Alive> {
    Ok(Json(Alive { status: "ok" }))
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
