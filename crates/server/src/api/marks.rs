//! The endpoints that make, list and undo marks.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use desk::{Decision, Mark, MarkRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::body::Strict;
use super::paging::{Paging, within_limit};
use super::{JsonBody, List, Reply, reply};
use crate::app::{Sender, Shared};
use crate::error::HttpResult;

pub(super) async fn list(
    app: Shared,
    Query(Paging { offset, limit }): Query<Paging>,
) -> Reply<Vec<MarkRecord>> {
    reply(app, move |app| Ok(app.desk.marks_from(offset, within_limit(limit)?)?.items)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Marks {
    marks: List<Strict<NewMark>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct NewMark {
    #[serde(flatten)]
    mark: Mark,
    /// Why.
    note: Option<String>,
    /// When it stops counting: a day, a time, or a span such as `30d`. `accepted` needs it.
    until: Option<String>,
    /// For `handled`, the one owner whose assets it covers.
    owner: Option<String>,
    /// The `revision` of the story, document or line of the plan. If that has changed, the answer is 409.
    seen: Option<String>,
    /// For `confirmed` and `not_security`: mark this document alone, and not the story of the same id.
    #[serde(default)]
    only_document: bool,
}

impl NewMark {
    fn decision(self) -> HttpResult<Decision> {
        let Self { mark, note, until, owner, seen, only_document } = self;
        let until = until.as_deref().map(desk::end_date).transpose()?;
        Ok(Decision { mark, author: None, note, until, owner, seen, only_document })
    }
}

pub(super) async fn add(
    app: Shared,
    author: Sender,
    JsonBody(body): JsonBody<Marks>,
) -> Reply<Vec<MarkRecord>> {
    let decisions = body.marks.0.into_iter().map(|given| given.0.decision()).collect::<HttpResult<_>>()?;
    let made = reply(app, move |app| app.mark(&author, decisions)).await;
    made.map_err(|failure| failure.refused_as(StatusCode::CONFLICT))
}

pub(super) async fn undo(app: Shared, Path(number): Path<i64>) -> Reply<MarkRecord> {
    reply(app, move |app| app.undo(number)).await
}
