//! Documents and their bodies.

use jiff::Timestamp;
use rusqlite::named_params;
use scan::Scan;
use serde_json::{Map, Value};
use sources::{Document, Kind};

use super::{DAY, Db, Json, Time, Word, now};
use crate::Result;

/// The fields of a `Scan` that are kept elsewhere, or follow from the reading and the inventory.
const NOT_STORED: [&str; 8] =
    ["text", "url", "published", "cves", "assets", "exploited", "severity", "priority"];

/// A document that is ready to be stored.
pub(crate) struct New {
    pub document: Document,
    pub digest: [u8; 16],
    pub kind: Kind,
    pub headline: String,
    /// What else it is found by, beside its text.
    pub names: String,
    /// From [`stored_fields`].
    pub scan: String,
    pub relevance: scan::Relevance,
    pub advisory: Option<Vec<u8>>,
}

/// What is stored under a document's key already.
pub(crate) struct Known {
    pub id: i64,
    pub digest: [u8; 16],
    pub modified: Option<i64>,
}

/// A document as it is shown.
pub(crate) struct Row {
    pub source: String,
    pub scan: Scan,
    pub headline: String,
    pub kind: Kind,
    pub first_seen: Timestamp,
    pub story: Option<i64>,
    pub label: Option<bool>,
    pub kept_for_an_asset: bool,
}

/// What a document is read again from.
pub(crate) struct Body {
    pub id: i64,
    pub document: Document,
    pub advisory: Option<Vec<u8>>,
    pub scan: Scan,
}

/// Whether this very content is stored under the key, or was deleted by retention.
pub(crate) fn is_seen(db: Db, source: i64, key: &str, digest: &[u8; 16]) -> Result<bool> {
    let sql = "SELECT 1 FROM documents WHERE source = ?1 AND key = ?2 AND digest = ?3
               UNION ALL SELECT 1 FROM forgotten WHERE digest = ?3";
    Ok(db.value::<bool>(sql, (source, key, digest))?.is_some())
}

pub(crate) fn known(db: Db, source: i64, key: &str) -> Result<Option<Known>> {
    db.row("SELECT id, digest, modified FROM documents WHERE source = ? AND key = ?", (source, key), |row| {
        let (id, digest, modified) = row.try_into()?;
        Ok(Known { id, digest, modified })
    })
}

/// Stores a document, in place of the one with the id `replaces` if that is given. Returns its id.
pub(crate) fn save(db: Db, source: i64, new: &New, replaces: Option<i64>, is_history: bool) -> Result<i64> {
    let New { document, relevance, .. } = new;
    let upsert = "
        INSERT INTO documents (source, key, digest, kind, title, url, published, first_seen, security, kept, relevant,
                               retracted, exploited, modified, history)
        VALUES (:source, :key, :digest, :kind, :title, :url, min(coalesce(:published, :now), :now), :now, :security,
                :kept, :kept, :retracted, 0, :modified, :history)
        ON CONFLICT (source, key) DO UPDATE SET
            (digest, kind, title, url, security, kept, relevant, retracted, modified) =
            (:digest, :kind, :title, :url, :security, :kept, :kept, :retracted, :modified)";
    let values = named_params! {
        ":source": source, ":key": document.id, ":digest": new.digest, ":kind": Word(new.kind), ":title": new.headline,
        ":url": document.url, ":published": document.published.map(|time| time.as_second().max(0)), ":now": now(),
        ":security": relevance.security, ":kept": relevance.relevant, ":retracted": document.retracted,
        ":modified": document.updated.map(|time| time.as_second()), ":history": is_history,
    };
    let inserted = db.insert(upsert, values)?;
    let id = replaces.unwrap_or(inserted);
    if replaces.is_some() {
        db.run("DELETE FROM bodies WHERE document = ?", [id])?;
        db.run("DELETE FROM indicators WHERE document = ?", [id])?;
    } else {
        // A backfill counts for its source, but not as the intake of a day.
        let day = if is_history { 0 } else { now() / DAY };
        let count = "INSERT INTO days (source, day, documents, kept) VALUES (?1, ?2, 1, ?3)
                     ON CONFLICT DO UPDATE SET documents = documents + 1, kept = kept + ?3";
        db.run(count, (source, day, relevance.relevant))?;
    }
    let body = (id, &new.names, &document.text, &new.scan, &new.advisory);
    db.run("INSERT INTO bodies (document, names, text, scan, advisory) VALUES (?, ?, ?, ?, ?)", body)?;
    Ok(id)
}

pub(crate) fn stored_fields(scan: &Scan) -> std::io::Result<String> {
    let mut fields: Map<String, Value> = serde_json::from_slice(&serde_json::to_vec(scan)?)?;
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    fields.retain(|name, value| !is_empty(value) && !NOT_STORED.contains(&name.as_str()));
    Ok(serde_json::to_string(&fields)?)
}

/// Call it for many documents in a row: a full-text index writes out its buffer at each statement with a trigger.
pub(crate) fn index(db: Db, id: i64, new: &New) -> Result<()> {
    db.run("INSERT INTO words (rowid, names, text) VALUES (?, ?, ?)", (id, &new.names, &new.document.text))
        .map(drop)
}

pub(crate) fn row(db: Db, id: i64) -> Result<Option<Row>> {
    let sql = "SELECT name, scan, text, url, title, kind, published, first_seen, story, label, kept, relevant
               FROM documents JOIN bodies ON document = documents.id JOIN sources ON sources.id = source
               WHERE documents.id = ?";
    db.row(sql, [id], |row| {
        let Json::<Scan>(mut scan) = row.get(1)?;
        let (label, kept, relevant): (Option<bool>, bool, bool) = (row.get(9)?, row.get(10)?, row.get(11)?);
        (scan.text, scan.url, scan.published) = (row.get(2)?, row.get(3)?, Some(row.get::<_, Time>(6)?.0));
        scan.relevance.relevant = label.unwrap_or(kept);
        Ok(Row {
            source: row.get(0)?,
            scan,
            headline: row.get(4)?,
            kind: row.get::<_, Word<_>>(5)?.0,
            first_seen: row.get::<_, Time>(7)?.0,
            story: row.get(8)?,
            label,
            kept_for_an_asset: kept && !relevant,
        })
    })
}

pub(crate) fn body(db: Db, id: i64) -> Result<Option<Body>> {
    let sql = "SELECT kind, url, retracted, text, advisory, scan FROM documents JOIN bodies ON document = id WHERE id = ?";
    db.row(sql, [id], |row| {
        let (Word(kind), url, retracted, text, advisory, Json::<Scan>(scan)) = row.try_into()?;
        let document =
            Document { kind, url, retracted, text, title: scan.title.clone(), ..Document::default() };
        Ok(Body { id, document, advisory, scan })
    })
}

pub(crate) fn set_kind(db: Db, id: i64, kind: Kind) -> Result<()> {
    db.run("UPDATE documents SET kind = ?2 WHERE id = ?1 AND kind != ?2", (id, Word(kind))).map(drop)
}

/// Deletes a document with all that was drawn from it. Returns its story, which is now out of date.
pub(crate) fn delete(db: Db, id: i64) -> Result<Option<i64>> {
    let story = db.value("SELECT story FROM documents WHERE id = ?", [id])?;
    // A mark quotes a title, and what its source deleted must go everywhere.
    db.run("UPDATE marks SET subject = '' WHERE id IN (SELECT mark FROM marked WHERE document = ?)", [id])?;
    db.run("DELETE FROM documents WHERE id = ?", [id])?;
    Ok(story)
}

/// Keeps a feed that still lists the document from bringing it back.
pub(crate) fn remember_as_deleted(db: Db, id: i64) -> Result<()> {
    db.run("INSERT OR IGNORE INTO forgotten SELECT digest FROM documents WHERE id = ?", [id]).map(drop)
}

/// Documents first seen before `any`, and rejected ones before `rejected` unless their source is in `labelled`.
/// Advisories, open stories about assets and the evidence of open work are left out.
pub(crate) fn expired(db: Db, any: i64, rejected: i64, labelled: &[String]) -> Result<Vec<i64>> {
    let sql = "
        SELECT id FROM documents
        WHERE kind != 'advisory' AND first_seen < max(?1, ?2)
          AND (first_seen < ?1 OR (NOT kept AND source NOT IN (
                  SELECT id FROM sources WHERE name IN (SELECT value FROM json_each(?3)))))
          AND NOT EXISTS (SELECT 1 FROM story_assets WHERE story_assets.story = documents.story AND open)
          AND id NOT IN (SELECT document FROM exposures WHERE affected)";
    db.values(sql, (any, rejected, Json(labelled)))
}

pub(crate) fn latest_id(db: Db) -> Result<i64> {
    Ok(db.value("SELECT max(id) FROM documents", [])?.unwrap_or(0))
}

/// Gives the documents after `id` the present as the time at which they were first seen.
pub(crate) fn redate_after(db: Db, id: i64) -> Result<()> {
    let sql = "UPDATE documents SET first_seen = ?2, published = iif(published = first_seen, ?2, min(published, ?2))
               WHERE id > ?1";
    db.run(sql, (id, now())).map(drop)
}

/// Stores a flaw's EPSS probability, and returns the one before.
pub(crate) fn set_epss(db: Db, cve: &str, probability: f32) -> Result<Option<f32>> {
    let before: Option<f32> = db.value("SELECT probability FROM epss WHERE cve = ?", [cve])?;
    if before != Some(probability) {
        db.run("INSERT OR REPLACE INTO epss VALUES (?, ?)", (cve, probability))?;
    }
    Ok(before)
}

pub(crate) fn headline(db: Db, id: i64) -> Result<String> {
    Ok(db.value("SELECT title FROM documents WHERE id = ?", [id])?.unwrap_or_default())
}
