//! How urgent a story is.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first key of the order of stories. `Exploited` is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// No asset of ours is exposed.
    #[default]
    Other,
    /// An asset may be affected.
    PossiblyOurs,
    /// An asset is affected, or is named in a breach, a malicious release or a campaign.
    Ours,
    /// An asset is affected by a flaw that is being exploited.
    Exploited,
}

impl Tier {
    /// Every tier, the most urgent first.
    pub const ALL: [Self; 4] = [Self::Exploited, Self::Ours, Self::PossiblyOurs, Self::Other];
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
