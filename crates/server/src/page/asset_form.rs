//! The form that adds or edits an asset.

use analyzer::{Asset, Criticality, Import};
use desk::InventoryChange;
use serde::Deserialize;

use super::Notice;
use super::show::{self, filled};
use crate::error::{Failure, HttpResult};

pub(super) const CRITICALITIES: [Criticality; 4] =
    [Criticality::Low, Criticality::Medium, Criticality::High, Criticality::Critical];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AssetForm {
    product: String,
    version: String,
    vendor: String,
    owner: String,
    platform: String,
    cpe: String,
    purl: String,
    hosts: String,
    criticality: String,
    internet_facing: String,
    pub seen: Option<String>,
}

impl AssetForm {
    /// `old` with the form's fields, and the warnings that an import of it would give. What the form does not show
    /// is kept.
    pub fn over(&self, old: Asset) -> HttpResult<(Asset, Vec<String>)> {
        let hosts = match self.hosts == old.hosts.join(", ") {
            true => old.hosts.clone(),
            false => self.hosts.split([',', ';', '\n']).filter_map(filled).collect(),
        };
        let asset = Asset {
            product: self.product.trim().to_owned(),
            vendor: filled(&self.vendor),
            owner: filled(&self.owner),
            platform: filled(&self.platform),
            cpe: filled(&self.cpe),
            purl: filled(&self.purl),
            criticality: show::from_word(&self.criticality),
            internet_facing: self.internet_facing.parse().ok(),
            count: old.count.filter(|_| hosts == old.hosts),
            // The desk keeps a correction for as long as the name stays.
            match_as: None,
            hosts,
            version: filled(&self.version),
            ..old
        };
        let problems = Import::check(&asset);
        match problems.iter().find(|problem| problem.lost) {
            Some(problem) => Err(Failure::refused(problem)),
            None => Ok((asset, problems.iter().map(ToString::to_string).collect())),
        }
    }
}

/// What an edit of the inventory did.
pub(super) fn changed(change: &InventoryChange, problems: Vec<String>) -> Notice {
    let counts = [(change.added, "added"), (change.changed, "changed"), (change.removed, "removed")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> =
        counts.map(|(count, how)| format!("{} {how}", show::counted(count, "asset", "assets"))).collect();
    let text =
        if parts.is_empty() { "Nothing changed.".into() } else { format!("Saved: {}.", parts.join(", ")) };
    Notice { problems, ..Notice::new(text) }
}
