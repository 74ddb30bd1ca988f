//! What counts as a real change. More articles, a new wording or a new score do not.

use std::collections::BTreeSet;
use std::fmt;

use analyzer::{Finding, Status};
use serde::{Deserialize, Serialize};

use super::AssetAnswer;

/// Something known about a story that calls for action. Assets are named by product and version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The flaw is being exploited.
    Exploited,
    /// This asset is affected.
    Affected(String),
    /// This asset is or may be affected.
    Exposed(String),
    /// This asset can be moved to this fixed version.
    Fix(String, String),
}

impl Fact {
    pub(crate) fn is_exposure(&self) -> bool {
        matches!(self, Self::Affected(_) | Self::Exposed(_))
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exploited => write!(formatter, "now known to be exploited"),
            Self::Affected(asset) => write!(formatter, "{asset} is now known to be affected"),
            Self::Exposed(asset) => write!(formatter, "{asset} may now be affected"),
            Self::Fix(asset, version) => write!(formatter, "{asset} now has a fix, in {version}"),
        }
    }
}

pub(crate) fn facts(assets: &[AssetAnswer], exploited: bool) -> BTreeSet<Fact> {
    let mut facts: BTreeSet<Fact> = exploited.then_some(Fact::Exploited).into_iter().collect();
    for AssetAnswer { finding, .. } in
        assets.iter().filter(|answer| answer.finding.status != Status::NotAffected)
    {
        let asset = asset_name(finding);
        facts.extend((finding.status == Status::Affected).then(|| Fact::Affected(asset.clone())));
        facts.extend(finding.fixed.clone().map(|version| Fact::Fix(asset.clone(), version)));
        facts.insert(Fact::Exposed(asset));
    }
    facts
}

/// The facts that were not known, less those that another of them implies.
pub(super) fn news(facts: &BTreeSet<Fact>, known: &BTreeSet<Fact>) -> Vec<Fact> {
    let implied =
        |fact: &Fact| matches!(fact, Fact::Exposed(asset) if facts.contains(&Fact::Affected(asset.clone())));
    facts.difference(known).filter(|fact| !implied(fact)).cloned().collect()
}

pub(super) fn asset_name(finding: &Finding) -> String {
    match &finding.version {
        Some(version) => format!("{} {version}", finding.product),
        None => finding.product.clone(),
    }
}
