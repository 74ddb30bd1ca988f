//! The endpoints that read and change the inventory.

use analyzer::Asset;
use axum::extract::{Path, Query};
use desk::{AssetEdit, AssetStatus, InventoryChange, Preview};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::body::Strict;
use super::{JsonBody, List, Reply, reply};
use crate::app::{Sender, Shared};

/// An asset, which may still have the fields that `GET /v1/assets` added.
#[derive(Deserialize, Serialize, JsonSchema)]
pub(super) struct GivenAsset {
    #[serde(flatten)]
    asset: Asset,
    #[serde(flatten)]
    listed: Listed,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Listed {
    id: Option<Value>,
    matched: Option<Value>,
    affected: Option<Value>,
    unknown: Option<Value>,
    end_of_life: Option<Value>,
    missing_source: Option<Value>,
    revision: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Assets {
    assets: List<Strict<GivenAsset>>,
}

impl Assets {
    fn all(self) -> Vec<Asset> {
        self.assets.0.into_iter().map(|given| given.0.asset).collect()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Seen {
    /// The `revision` of the preview, or of the one asset. If that has changed, the answer is 409.
    seen: Option<String>,
}

async fn edit(app: Shared, author: Sender, Seen { seen }: Seen, edit: AssetEdit) -> Reply<InventoryChange> {
    reply(app, move |app| app.edit_assets(&author, edit, seen.as_deref())).await
}

pub(super) async fn list(app: Shared) -> Reply<Vec<AssetStatus>> {
    reply(app, |app| Ok(app.desk.assets()?)).await
}

pub(super) async fn add(
    app: Shared,
    author: Sender,
    Query(seen): Query<Seen>,
    JsonBody(body): JsonBody<Assets>,
) -> Reply<InventoryChange> {
    edit(app, author, seen, AssetEdit::Add(body.all())).await
}

pub(super) async fn replace_all(
    app: Shared,
    author: Sender,
    Query(seen): Query<Seen>,
    JsonBody(body): JsonBody<Assets>,
) -> Reply<InventoryChange> {
    edit(app, author, seen, AssetEdit::ReplaceAll(body.all())).await
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PreviewQuery {
    /// Whether the assets would be added, and not replace the inventory.
    add: bool,
}

pub(super) async fn preview(
    app: Shared,
    Query(query): Query<PreviewQuery>,
    JsonBody(body): JsonBody<Assets>,
) -> Reply<Preview> {
    let edit = if query.add { AssetEdit::Add(body.all()) } else { AssetEdit::ReplaceAll(body.all()) };
    reply(app, |app| Ok(app.desk.preview(edit)?)).await
}

pub(super) async fn preview_undo(app: Shared) -> Reply<Preview> {
    reply(app, |app| Ok(app.desk.preview(AssetEdit::Undo)?)).await
}

pub(super) async fn undo(app: Shared, author: Sender, Query(seen): Query<Seen>) -> Reply<InventoryChange> {
    edit(app, author, seen, AssetEdit::Undo).await
}

pub(super) async fn replace(
    app: Shared,
    author: Sender,
    Path(id): Path<i64>,
    Query(seen): Query<Seen>,
    JsonBody(Strict(given)): JsonBody<Strict<GivenAsset>>,
) -> Reply<InventoryChange> {
    edit(app, author, seen, AssetEdit::Replace(id, given.asset.into())).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Correction {
    /// Such as `fortinet:fortios`. `none` goes by the asset's own spelling, and null takes a correction back.
    product: Option<String>,
}

pub(super) async fn correct(
    app: Shared,
    author: Sender,
    Path(id): Path<i64>,
    Query(seen): Query<Seen>,
    JsonBody(body): JsonBody<Correction>,
) -> Reply<InventoryChange> {
    edit(app, author, seen, AssetEdit::Match(id, body.product)).await
}

pub(super) async fn remove(
    app: Shared,
    author: Sender,
    Path(id): Path<i64>,
    Query(seen): Query<Seen>,
) -> Reply<InventoryChange> {
    edit(app, author, seen, AssetEdit::Remove(vec![id])).await
}
