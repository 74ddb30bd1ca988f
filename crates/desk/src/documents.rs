//! Stored documents.

use analyzer::Priority;
use foldhash::HashMap;
use jiff::Timestamp;
use links::{Address, Judgement, Link, Verdict};
use scan::Scan;
use schemars::JsonSchema;
use serde::Serialize;
use sources::{Document, Kind};

use crate::exposures::{self, Evidence};
use crate::store::{self, Db};
use crate::text::excerpt;
use crate::{Desk, Error, Result, revision};

const HEADLINE_CHARS: usize = 160;

/// A document with its `scan` result, under the present inventory and analysts' marks.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StoredDocument {
    /// The number to mark it by.
    pub id: i64,
    /// The name of its source.
    pub source: String,
    /// What was found in it. `published` is when it was first seen, if it gave no date.
    #[serde(flatten)]
    pub scan: Scan,
    /// Its title, or else its first words.
    #[serde(skip)]
    pub headline: String,
    /// The kind of source.
    pub kind: Kind,
    /// When it was collected.
    #[schemars(with = "String")]
    pub first_seen: Timestamp,
    /// Its story; none if the filter rejected it, or it is a routine record.
    pub story: Option<i64>,
    /// Changes when it is marked. A mark that gives an older one as `seen` is refused.
    pub revision: String,
}

/// Analysts' verdicts on single links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkMarks(pub(crate) HashMap<String, Verdict>);

impl LinkMarks {
    pub(crate) fn read(db: Db) -> Result<Self> {
        Ok(Self(store::marks::on_links(db)?.into_iter().collect()))
    }

    /// The verdict that an analyst gave this link, however it is spelt.
    pub fn verdict(&self, url: &str) -> Option<Verdict> {
        if self.0.is_empty() { None } else { self.0.get(&Address::read(url).ok()?.canonical()).copied() }
    }

    /// A mark settles a link whatever the model and the lists say, so any judge that knows it gives `scan`'s result.
    fn apply<'a>(&self, judgements: impl Iterator<Item = &'a mut Judgement>) -> Result<()> {
        let is_marked = |it: &&mut Judgement| it.url.as_deref().and_then(|url| self.verdict(url)).is_some();
        let marked: Vec<&mut Judgement> = judgements.filter(is_marked).collect();
        if marked.is_empty() {
            return Ok(());
        }
        let link_marks =
            self.0.iter().map(|(link, verdict)| (link.clone(), *verdict == Verdict::Phishing)).collect();
        let judge = scan::Config { link_marks, ..scan::Config::default() }.judge()?;
        let links: Vec<Link> = marked.iter().map(|judgement| Link::from(judgement.input.as_str())).collect();
        for (stored, fresh) in marked.into_iter().zip(judge.judge(&links)) {
            *stored = fresh;
        }
        Ok(())
    }
}

impl Desk {
    /// One document.
    pub fn document(&self, id: i64) -> Result<StoredDocument> {
        self.catch_up_claims()?;
        let found = self.store.read(|db| read(db, &[id]))?.pop();
        found.ok_or_else(|| Error::NotFound(format!("there is no document {id}")))
    }

    /// Analysts' verdicts on links. Stored documents and [`Desk::scan_config`] already have them.
    pub fn link_marks(&self) -> Result<LinkMarks> {
        self.store.read(LinkMarks::read)
    }
}

/// The documents that exist, in the order given.
pub(crate) fn read(db: Db, ids: &[i64]) -> Result<Vec<StoredDocument>> {
    let mut documents: Vec<_> =
        ids.iter().filter_map(|&id| read_one(db, id).transpose()).collect::<Result<_>>()?;
    LinkMarks::read(db)?.apply(documents.iter_mut().flat_map(|document| &mut document.scan.links))?;
    Ok(documents)
}

fn read_one(db: Db, id: i64) -> Result<Option<StoredDocument>> {
    let Some(row) = store::documents::row(db, id)? else { return Ok(None) };
    let store::documents::Row {
        source,
        mut scan,
        headline,
        kind,
        first_seen,
        story,
        label,
        kept_for_an_asset,
    } = row;
    if let Some(stored) = store::claims::load(db, [id])?.pop() {
        let reading = &stored.reading;
        (scan.cves, scan.exploited, scan.severity) = (reading.cves(), reading.exploited, reading.severity);
        let answers = exposures::answers_from(db, &Evidence::of_one(stored))?;
        scan.assets = answers.into_iter().map(|answer| answer.finding).collect();
        scan.priority =
            Priority::new(scan.assets.iter().map(|finding| finding.status), scan.exploited, scan.severity);
    }
    if kept_for_an_asset {
        scan.relevance.note = Some(scan::KEPT_FOR_AN_ASSET.into());
    }
    Ok(Some(StoredDocument {
        id,
        source,
        scan,
        headline,
        kind,
        first_seen,
        story,
        revision: revision::of(&label),
    }))
}

/// Deletes a document with all that was drawn from it. Returns its story, which is now out of date.
pub(crate) fn delete(db: Db, id: i64) -> Result<Option<i64>> {
    exposures::invalidate_document(db, id)?;
    store::documents::delete(db, id)
}

/// The title, or else the first words. A record's bare id is no title.
pub(crate) fn headline(document: &Document) -> String {
    let title = document.title.trim();
    let is_missing = title.is_empty() || (document.advisory.is_some() && !title.contains(' '));
    excerpt(if is_missing { &document.text } else { title }, HEADLINE_CHARS)
}
