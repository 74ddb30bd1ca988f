//! Each asset with what it was taken for and its exposure, and what the inventory as a whole lacks.

use std::collections::BTreeSet;

use analyzer::{Asset, Identity, Summary};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::assess::Assessment;
use super::day;
use crate::store::{assets, documents, now};
use crate::{Desk, Result, revision};

/// An asset, what it was taken for, and how many flaws it has.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AssetStatus {
    /// The number to edit or remove it by.
    pub id: i64,
    /// The row of the inventory.
    #[serde(flatten)]
    pub asset: Asset,
    /// The known products that it was taken for. With none it is found only under its own spelling, so that the
    /// absence of flaws says little.
    pub matched: Vec<String>,
    /// Flaws that it has.
    pub affected: usize,
    /// Flaws that it may have.
    pub unknown: usize,
    /// If its release gets no more fixes: since when, or else `ended`.
    pub end_of_life: Option<String>,
    /// The source that has the advisories for it, if the desk lacks that.
    pub missing_source: Option<String>,
    /// Changes with the row. An edit that gives an older one as `seen` is refused.
    pub revision: String,
    #[serde(skip)]
    desk_has_documents: bool,
}

impl AssetStatus {
    /// Whether a count of zero means that no flaw is known: it was recognised, and its advisories are collected.
    pub fn is_covered(&self) -> bool {
        self.desk_has_documents && !self.matched.is_empty() && self.missing_source.is_none()
    }

    /// Known products with names like its own, to correct the match with.
    pub fn nearest(&self, limit: usize) -> Vec<String> {
        analyzer::nearest(&self.asset, limit)
    }
}

impl Desk {
    /// Every asset, in the order in which they were added.
    pub fn assets(&self) -> Result<Vec<AssetStatus>> {
        self.statuses(None)
    }

    /// One asset.
    pub fn asset(&self, id: i64) -> Result<AssetStatus> {
        self.statuses(Some(id))?.pop().ok_or_else(|| assets::no_asset(id))
    }

    /// What the whole inventory was taken for.
    pub fn inventory_summary(&self) -> Result<Summary> {
        self.catch_up_claims()?;
        let rows = self.store.read(|db| assets::assessed::<IgnoredAny>(db, None))?;
        Ok(Summary::of(rows.iter().map(|(_, asset, identity, _)| (asset, identity)), &day(now()).to_string()))
    }

    fn statuses(&self, only: Option<i64>) -> Result<Vec<AssetStatus>> {
        self.refresh_plan()?;
        let (missing, today) = (self.missing_sources()?, day(now()).to_string());
        let desk_has_documents = self.store.read(documents::latest_id)? > 0;
        let status = |(id, asset, identity, assessment): (i64, Asset, Identity, Option<Assessment>)| {
            let Assessment { flaws, questions, .. } = assessment.unwrap_or_default();
            let ended = identity.end_of_life().filter(|end| end.is_past(&today));
            AssetStatus {
                id,
                affected: flaws,
                unknown: questions,
                end_of_life: ended.map(|end| end.date.unwrap_or_else(|| "ended".into())),
                missing_source: identity.needed_source().filter(|source| missing.contains(source)),
                matched: identity.matched,
                revision: revision::of(&asset),
                asset,
                desk_has_documents,
            }
        };
        Ok(self.store.read(|db| assets::assessed(db, only))?.into_iter().map(status).collect())
    }

    /// The owners that the inventory names.
    pub fn owners(&self) -> Result<BTreeSet<String>> {
        Ok(self.inventory()?.into_iter().filter_map(|asset| asset.owner).collect())
    }

    /// The sources, such as `osv:Debian`, that the inventory needs and the desk does not collect.
    pub fn missing_sources(&self) -> Result<Vec<String>> {
        self.not_collected(self.store.read(assets::needed_sources)?)
    }

    /// Those of the `needed` sources that the desk does not collect.
    pub fn not_collected(&self, mut needed: Vec<String>) -> Result<Vec<String>> {
        let subscriptions = self.subscriptions()?;
        let collected = subscriptions.iter().filter(|source| !source.options.paused);
        let names: Vec<String> =
            collected.flat_map(|it| [it.address.to_lowercase(), it.name.to_lowercase()]).collect();
        // An address may go on with a release or a mirror.
        let covers = |name: &String, needed: &str| {
            name.strip_prefix(needed).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        needed.retain(|needed| !names.iter().any(|name| covers(name, &needed.to_lowercase())));
        Ok(needed)
    }

    /// Why the plan may be silent about an asset that has flaws.
    pub(super) fn inventory_warnings(&self) -> Result<Vec<String>> {
        let (total, unrecognised) = self.store.read(assets::counts)?;
        let mut warnings = Vec::from_iter((total == 0).then(|| "The inventory is empty.".to_owned()));
        if unrecognised > 0 {
            warnings.push(format!(
                "Not recognised, and found only under their own spelling: {unrecognised} of {total} assets."
            ));
        }
        let missing = self.missing_sources()?;
        if !missing.is_empty() {
            warnings
                .push(format!("The inventory needs sources that are not collected: {}.", missing.join(", ")));
        }
        Ok(warnings)
    }
}
