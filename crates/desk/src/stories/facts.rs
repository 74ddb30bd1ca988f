//! What counts as a real change. More articles, a new wording or a new score do not.

use std::collections::BTreeSet;
use std::fmt;

use analyzer::{Event, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Story;
use crate::AssetAnswer;

/// Something known about a story that calls for action. Assets are named by product and version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// This flaw is in CISA's catalogue of Known Exploited Vulnerabilities.
    Listed(String),
    /// A flaw is being exploited.
    Exploited,
    /// The story exposes an asset, and is about this flaw.
    Flaw(String),
    /// This asset is affected.
    Affected(String),
    /// This asset is or may be affected.
    Exposed(String),
    /// This asset can be moved to this fixed version.
    Fix(String, String),
    /// The asset with this id is or may be affected. It tells a further asset from a new version of one, and is
    /// never given as a reason.
    Asset(i64),
    /// The watch with this name matches. It is never given as a reason.
    Watch(String),
}

pub(crate) type Facts = BTreeSet<Fact>;

impl Fact {
    /// The name of the asset that it is about.
    pub(crate) fn asset(&self) -> Option<&String> {
        match self {
            Self::Affected(asset) | Self::Exposed(asset) | Self::Fix(asset, _) => Some(asset),
            _ => None,
        }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listed(flaw) => {
                write!(formatter, "{flaw} is now in CISA's KEV catalogue of exploited flaws")
            }
            Self::Exploited => write!(formatter, "now known to be exploited"),
            Self::Flaw(flaw) => write!(formatter, "now also about {flaw}"),
            Self::Affected(asset) => write!(formatter, "{asset} is now known to be affected"),
            Self::Exposed(asset) => write!(formatter, "{asset} may now be affected"),
            Self::Fix(asset, version) => write!(formatter, "{asset} now has a fix, in {version}"),
            Self::Asset(id) => write!(formatter, "asset {id} is now concerned"),
            Self::Watch(name) => write!(formatter, "now matches the watch {name}"),
        }
    }
}

/// All that is known of a story.
pub(crate) fn facts(story: &Story) -> Facts {
    facts_for(story, &Vec::from_iter(exposed(story)))
}

/// The answers that do not clear their asset.
pub(crate) fn exposed(story: &Story) -> impl Iterator<Item = &AssetAnswer> {
    story.assets.iter().filter(|answer| answer.finding.status != Status::NotAffected)
}

/// Whether an answer makes its story ours. A breach or a campaign has no versions to settle it by.
pub(super) fn is_ours(answer: &AssetAnswer) -> bool {
    match answer.finding.status {
        Status::Affected => true,
        Status::Unknown => answer.event != Event::Vulnerability,
        Status::NotAffected => false,
    }
}

/// What is known of a story's flaws, and of these of its exposed assets.
pub(super) fn facts_for(story: &Story, exposed: &[&AssetAnswer]) -> Facts {
    let mut facts: Facts = story.listed.iter().cloned().map(Fact::Listed).collect();
    facts.extend(story.exploited.then_some(Fact::Exploited));
    if !exposed.is_empty() {
        facts.extend(story.flaw.iter().chain(&story.cves).cloned().map(Fact::Flaw));
    }
    for answer in exposed {
        let asset = answer.asset_name();
        facts.extend(is_ours(answer).then(|| Fact::Affected(asset.clone())));
        facts.extend(answer.finding.fixed.clone().map(|version| Fact::Fix(asset.clone(), version)));
        facts.extend([Fact::Exposed(asset), Fact::Asset(answer.asset_id)]);
    }
    facts
}

/// The facts that were not known, less those that another of them implies.
pub(super) fn news(facts: &Facts, known: &Facts) -> Vec<Fact> {
    let new = facts - known;
    let was_exposed = known.iter().any(|fact| matches!(fact, Fact::Exposed(_)));
    let is_reason = |fact: &&Fact| match fact {
        Fact::Exposed(asset) => !facts.contains(&Fact::Affected(asset.clone())),
        Fact::Flaw(_) => was_exposed,
        Fact::Asset(_) | Fact::Watch(_) => false,
        _ => true,
    };
    new.iter().filter(is_reason).cloned().collect()
}
