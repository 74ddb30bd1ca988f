//! The endpoints that run a model, and store nothing.

use axum::body::Bytes;
use axum::extract::Query;
use axum::{Extension, Json};
use learn::Kind;
use links::Judgement;
use scan::{Relevance, Scan};
use serde::Deserialize;
use serde_json::value::RawValue;
use sources::Document;

use super::{Body, List};
use crate::app::Shared;
use crate::error::{Answer, Failure};
use crate::guard::Share;
use crate::scoring::{Embedded, JudgeUrls};

type Results<T> = Answer<Json<Vec<T>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Urls {
    urls: List<String>,
    #[serde(default, alias = "task")]
    tasks: Vec<Task>,
    #[serde(default)]
    explain: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Task {
    Phishing,
    Ad,
    Topic,
}

pub(super) async fn url(app: Shared, share: Extension<Share>, Body(body): Body<Urls>) -> Results<Judgement> {
    let Urls { urls, tasks, explain } = body;
    let work = JudgeUrls {
        ad: tasks.contains(&Task::Ad),
        topic: tasks.contains(&Task::Topic),
        explanation: explain,
    };
    app.judge(&share, work, urls.0).await.map(Json)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Texts {
    texts: List<String>,
}

pub(super) async fn text(
    app: Shared,
    share: Extension<Share>,
    Body(body): Body<Texts>,
) -> Results<Relevance> {
    app.filter(&share, body.texts.0).await.map(Json)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Documents {
    #[serde(alias = "texts")]
    documents: List<Box<RawValue>>,
}

/// A string is a text, and an object is what `scan` would make of it on a line of JSON Lines.
pub(super) async fn scan(app: Shared, share: Extension<Share>, Body(body): Body<Documents>) -> Results<Scan> {
    let items = body.documents.0;
    let as_text = |item: &RawValue| serde_json::from_str::<String>(item.get()).ok();
    let texts = items.iter().map(|item| as_text(item).map(Document::from_text));
    if let Some(documents) = texts.collect::<Option<Vec<_>>>() {
        return app.scan(&share, documents).await.map(Json);
    }
    let mut lines = String::new();
    for (at, item) in items.iter().enumerate() {
        match item.get() {
            text if text.starts_with('"') => lines.extend(["{\"text\":", text, "}\n"]),
            // JSON has line breaks only between its values.
            row if row.starts_with('{') => lines.extend([&row.replace(['\n', '\r'], " "), "\n"]),
            _ => return Err(Failure::refused(format!("documents[{at}] is neither a string nor an object"))),
        }
    }
    app.scan_file(&share, "documents.jsonl".into(), lines.into()).await.map(Json)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileName {
    name: Option<String>,
}

pub(super) async fn scan_file(
    app: Shared,
    share: Extension<Share>,
    Query(FileName { name }): Query<FileName>,
    file: Bytes,
) -> Results<Scan> {
    app.scan_file(&share, name.unwrap_or_else(|| "the file".into()), file.into()).await.map(Json)
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Embeddable {
    Texts(List<String>),
    Urls(List<String>),
}

pub(super) async fn embed(
    app: Shared,
    share: Extension<Share>,
    Body(body): Body<Embeddable>,
) -> Results<Embedded> {
    let (kind, inputs) = match body {
        Embeddable::Texts(texts) => (Kind::Text, texts),
        Embeddable::Urls(urls) => (Kind::Url, urls),
    };
    app.embed(&share, kind, inputs.0).await.map(Json)
}
