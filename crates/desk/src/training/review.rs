//! Documents offered for a second look, since nobody else would ever see what the filter missed.

use crate::{Desk, Paged, Result, StoredDocument, documents, store};

impl Desk {
    /// The unmarked documents that are most worth an analyst's verdict.
    pub fn review(&self, limit: u32) -> Result<Vec<StoredDocument>> {
        Ok(self.review_from(0, limit)?.items)
    }

    /// `limit` of them from `offset` on.
    pub fn review_from(&self, offset: u32, limit: u32) -> Result<Paged<StoredDocument>> {
        self.catch_up_claims()?;
        self.store.read(|db| {
            let all = store::training::for_review(db)?;
            let wanted: Vec<i64> = all.iter().copied().skip(offset as usize).take(limit as usize).collect();
            Ok(Paged { total: all.len(), items: documents::read(db, &wanted)? })
        })
    }
}
