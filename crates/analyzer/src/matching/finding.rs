//! The answer for one asset, as results show it.

use serde::{Deserialize, Serialize};

use crate::{Asset, Exposure, Status};

/// What one document says about one asset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The product, as the inventory spells it.
    pub product: String,
    /// The version on file.
    pub version: Option<String>,
    /// The answer: the worst of those in `flaws`.
    pub status: Status,
    /// The sentence or range that decided it.
    pub evidence: String,
    /// The version to move to, when the source gives one.
    pub fixed: Option<String>,
    /// Why the evidence does not settle it, or how the parts of the source disagree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The answer for each flaw, the worst first.
    #[serde(default)]
    pub flaws: Vec<FlawStatus>,
    /// The vendor on file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<String>,
    /// The owner on file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The asset's index in [`Inventory::assets`](crate::Inventory::assets). It is not serialised.
    #[serde(skip)]
    pub asset: usize,
}

/// What one document says about one asset and one flaw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlawStatus {
    /// The flaw's CVE id, if it has one.
    pub cve: Option<String>,
    /// The answer.
    pub status: Status,
    /// The version to move to, when the source gives one.
    pub fixed: Option<String>,
    /// The sentence or range that decided it.
    pub evidence: String,
}

impl Finding {
    /// Sums up an asset's exposures, which come with the worst first. `None` if there are none.
    pub fn new(asset: &Asset, exposures: &[Exposure]) -> Option<Self> {
        let worst = exposures.first()?;
        let flaw = |exposure: &Exposure| FlawStatus {
            cve: exposure.flaw.clone().filter(|id| id.starts_with("CVE-")),
            status: exposure.status,
            fixed: exposure.fixed.clone(),
            evidence: exposure.evidence.clone(),
        };
        Some(Self {
            product: asset.product.clone(),
            version: asset.installed_version(),
            status: worst.status,
            evidence: worst.evidence.clone(),
            fixed: worst.fixed.clone(),
            note: worst.note.clone(),
            flaws: exposures.iter().map(flaw).collect(),
            vendor: asset.vendor.clone(),
            owner: asset.owner.clone(),
            asset: 0,
        })
    }
}

/// What several sources say about one asset and one vulnerability.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consensus {
    /// The finding that decides.
    #[serde(flatten)]
    pub finding: Finding,
    /// Its index among the findings given.
    pub decided_by: usize,
    /// The indices of the findings that say `not_affected` where the answer is `affected`.
    pub dissent: Vec<usize>,
}

impl Consensus {
    /// Combines findings about one asset: `affected` wins, then proof of `not_affected`, then `unknown`.
    ///
    /// Give it one vulnerability at a time, since a fix for one says nothing of another. A forum or social
    /// post never clears an asset, because its own finding is never `not_affected`.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<Self> {
        let findings: Vec<&Finding> = findings.into_iter().collect();
        let having = |status| {
            findings.iter().enumerate().filter(move |(_, finding)| finding.status == status).map(|(at, _)| at)
        };
        let decided_by = [Status::Affected, Status::NotAffected, Status::Unknown]
            .into_iter()
            .find_map(|status| having(status).min_by_key(|&at| findings[at].fixed.is_none()))?;
        let finding = findings[decided_by].clone();
        let dissent = having(Status::NotAffected).filter(|_| finding.status == Status::Affected).collect();
        Some(Self { finding, decided_by, dissent })
    }
}
