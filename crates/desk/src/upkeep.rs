//! Finishes what an upgrade, a change to the inventory or the passing of time has left to do. Each step is a small
//! transaction that takes its own work off a queue, so processes can share it, and any of them may die.

use jiff::Timestamp;

use crate::store::{Counter, Db, assets, backlog, claims, grouping, marks};
use crate::{Desk, Result, exposures, reading};

const READ_AT_ONCE: u32 = 500;
const MATCHED_AT_ONCE: u32 = 1000;
/// Stored identities, claims and keys are only comparable when one version has made them all.
const ANALYZER: i64 = (analyzer::READER_VERSION as i64) << 32 | analyzer::IDENTIFY_VERSION as i64;

impl Desk {
    /// Brings claims up to date, and queues the documents whose stories must follow. With nothing to do it only reads.
    pub(crate) fn catch_up_claims(&self) -> Result<()> {
        let is_behind = |db: Db| {
            Ok(db.counter(Counter::Analyzer)? != ANALYZER
                || !backlog::is_empty(db)?
                || !marks::changed_by_time(db)?.is_empty())
        };
        if self.store.read(is_behind)? {
            self.store.write(|db| {
                start_upgrade(db)?;
                expire_marks(db)
            })?;
            self.read_backlog()?;
            while self.store.write(match_batch)? {}
        }
        Ok(())
    }

    /// Whether stored documents are still to be read again, which can take minutes after an upgrade.
    pub fn needs_upgrade(&self) -> Result<bool> {
        self.store.read(|db| {
            Ok(db.counter(Counter::Analyzer)? != ANALYZER && crate::store::documents::latest_id(db)? > 0)
        })
    }

    fn read_backlog(&self) -> Result<()> {
        while self.store.read(backlog::has_unread)? {
            let scanner = self.scanner()?;
            self.store.write(|db| {
                // The inventory has changed again, and may have names that this scanner lacks.
                if db.counter(Counter::Revision)? != scanner.revision {
                    return Ok(());
                }
                let changed = reading::read_again(db, &scanner, &backlog::take_unread(db, READ_AT_ONCE)?)?;
                backlog::match_again(db, &claims::bearing_on_stories(db, &changed)?)
            })?;
        }
        Ok(())
    }
}

fn start_upgrade(db: Db) -> Result<()> {
    if db.counter(Counter::Analyzer)? == ANALYZER {
        return Ok(());
    }
    claims::forget_all(db)?;
    backlog::read_all_again(db)?;
    exposures::identify_all(db)?;
    db.advance_revision()?;
    db.set_counter(Counter::Analyzer, ANALYZER)
}

/// Returns whether there was anything to match.
fn match_batch(db: Db) -> Result<bool> {
    let documents = backlog::take_unmatched(db, MATCHED_AT_ONCE)?;
    exposures::match_documents(db, &documents)?;
    grouping::enqueue(db, &documents)?;
    Ok(!documents.is_empty())
}

fn expire_marks(db: Db) -> Result<()> {
    for number in marks::changed_by_time(db)? {
        marks::set_expired(db, number, Timestamp::now())?;
        let scope = marks::scope(db, number)?;
        scope.assets.iter().try_for_each(|&asset| assets::set_asset_stale(db, asset))?;
        grouping::enqueue(db, &scope.documents)?;
    }
    Ok(())
}
