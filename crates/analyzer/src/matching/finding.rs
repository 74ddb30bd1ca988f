//! The answer for one asset, as results show it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Asset, Exposure, Status};

/// What one document says about one asset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
