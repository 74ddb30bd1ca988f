//! Stories: one for each event, in the order in which to read them.

mod facts;
mod grouping;
mod list;
mod refresh;
mod similar;

use std::fmt;

use analyzer::{Priority, Status};
pub use facts::Fact;
pub(crate) use facts::facts;
pub(crate) use grouping::{Subject, place};
use jiff::Timestamp;
pub(crate) use list::read;
pub use list::{Counts, StoryDetail, StoryFilter};
pub(crate) use refresh::refresh;
pub use refresh::web_address;
use serde::{Deserialize, Serialize};
pub(crate) use similar::Recent;

use crate::store::Db;
use crate::{AssetAnswer, Result};

/// The EPSS probability from which a flaw ranks higher.
pub(crate) const LIKELY_EXPLOITED: f32 = 0.1;

/// The first key of the order of stories. `Exploited` is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// No asset of ours is exposed.
    Other,
    /// An asset may be affected.
    PossiblyOurs,
    /// An asset is affected.
    Ours,
    /// An asset is affected, and the flaw is being exploited.
    Exploited,
}

impl Tier {
    /// Every tier, the most urgent first.
    pub const ALL: [Self; 4] = [Self::Exploited, Self::Ours, Self::PossiblyOurs, Self::Other];

    fn of(assets: &[AssetAnswer], exploited: bool) -> Self {
        match assets.iter().map(|answer| answer.finding.status).max() {
            Some(Status::Affected) if exploited => Self::Exploited,
            Some(Status::Affected) => Self::Ours,
            Some(Status::Unknown) => Self::PossiblyOurs,
            Some(Status::NotAffected) | None => Self::Other,
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Exploited => "Exploited and ours",
            Self::Ours => "Ours",
            Self::PossiblyOurs => "Possibly ours",
            Self::Other => "Other security news",
        })
    }
}

/// Whether a story still wants attention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It does.
    #[default]
    Open,
    /// It was marked as handled, and nothing real has changed since.
    Handled,
    /// It was marked as not ours, and no further asset is exposed since.
    NotOurs,
    /// It was marked as a duplicate.
    Duplicate,
}

/// One event, from all the documents about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Story {
    /// The number to mark it by, which is also its first document's.
    pub id: i64,
    /// Its place in the order.
    pub tier: Tier,
    /// Whether it still wants attention.
    pub state: State,
    /// The headline of its leading document.
    pub title: String,
    /// How that document goes on.
    pub summary: String,
    /// Where that document is on the web; always `http` or `https`.
    pub url: Option<String>,
    /// The CVE or advisory that it is about.
    pub flaw: Option<String>,
    /// The CVEs that it is about, 100 at most.
    pub cves: Vec<String>,
    /// Whether the flaw is known to be exploited.
    pub exploited: bool,
    /// The highest CVSS base score given.
    pub severity: Option<f32>,
    /// EPSS: the probability of exploitation in the next 30 days. Missing is not zero.
    pub epss: Option<f32>,
    /// Its rank from exposure, exploitation and severity, with reasons that name no asset.
    pub priority: Priority,
    /// The answer for each asset that it concerns, the worst first.
    pub assets: Vec<AssetAnswer>,
    /// What has changed since it was closed, if that brought it back.
    pub returned: Vec<Fact>,
    /// Whether an analyst has confirmed it.
    pub confirmed: bool,
    /// The names of the sources that report it.
    pub sources: Vec<String>,
    /// How many documents it has.
    pub documents: usize,
    /// When its earliest document was published.
    pub published: Timestamp,
    /// When its latest was, or when it returned.
    pub updated: Timestamp,
    /// When anything in it last changed.
    pub modified: Timestamp,
}

pub(crate) fn of_flaw(db: Db, flaw: &str) -> Result<Option<i64>> {
    db.value("SELECT id FROM stories WHERE flaw = ?", [flaw])
}

/// The story that an id stands for: its own or its document's, or the one that this duplicates.
pub(crate) fn resolve(db: Db, id: i64) -> Result<Option<i64>> {
    let sql = "WITH RECURSIVE chain (id, original) AS (
                   SELECT id, duplicate_of FROM stories
                   WHERE id = coalesce((SELECT id FROM stories WHERE id = ?1 AND state != 'empty'),
                                       (SELECT story FROM documents WHERE id = ?1))
                   UNION SELECT stories.id, duplicate_of FROM stories JOIN chain ON stories.id = original)
               SELECT id FROM chain WHERE original IS NULL";
    db.value(sql, [id])
}

/// A prefix for a query: `family` holds the story `?1` and those that duplicate it.
pub(crate) const FAMILY: &str = "WITH RECURSIVE family (story) AS (
    SELECT ?1 UNION SELECT id FROM stories JOIN family ON duplicate_of = family.story)";
