//! Exposures, each asset's assessment, and the periods in which it needed work.

use analyzer::Asset;
use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, Json, now};
use crate::Result;

/// A flaw that an identity has, or may have.
#[derive(Clone, PartialEq)]
pub(crate) struct ExposureRow {
    pub flaw: String,
    pub affected: bool,
    pub exploited: bool,
    pub severity: Option<f32>,
    pub document: i64,
}

/// A time in which an asset needed work.
pub(crate) struct Period {
    pub name: String,
    pub owner: Option<String>,
    pub opened: i64,
    pub closed: Option<i64>,
}

/// An identity's exposures, the most urgent first.
pub(crate) fn exposures(db: Db, identity: i64) -> Result<Vec<ExposureRow>> {
    let sql = "SELECT flaw, affected, exploited, severity, document FROM exposures WHERE identity = ?
               ORDER BY affected DESC, exploited DESC, coalesce(severity, 5) DESC, flaw DESC";
    db.rows(sql, [identity], |row| {
        let (flaw, affected, exploited, severity, document) = row.try_into()?;
        Ok(ExposureRow { flaw, affected, exploited, severity, document })
    })
}

/// Writes only what has changed, since an hour's news seldom changes any of thousands.
pub(crate) fn set_exposures<'a>(
    db: Db,
    identity: i64,
    rows: impl IntoIterator<Item = &'a ExposureRow>,
) -> Result<()> {
    let mut old: HashMap<_, _> =
        exposures(db, identity)?.into_iter().map(|row| (row.flaw.clone(), row)).collect();
    for row in rows {
        if old.remove(&row.flaw).as_ref() != Some(row) {
            let values = (identity, &row.flaw, row.affected, row.exploited, row.severity, row.document);
            db.run("INSERT OR REPLACE INTO exposures VALUES (?, ?, ?, ?, ?, ?)", values)?;
        }
    }
    for flaw in old.keys() {
        db.run("DELETE FROM exposures WHERE identity = ? AND flaw = ?", (identity, flaw))?;
    }
    Ok(())
}

/// The identities that have a flaw, or may.
pub(crate) fn exposed_to(db: Db, flaw: &str) -> Result<Vec<i64>> {
    db.values("SELECT identity FROM exposures WHERE flaw = ?", [flaw])
}

pub(crate) fn set_assessment(db: Db, asset: i64, assessment: Option<&impl Serialize>) -> Result<()> {
    let sql = "UPDATE assets SET assessment = ?2 WHERE id = ?1 AND assessment IS NOT ?2";
    db.run(sql, (asset, assessment.map(Json))).map(drop)
}

/// An asset's id, the asset, its assessment and when its work opened.
pub(crate) type Line<A> = (i64, Asset, A, Option<i64>);

/// Each asset that has an assessment, or only the one with the id `only`, with the time at which its work opened.
pub(crate) fn assessments<A: DeserializeOwned>(db: Db, only: Option<i64>) -> Result<Vec<Line<A>>> {
    let sql = "SELECT assets.id, assets.asset, assessment, opened
               FROM assets LEFT JOIN work ON work.asset = assets.id AND closed IS NULL
               WHERE assessment IS NOT NULL AND assets.id BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62)";
    db.rows(sql, [only], |row| {
        let (id, Json(asset), Json(assessment), opened) = row.try_into()?;
        Ok((id, asset, assessment, opened))
    })
}

/// Starts a period unless one is running.
pub(crate) fn open(db: Db, asset: i64, name: &str, owner: Option<&str>) -> Result<()> {
    let sql = "INSERT INTO work (asset, name, owner, opened) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET name = ?2, owner = ?3 WHERE name != ?2 OR owner IS NOT ?3";
    db.run(sql, (asset, name, owner, now())).map(drop)
}

pub(crate) fn close(db: Db, asset: i64) -> Result<()> {
    db.run("UPDATE work SET closed = ? WHERE asset = ? AND closed IS NULL", (now(), asset)).map(drop)
}

/// Takes back what became of these assets' work since `time`, so that an undone import resets no due date.
pub(crate) fn rewind(db: Db, assets: &[i64], time: i64) -> Result<()> {
    let among = "asset IN (SELECT value FROM json_each(?1))";
    // Work that opened in the very second may be the one that the import closed.
    let opened_since =
        format!("DELETE FROM work WHERE {among} AND opened >= ?2 AND (closed IS NULL OR opened > ?2)");
    db.run(&opened_since, (Json(assets), time))?;
    let closed_since = format!("UPDATE OR IGNORE work SET closed = NULL WHERE {among} AND closed >= ?2");
    db.run(&closed_since, (Json(assets), time)).map(drop)
}

/// The periods that ran at any time from `since` on.
pub(crate) fn periods(db: Db, since: i64) -> Result<Vec<Period>> {
    let sql = "SELECT name, owner, opened, closed FROM work WHERE closed IS NULL OR closed >= ? ORDER BY id";
    db.rows(sql, [since], |row| {
        let (name, owner, opened, closed) = row.try_into()?;
        Ok(Period { name, owner, opened, closed })
    })
}
