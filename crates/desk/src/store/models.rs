//! Retrained models.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, Json, Time, Word, now};
use crate::Result;

/// What a model does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// It filters text.
    Filter,
    /// It judges links.
    Url,
}

/// What became of a retrained model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelStatus {
    /// It is in use.
    Active,
    /// A later one has taken its place; a rollback returns to it.
    Superseded,
    /// It was not shown to be as good as the one in use.
    Refused,
    /// It was in use, and was taken back.
    RolledBack,
}

pub(crate) struct Row<Report> {
    pub id: i64,
    pub target: Target,
    pub status: ModelStatus,
    pub trained: Timestamp,
    pub report: Report,
}

/// The latest first.
pub(crate) fn all<Report: DeserializeOwned>(db: Db) -> Result<Vec<Row<Report>>> {
    db.rows("SELECT id, target, standing, trained, report FROM models ORDER BY id DESC", [], |row| {
        let (id, Word(target), Word(status), Time(trained), Json(report)) = row.try_into()?;
        Ok(Row { id, target, status, trained, report })
    })
}

pub(crate) fn next_id(db: Db) -> Result<i64> {
    Ok(db.value("SELECT max(id) FROM models", [])?.unwrap_or(0) + 1)
}

pub(crate) fn insert(
    db: Db,
    id: i64,
    target: Target,
    status: ModelStatus,
    report: &impl Serialize,
) -> Result<()> {
    db.run("INSERT INTO models VALUES (?, ?, ?, ?, ?)", (id, Word(target), Word(status), now(), Json(report)))
        .map(drop)
}

pub(crate) fn latest(db: Db, target: Target, status: ModelStatus) -> Result<Option<i64>> {
    db.value("SELECT max(id) FROM models WHERE target = ? AND standing = ?", (Word(target), Word(status)))
}

pub(crate) fn set_status(db: Db, id: i64, status: ModelStatus) -> Result<()> {
    db.run("UPDATE models SET standing = ? WHERE id = ?", (Word(status), id)).map(drop)
}
