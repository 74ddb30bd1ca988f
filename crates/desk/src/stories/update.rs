//! Keeps stories up to date as documents, marks and the inventory change.

use foldhash::{HashMap, HashSet};

use super::grouping::regroup;
use super::refresh::refresh;
use super::similar::{WINDOW, Window};
use super::watch;
use crate::home::Job;
use crate::store::{Db, grouping, stories};
use crate::{Desk, Result};

/// Documents in one transaction, so that marks are not kept waiting.
const BATCH: usize = 2000;

/// Brings `stories`, and those that `documents` bear on, up to date at once.
pub(crate) fn update(db: Db, documents: &[i64], stories: &[i64]) -> Result<()> {
    let grouped = grouping::worth_grouping(db, documents)?;
    // A text that was hidden until now has not been compared with others yet.
    grouping::enqueue_storyless(db, &grouped)?;
    let mut stale = regroup(db, &grouped, stories)?;
    stale.extend(stories);
    stale.extend(grouping::stories_of_named_flaws(db, documents)?);
    refresh(db, stale)
}

impl Desk {
    /// Gives the queued documents their stories. If that is cut short, the next call finishes it.
    pub(crate) fn update_stories(&self) -> Result<()> {
        if self.store.read(|db| grouping::queued(db, 1))?.is_empty() {
            return Ok(());
        }
        let _lock = self.home.lock(Job::Stories, || ())?;
        self.compare(&self.store.read(grouping::queued_texts)?)?;
        for batch in self.store.read(|db| grouping::queued(db, -1))?.chunks(BATCH) {
            self.store.write(|db| place(db, batch))?;
        }
        self.store.write(|db| refresh(db, stories::faded(db, stories::recent_since(db)?)?))
    }

    /// Calls `visit` with the addresses and the features of each pair of texts that grouping compares.
    #[doc(hidden)]
    pub fn each_compared_pair(&self, mut visit: impl FnMut([&Option<String>; 2], &[f32])) -> Result<()> {
        let leads =
            self.store.read(|db| grouping::leads(db, &grouping::texts_from(db, 0, 0, i32::MAX as usize)?))?;
        let addresses: HashMap<i64, _> = leads.iter().map(|lead| (lead.document, lead.url.clone())).collect();
        let mut window = Window::default();
        for lead in leads {
            let address = &addresses[&lead.document];
            window.add(lead);
            for (earlier, pair) in window.pairs_with_latest() {
                visit([address, &addresses[&earlier]], &pair.features());
            }
        }
        Ok(())
    }

    /// Compares each of `texts`, which come with their dates, and every text whose window holds one of them.
    fn compare(&self, texts: &[(i64, i64)]) -> Result<()> {
        let mut waiting: HashSet<i64> = texts.iter().map(|(text, _)| *text).collect();
        for &(text, date) in texts {
            if waiting.contains(&text) {
                self.compare_from(date, &mut waiting)?;
            }
        }
        // Only now, since the texts after them are done too.
        self.store.write(|db| texts.iter().try_for_each(|(text, _)| grouping::set_compared(db, *text)))
    }

    /// Goes on from `date` until a whole window has passed with none of `waiting` in it.
    fn compare_from(&self, date: i64, waiting: &mut HashSet<i64>) -> Result<()> {
        let mut window = Window::default();
        let before = self.store.read(|db| grouping::leads(db, &grouping::texts_before(db, date, WINDOW)?))?;
        before.into_iter().for_each(|lead| window.add(lead));
        let (mut passed, mut since_waiting) = (0, 0);
        while passed == 0 || since_waiting < WINDOW {
            let leads =
                self.store.read(|db| grouping::leads(db, &grouping::texts_from(db, date, passed, BATCH)?))?;
            if leads.is_empty() {
                break;
            }
            passed += leads.len();
            let mut compared = Vec::with_capacity(leads.len());
            for lead in leads {
                let text = lead.document;
                since_waiting = if waiting.remove(&text) { 0 } else { since_waiting + 1 };
                window.add(lead);
                compared.push((text, window.similar_to_latest()));
            }
            self.store.write(|db| save_similar(db, &compared))?;
        }
        Ok(())
    }
}

/// Stores what has changed, and queues the texts concerned.
fn save_similar(db: Db, compared: &[(i64, Vec<(i64, u32)>)]) -> Result<()> {
    let mut changed = Vec::new();
    for (text, similar) in compared {
        if grouping::earlier_similar(db, *text)? != *similar {
            grouping::replace_similar(db, *text, similar)?;
            changed.push(*text);
        }
    }
    grouping::enqueue(db, &changed)
}

fn place(db: Db, documents: &[i64]) -> Result<()> {
    let grouped = grouping::worth_grouping(db, documents)?;
    watch::match_documents(db, &grouped)?;
    let mut stale = regroup(db, &grouped, &[])?;
    stale.extend(grouping::stories_of_named_flaws(db, documents)?);
    refresh(db, stale)?;
    grouping::dequeue(db, documents)
}
