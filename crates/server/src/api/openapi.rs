//! The OpenAPI document's operations.

use serde_json::{Value, json};

use super::paging::{DEFAULT_LIMIT, MAX_LIMIT};
use super::schemas::{self, boolean, exactly, id, list, named, object, one_of_words, or_null, string};
use crate::guard::MAX_BODY_BYTES;
use crate::metrics;
use crate::scoring::MAX_INPUTS;

pub(super) fn document() -> Value {
    let mut paths = json!({});
    for Operation { method, path, description } in scoring().into_iter().chain(desk()).chain(operating()) {
        paths[path][method] = description;
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "threatsift",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Which texts are about security, which touch your products, and which links are dangerous.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas::all(),
        },
    })
}

fn scoring() -> Vec<Operation> {
    let example = |mut schema: Value, example: Value| {
        schema["examples"] = json!([example]);
        schema
    };
    let tasks = list(one_of_words(&["phishing", "ad", "topic"]));
    let urls = exactly([("urls", inputs(string())), ("tasks?", tasks), ("explain?", boolean())]);
    let texts = exactly([("texts", inputs(string()))]);
    let only = |given, other| exactly([(given, inputs(string())), (other, json!({"type": "null"}))]);
    let row = object([("text", string()), ("title?", or_null(string())), ("url?", or_null(string()))]);
    let documents = exactly([("documents", inputs(json!({"anyOf": [string(), row]})))]);
    let scanned_file = object([("results", list(named("Scan"))), ("problems", list(string()))]);
    let text = "CVE-2024-6387 lets a remote attacker run code in OpenSSH before 9.8.";
    vec![
        Operation::new(
            "post /v1/url",
            "judge_urls",
            "Judge links, without fetching them",
            list(named("Url")),
        )
        .body(example(urls, json!({"urls": ["hxxps://login[.]example[.]com/verify"]}))),
        Operation::new(
            "post /v1/text",
            "filter_texts",
            "Tell which texts are about security",
            list(named("Text")),
        )
        .body(example(texts, json!({"texts": [text]}))),
        Operation::new("post /v1/scan", "scan", "Scan documents against the inventory", list(named("Scan")))
            .body(example(documents, json!({"documents": [text]}))),
        Operation::new(
            "post /v1/scan/file",
            "scan_file",
            "Scan a mail, feed, page or advisory",
            scanned_file,
        )
        .query("name?", string(), "Its extension hints at the format")
        .content("application/octet-stream", json!({"type": "string", "format": "binary"})),
        Operation::new("post /v1/embed", "embed", "A built-in model's vectors", list(named("Embedding")))
            .body(json!({"oneOf": [only("texts", "urls?"), only("urls", "texts?")]})),
    ]
}

fn desk() -> Vec<Operation> {
    let limit = || json!({"type": "integer", "minimum": 0, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT});
    let offset = json!({"type": "integer", "minimum": 0, "maximum": u32::MAX});
    let words = "Words that must all occur; double quotes make a phrase, and a final * a prefix";
    let cve = json!({"type": "string", "examples": ["CVE-2024-6387"]});
    let (assets, change) =
        (|| exactly([("assets", inputs(named("GivenAsset")))]), || named("InventoryChange"));
    vec![
        Operation::new(
            "get /v1/stories",
            "list_stories",
            "Stories, the most urgent first",
            list(named("Story")),
        )
        .query("state?", named("State"), "By default, the open ones")
        .query("tier?", named("Tier"), "Only this tier")
        .query("asset?", id(), "Only open stories that expose this asset")
        .query("source?", string(), "Only those that this source reports")
        .query("q?", string(), words)
        .query("offset?", offset, "Stories to skip")
        .query("limit?", limit(), "Stories to return at most"),
        Operation::new(
            "get /v1/stories/{id}",
            "get_story",
            "A story with its documents",
            named("StoryDetail"),
        )
        .in_path("id", id()),
        Operation::new("get /v1/search", "search", "Search every stored document", list(named("Document")))
            .query("q", string(), words)
            .query("limit?", limit(), "Documents to return at most"),
        Operation::new(
            "get /v1/affected/{cve}",
            "affected",
            "What a CVE means for each asset",
            named("Affected"),
        )
        .in_path("cve", cve),
        Operation::new("get /v1/marks", "list_marks", "The latest marks", list(named("MarkRecord"))).query(
            "limit?",
            limit(),
            "Marks to return at most",
        ),
        Operation::new("post /v1/marks", "mark", "Record marks, all or none", list(named("MarkRecord")))
            .body(exactly([("marks", inputs(named("GivenMark")))]))
            .fails(404, "A story or document does not exist")
            .fails(409, "A mark does not fit what it names"),
        Operation::new("delete /v1/marks/{mark}", "undo", "Take a mark back", named("MarkRecord"))
            .in_path("mark", id()),
        Operation::new(
            "get /v1/assets",
            "list_assets",
            "The inventory, with exposure",
            list(named("AssetStatus")),
        ),
        Operation::new("post /v1/assets", "add_assets", "Add assets, and check history", change())
            .body(assets()),
        Operation::new("put /v1/assets", "replace_assets", "Replace the whole inventory", change())
            .body(assets()),
        Operation::new(
            "put /v1/assets/{id}",
            "replace_asset",
            "Replace an asset, which gets a new id",
            change(),
        )
        .in_path("id", id())
        .body(named("GivenAsset")),
        Operation::new("delete /v1/assets/{id}", "remove_asset", "Remove an asset", change())
            .in_path("id", id()),
        Operation::new("get /v1/sources", "list_sources", "Sources and their health", list(named("Source"))),
    ]
}

fn operating() -> Vec<Operation> {
    let status = object([("status", one_of_words(&["ok"]))]);
    let mut health = Operation::new("get /health", "health", "Whether the server answers", status);
    health.description["security"] = json!([]);
    let mut scrape = Operation::new("get /metrics", "metrics", "Metrics for Prometheus", Value::Null);
    scrape.description["responses"]["200"]["content"] = json!({metrics::CONTENT_TYPE: {"schema": string()}});
    vec![health, scrape]
}

fn inputs(items: Value) -> Value {
    json!({"type": "array", "items": items, "description": format!("Over {MAX_INPUTS} items get 413")})
}

struct Operation {
    method: &'static str,
    path: &'static str,
    description: Value,
}

impl Operation {
    fn new(route: &'static str, id: &str, summary: &str, result: Value) -> Self {
        let (method, path) = route.split_once(' ').unwrap_or_default();
        let responses = json!({"200": response("The result", result)});
        let description =
            json!({"operationId": id, "summary": summary, "parameters": [], "responses": responses});
        Self { method, path, description }
            .fails(400, "The request cannot be read")
            .fails(401, "The token is missing or wrong")
            .fails(403, "The host name or the origin is foreign")
            .fails(422, "The request cannot be carried out as it stands")
            .fails(429, "The server is full; see Retry-After")
    }

    fn fails(mut self, status: u16, why: &str) -> Self {
        self.description["responses"][status.to_string()] = response(why, named("Error"));
        self
    }

    /// A name that ends in `?` is optional.
    fn query(self, name: &str, schema: Value, description: &str) -> Self {
        let (required, name) = (!name.ends_with('?'), name.trim_end_matches('?'));
        self.parameter(json!({"name": name, "in": "query", "required": required, "schema": schema, "description": description}))
    }

    fn in_path(self, name: &str, schema: Value) -> Self {
        self.parameter(json!({"name": name, "in": "path", "required": true, "schema": schema}))
            .fails(404, "There is no such thing")
    }

    fn parameter(mut self, parameter: Value) -> Self {
        if let Value::Array(parameters) = &mut self.description["parameters"] {
            parameters.push(parameter);
        }
        self
    }

    fn body(self, schema: Value) -> Self {
        let mut operation = self.content("application/json", schema);
        operation.description["requestBody"]["required"] = true.into();
        operation
    }

    fn content(mut self, media_type: &str, schema: Value) -> Self {
        self.description["requestBody"] = json!({"content": {media_type: {"schema": schema}}});
        self.fails(408, "The body did not arrive in time").fails(
            413,
            &format!("The body is over {} MB, or has over {MAX_INPUTS} inputs", MAX_BODY_BYTES >> 20),
        )
    }
}

fn response(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}
