//! What was read in each document, found by product or by flaw.

use std::collections::{BTreeMap, BTreeSet};

use analyzer::{Event, Flaw, Reading, Status};
use jiff::civil::Date;
use rayon::prelude::*;

use super::compression::{pack, unpack};
use super::stories::recent_since;
use super::{Db, Json};
use crate::Result;

/// A condition on `documents`: neither its publisher nor an analyst has taken it back.
const STANDS: &str = "NOT retracted AND label IS NOT 0";

/// A product's key as one word of the full-text index. Two keys may share one, which only costs a comparison.
pub(crate) fn token(key: &str) -> String {
    format!("{:x}", const_fnv1a_hash::fnv1a_hash_str_64(key) >> 16)
}

/// The tokens of every product that a reading makes a claim on.
pub(crate) fn tokens(reading: &Reading) -> BTreeSet<String> {
    reading.claims.iter().flat_map(|claim| claim.product.keys()).map(|key| token(&key)).collect()
}

/// A reading, with all that can be worked out before the transaction.
pub(crate) struct New {
    pub reading: Reading,
    pub tokens: BTreeSet<String>,
    /// The one flaw that the document is about.
    pub subject: Option<String>,
    /// Whether its word on exploitation counts.
    is_believed: bool,
    packed: Vec<u8>,
}

impl New {
    pub fn pack(reading: Reading, subject: Option<String>, is_post: bool) -> Result<Self> {
        let is_believed = !is_post && !reading.roundup;
        Ok(Self { tokens: tokens(&reading), packed: pack(&reading)?, subject, is_believed, reading })
    }
}

/// A stored reading, and where it is from.
pub(crate) struct Stored {
    pub document: i64,
    pub source: String,
    pub published: i64,
    pub is_private: bool,
    /// Whether neither its publisher nor an analyst has taken it back.
    pub stands: bool,
    pub reading: Reading,
}

/// What all documents together say of a flaw, apart from the products that have it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FlawFacts {
    /// When the desk first had a document on it.
    pub known: i64,
    /// When it first had one that says that it is exploited.
    pub exploited: Option<i64>,
    pub severity: Option<f32>,
    pub kev_due: Option<Date>,
}

pub(crate) fn is_stored(db: Db, document: i64, new: &New) -> Result<bool> {
    let sql = "SELECT 1 FROM readings WHERE document = ? AND reading = ?";
    Ok(db.value::<bool>(sql, (document, &new.packed))?.is_some())
}

/// For a new Analyzer, whose keys may differ even where its readings do not.
pub(crate) fn forget_all(db: Db) -> Result<()> {
    db.run("DELETE FROM readings", []).map(drop)
}

pub(crate) fn forget(db: Db, document: i64) -> Result<()> {
    db.run("DELETE FROM readings WHERE document = ?", [document])?;
    db.run("DELETE FROM cves WHERE document = ?", [document]).map(drop)
}

pub(crate) fn save(db: Db, document: i64, new: &New) -> Result<()> {
    let New { reading, is_believed, .. } = new;
    db.run("INSERT INTO readings VALUES (?, ?)", (document, &new.packed))?;
    let incident = reading.claims.iter().any(|claim| claim.event != Event::Vulnerability);
    let sql =
        "UPDATE documents SET flaw = ?, exploited = ?, severity = ?, roundup = ?, incident = ? WHERE id = ?";
    db.run(
        sql,
        (
            &new.subject,
            reading.exploited && *is_believed,
            reading.severity,
            reading.roundup,
            incident,
            document,
        ),
    )?;

    let claimed: BTreeSet<&String> = reading.claims.iter().flat_map(|claim| &claim.flaws).collect();
    let undescribed = Flaw::default();
    let mut flaws: BTreeMap<&String, &Flaw> = claimed.iter().map(|id| (*id, &undescribed)).collect();
    flaws.extend(reading.flaws.iter().map(|flaw| (&flaw.id, flaw)));
    let sql = "INSERT INTO cves (cve, document, is_subject, claimed, exploited, severity, due) VALUES (?, ?, ?, ?, ?, ?, ?)";
    for (id, Flaw { is_subject, exploited, severity, kev, .. }) in flaws {
        let due = kev.as_ref().and_then(|kev| kev.due.as_ref());
        db.run(
            sql,
            (id, document, is_subject, claimed.contains(id), *exploited && *is_believed, severity, due),
        )?;
    }
    Ok(())
}

/// Call it for many documents in a row: a full-text index writes out its buffer at each statement with a trigger.
pub(crate) fn index(db: Db, document: i64, new: &New) -> Result<()> {
    let keys = Vec::from_iter(new.tokens.iter().map(String::as_str)).join(" ");
    db.run("INSERT INTO product_keys (rowid, keys) VALUES (?, ?)", (document, keys)).map(drop)
}

/// An empty one for a document that is still to be read.
pub(crate) fn reading(db: Db, document: i64) -> Result<Reading> {
    let packed: Option<Vec<u8>> = db.value("SELECT reading FROM readings WHERE document = ?", [document])?;
    Ok(packed.as_deref().map(unpack).transpose()?.unwrap_or_default())
}

/// The readings of those documents that have one, in the order given.
pub(crate) fn load(db: Db, documents: impl IntoIterator<Item = i64>) -> Result<Vec<Stored>> {
    let sql = format!(
        "SELECT document, name, published, private, {STANDS}, reading
         FROM readings JOIN documents ON documents.id = document JOIN sources ON sources.id = source WHERE document = ?"
    );
    let mut rows: Vec<(i64, String, i64, bool, bool, Vec<u8>)> = Vec::new();
    for document in documents {
        rows.extend(db.row(&sql, [document], |row| row.try_into())?);
    }
    let unpacked = rows.into_par_iter().with_min_len(16).map(
        |(document, source, published, is_private, stands, packed)| {
            Ok(Stored { document, source, published, is_private, stands, reading: unpack(&packed)? })
        },
    );
    unpacked.collect()
}

/// The documents with a claim under any of these tokens.
pub(crate) fn by_product<'a>(db: Db, tokens: impl IntoIterator<Item = &'a String>) -> Result<BTreeSet<i64>> {
    let mut documents = BTreeSet::new();
    for token in tokens {
        documents
            .extend(db.values::<i64>("SELECT rowid FROM product_keys WHERE product_keys MATCH ?", [token])?);
    }
    Ok(documents)
}

/// The documents that tie a flaw to a product.
pub(crate) fn by_flaw(db: Db, flaw: &str) -> Result<Vec<i64>> {
    db.values("SELECT document FROM cves WHERE cve = ? AND claimed", [flaw])
}

/// Whether a document other than a round-up ties the flaw to a product.
pub(crate) fn has_own_report(db: Db, flaw: &str) -> Result<bool> {
    let sql = format!(
        "SELECT 1 FROM cves JOIN documents ON id = document WHERE cve = ? AND claimed AND NOT roundup AND {STANDS}"
    );
    Ok(db.value::<bool>(&sql, [flaw])?.is_some())
}

/// How many documents name a flaw, and whether a record of it has been rejected or withdrawn.
pub(crate) fn mentions(db: Db, flaw: &str) -> Result<(i64, bool)> {
    let sql = "SELECT count(*), coalesce(max(retracted AND flaw IS cve), 0) FROM cves JOIN documents ON id = document
               WHERE cve = ?";
    Ok(db.row(sql, [flaw], |row| row.try_into())?.unwrap_or_default())
}

pub(crate) fn flaw_facts(db: Db, flaw: &str) -> Result<FlawFacts> {
    let sql = format!(
        "SELECT coalesce(min(first_seen), 0), min(first_seen) FILTER (WHERE cves.exploited),
                coalesce(max(cves.severity) FILTER (WHERE kind = 'advisory'), max(cves.severity)), min(due)
         FROM cves JOIN documents ON id = document WHERE cve = ? AND {STANDS}"
    );
    Ok(db.row(&sql, [flaw], read_facts)?.unwrap_or_default())
}

/// The same for a flaw with no id, of which one document is all that is known.
pub(crate) fn document_facts(db: Db, document: i64) -> Result<FlawFacts> {
    let sql =
        "SELECT first_seen, iif(exploited, first_seen, NULL), severity, NULL FROM documents WHERE id = ?";
    Ok(db.row(sql, [document], read_facts)?.unwrap_or_default())
}

fn read_facts(row: &rusqlite::Row) -> rusqlite::Result<FlawFacts> {
    let (known, exploited, severity, due): (_, _, _, Option<String>) = row.try_into()?;
    Ok(FlawFacts { known, exploited, severity, kev_due: due.and_then(|due| due.parse().ok()) })
}

/// Stores the worst that a document says of any asset, which keeps it whatever the filter said.
pub(crate) fn set_exposure(db: Db, document: i64, worst: Option<Status>) -> Result<()> {
    let worst = worst.map(|status| status as i64);
    let sql = "UPDATE documents SET exposure = ?2, kept = relevant OR ?2 IS NOT NULL
               WHERE id = ?1 AND (exposure IS NOT ?2 OR kept != (relevant OR ?2 IS NOT NULL))";
    db.run(sql, (document, worst)).map(drop)
}

/// Those of `documents` that can bear on a story, and the documents in stories that share a flaw with them.
/// What is left out are old routine records, which matter to the plan alone.
pub(crate) fn bearing_on_stories(db: Db, documents: &[i64]) -> Result<Vec<i64>> {
    let sql = "
        SELECT documents.id FROM json_each(?1) CROSS JOIN documents ON documents.id = value
        WHERE kind != 'advisory' OR story IS NOT NULL OR exploited OR incident OR (NOT history AND published >= ?2)
        UNION SELECT iif(own, given.document, other.document)
        FROM json_each(?1) CROSS JOIN cves given ON given.document = value CROSS JOIN cves other ON other.cve = given.cve
             CROSS JOIN documents ON documents.id = other.document CROSS JOIN (SELECT 0 AS own UNION SELECT 1)
        WHERE story IS NOT NULL AND given.is_subject AND other.is_subject AND NOT roundup";
    db.values(sql, (Json(documents), recent_since(db)?))
}
