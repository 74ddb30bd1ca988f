//! Changes to the inventory. Claims are stored, so a change is a join, and only a name that no catalogue knows
//! makes documents be read again.

mod diff;
mod pairing;

use std::collections::BTreeSet;

use analyzer::Asset;
pub use diff::{AssetChange, AssetEdit, Preview};
use schemars::JsonSchema;
use serde::Serialize;

use crate::exposures::save_identities;
use crate::store::{Db, assets, backlog, claims, work};
use crate::text::minute;
use crate::{Desk, Error, Result, revision};

/// What an edit did.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct InventoryChange {
    /// Assets now in the inventory.
    pub assets: i64,
    /// Assets that are new.
    pub added: usize,
    /// Assets that have kept their id and changed in something else.
    pub changed: usize,
    /// Assets that left.
    pub removed: usize,
    /// Stored documents with a claim on a product that the edit touched.
    pub documents_changed: usize,
}

impl Desk {
    /// The assets, for [`scan::Config::assets`].
    pub fn inventory(&self) -> Result<Vec<Asset>> {
        Ok(self.store.read(assets::all)?.into_iter().map(|row| row.asset).collect())
    }

    /// The machines that run an asset.
    pub fn hosts(&self, asset: i64) -> Result<Vec<String>> {
        Ok(self.store.read(|db| assets::existing(db, asset))?.hosts)
    }

    /// What an edit would do, without doing it.
    pub fn preview(&self, edit: AssetEdit) -> Result<Preview> {
        self.store.read(|db| Preview::of(db, edit))
    }

    /// Changes the inventory, and brings the stories and the plan up to date with it.
    pub fn edit_assets(&self, edit: AssetEdit) -> Result<InventoryChange> {
        self.edit_assets_as(edit, None, None)
    }

    /// Like [`Desk::edit_assets`], in someone's name. `seen` is the `revision` of the preview that they agreed to,
    /// or of the one asset that they edit. If that is no longer the present one, the edit is refused.
    pub fn edit_assets_as(
        &self,
        edit: AssetEdit,
        author: Option<&str>,
        seen: Option<&str>,
    ) -> Result<InventoryChange> {
        self.register_destinations()?;
        self.catch_up_if_idle()?;
        let change = self.store.write(|db| edit_in(db, edit, author, seen))?;
        self.catch_up()?;
        self.update_plan()?;
        Ok(change)
    }
}

fn edit_in(db: Db, edit: AssetEdit, author: Option<&str>, seen: Option<&str>) -> Result<InventoryChange> {
    let only_asset = match &edit {
        AssetEdit::Replace(id, _) | AssetEdit::Match(id, _) => Some(*id),
        AssetEdit::Remove(ids) if ids.len() == 1 => Some(ids[0]),
        _ => None,
    };
    let undone = if matches!(edit, AssetEdit::Undo) { assets::latest_edit(db)? } else { None };
    let preview = Preview::of(db, edit)?;
    if let Some(seen) = seen.filter(|seen| *seen != preview.revision) {
        let asset = only_asset.map(|id| assets::existing(db, id)).transpose()?;
        if asset.is_none_or(|asset| revision::of(&asset) != seen) {
            return Err(Error::Changed(who_changed(db)?));
        }
    }
    let (before, documents_changed) = apply(db, &preview.changes)?;
    match undone {
        Some(undone) => {
            work::rewind(db, &Vec::from_iter(before.iter().map(|(id, _)| *id)), undone.made.as_second())?;
            assets::delete_edit(db, undone.id)?;
        }
        None if before.is_empty() => {}
        None => assets::record_edit(db, author, &before)?,
    }
    let [added, changed, removed] = ["added", "changed", "removed"].map(|kind| preview.count(kind));
    Ok(InventoryChange { assets: assets::counts(db)?.0, added, changed, removed, documents_changed })
}

/// Who last changed the inventory, and when.
pub(crate) fn who_changed(db: Db) -> Result<String> {
    Ok(match assets::latest_edit(db)? {
        Some(edit) => format!(
            "{} changed the inventory at {}",
            edit.author.as_deref().unwrap_or("someone"),
            minute(edit.made)
        ),
        None => "a change to the inventory was undone".into(),
    })
}

/// Each id that an edit touched, with the asset as it was.
type Before = Vec<(i64, Option<Asset>)>;

/// Also returns the number of documents that it bears on.
fn apply(db: Db, changes: &[AssetChange]) -> Result<(Before, usize)> {
    if changes.is_empty() {
        return Ok(Default::default());
    }
    let known_names = assets::spellings(db)?;
    let identities =
        save_identities(db, diff::identified(changes).into_iter().map(|(_, identity)| identity))?;
    let mut touched = BTreeSet::from_iter(identities.iter().copied());
    let (mut identities, mut before) = (identities.into_iter(), Vec::new());
    for change in changes {
        if let Some(id) = change.id {
            touched.extend(assets::one(db, id)?.and_then(|row| row.identity));
        }
        let id = match (&change.after, change.id) {
            (Some(asset), id) => {
                let identity = identities.next().expect("each asset that stays has an identity");
                assets::save(db, id, asset, identity)?
            }
            (None, Some(id)) => {
                assets::delete(db, id)?;
                work::close(db, id)?;
                id
            }
            (None, None) => continue,
        };
        before.push((id, change.before.clone()));
    }
    let mut tokens = BTreeSet::new();
    for identity in touched {
        tokens.extend(assets::tokens_of(db, identity)?);
        assets::delete_identity_if_unused(db, identity)?;
    }
    let documents = Vec::from_iter(claims::by_product(db, &tokens)?);
    backlog::match_again(db, &claims::bearing_on_stories(db, &documents)?)?;
    for name in assets::spellings(db)?.difference(&known_names) {
        backlog::read_again_for(db, name)?;
    }
    db.advance_revision()?;
    Ok((before, documents.len()))
}
