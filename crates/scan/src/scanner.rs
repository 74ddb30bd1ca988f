//! The filter, the Analyzer and link verdicts, over a batch of documents.

use analyzer::{Analysis, Analyzer, Source};
use links::{Judge, find_indicators};
use rayon::prelude::*;
use sources::Document;

use crate::bert::{self, Tagged};
use crate::filter::{self, judged_part};
use crate::linked::{Linked, MAX_LINKS, judge_links};
use crate::{Filter, Result, Scan};

const KEPT_FOR_AN_ASSET: &str = "kept because it names one of your assets in a vulnerability";
const KEPT_AS_AN_ADVISORY: &str = "kept because it is a structured advisory";

/// Scans documents. [`Config`](crate::Config) makes one. It keeps no state, and can be shared between threads.
pub struct Scanner {
    filter: Filter,
    /// Finds products and versions, when the filter's model does not.
    tagger: Option<learn::Model>,
    judge: Judge,
    analyzer: Analyzer,
}

impl Scanner {
    pub(crate) fn new(filter: Filter, judge: Judge, analyzer: Analyzer) -> Result<Self> {
        let tagger = (!filter.finds_spans()).then(filter::built_in).transpose()?;
        Ok(Self { filter, tagger, judge, analyzer })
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
        let scan = |((document, tagged), Linked { links, mail, unjudged }): ((&Document, Tagged), Linked)| {
            let over_the_limit =
                (unjudged > 0).then(|| format!("{unjudged} links after the first {MAX_LINKS}"));
            let judged = Scan {
                title: document.title.clone(),
                text: document.text.clone(),
                relevance: tagged.relevance,
                mentions: tagged.mentions,
                links,
                mail,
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
            mentions: &result.mentions,
            record,
            informal: document.is_post(),
            ..Source::new(&document.text)
        };
        let Analysis { cves, mentions, assets, exploited, severity, priority, .. } =
            self.analyzer.analyze(&source);
        let reason =
            record.map(|_| KEPT_AS_AN_ADVISORY).or((!assets.is_empty()).then_some(KEPT_FOR_AN_ASSET));
        if let Some(reason) = reason.filter(|_| !result.relevance.relevant) {
            (result.relevance.relevant, result.relevance.note) = (true, Some(reason.into()));
        }
        Scan { cves, mentions, assets, exploited, severity, priority, ..result }
    }
}
