//! The endpoints that read and change the desk.

use analyzer::Asset;
use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use desk::{
    Affected, AssetEdit, AssetStatus, InventoryChange, Mark, MarkRecord, SourceStatus, State, StoredDocument,
    Story, StoryDetail, StoryFilter, Tier,
};
use serde::{Deserialize, Serialize, de};
use serde_json::{Map, Value};

use super::{Body, List};
use crate::app::{App, Shared};
use crate::error::{Answer, Failure};

pub(super) const DEFAULT_LIMIT: u32 = 20;
pub(super) const MAX_LIMIT: u32 = 500;

type Reply<T> = Answer<Json<T>>;

async fn reply<T: Send + 'static>(
    app: Shared,
    work: impl FnOnce(&App) -> Answer<T> + Send + 'static,
) -> Reply<T> {
    app.blocking(work).await.map(Json)
}

fn within_limit(limit: Option<u32>) -> Answer<u32> {
    let limit = Some(limit.unwrap_or(DEFAULT_LIMIT)).filter(|&limit| limit <= MAX_LIMIT);
    limit.ok_or_else(|| Failure::refused(format!("`limit` is {MAX_LIMIT} at most")))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Stories {
    state: State,
    tier: Option<Tier>,
    asset: Option<i64>,
    source: Option<String>,
    q: Option<String>,
    offset: u32,
    limit: Option<u32>,
}

pub(super) async fn stories(app: Shared, Query(query): Query<Stories>) -> Reply<Vec<Story>> {
    let Stories { state, tier, asset, source, q: words, offset, limit } = query;
    let (state, limit) = (Some(state), within_limit(limit)?);
    let filter = StoryFilter { state, tier, asset, source, words, offset, limit, ..StoryFilter::default() };
    reply(app, move |app| Ok(app.desk.stories(&filter)?)).await
}

pub(super) async fn story(app: Shared, Path(id): Path<i64>) -> Reply<StoryDetail> {
    reply(app, move |app| Ok(app.desk.story(id)?)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    q: String,
    limit: Option<u32>,
}

pub(super) async fn search(app: Shared, Query(search): Query<Search>) -> Reply<Vec<StoredDocument>> {
    reply(app, move |app| Ok(app.desk.search(&search.q, 0, within_limit(search.limit)?)?)).await
}

pub(super) async fn affected(app: Shared, Path(cve): Path<String>) -> Reply<Affected> {
    reply(app, move |app| Ok(app.desk.affected(&cve)?))
        .await
        .map_err(|it| it.refused_as(StatusCode::NOT_FOUND))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Latest {
    limit: Option<u32>,
}

pub(super) async fn marks(app: Shared, Query(latest): Query<Latest>) -> Reply<Vec<MarkRecord>> {
    reply(app, move |app| Ok(app.desk.marks(within_limit(latest.limit)?)?)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Marks {
    marks: List<GivenMark>,
}

/// A mark whose ids may be written as `12.0`, as JSON Schema allows and data frames do.
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
struct GivenMark(Mark);

impl TryFrom<Map<String, Value>> for GivenMark {
    type Error = serde_json::Error;

    fn try_from(mut fields: Map<String, Value>) -> serde_json::Result<Self> {
        for value in fields.values_mut().filter(|value| value.is_f64()) {
            if let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0) {
                *value = (whole as i64).into();
            }
        }
        let fields = Value::from(fields);
        let mark = Mark::deserialize(&fields)?;
        refuse_unknown(&fields, &mark, &[])?;
        Ok(Self(mark))
    }
}

/// A misspelt field must not pass for a missing one. The known ones are those that `read` writes back, and `others`.
fn refuse_unknown(given: &Value, read: &impl Serialize, others: &[&str]) -> serde_json::Result<()> {
    let known = serde_json::to_value(read)?;
    let mut names = given.as_object().into_iter().flat_map(Map::keys);
    let unknown = names.find(|name| known.get(name).is_none() && !others.contains(&name.as_str()));
    unknown.map_or(Ok(()), |name| Err(de::Error::custom(format_args!("unknown field `{name}`"))))
}

pub(super) async fn mark(app: Shared, Body(body): Body<Marks>) -> Reply<Vec<MarkRecord>> {
    let marks = body.marks.0.into_iter().map(|given| given.0).collect();
    reply(app, |app| app.mark(marks)).await.map_err(|it| it.refused_as(StatusCode::CONFLICT))
}

pub(super) async fn undo(app: Shared, Path(number): Path<i64>) -> Reply<MarkRecord> {
    reply(app, move |app| app.undo(number)).await
}

pub(super) async fn assets(app: Shared) -> Reply<Vec<AssetStatus>> {
    reply(app, |app| Ok(app.desk.assets()?)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Assets {
    assets: List<GivenAsset>,
}

impl Assets {
    fn all(self) -> Vec<Asset> {
        self.assets.0.into_iter().map(|given| given.0).collect()
    }
}

/// An asset, which may still have the fields that `GET /v1/assets` added.
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(super) struct GivenAsset(Asset);

impl TryFrom<Map<String, Value>> for GivenAsset {
    type Error = serde_json::Error;

    fn try_from(fields: Map<String, Value>) -> serde_json::Result<Self> {
        let fields = Value::from(fields);
        let asset = Asset::deserialize(&fields)?;
        let added = ["id", "matched", "affected", "unknown", "end_of_life", "missing_source", "revision"];
        refuse_unknown(&fields, &asset, &[&added[..], &["version_was_number"]].concat())?;
        Ok(Self(asset))
    }
}

pub(super) async fn add_assets(app: Shared, Body(body): Body<Assets>) -> Reply<InventoryChange> {
    reply(app, |app| app.edit_assets(AssetEdit::Add(body.all()))).await
}

pub(super) async fn replace_assets(app: Shared, Body(body): Body<Assets>) -> Reply<InventoryChange> {
    reply(app, |app| app.edit_assets(AssetEdit::ReplaceAll(body.all()))).await
}

pub(super) async fn replace_asset(
    app: Shared,
    Path(id): Path<i64>,
    Body(GivenAsset(asset)): Body<GivenAsset>,
) -> Reply<InventoryChange> {
    reply(app, move |app| app.edit_assets(AssetEdit::Replace(id, asset.into()))).await
}

pub(super) async fn remove_asset(app: Shared, Path(id): Path<i64>) -> Reply<InventoryChange> {
    reply(app, move |app| app.edit_assets(AssetEdit::Remove(vec![id]))).await
}

pub(super) async fn sources(app: Shared) -> Reply<Vec<SourceStatus>> {
    reply(app, |app| Ok(app.desk.sources()?)).await
}
