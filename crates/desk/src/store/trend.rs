//! Counts of documents by the day of their collection, in days since 1970.

use super::{DAY, Db};
use crate::Result;

/// Each day from `first` that brought documents, with their number and that of the kept ones.
pub(crate) fn collected(db: Db, first: i64) -> Result<Vec<(i64, i64, i64)>> {
    let sql = "SELECT day, sum(documents), sum(kept) FROM days WHERE day >= ? GROUP BY day";
    db.rows(sql, [first], |row| row.try_into())
}

/// Each day from `first` with the number of its documents that expose an asset of today's inventory.
pub(crate) fn about_assets(db: Db, first: i64) -> Result<Vec<(i64, i64)>> {
    let sql = "SELECT first_seen / ?2, count(*) FROM documents WHERE exposure > 0 AND first_seen >= ?1 * ?2 GROUP BY 1";
    db.rows(sql, (first, DAY), |row| row.try_into())
}
