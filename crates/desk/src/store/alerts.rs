//! The outbox, and each destination's place in it.

use serde::{Deserialize, Serialize};

use super::{Db, Json};
use crate::Result;

/// Whom an entry of the outbox concerns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Topic {
    /// Whoever follows all assets.
    Assets,
    /// Whoever follows this owner's assets.
    Owner(String),
    /// Whoever follows this watch.
    Watch(String),
}

/// Puts the story at the end of the outbox.
pub(crate) fn enqueue(db: Db, story: i64, topic: &Topic) -> Result<()> {
    db.run("INSERT OR REPLACE INTO outbox (story, topic) VALUES (?, ?)", (story, Json(topic))).map(drop)
}

pub(crate) fn discard(db: Db, topic: &Topic) -> Result<()> {
    db.run("DELETE FROM outbox WHERE topic = ?", [Json(topic)]).map(drop)
}

/// Hands the entries of a story to the one that it merges into. Of two with one topic, the later stays.
pub(crate) fn hand_over(db: Db, from: i64, to: i64) -> Result<()> {
    let sql = "UPDATE OR REPLACE outbox SET story = ?2 WHERE story = ?1
               AND id > coalesce((SELECT id FROM outbox AS other WHERE story = ?2 AND topic = outbox.topic), 0)";
    db.run(sql, (from, to)).map(drop)
}

/// An entry of the outbox whose story is open.
pub(crate) struct Entry {
    pub number: i64,
    pub story: i64,
    pub topic: Topic,
    pub tier: i64,
}

pub(crate) fn entries_after(db: Db, number: i64) -> Result<Vec<Entry>> {
    let sql = "SELECT outbox.id, story, topic, tier FROM outbox CROSS JOIN stories ON stories.id = story
               WHERE outbox.id > ? AND state = 'open' ORDER BY outbox.id";
    db.rows(sql, [number], |row| {
        let (number, story, Json(topic), tier) = row.try_into()?;
        Ok(Entry { number, story, topic, tier })
    })
}

pub(crate) fn last_number(db: Db) -> Result<i64> {
    Ok(db.value("SELECT max(id) FROM outbox", [])?.unwrap_or(0))
}

/// A destination's place in the outbox.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Delivery {
    pub destination: String,
    /// A hash of its address.
    pub address: Option<[u8; 16]>,
    /// The last entry that it has taken.
    pub sent: i64,
    pub not_before: i64,
    pub problem: Option<String>,
    /// Whether the settings lacked it when they were last looked at.
    pub removed: bool,
}

pub(crate) fn deliveries(db: Db) -> Result<Vec<Delivery>> {
    db.rows("SELECT destination, address, sent, not_before, problem, removed FROM deliveries", [], |row| {
        let (destination, address, sent, not_before, problem, removed) = row.try_into()?;
        Ok(Delivery { destination, address, sent, not_before, problem, removed })
    })
}

pub(crate) fn replace_deliveries(db: Db, all: &[Delivery]) -> Result<()> {
    db.run("DELETE FROM deliveries", [])?;
    let sql = "INSERT OR IGNORE INTO deliveries (destination, address, sent, not_before, problem, removed)
               VALUES (?, ?, ?, ?, ?, ?)";
    for Delivery { destination, address, sent, not_before, problem, removed } in all {
        db.run(sql, (destination, address, sent, not_before, problem, removed))?;
    }
    Ok(())
}

pub(crate) fn record_success(db: Db, destination: &str, sent: i64) -> Result<()> {
    let sql = "UPDATE deliveries SET sent = max(sent, ?), problem = NULL WHERE destination = ?";
    db.run(sql, (sent, destination)).map(drop)
}

pub(crate) fn record_failure(db: Db, destination: &str, problem: &str, not_before: i64) -> Result<()> {
    let sql = "UPDATE deliveries SET problem = ?, not_before = ? WHERE destination = ?";
    db.run(sql, (problem, not_before, destination)).map(drop)
}
