//! Finding documents by their words.

use std::cmp::Reverse;

use crate::search::Query;
use crate::store::search;
use crate::{Desk, Result, StoredDocument, documents};

/// Matches are ranked this many at a time, the latest first, so a common word costs no more than a rare one.
const RANKED: u64 = 1000;

impl Desk {
    /// Documents that a search finds, rejected ones and routine records too: those with more of the words in their
    /// title first, then those with a story, then the kept ones, then the latest.
    ///
    /// All words must occur, except that `OR` joins the two beside it. Double quotes make a phrase and a final `*` a
    /// prefix; nothing else has a special meaning.
    pub fn search(&self, words: &str, offset: u32, limit: u32) -> Result<Vec<StoredDocument>> {
        let query = Query::parse(words)?;
        let wanted: Vec<String> =
            query.terms().map(|term| term.trim_end_matches('*').to_lowercase()).collect();
        self.catch_up_if_idle()?;
        let (start, end) = (u64::from(offset), u64::from(offset) + u64::from(limit));
        let skipped = start - start % RANKED;
        self.store.read(|db| {
            let mut found =
                search::matches(db, &query.for_index(), skipped, end.next_multiple_of(RANKED) - skipped)?;
            found.sort_unstable_by_key(|found| Reverse(found.id));
            for block in found.chunks_mut(RANKED as usize) {
                block.sort_by_cached_key(|found| {
                    let title = found.title.to_lowercase();
                    let in_title = wanted.iter().filter(|term| title.contains(term.as_str())).count();
                    Reverse((in_title, found.has_story, found.shown, found.published, found.id))
                });
            }
            let page = found.iter().skip((start - skipped) as usize).take(limit as usize);
            documents::read(db, &page.map(|found| found.id).collect::<Vec<_>>())
        })
    }

    /// How many documents a search finds.
    pub fn count_documents(&self, words: &str) -> Result<i64> {
        let query = Query::parse(words)?;
        self.store.read(|db| search::count(db, &query.for_index()))
    }
}
