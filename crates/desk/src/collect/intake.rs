//! Reads one page, and stores it with its cursor in one transaction.

use analyzer::Reading;
use foldhash::HashSet;
use links::Verdict;
use rayon::prelude::*;
use scan::Scan;
use serde_json::Value;
use sources::{Advisory, AdvisoryFormat, Document, Epss, Kind, Page};
use uuid::Uuid;

use super::Collected;
use crate::store::documents::Known;
use crate::store::{self, Counter, Db, claims};
use crate::stories::{self, LIKELY_EXPLOITED};
use crate::{Desk, Result, documents, exposures, indicators, reading};

/// A page of which every new or changed document has been read.
pub(super) struct ReadPage {
    /// Without its documents.
    pub page: Page,
    documents: Vec<Prepared>,
    /// That of the scanner which read them.
    revision: Option<i64>,
}

/// A document with all that can be worked out before the transaction.
struct Prepared {
    row: store::documents::New,
    claims: claims::New,
    scan: Scan,
}

impl Desk {
    /// The page before may still be on its way into the store, and `just_removed` is what that one takes out.
    pub(super) fn read_page(&self, source: i64, mut page: Page, just_removed: &[String]) -> Result<ReadPage> {
        let removed: HashSet<&String> = page.removed.iter().collect();
        page.documents.retain(|document| !removed.contains(&document.id));
        let (documents, digests) = self.unseen(source, std::mem::take(&mut page.documents), just_removed)?;
        self.read_documents(page, documents, digests)
    }

    fn read_documents(
        &self,
        page: Page,
        documents: Vec<Document>,
        digests: Vec<[u8; 16]>,
    ) -> Result<ReadPage> {
        if documents.is_empty() {
            return Ok(ReadPage { page, documents: Vec::new(), revision: None });
        }
        let scanner = self.scanner()?;
        // This thread's unwinding would not reach the caller's guard with its cause.
        let results = learn::Device::guard(|| scanner.read(&documents))?;
        let documents =
            (documents, digests, results).into_par_iter().map(Prepared::new).collect::<Result<_>>()?;
        Ok(ReadPage { page, documents, revision: Some(scanner.revision) })
    }

    pub(super) fn store_page(&self, source: i64, mut read: ReadPage, total: &mut Collected) -> Result<()> {
        loop {
            let is_stored = self.store.write(|db| {
                // The inventory has changed meanwhile, and its search for new names has missed these documents.
                let revision = db.counter(Counter::Revision)?;
                if read.revision.is_some_and(|read_at| read_at != revision) {
                    return Ok(false);
                }
                save(db, source, &read.page, &read.documents, total).map(|()| true)
            })?;
            if is_stored {
                return Ok(());
            }
            let (documents, digests) =
                read.documents.into_iter().map(|it| (it.row.document, it.row.digest)).unzip();
            read = self.read_documents(read.page, documents, digests)?;
        }
    }

    /// The documents that are new or changed, with their digests. Of two with one id, the newer or else the later counts.
    fn unseen(
        &self,
        source: i64,
        documents: Vec<Document>,
        just_removed: &[String],
    ) -> Result<(Vec<Document>, Vec<[u8; 16]>)> {
        let digests: Vec<_> =
            documents.par_iter().map(|document| digest(source, document)).collect::<Result<_>>()?;
        let just_removed: HashSet<&String> = just_removed.iter().collect();
        let mut latest = foldhash::HashMap::default();
        for (at, document) in documents.iter().enumerate() {
            let place = latest.entry(document.id.clone()).or_insert((document.updated, at));
            *place = (document.updated, at).max(*place);
        }
        self.store.read(|db| {
            let mut unseen = Vec::new();
            for (at, (document, digest)) in documents.into_iter().zip(digests).enumerate() {
                if latest[&document.id].1 == at
                    && (just_removed.contains(&document.id)
                        || !store::documents::is_seen(db, source, &document.id, &digest)?)
                {
                    unseen.push((document, digest));
                }
            }
            Ok(unseen.into_iter().unzip())
        })
    }
}

fn save(db: Db, source: i64, page: &Page, prepared: &[Prepared], total: &mut Collected) -> Result<()> {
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
    let ids = claims::bearing_on_stories(db, &Vec::from_iter(stored.iter().map(|(id, _)| *id)))?;
    maybe_ours.retain(|id| ids.contains(id));
    exposures::match_documents(db, &maybe_ours)?;
    store::grouping::enqueue(db, &ids)?;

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

impl Prepared {
    fn new(
        (mut document, digest, (mut scan, reading)): (Document, [u8; 16], (Scan, Reading)),
    ) -> Result<Self> {
        if let Some(advisory) = &mut document.advisory {
            trim(advisory);
            // No model has found these, so they would only mislead a later reading.
            if reading.has_ranges() {
                scan.mentions.clear();
            }
        }
        // A lure is not about security, to the filter, but the team must hear of it.
        if !scan.relevance.relevant
            && scan.mail.as_ref().is_some_and(|mail| mail.verdict == Verdict::Phishing)
        {
            (scan.relevance.relevant, scan.relevance.note) =
                (true, Some("kept because it is a phishing mail".into()));
        }
        let claims = reading::prepare(&document, reading)?;
        let row = store::documents::New {
            digest,
            kind: reading::kind(&document),
            headline: documents::headline(&document),
            names: names(&document),
            scan: store::documents::stored_fields(&scan)?,
            relevance: scan.relevance.clone(),
            advisory: document.advisory.as_ref().map(store::pack).transpose()?,
            document,
        };
        Ok(Self { row, claims, scan })
    }

    /// Returns the document's id, and whether what it says of the assets must be worked out.
    fn save(
        &self,
        db: Db,
        source: i64,
        is_history: bool,
        total: &mut Collected,
    ) -> Result<Option<(i64, bool)>> {
        let document = &self.row.document;
        let known = store::documents::known(db, source, &document.id)?;
        if known.as_ref().is_some_and(|known| known.digest == self.row.digest || self.is_older_than(known)) {
            return Ok(None);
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
}

/// A record is stored only to be read again. NVD's translations, random ids and repeated references would be
/// nearly half of the whole history's size.
fn trim(advisory: &mut Advisory) {
    if advisory.format != AdvisoryFormat::Nvd {
        return;
    }
    if let Some(Value::Array(descriptions)) = advisory.record.get_mut("descriptions")
        && descriptions.iter().any(|description| description["lang"] == "en")
    {
        descriptions.retain(|description| description["lang"] == "en");
    }
    if let Some(Value::Array(references)) = advisory.record.get_mut("references") {
        let mut seen = HashSet::default();
        references.retain(|reference| seen.insert(reference["url"].as_str().map(str::to_owned)));
    }
    advisory.record.get_mut("configurations").into_iter().for_each(remove_match_ids);
}

fn remove_match_ids(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_match_ids),
        Value::Object(fields) => {
            fields.remove("matchCriteriaId");
            fields.values_mut().for_each(remove_match_ids);
        }
        _ => {}
    }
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
    for Epss { cve, probability } in scores {
        let before = store::documents::set_epss(db, cve, *probability)?;
        if before.is_some_and(|before| before >= LIKELY_EXPLOITED) != (*probability >= LIKELY_EXPLOITED) {
            stories.extend(stories::of_flaw(db, cve)?);
        }
    }
    Ok(stories)
}
