//! The filter, the Analyzer and link verdicts, over a batch of documents.

use analyzer::{Analysis, Analyzer, Mention, NameIndex, Reading, Source};
use links::{Judge, find_indicators};
use rayon::prelude::*;
use sources::Document;

use crate::bert::Tagged;
use crate::heads::Heads;
use crate::linked::{Linked, MAX_LINKS, judge_links};
use crate::tagger::Tagger;
use crate::{Filter, Relevance, Result, Scan};

/// The note of a document that the filter would have rejected.
pub const KEPT_FOR_AN_ASSET: &str = "kept because it names one of your assets in a vulnerability";
const KEPT_AS_AN_ADVISORY: &str = "kept because it is a structured advisory";

/// Scans documents. [`Config`](crate::Config) makes one. It keeps no state, and can be shared between threads.
pub struct Scanner {
    filter: Filter,
    tagger: Tagger,
    judge: Judge,
    analyzer: Analyzer,
    names: NameIndex,
}

/// The models' answers for one document, which the Analyzer has yet to read.
struct Judged {
    scan: Scan,
    has_no_event: bool,
}

impl From<Scan> for Judged {
    fn from(scan: Scan) -> Self {
        Self { scan, has_no_event: false }
    }
}

impl Scanner {
    pub(crate) fn new(filter: Filter, judge: Judge, analyzer: Analyzer, names: NameIndex) -> Result<Self> {
        let tagger = Tagger::new(&filter)?;
        Ok(Self { filter, tagger, judge, analyzer, names })
    }

    /// What sorts texts.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// What judges links.
    pub fn judge(&self) -> &Judge {
        &self.judge
    }

    /// What finds assets.
    pub fn analyzer(&self) -> &Analyzer {
        &self.analyzer
    }

    /// One result for each document, worked out on all cores.
    pub fn scan(&self, documents: &[Document]) -> Vec<Scan> {
        let judged = self.run_models(&Vec::from_iter(documents));
        documents.par_iter().zip(judged).map(|(document, judged)| self.analyze(document, judged)).collect()
    }

    /// What each document claims, whatever the inventory. The `Scan` that comes with it has the models' answers, and
    /// no assets. A record with ranges is kept without running any model, and so has no verdicts on its links.
    pub fn read(&self, documents: &[Document]) -> Vec<(Scan, Reading)> {
        let has_ranges: Vec<bool> = documents.par_iter().map(has_ranges).collect();
        let texts = documents.iter().zip(&has_ranges).filter(|(_, has_ranges)| !**has_ranges);
        let mut judged = self.run_models(&Vec::from_iter(texts.map(|(document, _)| document))).into_iter();
        let judged: Vec<Option<Judged>> =
            has_ranges.into_iter().map(|has_ranges| if has_ranges { None } else { judged.next() }).collect();
        let read = |(document, judged): (&Document, Option<Judged>)| {
            let certain = Relevance { security: 1.0, relevant: true, ..Relevance::default() };
            let judged =
                judged.unwrap_or_else(|| Scan { relevance: certain, ..without_models(document) }.into());
            let (reading, mentions) = self.read_with_names(document, &judged);
            let mut scan = judged.scan;
            keep(&mut scan, document.advisory.as_ref().map(|_| KEPT_AS_AN_ADVISORY));
            (Scan { mentions, ..scan }, reading)
        };
        documents.par_iter().zip(judged).map(read).collect()
    }

    /// Like [`Scanner::read`], for a document that has been through the filter and the link judge already.
    pub fn read_again(&self, document: &Document, earlier: &Scan) -> Reading {
        self.read_with_names(document, &Scan { mentions: earlier.mentions.clone(), ..Scan::default() }.into())
            .0
    }

    fn read_with_names(&self, document: &Document, judged: &Judged) -> (Reading, Vec<Mention>) {
        let heads = self.tagger.heads(&self.filter, judged.has_no_event);
        with_source(document, &judged.scan, heads, |source| analyzer::read_with_names(source, &self.names))
    }

    fn run_models(&self, documents: &[&Document]) -> Vec<Judged> {
        let texts: Vec<&str> = documents.iter().map(|document| document.text.as_str()).collect();
        let tagged = self.tagger.judge_and_tag(&self.filter, &texts);
        let linked = judge_links(&self.judge, documents);
        let scan =
            |((document, tagged), Linked { links, mail, unjudged }): ((&&Document, Tagged), Linked)| {
                let over_the_limit =
                    (unjudged > 0).then(|| format!("{unjudged} links after the first {MAX_LINKS}"));
                let mut scan = Scan {
                    relevance: tagged.relevance,
                    mentions: tagged.mentions,
                    links,
                    mail,
                    ..without_models(document)
                };
                scan.unread.extend(over_the_limit);
                Judged { scan, has_no_event: tagged.has_no_event }
            };
        documents.par_iter().zip(tagged).zip(linked).map(scan).collect()
    }

    fn analyze(&self, document: &Document, judged: Judged) -> Scan {
        let has_assets = !self.analyzer.inventory().assets().is_empty();
        let heads = self.tagger.heads(&self.filter, judged.has_no_event);
        let heads = if has_assets { heads } else { heads.map(Heads::for_no_assets) };
        let Analysis { cves, mentions, assets, exploited, severity, priority, .. } =
            with_source(document, &judged.scan, heads, |source| self.analyzer.analyze(source));
        let mut result = judged.scan;
        let as_an_advisory = document.advisory.as_ref().map(|_| KEPT_AS_AN_ADVISORY);
        keep(&mut result, as_an_advisory.or((!assets.is_empty()).then_some(KEPT_FOR_AN_ASSET)));
        Scan { cves, mentions, assets, exploited, severity, priority, ..result }
    }
}

/// Calls `read` on the document as the Analyzer needs it. A structured advisory says in its fields what the heads
/// would look for, so they are not asked.
fn with_source<T>(
    document: &Document,
    scan: &Scan,
    heads: Option<Heads>,
    read: impl FnOnce(&Source) -> T,
) -> T {
    let record = document.advisory.as_ref().map(|advisory| &advisory.record);
    let heads = heads.filter(|_| record.is_none());
    read(&Source {
        text: &document.text,
        mentions: &scan.mentions,
        record,
        informal: document.is_post(),
        model: heads.as_ref().map(|heads| heads as &dyn analyzer::Model),
    })
}

fn without_models(document: &Document) -> Scan {
    Scan {
        title: document.title.clone(),
        text: document.text.clone(),
        indicators: find_indicators(&document.text),
        url: document.url.clone(),
        published: document.published,
        retracted: document.retracted,
        unread: document.unread.clone(),
        ..Scan::default()
    }
}

/// A withdrawn record has nothing left to read.
fn has_ranges(document: &Document) -> bool {
    let reading = document.advisory.as_ref().and_then(|advisory| analyzer::read_record(&advisory.record));
    reading.is_some_and(|reading| reading.has_ranges() || reading.withdrawn)
}

/// Overrules the filter if it has rejected the document, and there is a reason to.
fn keep(result: &mut Scan, reason: Option<&str>) {
    if let Some(reason) = reason.filter(|_| !result.relevance.relevant) {
        (result.relevance.relevant, result.relevance.note) = (true, Some(reason.into()));
    }
}
