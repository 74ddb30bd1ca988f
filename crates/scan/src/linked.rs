//! Judges the links of documents, and the mails among them.

use foldhash::HashMap;
use links::{Judge, Judgement, Link};
use rayon::prelude::*;
use sources::Document;

use crate::document_links::links_in;
use crate::mail::{MailJudge, MailJudgement, drop_senders_labels};

/// A document with more is a list, which `url` reads.
pub(crate) const MAX_LINKS: usize = 10_000;

/// What was found about a document's links, and about the document if it is a mail.
pub(crate) struct Linked {
    pub links: Vec<Judgement>,
    pub mail: Option<MailJudgement>,
    /// How many links were over the limit.
    pub unjudged: usize,
}

pub(crate) fn judge_links(judge: &Judge, documents: &[&Document]) -> Vec<Linked> {
    let of_one = |document: &Document| {
        let mut links = links_in(&document.links, &document.text);
        if let Some(mail) = &document.mail {
            drop_senders_labels(&mut links, mail, judge);
        }
        links.extend(document.url.as_deref().map(Link::from));
        let unjudged = links.len().saturating_sub(MAX_LINKS);
        let assessed = judge.assess(&links[..links.len() - unjudged]);
        let is_partly_unread = unjudged > 0 || document.incomplete;
        let mail = document
            .mail
            .as_deref()
            .map(|mail| MailJudge::new(judge, &assessed, is_partly_unread).judge(mail));
        Linked { links: distinct(assessed.into_iter().map(|link| link.judgement)), mail, unjudged }
    };
    documents.par_iter().copied().map(of_one).collect()
}

/// One verdict for each URL: the worst, since the same URL may stand once behind a misleading text.
fn distinct(judged: impl Iterator<Item = Judgement>) -> Vec<Judgement> {
    let (mut kept, mut places) = (Vec::<Judgement>::new(), HashMap::default());
    for link in judged {
        let place = *places.entry(link.url.as_ref().unwrap_or(&link.input).clone()).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(earlier) if link.verdict > earlier.verdict => *earlier = link,
            Some(_) => {}
            None => kept.push(link),
        }
    }
    kept
}
