//! Scans one page, and stores it with its cursor in one transaction.

use std::collections::BTreeSet;

use analyzer::{Advisory, Finding, Status};
use foldhash::HashSet;
use rayon::prelude::*;
use rusqlite::named_params;
use scan::Scan;
use sources::{Document, Epss, Kind, Page};
use uuid::Uuid;

use super::Collected;
use crate::store::{Counter, DAY, Db, Json, Word, now};
use crate::stories::{self, LIKELY_EXPLOITED, Recent, Subject};
use crate::{Desk, Result, documents, indicators};

/// A document that is new or changed, with all that can be worked out before the transaction.
struct Prepared<'a> {
    document: &'a Document,
    digest: &'a [u8; 16],
    /// Without its text.
    scan: Scan,
    subject: Subject,
    findings: Option<Json<Vec<(i64, Finding)>>>,
    advisory: Option<Vec<u8>>,
}

impl Desk {
    pub(super) fn take_in(
        &self,
        source: i64,
        mut page: Page,
        recent: &mut Recent,
        total: &mut Collected,
    ) -> Result<()> {
        let removed: HashSet<&String> = page.removed.iter().collect();
        page.documents.retain(|document| !removed.contains(&document.id));
        let (documents, digests) = self.unseen(source, page.documents)?;
        loop {
            let reader = if documents.is_empty() { None } else { Some(self.reader()?) };
            let prepared: Vec<Prepared> = match &reader {
                Some(reader) => (&documents, &digests, reader.scanner.scan(&documents))
                    .into_par_iter()
                    .map(|(document, digest, scan)| Prepared::new(document, digest, scan, &reader.asset_ids))
                    .collect::<Result<_>>()?,
                None => Vec::new(),
            };
            let stored = self.store.write(|db| {
                // The inventory changed during the scan, and its re-check would miss these documents.
                let revision = db.counter(Counter::Revision)?;
                if reader.is_some_and(|reader| reader.revision != revision) {
                    return Ok(false);
                }
                let mut touched = BTreeSet::new();
                let mut ids = Vec::with_capacity(prepared.len());
                for prepared in &prepared {
                    let id = prepared.store(db, source, total)?;
                    touched.extend(stories::place(db, id, recent)?);
                    ids.push(id);
                }
                for key in &page.removed {
                    let id =
                        db.value("SELECT id FROM documents WHERE source = ? AND key = ?", (source, key))?;
                    if let Some(id) = id {
                        touched.extend(documents::delete(db, id)?);
                        total.removed += 1;
                    }
                }
                store_scores(db, &page.scores, &mut touched)?;
                stories::refresh(db, touched)?;
                if let Some(cursor) = &page.cursor {
                    db.run("UPDATE sources SET cursor = ? WHERE id = ?", (cursor, source))?;
                }
                // Last and together: the index writes out its buffer at each statement that has a trigger.
                for (id, Prepared { document, .. }) in ids.into_iter().zip(&prepared) {
                    let sql = "INSERT INTO words (rowid, names, text) VALUES (?, ?, ?)";
                    db.run(sql, (id, names(document), &document.text))?;
                }
                Ok(true)
            })?;
            if stored {
                return Ok(());
            }
        }
    }

    /// The documents that are new or changed, with their digests. Of two with one id, the later counts.
    fn unseen(&self, source: i64, documents: Vec<Document>) -> Result<(Vec<Document>, Vec<[u8; 16]>)> {
        let digests: Vec<_> =
            documents.par_iter().map(|document| digest(source, document)).collect::<Result<_>>()?;
        let known = "SELECT 1 FROM documents WHERE source = ?1 AND key = ?2 AND digest = ?3
                     UNION ALL SELECT 1 FROM forgotten WHERE digest = ?3";
        self.store.read(|db| {
            let (mut keys, mut unseen) = (HashSet::default(), Vec::new());
            for (document, digest) in documents.into_iter().zip(digests).rev() {
                if keys.insert(document.id.clone())
                    && db.value::<bool>(known, (source, &document.id, digest))?.is_none()
                {
                    unseen.push((document, digest));
                }
            }
            Ok(unseen.into_iter().rev().unzip())
        })
    }
}

/// Leaves out the dates, which some feeds move at every request.
fn digest(source: i64, document: &Document) -> Result<[u8; 16]> {
    let Document { id, title, text, url, links, advisory, retracted, .. } = document;
    let content = serde_json::to_vec(&(source, id, title, text, url, links, advisory, retracted));
    Ok(Uuid::new_v5(&Uuid::nil(), &content.map_err(std::io::Error::from)?).into_bytes())
}

/// A scan's findings as they are stored: each with its asset's row id, and NULL for none.
pub(crate) fn findings(scan: &Scan, asset_ids: &[i64]) -> Option<Json<Vec<(i64, Finding)>>> {
    let with_ids = scan.assets.iter().map(|finding| (asset_ids[finding.asset], finding.clone()));
    (!scan.assets.is_empty()).then(|| Json(with_ids.collect()))
}

impl<'a> Prepared<'a> {
    fn new(document: &'a Document, digest: &'a [u8; 16], mut scan: Scan, asset_ids: &[i64]) -> Result<Self> {
        scan.text = String::new();
        let subject = match &document.advisory {
            Some(advisory) => {
                let cves = Advisory::from_value(&advisory.record).map(|read| read.cves).unwrap_or_default();
                Subject::of_advisory(cves, &advisory.aliases)
            }
            None => Subject::of_prose(&documents::headline(document), &scan.cves),
        };
        let advisory = document.advisory.as_ref().map(documents::pack).transpose()?;
        Ok(Self { document, digest, findings: findings(&scan, asset_ids), scan, subject, advisory })
    }

    fn store(&self, db: Db, source: i64, total: &mut Collected) -> Result<i64> {
        let Self { document, scan, .. } = self;
        let key = (source, &document.id);
        let known: Option<i64> = db.value("SELECT id FROM documents WHERE source = ? AND key = ?", key)?;
        let kind = if document.advisory.is_some() { Kind::Advisory } else { document.kind };
        let kept = scan.relevance.relevant;
        let upsert = "
            INSERT INTO documents (source, key, digest, kind, title, url, published, first_seen, security, kept,
                                   retracted, flaw, exploited, severity, findings)
            VALUES (:source, :key, :digest, :kind, :title, :url, min(coalesce(:published, :now), :now), :now,
                    :security, :kept, :retracted, :flaw, :exploited, :severity, :findings)
            ON CONFLICT (source, key) DO UPDATE SET
                (digest, kind, title, url, security, kept, retracted, flaw, exploited, severity, findings) =
                (:digest, :kind, :title, :url, :security, :kept, :retracted, :flaw, :exploited, :severity, :findings)";
        let values = named_params! {
            ":source": source, ":key": document.id, ":digest": self.digest, ":kind": Word(kind),
            ":title": documents::headline(document), ":url": document.url,
            ":published": document.published.map(|time| time.as_second().max(0)), ":now": now(),
            ":security": scan.relevance.security, ":kept": kept, ":retracted": document.retracted,
            ":flaw": self.subject.flaw, ":severity": scan.severity, ":findings": self.findings,
            // A stranger's word alone does not put a story on top.
            ":exploited": scan.exploited && kind != Kind::Post,
        };
        let inserted = db.insert(upsert, values)?;
        let id = known.unwrap_or(inserted);
        if known.is_some() {
            total.updated += 1;
            db.run("DELETE FROM bodies WHERE document = ?", [id])?;
            db.run("DELETE FROM cves WHERE document = ?", [id])?;
            db.run("DELETE FROM indicators WHERE document = ?", [id])?;
        } else {
            total.new += 1;
            total.kept += usize::from(kept);
            let ours = scan.assets.iter().any(|finding| finding.status != Status::NotAffected);
            let count = "INSERT INTO days VALUES (?1, ?2, 1, ?3, ?4) ON CONFLICT DO UPDATE
                         SET documents = documents + 1, kept = kept + ?3, ours = ours + ?4";
            db.run(count, (source, now() / DAY, kept, ours))?;
        }
        let body = (id, names(document), &document.text, Json(scan), &self.advisory);
        db.run("INSERT INTO bodies VALUES (?, ?, ?, ?, ?)", body)?;
        for cve in &self.subject.cves {
            db.run("INSERT OR IGNORE INTO cves VALUES (?, ?)", (cve, id))?;
        }
        indicators::store(db, id, document, scan)?;
        Ok(id)
    }
}

/// What else a document is found by.
fn names(document: &Document) -> String {
    let aliases = document.advisory.iter().flat_map(|advisory| &advisory.aliases);
    let names = aliases.chain([&document.title]).map(String::as_str);
    names.filter(|name| !document.text.contains(name)).collect::<Vec<_>>().join("\n")
}

/// Stories are ranked again only where a score crosses the line that the rank depends on.
fn store_scores(db: Db, scores: &[Epss], touched: &mut BTreeSet<i64>) -> Result<()> {
    for Epss { cve, probability, .. } in scores {
        let before: Option<f32> = db.value("SELECT probability FROM epss WHERE cve = ?", [cve])?;
        if before != Some(*probability) {
            db.run("INSERT OR REPLACE INTO epss VALUES (?, ?)", (cve, probability))?;
        }
        if before.is_some_and(|before| before >= LIKELY_EXPLOITED) != (*probability >= LIKELY_EXPLOITED) {
            touched.extend(stories::of_flaw(db, cve)?);
        }
    }
    Ok(())
}
