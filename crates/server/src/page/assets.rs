//! The inventory: its exposure, and changes to it.

use std::cmp::Reverse;
use std::io::Cursor;

use analyzer::{Asset, Import};
use askama::Template;
use axum::Form;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Redirect;
use desk::{AssetEdit, AssetStatus, Story, StoryFilter};
use serde::Deserialize;
use tables::Input;

use super::upload::{File, Upload};
use super::{Notice, Page, Visit, render, show};
use crate::app::Shared;
use crate::error::{Answer, Failure};

const SHOWN_ASSETS: usize = 500;
const SHOWN_STORIES: u32 = 100;
const SHOWN_PROBLEMS: usize = 20;

#[derive(Template)]
#[template(path = "assets.html")]
struct Inventory {
    visit: Visit,
    words: String,
    /// The most exposed first.
    shown: Vec<AssetStatus>,
    total: usize,
    blank: Asset,
}

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    q: String,
}

pub(super) async fn list(app: Shared, visit: Visit, Query(Search { q: words }): Query<Search>) -> Page {
    app.blocking(|app| {
        let mut shown = app.desk.assets()?;
        let (total, wanted) = (shown.len(), words.trim().to_lowercase());
        shown.retain(|AssetStatus { asset, .. }| {
            let details =
                [&asset.vendor, &asset.version, &asset.owner, &asset.platform].into_iter().flatten();
            details.chain([&asset.product]).any(|detail| detail.to_lowercase().contains(&wanted))
        });
        shown.sort_by_cached_key(|it| (Reverse((it.affected, it.unknown)), it.asset.product.to_lowercase()));
        shown.truncate(SHOWN_ASSETS);
        render(&Inventory { visit, words, shown, total, blank: Asset::default() })
    })
    .await
}

#[derive(Template)]
#[template(path = "asset.html")]
struct Exposure {
    visit: Visit,
    it: AssetStatus,
    stories: Vec<Story>,
}

pub(super) async fn one(app: Shared, visit: Visit, Path(id): Path<i64>) -> Page {
    app.blocking(move |app| {
        let found = app.desk.assets()?.into_iter().find(|asset| asset.id == id);
        let it =
            found.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, "this asset was changed or removed"))?;
        let filter = StoryFilter { asset: Some(id), limit: SHOWN_STORIES, ..StoryFilter::default() };
        render(&Exposure { visit, it, stories: app.desk.stories(&filter)? })
    })
    .await
}

pub(super) async fn add(app: Shared, Form(asset): Form<Asset>) -> Answer<Redirect> {
    edit(app, AssetEdit::Add(vec![without_blanks(asset)]), Vec::new()).await
}

pub(super) async fn replace(app: Shared, Path(id): Path<i64>, Form(asset): Form<Asset>) -> Answer<Redirect> {
    edit(app, AssetEdit::Replace(id, without_blanks(asset).into()), Vec::new()).await
}

pub(super) async fn remove(app: Shared, Path(id): Path<i64>) -> Answer<Redirect> {
    edit(app, AssetEdit::Remove(vec![id]), Vec::new()).await
}

pub(super) async fn import(app: Shared, mut upload: Upload) -> Answer<Redirect> {
    let File { name, bytes } = upload.required_file()?;
    let read = move || Import::new(Input::new(&name, Cursor::new(bytes))?);
    let Import { assets, problems, .. } = app.blocking(|_| read().map_err(Failure::refused)).await?;
    let change = match (upload.field("mode"), problems.iter().find(|problem| problem.lost)) {
        ("replace", Some(lost)) => {
            return Err(Failure::refused(format!(
                "nothing was replaced, since an asset would be lost: {lost}"
            )));
        }
        ("replace", None) => AssetEdit::ReplaceAll(assets),
        _ => AssetEdit::Add(assets),
    };
    let mut shown: Vec<String> = problems.iter().take(SHOWN_PROBLEMS).map(ToString::to_string).collect();
    shown.extend(
        (problems.len() > shown.len()).then(|| format!("and {} more", problems.len() - SHOWN_PROBLEMS)),
    );
    edit(app, change, shown).await
}

async fn edit(app: Shared, edit: AssetEdit, problems: Vec<String>) -> Answer<Redirect> {
    let is_change = matches!(edit, AssetEdit::Replace(..));
    let change = app.blocking(|app| app.edit_assets(edit)).await?;
    let done = match (change.added, change.removed) {
        _ if is_change => "Saved".into(),
        (added, 0) => format!("Added {}", show::counted(added, "asset", "assets")),
        (0, removed) => format!("Removed {}", show::counted(removed, "asset", "assets")),
        (added, removed) => {
            format!("Added {} and removed {removed}", show::counted(added, "asset", "assets"))
        }
    };
    let changed = show::counted(change.documents_changed, "stored document", "stored documents");
    let text = format!("{done}. That changed the answer for {changed}.");
    Ok(app.notices.show_at("/assets", Notice { problems, ..Notice::new(text) }))
}

fn without_blanks(mut asset: Asset) -> Asset {
    let Asset { product, vendor, version, cpe, purl, platform, owner, .. } = &mut asset;
    *product = product.trim().to_owned();
    for field in [vendor, version, cpe, purl, platform, owner] {
        *field = field.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
    }
    asset
}
