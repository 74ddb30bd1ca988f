//! Deletes documents that have outlived the retention settings, by a clock that can be believed.

use crate::store::{self, Counter, DAY, Db, now};
use crate::{Desk, Result, documents, stories};

/// Small transactions keep marks and searches flowing meanwhile.
const BATCH: usize = 500;
const SECONDS_BETWEEN_RUNS: i64 = 3600;
/// A longer step of the clock may be a mistake.
const LONGEST_STEP: i64 = 8 * DAY;
/// For how long the clock must then keep to its new time.
const TRIAL: i64 = 7 * DAY;

impl Desk {
    /// Keeps advisories, marked documents, open stories about our assets and the evidence of open work. A rejected
    /// document from a labelled source is training data, and is kept as long as a kept one.
    pub(crate) fn expire(&self, now: i64) -> Result<()> {
        let cutoff = |days: u32| if days == 0 { 0 } else { now - i64::from(days) * DAY };
        let (any, rejected) = (cutoff(self.settings.retention_days), cutoff(self.settings.rejected_days));
        let labelled = self.subscriptions()?.into_iter().filter(|source| source.options.label.is_some());
        let labelled: Vec<String> = labelled.map(|source| source.name).collect();
        let ids = self.store.read(|db| store::documents::expired(db, any, rejected, &labelled))?;
        for batch in ids.chunks(BATCH) {
            self.store.write(|db| {
                let mut changed = Vec::new();
                for &id in batch {
                    if store::marks::on_document(db, id)?.is_empty() {
                        store::documents::remember_as_deleted(db, id)?;
                        changed.extend(documents::delete(db, id)?);
                    }
                }
                stories::update(db, &[], &changed)
            })?;
        }
        Ok(())
    }
}

/// Reads the clock before a collection. Returns the time to apply retention by, unless it ran within the hour or
/// the clock has jumped. After a jump nothing is deleted for a week, in which a wrong clock can be put right.
pub(crate) fn check_clock(db: Db) -> Result<Option<i64>> {
    let (now, believed, jump) = (now(), db.counter(Counter::Clock)?, db.counter(Counter::ClockJump)?);
    let is_near = |time: i64| (now - time).abs() <= LONGEST_STEP;
    if believed == 0 || is_near(believed) {
        if jump != 0 {
            store::documents::redate_after(db, db.counter(Counter::BeforeClockJump)?)?;
            db.set_counter(Counter::ClockJump, 0)?;
        }
        let is_due = !(0..SECONDS_BETWEEN_RUNS).contains(&(now - believed));
        return if is_due { db.set_counter(Counter::Clock, now).map(|()| Some(now)) } else { Ok(None) };
    }
    if jump == 0 || now < jump {
        if jump == 0 {
            db.set_counter(Counter::BeforeClockJump, store::documents::latest_id(db)?)?;
        }
        return db.set_counter(Counter::ClockJump, now).map(|()| None);
    }
    if now - jump < TRIAL {
        return Ok(None);
    }
    // A desk that is collected once a month jumps each time, and goes by the time before.
    db.set_counter(Counter::Clock, jump)?;
    db.set_counter(Counter::ClockJump, 0)?;
    Ok(check_clock(db)?.or(Some(jump)))
}
