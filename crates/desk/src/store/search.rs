//! The full-text index of documents.

use super::Db;
use crate::Result;

/// A document that a query finds.
pub(crate) struct Match {
    pub id: i64,
    pub title: String,
    pub shown: bool,
    pub has_story: bool,
    pub published: i64,
}

/// Matches in the reverse order of their collection.
pub(crate) fn matches(db: Db, query: &str, skipped: u64, most: u64) -> Result<Vec<Match>> {
    let sql = "SELECT id, title, shown, story IS NOT NULL, published FROM documents
               WHERE id IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ? OFFSET ?)";
    db.rows(sql, (query, most as i64, skipped as i64), |row| {
        let (id, title, shown, has_story, published) = row.try_into()?;
        Ok(Match { id, title, shown, has_story, published })
    })
}

pub(crate) fn count(db: Db, query: &str) -> Result<i64> {
    Ok(db.value("SELECT count(*) FROM words WHERE words MATCH ?", [query])?.unwrap_or(0))
}
