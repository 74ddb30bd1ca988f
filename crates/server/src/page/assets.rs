//! The inventory, with each asset's match and exposure.

use std::cmp::Reverse;

use analyzer::Asset;
use askama::Template;
use axum::Form;
use axum::extract::Query;
use axum::response::Redirect;
use desk::{AssetEdit, AssetStatus, Preview};
use serde::Deserialize;

use super::asset_form::{AssetForm, CRITICALITIES, changed};
use super::pager::{Pager, Paging};
use super::{Page, Sender, Visit, render, show};
use crate::app::Shared;
use crate::error::HttpResult;

pub(super) const PAGE: &str = "/assets";

#[derive(Template)]
#[template(path = "assets.html")]
struct Inventory {
    visit: Visit,
    filters: Filters,
    /// The most exposed first.
    shown: Vec<AssetStatus>,
    pager: Pager,
    total: usize,
    unrecognised: usize,
    missing_sources: Vec<String>,
    /// What taking back the latest change would do.
    undo: Option<Preview>,
    blank: Asset,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filters {
    q: String,
    unrecognised: bool,
}

pub(super) async fn list(
    app: Shared,
    visit: Visit,
    paging: Paging<100>,
    Query(filters): Query<Filters>,
) -> Page {
    app.blocking(move |app| {
        let mut all = app.desk.assets()?;
        let (total, unrecognised) = (all.len(), all.iter().filter(|it| it.matched.is_empty()).count());
        let words: Vec<String> = filters.q.split_whitespace().map(str::to_lowercase).collect();
        all.retain(|it| (it.matched.is_empty() || !filters.unrecognised) && has_all(it, &words));
        all.sort_by_cached_key(|it| (Reverse((it.affected, it.unknown)), it.asset.product.to_lowercase()));
        render(&Inventory {
            pager: paging.pager(&visit, all.len()),
            shown: paging.cut(all),
            missing_sources: app.desk.missing_sources()?,
            undo: app.desk.preview(AssetEdit::Undo).ok(),
            blank: Asset::default(),
            visit,
            filters,
            total,
            unrecognised,
        })
    })
    .await
}

fn has_all(AssetStatus { asset, matched, .. }: &AssetStatus, words: &[String]) -> bool {
    let details = [&asset.vendor, &asset.version, &asset.owner, &asset.platform].into_iter().flatten();
    let details = details.chain([&asset.product]).chain(&asset.hosts).chain(matched);
    words.iter().all(|word| details.clone().any(|detail| detail.to_lowercase().contains(word)))
}

pub(super) async fn add(app: Shared, author: Sender, Form(form): Form<AssetForm>) -> HttpResult<Redirect> {
    app.blocking(move |app| {
        let (asset, problems) = form.over(Asset::default())?;
        let change = app.edit_assets(&author, AssetEdit::Add(vec![asset]), None)?;
        Ok(app.notices.show_at(PAGE, changed(&change, problems)))
    })
    .await
}

/// The revision of what the page showed.
#[derive(Deserialize)]
pub(super) struct Seen {
    pub seen: String,
}

pub(super) async fn undo(
    app: Shared,
    author: Sender,
    Form(Seen { seen }): Form<Seen>,
) -> HttpResult<Redirect> {
    app.blocking(move |app| {
        let change = app.edit_assets(&author, AssetEdit::Undo, Some(&seen));
        app.notices.report(PAGE, change.map(|change| changed(&change, Vec::new())))
    })
    .await
}
