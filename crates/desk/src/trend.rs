//! How much came in each day.

use jiff::civil::{Date, date};
use serde::Serialize;

use crate::store::{DAY, now, trend};
use crate::{Desk, Result};

/// One day's intake.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Day {
    /// The day, in UTC.
    pub date: Date,
    /// New documents.
    pub documents: i64,
    /// Those that the filter kept.
    pub kept: i64,
    /// Those that affect an asset of today's inventory, or may.
    pub ours: i64,
}

impl Desk {
    /// Each of the last `days` days, the earliest first.
    pub fn trend(&self, days: u16) -> Result<Vec<Day>> {
        let first = now() / DAY - i64::from(days) + 1;
        let (collected, about_assets) =
            self.store.read(|db| Ok((trend::collected(db, first)?, trend::about_assets(db, first)?)))?;
        let each = (first..).take(days.into()).map(|day| {
            let (_, documents, kept) = collected.iter().find(|row| row.0 == day).copied().unwrap_or_default();
            let (_, ours) = about_assets.iter().find(|row| row.0 == day).copied().unwrap_or_default();
            // A text that the filter rejected is kept after all once it names an asset.
            let kept = kept.max(ours);
            Day { date: date(1970, 1, 1).saturating_add(jiff::Span::new().days(day)), documents, kept, ours }
        });
        Ok(each.collect())
    }
}
