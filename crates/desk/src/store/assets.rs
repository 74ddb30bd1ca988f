//! The inventory: its assets, the identities that they share, and its history.

use std::collections::BTreeSet;

use analyzer::{Asset, Identity};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::claims::token;
use super::compression::{pack, unpack};
use super::{Db, Json, Time, now};
use crate::{Error, Result};

const EDITS_KEPT: u32 = 50;

/// An asset, with its identity's row id.
pub(crate) struct Row {
    pub id: i64,
    pub asset: Asset,
    pub identity: Option<i64>,
}

/// One change to the inventory.
pub(crate) struct Edit {
    pub id: i64,
    pub made: Timestamp,
    pub author: Option<String>,
    /// Each id that it touched, with the asset as it was.
    pub before: Vec<(i64, Option<Asset>)>,
}

fn select(db: Db, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Row>> {
    db.rows(&format!("SELECT id, asset, identity FROM assets WHERE {condition} ORDER BY id"), params, |row| {
        let (id, Json(asset), identity) = row.try_into()?;
        Ok(Row { id, asset, identity })
    })
}

pub(crate) fn all(db: Db) -> Result<Vec<Row>> {
    select(db, "1", [])
}

pub(crate) fn one(db: Db, id: i64) -> Result<Option<Row>> {
    Ok(select(db, "id = ?", [id])?.pop())
}

pub(crate) fn of_identity(db: Db, identity: i64) -> Result<Vec<Row>> {
    select(db, "identity = ?", [identity])
}

/// An asset's id, the asset, its identity and its assessment.
pub(crate) type Assessed<A> = (i64, Asset, Identity, Option<A>);

/// Each asset with its identity and its assessment, or only the one with the id `only`.
pub(crate) fn assessed<A: DeserializeOwned>(db: Db, only: Option<i64>) -> Result<Vec<Assessed<A>>> {
    let sql = "SELECT assets.id, asset, identities.identity, assessment
               FROM assets JOIN identities ON identities.id = assets.identity
               WHERE assets.id BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) ORDER BY assets.id";
    db.rows(sql, [only], |row| {
        let (id, Json(asset), Json(identity), assessment): (_, _, _, Option<Json<A>>) = row.try_into()?;
        Ok((id, asset, identity, assessment.map(|json| json.0)))
    })
}

/// How many assets there are, and how many of them were not recognised.
pub(crate) fn counts(db: Db) -> Result<(i64, i64)> {
    let sql = "SELECT count(*), coalesce(sum(NOT recognised), 0)
               FROM assets LEFT JOIN identities ON identities.id = assets.identity";
    Ok(db.row(sql, [], |row| row.try_into())?.unwrap_or_default())
}

/// Stores an asset under `id`, or else under a new one. Returns the id.
pub(crate) fn save(db: Db, id: Option<i64>, asset: &Asset, identity: i64) -> Result<i64> {
    let sql = "INSERT INTO assets (id, asset, identity) VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET asset = ?2, identity = ?3";
    let inserted = db.insert(sql, (id, Json(asset), identity))?;
    Ok(id.unwrap_or(inserted))
}

/// Its marks stay, for the day when the removal is undone.
pub(crate) fn delete(db: Db, id: i64) -> Result<()> {
    db.run("DELETE FROM assets WHERE id = ?", [id]).map(drop)
}

/// Returns the identity's row id. Its exposures count as out of date.
pub(crate) fn save_identity(db: Db, identity: &Identity) -> Result<i64> {
    let json = serde_json::to_string(identity).map_err(std::io::Error::from)?;
    if let Some(id) = db.value("SELECT id FROM identities WHERE identity = ?", [&json])? {
        return set_stale(db, id, true).map(|()| id);
    }
    let sql = "INSERT INTO identities (identity, recognised, needed_source) VALUES (?, ?, ?)";
    let id = db.insert(sql, (json, identity.is_recognised(), identity.needed_source()))?;
    for key in identity.keys() {
        db.run("INSERT OR IGNORE INTO identity_keys VALUES (?, ?)", (token(&key), id))?;
    }
    for spelling in identity.spellings() {
        db.run("INSERT OR IGNORE INTO spellings VALUES (?, ?)", (id, spelling))?;
    }
    Ok(id)
}

pub(crate) fn identity(db: Db, id: i64) -> Result<Identity> {
    let found = db.value::<Json<_>>("SELECT identity FROM identities WHERE id = ?", [id])?;
    Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?.0)
}

pub(crate) fn identities_with_token(db: Db, token: &str) -> Result<Vec<i64>> {
    db.values("SELECT identity FROM identity_keys WHERE key = ?", [token])
}

pub(crate) fn tokens_of(db: Db, identity: i64) -> Result<Vec<String>> {
    db.values("SELECT key FROM identity_keys WHERE identity = ? ORDER BY key", [identity])
}

pub(crate) fn delete_identity_if_unused(db: Db, id: i64) -> Result<()> {
    let sql =
        "DELETE FROM identities WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM assets WHERE identity = ?1)";
    db.run(sql, [id]).map(drop)
}

pub(crate) fn forget_identities(db: Db) -> Result<()> {
    db.run("UPDATE assets SET identity = NULL", [])?;
    db.run("DELETE FROM identities", []).map(drop)
}

/// The inventory's names that no catalogue has.
pub(crate) fn spellings(db: Db) -> Result<BTreeSet<String>> {
    Ok(db.values("SELECT spelling FROM spellings", [])?.into_iter().collect())
}

pub(crate) fn needed_sources(db: Db) -> Result<Vec<String>> {
    db.values("SELECT DISTINCT needed_source FROM identities WHERE needed_source IS NOT NULL ORDER BY 1", [])
}

pub(crate) fn set_stale(db: Db, identity: i64, stale: bool) -> Result<()> {
    db.run("UPDATE identities SET stale = ?2 WHERE id = ?1 AND stale != ?2", (identity, stale)).map(drop)
}

pub(crate) fn stale_identities(db: Db, most: u32) -> Result<Vec<i64>> {
    db.values("SELECT id FROM identities WHERE stale LIMIT ?", [most])
}

pub(crate) fn record_edit(db: Db, author: Option<&str>, before: &[(i64, Option<Asset>)]) -> Result<()> {
    let sql = "INSERT INTO inventory_edits (made, author, before) VALUES (?, ?, ?)";
    db.run(sql, (now(), author, pack(&before)?))?;
    let prune = "DELETE FROM inventory_edits WHERE id NOT IN (SELECT id FROM inventory_edits ORDER BY id DESC LIMIT ?)";
    db.run(prune, [EDITS_KEPT]).map(drop)
}

pub(crate) fn latest_edit(db: Db) -> Result<Option<Edit>> {
    let sql = "SELECT id, made, author, before FROM inventory_edits ORDER BY id DESC LIMIT 1";
    let found: Option<(i64, Time, Option<String>, Vec<u8>)> = db.row(sql, [], |row| row.try_into())?;
    found
        .map(|(id, Time(made), author, before)| Ok(Edit { id, made, author, before: unpack(&before)? }))
        .transpose()
}

pub(crate) fn delete_edit(db: Db, id: i64) -> Result<()> {
    db.run("DELETE FROM inventory_edits WHERE id = ?", [id]).map(drop)
}

pub(crate) fn set_asset_stale(db: Db, asset: i64) -> Result<()> {
    db.run("UPDATE identities SET stale = 1 WHERE id = (SELECT identity FROM assets WHERE id = ?)", [asset])
        .map(drop)
}

pub(crate) fn existing(db: Db, id: i64) -> Result<Asset> {
    one(db, id)?.map(|row| row.asset).ok_or_else(|| no_asset(id))
}

pub(crate) fn no_asset(id: i64) -> Error {
    Error::NotFound(format!("there is no asset {id}; `threatsift asset list` shows the ids"))
}
