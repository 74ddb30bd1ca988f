//! When a product's releases stop getting fixes.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Identity;
use super::names::table::Table;

/// For each product's id, its releases as `cycle=date`. A cycle may end in `/edition`.
static CYCLES: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../data/end-of-life.tsv.zst")));

/// The end of a release's support.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EndOfLife {
    /// The release, as its maker names it.
    pub cycle: String,
    /// The last day, as `YYYY-MM-DD`. `None` if support has ended and the day is not known.
    pub date: Option<String>,
}

impl EndOfLife {
    /// Whether support has ended by this day, given as `YYYY-MM-DD`.
    pub fn is_past(&self, today: &str) -> bool {
        self.date.as_deref().is_none_or(|date| date < today)
    }
}

impl Identity {
    /// The end of its release's support, if one has been announced. A distribution supports its packages for longer.
    pub fn end_of_life(&self) -> Option<EndOfLife> {
        if self.release.is_some() || matches!(self.ecosystem.as_deref(), Some("deb" | "rpm" | "apk")) {
            return None;
        }
        let cycles = self.matched.iter().find_map(|id| CYCLES.get(id))?;
        let line = self.line.join("-");
        let is_ours = |cycle: &str| {
            let goes_on = |version: &String| {
                let rest = version.trim_start_matches(['v', 'V']).strip_prefix(cycle);
                rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            cycle == line || self.versions.iter().any(goes_on)
        };
        let ours = cycles.split(' ').filter_map(|entry| entry.split_once('=')).filter_map(|(name, date)| {
            let (cycle, edition) =
                name.split_once('/').map_or((name, None), |(cycle, edition)| (cycle, Some(edition)));
            let has_edition = edition.is_none_or(|edition| self.editions.iter().any(|ours| ours == edition));
            (is_ours(cycle) && has_edition).then_some((cycle, edition.is_some(), date))
        });
        // The longest name is the closest, and an edition with a date of its own is supported for longer.
        let (cycle, _, date) =
            ours.max_by_key(|&(cycle, has_edition, date)| (cycle.len(), has_edition, date))?;
        (date != "open")
            .then(|| EndOfLife { cycle: cycle.to_owned(), date: (date != "ended").then(|| date.to_owned()) })
    }
}
