//! Marks, and the documents and flaws that each applies to.

use std::collections::BTreeSet;

use jiff::Timestamp;
use links::Verdict;
use rusqlite::named_params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, Json, Time, now};
use crate::Result;
use crate::mark::{Mark, MarkRecord};

const COLUMNS: &str = "id, mark, subject, made, author, note, until, owner";

/// What a mark applies to.
#[derive(Default)]
pub(crate) struct Scope {
    pub story: Option<i64>,
    pub documents: Vec<i64>,
    pub assets: BTreeSet<i64>,
}

/// Returns the mark's number; the one in `record` is not read.
pub(crate) fn insert(db: Db, record: &MarkRecord, scope: &Scope, facts: &impl Serialize) -> Result<i64> {
    let sql = "INSERT INTO marks (kind, mark, subject, story, facts, made, author, note, until, owner, asset)
               VALUES (:kind, :mark, :subject, :story, :facts, :made, :author, :note, :until, :owner, :asset)";
    let values = named_params! {
        ":kind": record.mark.kind(), ":mark": Json(&record.mark), ":subject": record.subject, ":story": scope.story,
        ":facts": Json(facts), ":made": record.made.as_second(), ":author": record.author, ":note": record.note,
        ":until": record.until.map(|time| time.as_second()), ":owner": record.owner, ":asset": record.mark.asset(),
    };
    let number = db.insert(sql, values)?;
    for document in &scope.documents {
        db.run("INSERT INTO marked VALUES (?, ?)", (document, number))?;
    }
    Ok(number)
}

pub(crate) fn dismiss(db: Db, mark: i64, asset: i64, flaw: &str) -> Result<()> {
    db.run("INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)", (asset, flaw, mark)).map(drop)
}

pub(crate) fn delete(db: Db, number: i64) -> Result<()> {
    db.run("DELETE FROM marks WHERE id = ?", [number]).map(drop)
}

pub(crate) fn scope(db: Db, number: i64) -> Result<Scope> {
    let assets = "SELECT asset FROM marks WHERE id = ?1 AND asset IS NOT NULL UNION SELECT asset FROM dismissals WHERE mark = ?1";
    Ok(Scope {
        story: db.value("SELECT story FROM marks WHERE id = ?", [number])?,
        documents: db.values("SELECT document FROM marked WHERE mark = ?", [number])?,
        assets: db.values(assets, [number])?.into_iter().collect(),
    })
}

/// Gives a document the label of the latest mark that has one for it. Returns whether that is a change.
pub(crate) fn relabel(db: Db, document: i64) -> Result<bool> {
    let sql = "SELECT kind = 'confirmed' FROM marked JOIN marks ON marks.id = marked.mark
               WHERE document = ? AND kind IN ('confirmed', 'not_security') ORDER BY marks.id DESC LIMIT 1";
    let label: Option<bool> = db.value(sql, [document])?;
    Ok(db.run("UPDATE documents SET label = ?2 WHERE id = ?1 AND label IS NOT ?2", (document, label))? > 0)
}

fn read(row: &rusqlite::Row) -> rusqlite::Result<MarkRecord> {
    Ok(MarkRecord {
        number: row.get(0)?,
        mark: row.get::<_, Json<_>>(1)?.0,
        subject: row.get(2)?,
        made: row.get::<_, Time>(3)?.0,
        author: row.get(4)?,
        note: row.get(5)?,
        until: row.get::<_, Option<Time>>(6)?.map(|time| time.0),
        owner: row.get(7)?,
    })
}

fn select(db: Db, condition: &str, params: impl rusqlite::Params) -> Result<Vec<MarkRecord>> {
    db.rows(&format!("SELECT {COLUMNS} FROM marks WHERE {condition}"), params, read)
}

/// The mark with this number, or else the latest.
pub(crate) fn find(db: Db, number: Option<i64>) -> Result<Option<MarkRecord>> {
    Ok(select(db, "?1 IS NULL OR id = ?1 ORDER BY id DESC LIMIT 1", [number])?.pop())
}

pub(crate) fn latest(db: Db, offset: u32, limit: u32) -> Result<Vec<MarkRecord>> {
    select(db, "1 ORDER BY id DESC LIMIT ? OFFSET ?", [limit, offset])
}

pub(crate) fn count(db: Db) -> Result<usize> {
    Ok(db.value::<u32>("SELECT count(*) FROM marks", [])?.unwrap_or(0) as usize)
}

/// The marks on a story and on its documents, the latest first.
pub(crate) fn on_story(db: Db, story: i64) -> Result<Vec<MarkRecord>> {
    let condition = "story = ?1 OR id IN (SELECT mark FROM documents JOIN marked ON document = documents.id
                                          WHERE documents.story = ?1) ORDER BY id DESC";
    select(db, condition, [story])
}

/// The latest first.
pub(crate) fn on_document(db: Db, document: i64) -> Result<Vec<MarkRecord>> {
    select(db, "id IN (SELECT mark FROM marked WHERE document = ?) ORDER BY id DESC", [document])
}

/// The latest first.
pub(crate) fn on_asset(db: Db, asset: i64) -> Result<Vec<MarkRecord>> {
    select(db, "asset = ? ORDER BY id DESC", [asset])
}

/// What was known when a mark was made.
pub(crate) fn facts<Facts: DeserializeOwned>(db: Db, number: i64) -> Result<Option<Facts>> {
    Ok(db.value::<Json<_>>("SELECT facts FROM marks WHERE id = ?", [number])?.map(|json| json.0))
}

/// Each marked link, in its canonical form, with its verdict; the latest mark last. It reads every format.
pub(crate) fn on_links(db: Db) -> Result<Vec<(String, Verdict)>> {
    let marks: Vec<(String, Json<Mark>)> =
        db.rows("SELECT subject, mark FROM marks WHERE kind = 'link' ORDER BY id", [], |row| row.try_into())?;
    let verdicts = marks.into_iter().filter_map(|(link, Json(mark))| match mark {
        Mark::Link { verdict, .. } => Some((link, verdict)),
        _ => None,
    });
    Ok(verdicts.collect())
}

/// The flaws that marks have taken out of an asset's work.
pub(crate) fn dismissed(db: Db, asset: i64) -> Result<BTreeSet<String>> {
    let sql = "SELECT flaw FROM dismissals JOIN marks ON marks.id = dismissals.mark WHERE dismissals.asset = ? AND NOT expired";
    Ok(db.values(sql, [asset])?.into_iter().collect())
}

/// The marks whose end has come since the last call of [`set_expired`], or has gone again with a wrong clock.
pub(crate) fn changed_by_time(db: Db) -> Result<Vec<i64>> {
    db.values("SELECT id FROM marks WHERE until IS NOT NULL AND expired != (until <= ?)", [now()])
}

pub(crate) fn set_expired(db: Db, number: i64, now: Timestamp) -> Result<()> {
    db.run("UPDATE marks SET expired = until <= ? WHERE id = ?", (now.as_second(), number)).map(drop)
}

/// Everyone to whom work has been assigned.
pub(crate) fn assignees(db: Db) -> Result<Vec<String>> {
    db.values(
        "SELECT DISTINCT mark ->> 'to' FROM marks WHERE kind = 'assigned' AND mark ->> 'to' IS NOT NULL",
        [],
    )
}
