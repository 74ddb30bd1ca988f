//! The filter, the Analyzer and link verdicts, over a batch of documents.

use analyzer::{Analysis, Analyzer, Inventory, Source};
use links::{Judge, find_indicators};
use rayon::prelude::*;
use sources::{Document, Kind};

use crate::bert::{self, Tagged};
use crate::filter::{self, judged_part};
use crate::linked::{MAX_LINKS, judge_links};
use crate::{Filter, Result, Scan};

const KEPT_FOR_AN_ASSET: &str = "kept because it names one of your assets in a vulnerability";
const KEPT_AS_AN_ADVISORY: &str = "kept because it is a structured advisory";

/// Sites whose pages anyone may write.
const FORUMS: [&str; 11] = [
    "reddit.com",
    "news.ycombinator.com",
    "lobste.rs",
    "stackexchange.com",
    "stackoverflow.com",
    "serverfault.com",
    "superuser.com",
    "twitter.com",
    "x.com",
    "bsky.app",
    "t.me",
];

/// Scans documents. It keeps no state, and can be shared between threads.
pub struct Scanner {
    filter: Filter,
    /// Finds products and versions, when the filter's model does not.
    tagger: Option<learn::Model>,
    judge: Judge,
    analyzer: Analyzer,
}

impl Scanner {
    /// A scanner of these parts.
    pub fn new(filter: Filter, judge: Judge, analyzer: Analyzer) -> Result<Self> {
        let tagger = (!filter.finds_spans()).then(filter::built_in).transpose()?;
        Ok(Self { filter, tagger, judge, analyzer })
    }

    /// A scanner with the built-in models.
    pub fn built_in(inventory: Inventory) -> Result<Self> {
        Self::new(Filter::open(None)?, Judge::built_in()?, Analyzer::new(inventory))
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
        let (tagged, linked) = (self.judge_and_tag(documents), judge_links(&self.judge, documents));
        let scan = |((document, tagged), (links, unjudged)): ((&Document, Tagged), (_, usize))| {
            let over_the_limit =
                (unjudged > 0).then(|| format!("{unjudged} links after the first {MAX_LINKS}"));
            let judged = Scan {
                title: document.title.clone(),
                text: document.text.clone(),
                relevance: tagged.relevance,
                mentions: tagged.mentions,
                links,
                indicators: find_indicators(&document.text),
                url: document.url.clone(),
                published: document.published,
                retracted: document.retracted,
                unread: document.unread.iter().cloned().chain(over_the_limit).collect(),
                ..Scan::default()
            };
            self.analyze(document, judged)
        };
        documents.par_iter().zip(tagged).zip(linked).map(scan).collect()
    }

    /// An earlier result for `document` under this scanner's inventory. No model is run.
    pub fn recheck(&self, document: &Document, mut earlier: Scan) -> Scan {
        if earlier.relevance.note.take_if(|note| note == KEPT_FOR_AN_ASSET).is_some() {
            earlier.relevance.relevant = false;
        }
        self.analyze(document, earlier)
    }

    fn judge_and_tag(&self, documents: &[Document]) -> Vec<Tagged> {
        let texts: Vec<&str> = documents.iter().map(|document| document.text.as_str()).collect();
        let mut tagged = self.filter.judge_and_tag(&texts, self.tagger.is_none());
        if let Some(tagger) = &self.tagger {
            let starts: Vec<&str> = texts.into_iter().map(judged_part).collect();
            for ((tagged, prediction), text) in tagged.iter_mut().zip(tagger.predict(&starts)).zip(starts) {
                tagged.mentions = bert::mentions(text, prediction);
            }
        }
        tagged
    }

    fn analyze(&self, document: &Document, mut result: Scan) -> Scan {
        let record = document.advisory.as_ref().map(|advisory| &advisory.record);
        let source = Source {
            text: &document.text,
            mentions: &result.mentions,
            record,
            informal: record.is_none() && is_post(document),
        };
        let Analysis { cves, mentions, assets, exploited, severity, priority } =
            self.analyzer.analyze(&source);
        let reason =
            record.map(|_| KEPT_AS_AN_ADVISORY).or((!assets.is_empty()).then_some(KEPT_FOR_AN_ASSET));
        if let Some(reason) = reason.filter(|_| !result.relevance.relevant) {
            (result.relevance.relevant, result.relevance.note) = (true, Some(reason.into()));
        }
        Scan { cves, mentions, assets, exploited, severity, priority, ..result }
    }
}

/// Whether a document is a forum or social post. One that came in a feed or a table shows it by its address.
fn is_post(document: &Document) -> bool {
    let address = document.url.as_deref().and_then(|url| url.split_once("://")).map_or("", |(_, rest)| rest);
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    let host = format!(".{}", host.to_ascii_lowercase());
    document.kind == Kind::Post
        || FORUMS.iter().any(|site| host.strip_suffix(site).is_some_and(|rest| rest.ends_with('.')))
        || [".forum.", ".forums.", ".community.", ".discuss."].iter().any(|label| host.starts_with(label))
        || ["@", "forum/", "forums/"].iter().any(|start| path.starts_with(start))
}
