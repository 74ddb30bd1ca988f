//! The inventory, and the re-check of history when it changes.

use std::collections::BTreeSet;

use analyzer::Asset;
use foldhash::HashSet;
use rayon::prelude::*;
use scan::Scan;
use serde::Serialize;
use sources::Document;

use crate::collect;
use crate::desk::Reader;
use crate::store::{Counter, Db, Json, Word};
use crate::stories::Recent;
use crate::{Desk, Error, Result, documents, stories};

const RECHECK_DOCUMENTS: i64 = 1000;
const RECHECK_BYTES: i64 = 16 << 20;

/// An asset and its open stories.
#[derive(Clone, Debug, Serialize)]
pub struct AssetStatus {
    /// The number to edit or remove it by.
    pub id: i64,
    /// The row of the inventory.
    #[serde(flatten)]
    pub asset: Asset,
    /// Open stories that affect it.
    pub affected: i64,
    /// Open stories that may.
    pub unknown: i64,
}

/// A change to the inventory.
#[derive(Clone, Debug)]
pub enum AssetEdit {
    /// These become the whole inventory. Rows that are the same as before keep their ids.
    ReplaceAll(Vec<Asset>),
    /// These join it.
    Add(Vec<Asset>),
    /// This takes the place of the asset with this id.
    Replace(i64, Box<Asset>),
    /// The assets with these ids leave it.
    Remove(Vec<i64>),
}

/// What an edit did.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct InventoryChange {
    /// Assets now in the inventory.
    pub assets: i64,
    /// Assets that are new.
    pub added: usize,
    /// Assets that left.
    pub removed: usize,
    /// Stored documents whose findings changed.
    pub documents_changed: usize,
}

pub(crate) fn all(db: Db) -> Result<Vec<(i64, Asset)>> {
    db.rows("SELECT id, asset FROM assets ORDER BY id", [], |row| {
        Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0))
    })
}

impl Desk {
    /// Every asset with its exposure, in the order in which they were added.
    pub fn assets(&self) -> Result<Vec<AssetStatus>> {
        let sql = "SELECT id, assets.asset, coalesce(sum(affected), 0), coalesce(sum(NOT affected), 0)
                   FROM assets LEFT JOIN exposures ON exposures.asset = id GROUP BY id";
        self.store.read(|db| {
            db.rows(sql, [], |row| {
                let (id, Json(asset), affected, unknown) = row.try_into()?;
                Ok(AssetStatus { id, asset, affected, unknown })
            })
        })
    }

    /// Changes the inventory, then checks every stored document against it, the latest first. If that is cut
    /// short, the next edit, collection or call of [`Desk::affected`] finishes it.
    pub fn edit_assets(&self, edit: AssetEdit) -> Result<InventoryChange> {
        self.register_destinations()?;
        let change = self.store.write(|db| apply(db, edit))?;
        Ok(InventoryChange { documents_changed: self.recheck()?, ..change })
    }

    /// Returns the number of documents whose findings changed.
    pub(crate) fn recheck(&self) -> Result<usize> {
        let (mut changed, mut recent) = (0, None);
        while self.store.read(|db| db.counter(Counter::Unchecked))? > 0 {
            let reader = self.reader()?;
            let recent = match &mut recent {
                Some(recent) => recent,
                none => none.insert(self.store.read(Recent::load)?),
            };
            let (unchecked, stored) = self.store.read(next_batch)?;
            let next = stored.last().map_or(0, |last| last.id - 1);
            let rechecked: Vec<_> =
                stored.into_par_iter().map(|stored| stored.recheck(&reader)).collect::<Result<_>>()?;
            changed += self.store.write(|db| {
                // Another process has changed the inventory again, or has done this batch.
                if (db.counter(Counter::Revision)?, db.counter(Counter::Unchecked)?)
                    != (reader.revision, unchecked)
                {
                    return Ok(0);
                }
                let mut touched = BTreeSet::new();
                for rechecked in rechecked.iter().flatten() {
                    rechecked.save(db, &reader)?;
                    touched.extend(stories::place(db, rechecked.id, recent)?);
                }
                stories::refresh(db, touched)?;
                db.set_counter(Counter::Unchecked, next)?;
                Ok(rechecked.iter().flatten().count())
            })?;
        }
        Ok(changed)
    }
}

fn apply(db: Db, edit: AssetEdit) -> Result<InventoryChange> {
    let (leaving, joining) = match edit {
        AssetEdit::Add(assets) => (Vec::new(), assets),
        AssetEdit::Remove(ids) => (ids, Vec::new()),
        AssetEdit::Replace(id, asset) => (vec![id], vec![*asset]),
        AssetEdit::ReplaceAll(assets) => {
            let staying: HashSet<&Asset> = assets.iter().collect();
            let leaving = all(db)?.into_iter().filter(|(_, asset)| !staying.contains(asset));
            (leaving.map(|(id, _)| id).collect(), assets)
        }
    };
    let mut change = InventoryChange::default();
    for id in BTreeSet::from_iter(leaving) {
        if db.run("DELETE FROM assets WHERE id = ?", [id])? == 0 {
            return Err(Error::NotFound(format!(
                "there is no asset {id}; `threatsift asset list` shows the ids"
            )));
        }
        change.removed += 1;
    }
    for asset in joining {
        if asset.product.trim().is_empty() {
            return Err(Error::Refused("an asset needs a product name".into()));
        }
        let sql =
            "INSERT INTO assets (asset) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM assets WHERE asset = ?1)";
        change.added += db.run(sql, [Json(asset)])?;
    }
    if change.added + change.removed > 0 {
        db.advance_revision()?;
        db.set_counter(Counter::Unchecked, db.value("SELECT max(id) FROM documents", [])?.unwrap_or(0))?;
    }
    Ok(InventoryChange { assets: db.value("SELECT count(*) FROM assets", [])?.unwrap_or(0), ..change })
}

struct Stored {
    id: i64,
    digest: Vec<u8>,
    document: Document,
    advisory: Option<Vec<u8>>,
    scan: Scan,
    findings: Option<String>,
}

/// The id from which documents are unchecked, and the next of them.
fn next_batch(db: Db) -> Result<(i64, Vec<Stored>)> {
    let unchecked = db.counter(Counter::Unchecked)?;
    let sql = "SELECT document, octet_length(text) + octet_length(scan) FROM bodies WHERE document <= ?
               ORDER BY document DESC LIMIT ?";
    let sizes: Vec<(i64, i64)> = db.rows(sql, (unchecked, RECHECK_DOCUMENTS), |row| row.try_into())?;
    let mut bytes = 0;
    let fitting = sizes.into_iter().take_while(|(_, size)| {
        let had_room = bytes < RECHECK_BYTES;
        bytes += size;
        had_room
    });
    let first = fitting.last().map_or(i64::MAX, |(id, _)| id);
    let sql = "SELECT id, digest, kind, retracted, text, advisory, scan, findings
               FROM documents JOIN bodies ON document = id WHERE id BETWEEN ? AND ? ORDER BY id DESC";
    let stored = db.rows(sql, (first, unchecked), |row| {
        let (id, digest, Word(kind), retracted, text, advisory, Json(scan), findings) = row.try_into()?;
        let document = Document { kind, retracted, text, ..Document::default() };
        Ok(Stored { id, digest, document, advisory, scan, findings })
    })?;
    Ok((unchecked, stored))
}

impl Stored {
    /// `None` if the findings are as before.
    fn recheck(mut self, reader: &Reader) -> Result<Option<Self>> {
        self.document.advisory = self.advisory.as_deref().map(documents::unpack).transpose()?;
        self.scan = reader.scanner.recheck(&self.document, self.scan);
        let findings =
            collect::findings(&self.scan, &reader.asset_ids).map(|json| serde_json::to_string(&json.0));
        Ok((findings.transpose().map_err(std::io::Error::from)? != self.findings).then_some(self))
    }

    fn save(&self, db: Db, reader: &Reader) -> Result<()> {
        let findings = collect::findings(&self.scan, &reader.asset_ids);
        // With another digest, a collection has just replaced the document, and checked it as it did.
        let sql = "UPDATE documents SET kept = ?, findings = ? WHERE id = ? AND digest = ?";
        if db.run(sql, (self.scan.relevance.relevant, findings, self.id, &self.digest))? > 0 {
            db.run("UPDATE bodies SET scan = ? WHERE document = ?", (Json(&self.scan), self.id))?;
        }
        Ok(())
    }
}
