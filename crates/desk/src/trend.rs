//! How much came in each day.

use jiff::civil::{Date, date};
use serde::Serialize;

use crate::store::{DAY, now};
use crate::{Desk, Result};

/// One day's intake, as it was judged on arrival.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Day {
    /// The day, in UTC.
    pub date: Date,
    /// New documents.
    pub documents: i64,
    /// Those that the filter kept.
    pub kept: i64,
    /// Those that affect an asset, or may.
    pub ours: i64,
}

impl Desk {
    /// Each of the last `days` days, the earliest first.
    pub fn trend(&self, days: u16) -> Result<Vec<Day>> {
        let sql = "SELECT day, sum(documents), sum(kept), sum(ours) FROM days WHERE day >= ? GROUP BY day";
        let first = now() / DAY - i64::from(days) + 1;
        let counted: Vec<(i64, i64, i64, i64)> =
            self.store.read(|db| db.rows(sql, [first], |row| row.try_into()))?;
        let each = (first..).take(days.into()).map(|day| {
            let (_, documents, kept, ours) =
                counted.iter().find(|row| row.0 == day).copied().unwrap_or_default();
            Day { date: date(1970, 1, 1).saturating_add(jiff::Span::new().days(day)), documents, kept, ours }
        });
        Ok(each.collect())
    }
}
