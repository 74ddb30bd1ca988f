//! Which stories to export, and the record of what STIX and MISP were told.

use jiff::Timestamp;
use links::IndicatorKind;

use super::stories::IS_SHARED_BY_DEFAULT;
use super::{Db, Time, Word, now};
use crate::Result;

/// The stories from `tier` up with news since `since`, the latest first. A story's own time also moves when it
/// returns, which depends on the inventory.
pub(crate) fn stories(db: Db, by_own_time: bool, since: i64, tier: i64) -> Result<Vec<i64>> {
    let time = if by_own_time { "updated" } else { "news" };
    let sql = format!(
        "SELECT id FROM stories WHERE {time} >= ? AND +tier >= ? AND +state != 'duplicate' ORDER BY {time} DESC, id DESC"
    );
    db.values(&sql, (since, tier))
}

/// Notes what is exported of a story. Returns when it was first exported, and when that last changed.
pub(crate) fn note_edition(db: Db, story: i64, edition: &[u8]) -> Result<(Timestamp, Timestamp)> {
    let sql = "INSERT INTO exported_stories VALUES (?1, ?2, ?3, ?3)
               ON CONFLICT DO UPDATE SET edition = ?2, revised = max(?3, revised + 1) WHERE edition IS NOT ?2";
    db.run(sql, (story, edition, now()))?;
    let times = db.row("SELECT created, revised FROM exported_stories WHERE story = ?", [story], |row| {
        let (Time(created), Time(revised)) = row.try_into()?;
        Ok((created, revised))
    })?;
    Ok(times.unwrap_or_default())
}

/// An indicator that has been exported with a story.
pub(crate) struct ExportedIndicator {
    pub kind: IndicatorKind,
    pub value: String,
    /// How often it has come back after a retraction.
    pub generation: i64,
    /// When it was retracted.
    pub retracted: Option<i64>,
    /// When its report was collected.
    pub first_seen: i64,
    /// Whether its source would still let it leave the desk.
    pub may_leave: bool,
}

pub(crate) fn indicators(db: Db, story: i64) -> Result<Vec<ExportedIndicator>> {
    let sql = "SELECT kind, value, generation, retracted, first_seen, NOT private AND (shared OR is_shared_by_default)
               FROM exported_indicators JOIN sources ON sources.id = source WHERE story = ?";
    db.rows(sql, [story], |row| {
        let (Word(kind), value, generation, retracted, first_seen, may_leave) = row.try_into()?;
        Ok(ExportedIndicator { kind, value, generation, retracted, first_seen, may_leave })
    })
}

pub(crate) fn stories_with_indicators(db: Db) -> Result<Vec<i64>> {
    db.values("SELECT DISTINCT story FROM exported_indicators", [])
}

/// Notes an indicator of `document` as live.
pub(crate) fn note_indicator(
    db: Db,
    story: i64,
    document: i64,
    kind: IndicatorKind,
    value: &str,
) -> Result<()> {
    let sql = format!(
        "INSERT INTO exported_indicators
         SELECT ?1, ?2, ?3, source, {IS_SHARED_BY_DEFAULT}, first_seen, 0, NULL
         FROM documents JOIN sources ON sources.id = source WHERE documents.id = ?4
         ON CONFLICT DO UPDATE SET generation = generation + 1, retracted = NULL WHERE retracted IS NOT NULL"
    );
    db.run(&sql, (story, value, Word(kind), document)).map(drop)
}

pub(crate) fn note_retraction(db: Db, story: i64, value: &str) -> Result<()> {
    db.run(
        "UPDATE exported_indicators SET retracted = ? WHERE story = ? AND value = ?",
        (now(), story, value),
    )
    .map(drop)
}

pub(crate) fn forget_indicator(db: Db, story: i64, value: &str) -> Result<()> {
    db.run("DELETE FROM exported_indicators WHERE story = ? AND value = ?", (story, value)).map(drop)
}
