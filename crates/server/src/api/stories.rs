//! The endpoints that read stories and documents, and keep watches.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use desk::{
    Affected, Brief, Since, SourceStatus, State, StoredDocument, Story, StoryDetail, StoryFilter, Tier,
    Watch, WatchStatus,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::paging::within_limit;
use super::{JsonBody, Reply, reply};
use crate::app::{Sender, Shared};
use crate::error::HttpResult;

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StoryQuery {
    /// By default, the open stories.
    state: Option<States>,
    /// Only this tier.
    tier: Option<Tier>,
    /// Only stories that expose the asset with this id.
    asset: Option<i64>,
    /// Only those that this source reports.
    source: Option<String>,
    /// Only those that this watch matches.
    watch: Option<String>,
    /// Words that must all occur. Double quotes make a phrase, and a final * a prefix.
    q: Option<String>,
    /// Only those that are new, or have changed, since this time.
    #[schemars(with = "Option<String>")]
    since: Option<Timestamp>,
    /// Stories to skip.
    offset: u32,
    /// Stories to return: 20 by default, and 500 at most.
    limit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum States {
    Open,
    Handled,
    NotOurs,
    Duplicate,
    All,
}

impl StoryQuery {
    fn filter(self) -> HttpResult<StoryFilter> {
        let Self { state, tier, asset, source, watch, q: words, since, offset, limit } = self;
        let state = match state.unwrap_or(States::Open) {
            States::Open => Some(State::Open),
            States::Handled => Some(State::Handled),
            States::NotOurs => Some(State::NotOurs),
            States::Duplicate => Some(State::Duplicate),
            States::All => None,
        };
        let (since, limit) = (since.map(Since::from), within_limit(limit)?);
        Ok(StoryFilter { state, tier, asset, source, words, watch, since, offset, limit })
    }
}

pub(super) async fn list(app: Shared, Query(query): Query<StoryQuery>) -> Reply<Vec<Story>> {
    reply(app, |app| Ok(app.desk.stories(&query.filter()?)?)).await
}

pub(super) async fn one(app: Shared, Path(id): Path<i64>) -> Reply<StoryDetail> {
    reply(app, move |app| Ok(app.desk.story(id)?)).await
}

pub(super) async fn brief(app: Shared, reader: Sender, Query(query): Query<StoryQuery>) -> Reply<Brief> {
    reply(app, move |app| {
        let mut filter = query.filter()?;
        filter.since = filter.since.or(app.desk.last_visit(reader.name())?);
        Ok(app.desk.brief(&filter)?)
    })
    .await
}

/// Like [`brief`]. If it shows all that is new, that is no longer new to the reader.
pub(super) async fn visit(app: Shared, reader: Sender, query: Query<StoryQuery>) -> Reply<Brief> {
    let is_filtered = query.0 != StoryQuery { limit: query.limit, ..StoryQuery::default() };
    let shown = brief(app.clone(), reader.clone(), query).await?;
    if !is_filtered && shown.passing.total() == shown.stories.len() as i64 {
        let moment = shown.moment;
        app.blocking(move |app| Ok(app.desk.record_visit(reader.name(), moment)?)).await?;
    }
    Ok(shown)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchQuery {
    /// Words that must all occur. Double quotes make a phrase, and a final * a prefix.
    q: String,
    /// Documents to skip.
    #[serde(default)]
    offset: u32,
    /// Documents to return: 20 by default, and 500 at most.
    limit: Option<u32>,
}

pub(super) async fn search(app: Shared, Query(query): Query<SearchQuery>) -> Reply<Vec<StoredDocument>> {
    reply(app, move |app| Ok(app.desk.search(&query.q, query.offset, within_limit(query.limit)?)?)).await
}

pub(super) async fn affected(app: Shared, Path(cve): Path<String>) -> Reply<Affected> {
    let found = reply(app, move |app| Ok(app.desk.affected(&cve)?)).await;
    found.map_err(|failure| failure.refused_as(StatusCode::NOT_FOUND))
}

pub(super) async fn sources(app: Shared) -> Reply<Vec<SourceStatus>> {
    reply(app, |app| Ok(app.desk.sources()?)).await
}

pub(super) async fn watches(app: Shared) -> Reply<Vec<WatchStatus>> {
    reply(app, |app| Ok(app.desk.watches()?)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewWatch {
    /// A supplier's name, or the title of a search.
    name: String,
    /// The supplier's other names.
    #[serde(default)]
    aliases: Vec<String>,
    /// Words to follow in place of a name.
    search: Option<String>,
}

pub(super) async fn add_watch(
    app: Shared,
    JsonBody(NewWatch { name, aliases, search }): JsonBody<NewWatch>,
) -> Reply<WatchStatus> {
    reply(app, |app| Ok(app.desk.add_watch(Watch { name, aliases, search })?)).await
}

pub(super) async fn remove_watch(app: Shared, Path(name): Path<String>) -> Reply<Vec<WatchStatus>> {
    reply(app, move |app| {
        app.desk.remove_watch(&name)?;
        Ok(app.desk.watches()?)
    })
    .await
}
