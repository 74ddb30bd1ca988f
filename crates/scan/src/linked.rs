//! Gathers the links of documents, and judges them in one batch.

use foldhash::{HashMap, HashSet};
use links::{Judge, Judgement, Link, find_links};
use rayon::prelude::*;
use sources::Document;

/// A document with more is a list, which `url` reads.
pub(crate) const MAX_LINKS: usize = 10_000;

/// A document's verdicts, and how many of its links were over the limit.
pub(crate) fn judge_links(judge: &Judge, documents: &[Document]) -> Vec<(Vec<Judgement>, usize)> {
    let (mut all, mut counts) = (Vec::new(), Vec::new());
    for links in documents.par_iter().map(links_of).collect::<Vec<_>>() {
        counts.push(links.len());
        all.extend(links.into_iter().take(MAX_LINKS));
    }
    let mut judged = judge.judge(&all).into_iter();
    let of_one = |count: usize| {
        (distinct(judged.by_ref().take(count.min(MAX_LINKS))), count.saturating_sub(MAX_LINKS))
    };
    counts.into_iter().map(of_one).collect()
}

/// Those of the markup, those in the prose, and the document's own address.
fn links_of(document: &Document) -> Vec<Link> {
    let in_markup = document.links.iter().map(|link| Link {
        target: link.url.clone(),
        text: Some(link.text.clone()).filter(|text| !text.is_empty()),
    });
    // An address that is only the visible text of a link leads nowhere.
    let only_shown: HashSet<&str> = document.links.iter().map(|link| link.text.trim()).collect();
    let in_prose =
        find_links(&document.text).into_iter().filter(|link| !only_shown.contains(link.target.as_str()));
    in_markup.chain(in_prose).chain(document.url.as_deref().map(Link::from)).collect()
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
