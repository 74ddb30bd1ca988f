//! Single numbers that the desk keeps.

use super::{Db, Word};
use crate::Result;

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Counter {
    /// A random number that tells this desk from others.
    Identity,
    /// Grows when the inventory or a model changes.
    Revision,
    /// The version of the Analyzer that read the documents and identified the assets.
    Analyzer,
    /// The last time of the clock that was believed, by which retention goes.
    #[serde(rename = "expired")]
    Clock,
    /// When the clock was first seen far from that; 0 if it is not.
    ClockJump,
    /// The last document that was collected before the jump.
    BeforeClockJump,
    /// Grows with each story that is new or has really changed.
    StoryChange,
    /// Not 0 while sources may have the names that the first release gave them.
    OldSourceNames,
}

impl Db<'_> {
    pub fn counter(self, counter: Counter) -> Result<i64> {
        Ok(self.value("SELECT value FROM counters WHERE name = ?", [Word(counter)])?.unwrap_or(0))
    }

    pub fn set_counter(self, counter: Counter, value: i64) -> Result<()> {
        self.run("INSERT OR REPLACE INTO counters VALUES (?, ?)", (Word(counter), value)).map(drop)
    }

    /// Tells every process that its scanner is out of date.
    pub fn advance_revision(self) -> Result<()> {
        self.set_counter(Counter::Revision, self.counter(Counter::Revision)? + 1)
    }
}
