//! The endpoints that run a model, and store nothing.

use axum::body::Bytes;
use axum::extract::Query;
use axum::{Extension, Json};
use learn::Kind;
use links::Judgement;
use scan::{Relevance, Scan};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;
use sources::Document;

use super::{JsonBody, List};
use crate::app::Shared;
use crate::error::{Failure, HttpResult};
use crate::guard::Share;
use crate::scoring::{Embedded, JudgeUrls, ScannedFile};

type Results<T> = HttpResult<Json<Vec<T>>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Urls {
    urls: List<String>,
    /// What to ask beside phishing.
    #[serde(default, alias = "task")]
    tasks: Vec<Task>,
    /// Whether to say which parts of each link weigh most.
    #[serde(default)]
    explain: bool,
}

#[derive(Deserialize, PartialEq, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Task {
    Phishing,
    Ad,
    Topic,
}

pub(super) async fn url(
    app: Shared,
    share: Extension<Share>,
    JsonBody(body): JsonBody<Urls>,
) -> Results<Judgement> {
    let Urls { urls, tasks, explain } = body;
    let work = JudgeUrls {
        ad: tasks.contains(&Task::Ad),
        topic: tasks.contains(&Task::Topic),
        explanation: explain,
    };
    app.judge(&share, work, urls.0).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Texts {
    texts: List<String>,
}

pub(super) async fn text(
    app: Shared,
    share: Extension<Share>,
    JsonBody(body): JsonBody<Texts>,
) -> Results<Relevance> {
    app.filter(&share, body.texts.0).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Documents {
    #[serde(alias = "texts")]
    #[schemars(with = "Vec<GivenDocument>")]
    documents: List<Box<RawValue>>,
}

/// A text, or a row with one.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(
    dead_code,
    reason = "it describes `documents`, whose items are read one by one for the sake of their errors"
)]
enum GivenDocument {
    Text(String),
    Row(Row),
}

/// Other fields are passed over, as in a file of rows.
#[derive(Deserialize, JsonSchema)]
struct Row {
    text: String,
    title: Option<String>,
    url: Option<String>,
}

pub(super) async fn scan(
    app: Shared,
    share: Extension<Share>,
    JsonBody(body): JsonBody<Documents>,
) -> Results<Scan> {
    let read = |(at, item): (usize, Box<RawValue>)| {
        document(item.get()).map_err(|why| Failure::refused(format!("documents[{at}]: {why}")))
    };
    let documents = body.documents.0.into_iter().enumerate().map(read).collect::<HttpResult<_>>()?;
    app.scan(&share, documents).await.map(Json)
}

fn document(json: &str) -> serde_json::Result<Document> {
    let Row { text, title, url } = match json.starts_with('{') {
        true => serde_json::from_str(json)?,
        false => Row { text: serde_json::from_str(json)?, title: None, url: None },
    };
    Ok(Document { url, ..Document::row(&title.unwrap_or_default(), text) })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FileName {
    /// Its extension hints at the format.
    name: Option<String>,
}

pub(super) async fn scan_file(
    app: Shared,
    share: Extension<Share>,
    Query(FileName { name }): Query<FileName>,
    file: Bytes,
) -> HttpResult<Json<ScannedFile>> {
    let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "the file".into());
    app.scan_file(&share, name, file.into()).await.map(Json)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Embeddable {
    texts: Option<List<String>>,
    urls: Option<List<String>>,
}

pub(super) async fn embed(
    app: Shared,
    share: Extension<Share>,
    JsonBody(body): JsonBody<Embeddable>,
) -> Results<Embedded> {
    let (kind, inputs) = match (body.texts, body.urls) {
        (Some(texts), None) => (Kind::Text, texts),
        (None, Some(urls)) => (Kind::Url, urls),
        _ => return Err(Failure::refused("give either `texts` or `urls`")),
    };
    app.embed(&share, kind, inputs.0).await.map(Json)
}
