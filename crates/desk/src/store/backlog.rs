//! Documents that wait to be read again, or to be matched with the inventory again.

use super::{Db, Json};
use crate::Result;

/// The bytes of text that one batch of reading may hold, beyond its first document.
const BATCH_BYTES: i64 = 8 << 20;

pub(crate) fn is_empty(db: Db) -> Result<bool> {
    Ok(db.value::<bool>("SELECT 1 FROM unread UNION ALL SELECT 1 FROM unmatched LIMIT 1", [])?.is_none())
}

pub(crate) fn read_all_again(db: Db) -> Result<()> {
    db.run("INSERT OR IGNORE INTO unread SELECT id FROM documents", []).map(drop)
}

/// Queues the documents that hold a name, word for word.
pub(crate) fn read_again_for(db: Db, name: &str) -> Result<()> {
    let phrase = format!("\"{}\"", name.replace(['"', '\0'], " "));
    db.run("INSERT OR IGNORE INTO unread SELECT rowid FROM words WHERE words MATCH ?", [phrase]).map(drop)
}

pub(crate) fn match_again(db: Db, documents: &[i64]) -> Result<()> {
    db.run("INSERT OR IGNORE INTO unmatched SELECT value FROM json_each(?)", [Json(documents)]).map(drop)
}

/// Takes the latest documents that are to be read again.
pub(crate) fn take_unread(db: Db, most: u32) -> Result<Vec<i64>> {
    let sql = "
        DELETE FROM unread WHERE document IN (
            SELECT document FROM (SELECT document, sum(bytes) OVER (ORDER BY document DESC) - bytes AS before FROM (
                SELECT document, octet_length(text) AS bytes FROM unread JOIN bodies USING (document)
                ORDER BY document DESC LIMIT ?))
            WHERE before < ?)
        RETURNING document";
    db.values(sql, (most, BATCH_BYTES))
}

/// Takes the earliest documents that are to be matched again.
pub(crate) fn take_unmatched(db: Db, most: u32) -> Result<Vec<i64>> {
    let sql =
        "DELETE FROM unmatched WHERE document IN (SELECT document FROM unmatched ORDER BY document LIMIT ?)
               RETURNING document";
    let mut documents = db.values(sql, [most])?;
    documents.sort_unstable();
    Ok(documents)
}

pub(crate) fn has_unread(db: Db) -> Result<bool> {
    Ok(db.value::<bool>("SELECT 1 FROM unread LIMIT 1", [])?.is_some())
}
