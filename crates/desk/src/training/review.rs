//! Documents offered for a second look, since nobody else would ever see what the filter missed.

use crate::{Desk, Result, StoredDocument, documents};

/// Offers come from this many of the latest documents.
const LATEST: i64 = 2000;

impl Desk {
    /// Unmarked documents worth an analyst's verdict, taken in turn from the rejected ones that scored highest,
    /// the kept ones that scored lowest, and the rejected ones at random, where confident misses hide. What the
    /// filter cannot read scores 0.5, and is left out, since a mark on it teaches nothing.
    pub fn review(&self, limit: u32) -> Result<Vec<StoredDocument>> {
        let sql = "
            WITH latest AS MATERIALIZED (
                SELECT id, kept, security, digest FROM (
                    SELECT id, kept, security, digest, findings FROM documents
                    WHERE kind != 'advisory' ORDER BY first_seen DESC LIMIT ?1)
                WHERE findings IS NULL AND security != 0.5
                  AND NOT EXISTS (SELECT 1 FROM marked WHERE document = id))
            SELECT id FROM (
                SELECT id, 3 * row_number() OVER (ORDER BY security DESC) AS turn FROM latest WHERE NOT kept
                UNION ALL SELECT id, 3 * row_number() OVER (ORDER BY security) + 1 FROM latest
                          WHERE kept AND security < 0.9
                UNION ALL SELECT id, 3 * row_number() OVER (ORDER BY digest) + 2 FROM latest WHERE NOT kept)
            GROUP BY id ORDER BY min(turn) LIMIT ?2";
        self.store.read(|db| documents::read(db, &db.values(sql, (LATEST, limit))?))
    }
}
