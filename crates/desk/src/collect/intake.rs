//! Reads one page, and stores it with its cursor in one transaction.

use std::collections::BTreeSet;

use foldhash::HashSet;
use rayon::prelude::*;
use sources::{Document, Epss, Kind, Page};
use uuid::Uuid;

use super::Collected;
use crate::store::documents::Known;
use crate::store::{self, Counter, Db, claims};
use crate::stories::{self, LIKELY_EXPLOITED};
use crate::{Desk, Result, documents, exposures, indicators, reading};

/// A document that is new or changed, with all that can be worked out before the transaction.
struct Prepared<'a> {
    row: store::documents::New<'a>,
    claims: claims::New,
    scan: scan::Scan,
}

impl Desk {
    pub(super) fn take_in(&self, source: i64, mut page: Page, total: &mut Collected) -> Result<()> {
        let removed: HashSet<&String> = page.removed.iter().collect();
        page.documents.retain(|document| !removed.contains(&document.id));
        let (documents, digests) = self.unseen(source, std::mem::take(&mut page.documents))?;
        loop {
            let scanner = if documents.is_empty() { None } else { Some(self.scanner()?) };
            let results = scanner.as_ref().map(|scanner| scanner.read(&documents)).unwrap_or_default();
            let prepared: Vec<Prepared> =
                (&documents, &digests, results).into_par_iter().map(Prepared::new).collect::<Result<_>>()?;
            let is_stored = self.store.write(|db| {
                // The inventory changed meanwhile, and its search for new names has missed these documents.
                let revision = db.counter(Counter::Revision)?;
                if scanner.is_some_and(|scanner| scanner.revision != revision) {
                    return Ok(false);
                }
                store_page(db, source, &page, &prepared, total).map(|()| true)
            })?;
            if is_stored {
                return Ok(());
            }
        }
    }

    /// The documents that are new or changed, with their digests. Of two with one id, the newer or else the later counts.
    fn unseen(&self, source: i64, documents: Vec<Document>) -> Result<(Vec<Document>, Vec<[u8; 16]>)> {
        let digests: Vec<_> =
            documents.par_iter().map(|document| digest(source, document)).collect::<Result<_>>()?;
        let mut latest = foldhash::HashMap::default();
        for (at, document) in documents.iter().enumerate() {
            let place = latest.entry(document.id.clone()).or_insert((document.updated, at));
            *place = (document.updated, at).max(*place);
        }
        self.store.read(|db| {
            let mut unseen = Vec::new();
            for (at, (document, digest)) in documents.into_iter().zip(digests).enumerate() {
                if latest[&document.id].1 == at
                    && !store::documents::is_seen(db, source, &document.id, &digest)?
                {
                    unseen.push((document, digest));
                }
            }
            Ok(unseen.into_iter().unzip())
        })
    }
}

fn store_page(db: Db, source: i64, page: &Page, prepared: &[Prepared], total: &mut Collected) -> Result<()> {
    let (mut stored, mut maybe_ours) = (Vec::new(), Vec::new());
    for document in prepared {
        let Some((id, may_be_ours)) = document.save(db, source, page.is_history, total)? else { continue };
        stored.push((id, document));
        maybe_ours.extend(may_be_ours.then_some(id));
    }
    for (id, document) in &stored {
        store::documents::index(db, *id, &document.row)?;
        claims::index(db, *id, &document.claims)?;
    }
    let mut ids: Vec<i64> = stored.iter().map(|(id, _)| *id).collect();
    if page.is_history {
        ids = claims::bearing_on_stories(db, &ids)?;
        maybe_ours.retain(|id| ids.contains(id));
    }
    exposures::match_documents(db, &maybe_ours)?;
    stories::enqueue(db, &ids)?;

    let mut changed_stories = store_scores(db, &page.scores)?;
    for key in &page.removed {
        if let Some(known) = store::documents::known(db, source, key)? {
            changed_stories.extend(documents::delete(db, known.id)?);
            total.removed += 1;
        }
    }
    stories::update(db, &[], &changed_stories)?;
    page.cursor.as_ref().map_or(Ok(()), |cursor| store::sources::save_cursor(db, source, cursor))
}

/// Leaves out the dates, which some feeds move at every request.
fn digest(source: i64, document: &Document) -> Result<[u8; 16]> {
    let Document { id, title, text, url, links, advisory, retracted, .. } = document;
    let content = serde_json::to_vec(&(source, id, title, text, url, links, advisory, retracted));
    Ok(Uuid::new_v5(&Uuid::nil(), &content.map_err(std::io::Error::from)?).into_bytes())
}

impl<'a> Prepared<'a> {
    fn new(
        (document, digest, (scan, reading)): (&'a Document, &'a [u8; 16], (scan::Scan, analyzer::Reading)),
    ) -> Result<Self> {
        let row = store::documents::New {
            document,
            digest,
            kind: reading::kind(document),
            headline: documents::headline(document),
            names: names(document),
            scan: store::documents::stored_fields(&scan)?,
            relevance: scan.relevance.clone(),
            advisory: document.advisory.as_ref().map(store::pack).transpose()?,
        };
        Ok(Self { row, claims: reading::prepare(document, reading)?, scan })
    }

    /// Returns the document's id, and whether what it says of the assets must be worked out.
    fn save(
        &self,
        db: Db,
        source: i64,
        is_history: bool,
        total: &mut Collected,
    ) -> Result<Option<(i64, bool)>> {
        let document = self.row.document;
        let mut known = store::documents::known(db, source, &document.id)?;
        if known.as_ref().is_some_and(|known| self.is_older_than(known)) {
            return Ok(None);
        }
        if let Some(other) = known.take_if(|known| !self.is_edit_of(known)) {
            store::documents::set_aside(db, other.id)?;
        }
        let replaces = known.map(|known| known.id);
        let id = store::documents::save(db, source, &self.row, replaces, is_history)?;
        let may_be_ours = reading::save(db, id, &self.claims, replaces.is_some())?;
        indicators::store(db, id, document, &self.scan)?;
        if replaces.is_some() {
            total.updated += 1;
        } else {
            total.new += 1;
            total.kept += usize::from(self.row.relevance.relevant);
        }
        Ok(Some((id, may_be_ours || replaces.is_some())))
    }

    /// A bulk feed or a mirror can be days behind the service that gave the stored record.
    fn is_older_than(&self, known: &Known) -> bool {
        let modified = self.row.document.updated.map(|time| time.as_second());
        self.row.kind == Kind::Advisory
            && modified.zip(known.modified).is_some_and(|(this, stored)| this < stored)
    }

    /// Some feeds give a new guid to an edited item, and others give one link to item after item. In doubt both
    /// are kept, since two copies join one story, and an overwritten item is lost.
    fn is_edit_of(&self, known: &Known) -> bool {
        let document = self.row.document;
        if document.kind != Kind::Feed || (document.guid.is_some() && document.guid == known.guid) {
            return true;
        }
        let dates = document.published.map(|time| time.as_second()).zip(known.published);
        let keeps_flaw = known.flaw.is_none() || known.flaw == self.claims.subject;
        dates.is_none_or(|(this, stored)| this == stored)
            && keeps_flaw
            && is_reworded(&known.headline, &self.row.headline)
    }
}

/// Whether two titles share most of the words of the shorter.
fn is_reworded(before: &str, after: &str) -> bool {
    let [before, after] =
        [before, after].map(|title| title.split_whitespace().map(str::to_lowercase).collect::<BTreeSet<_>>());
    3 * before.intersection(&after).count() >= 2 * before.len().min(after.len())
}

/// What else a document is found by.
fn names(document: &Document) -> String {
    let aliases = document.advisory.iter().flat_map(|advisory| &advisory.aliases);
    let names = aliases.chain([&document.title]).filter(|name| !document.text.contains(*name)).cloned();
    names.chain(crate::search::spaced(&document.text)).collect::<Vec<_>>().join("\n")
}

/// Returns the stories to rank again: those whose score has crossed the line that the rank depends on.
fn store_scores(db: Db, scores: &[Epss]) -> Result<Vec<i64>> {
    let mut stories = Vec::new();
    for Epss { cve, probability, .. } in scores {
        let before = store::documents::set_epss(db, cve, *probability)?;
        if before.is_some_and(|before| before >= LIKELY_EXPLOITED) != (*probability >= LIKELY_EXPLOITED) {
            stories.extend(stories::of_flaw(db, cve)?);
        }
    }
    Ok(stories)
}
