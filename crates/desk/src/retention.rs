//! Deletes documents that have outlived the retention settings.

use std::collections::BTreeSet;

use crate::store::{Counter, DAY, Json, now};
use crate::{Desk, Result, documents, stories};

/// Small transactions keep marks and searches flowing meanwhile.
const BATCH: usize = 500;
const SECONDS_BETWEEN_RUNS: i64 = 3600;

impl Desk {
    /// Keeps advisories, marked documents, and open stories about our assets. A rejected document from a
    /// labelled source is training data, and is kept as long as a kept one.
    pub(crate) fn expire(&self) -> Result<()> {
        if (0..SECONDS_BETWEEN_RUNS).contains(&(now() - self.store.read(|db| db.counter(Counter::Expired))?))
        {
            return Ok(());
        }
        let cutoff = |days: u32| if days == 0 { 0 } else { now() - i64::from(days) * DAY };
        let (any, rejected) = (cutoff(self.settings.retention_days), cutoff(self.settings.rejected_days));
        let labelled = self.subscriptions()?.into_iter().filter(|source| source.options.label.is_some());
        let labelled = Json(labelled.map(|source| source.name).collect::<Vec<_>>());
        let expired = "
            SELECT id FROM documents
            WHERE kind != 'advisory' AND first_seen < max(?1, ?2)
              AND (first_seen < ?1 OR (NOT kept AND source NOT IN (
                      SELECT id FROM sources WHERE name IN (SELECT value FROM json_each(?3)))))
              AND NOT EXISTS (SELECT 1 FROM exposures WHERE exposures.story = documents.story)";
        let ids: Vec<i64> = self.store.read(|db| db.values(expired, (any, rejected, &labelled)))?;
        for batch in ids.chunks(BATCH) {
            self.store.write(|db| {
                let mut touched = BTreeSet::new();
                for &id in batch {
                    if db.value::<bool>("SELECT 1 FROM marked WHERE document = ?", [id])?.is_none() {
                        db.run(
                            "INSERT OR IGNORE INTO forgotten SELECT digest FROM documents WHERE id = ?",
                            [id],
                        )?;
                        touched.extend(documents::delete(db, id)?);
                    }
                }
                stories::refresh(db, touched)
            })?;
        }
        self.store.write(|db| db.set_counter(Counter::Expired, now()))
    }
}
