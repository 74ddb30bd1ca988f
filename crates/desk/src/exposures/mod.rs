//! What the stored documents say about the inventory.

use std::fmt;

use analyzer::Finding;
use serde::{Deserialize, Serialize};

/// What all documents together say about one asset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AssetAnswer {
    /// The finding that decides.
    #[serde(flatten)]
    pub finding: Finding,
    /// The asset's id in the inventory.
    pub asset_id: i64,
    /// The document that decides.
    pub document: i64,
    /// That document's source.
    pub source: String,
    /// The sources that say `not_affected`, where the answer is `affected`.
    pub dissent: Vec<String>,
}

impl AssetAnswer {
    /// The product and its version.
    pub fn asset_name(&self) -> String {
        match &self.finding.version {
            Some(version) => format!("{} {version}", self.finding.product),
            None => self.finding.product.clone(),
        }
    }
}

impl fmt::Display for AssetAnswer {
    /// Such as `nginx 1.25.3: affected, fixed in 1.25.4 (web team)`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Finding { status, fixed, owner, .. } = &self.finding;
        write!(formatter, "{}: {}", self.asset_name(), status.as_str().replace('_', " "))?;
        if let Some(fixed) = fixed {
            write!(formatter, ", fixed in {fixed}")?;
        }
        if let Some(owner) = owner {
            write!(formatter, " ({owner})")?;
        }
        if !self.dissent.is_empty() {
            write!(formatter, "; disputed by {}", self.dissent.join(", "))?;
        }
        Ok(())
    }
}
