//! The join of stored claims and the inventory.

mod evidence;
mod identities;
mod judge;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use analyzer::{Asset, Event, Finding, Status};
pub(crate) use evidence::{Evidence, flaw_key};
pub(crate) use identities::{identify_all, save_identities};
pub(crate) use judge::judge;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::store::{self, Db};

/// What all documents together say about one asset.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AssetAnswer {
    /// The finding that decides.
    #[serde(flatten)]
    pub finding: Finding,
    /// The asset's id in the inventory.
    pub asset_id: i64,
    /// On how many machines it is installed.
    #[serde(default)]
    pub installs: u64,
    /// Whether it is about a flaw, a breach, a malicious release or a campaign.
    #[serde(default)]
    pub event: Event,
    /// The document that decides.
    pub document: i64,
    /// That document's source.
    pub source: String,
    /// The sources that disagree.
    pub dissent: Vec<String>,
}

impl AssetAnswer {
    /// The product and its version.
    pub fn asset_name(&self) -> String {
        name(&self.finding.product, self.finding.version.as_deref())
    }
}

impl fmt::Display for AssetAnswer {
    /// Such as `nginx 1.25.3: affected, fixed in 1.25.4 (web team)`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Finding { status, fixed, owner, .. } = &self.finding;
        let answer = match self.event {
            Event::Breach => "its supplier was breached".into(),
            Event::Campaign => "its users are being attacked".into(),
            Event::MaliciousRelease if *status == Status::Affected => "a malicious release".into(),
            _ => status.as_str().replace('_', " "),
        };
        write!(formatter, "{}: {answer}", self.asset_name())?;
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

/// A product with its version, unless the name holds that already.
pub(crate) fn name(product: &str, version: Option<&str>) -> String {
    match version.filter(|version| !product.split_whitespace().any(|word| word == *version)) {
        Some(version) => format!("{product} {version}"),
        None => product.to_owned(),
    }
}

pub(crate) fn asset_name(asset: &Asset) -> String {
    name(&asset.product, asset.installed_version().as_deref())
}

/// One answer for each asset, the worst first: on `flaws`, from every document but those of private sources, and
/// on what `documents` say without naming a flaw.
pub(crate) fn answers(db: Db, documents: &[i64], flaws: &[String]) -> Result<Vec<AssetAnswer>> {
    answers_from(db, &Evidence::on(db, documents, flaws)?.without_private())
}

/// One answer for each asset that the evidence concerns, the worst first.
pub(crate) fn answers_from(db: Db, evidence: &Evidence) -> Result<Vec<AssetAnswer>> {
    let (cited, mut answers) = (evidence.cited(), Vec::new());
    for (id, identity) in evidence.identities(db)? {
        let exposures = judge(&identity, &cited);
        let Some(worst) = exposures.first() else { continue };
        let document = cited[worst.decided_by].document;
        let dissent = evidence.sources(worst.dissent.iter().map(|&at| cited[at].document));
        // With several flaws, the version to move to is the one that clears them all.
        let target = (exposures.len() > 1).then(|| analyzer::target(&identity, &cited, &exposures)).flatten();
        let assets = store::assets::of_identity(db, id)?;
        answers.extend(assets.into_iter().filter_map(|row| {
            let finding = Finding::new(&row.asset, &exposures)?;
            Some(AssetAnswer {
                finding: Finding { fixed: target.clone().or(finding.fixed), ..finding },
                asset_id: row.id,
                installs: row.asset.installs(),
                event: worst.event,
                document,
                source: evidence.source(document).to_owned(),
                dissent: dissent.clone(),
            })
        }));
    }
    answers.sort_by_key(|answer| (Reverse(answer.finding.status), answer.asset_id));
    Ok(answers)
}

/// Stores the worst that each document says of any asset.
pub(crate) fn match_documents(db: Db, documents: &[i64]) -> Result<()> {
    for stored in store::claims::load(db, documents.iter().copied())? {
        let document = stored.document;
        let evidence = Evidence::of_one(stored);
        let (cited, identities) = (evidence.cited(), evidence.identities(db)?);
        let exposures = identities.values().flat_map(|identity| judge(identity, &cited));
        store::claims::set_exposure(db, document, exposures.map(|exposure| exposure.status).max())?;
    }
    Ok(())
}

/// Notes that the plan is out of date for whatever a reading bears on. Returns whether it has a claim that may be
/// about an asset.
pub(crate) fn invalidate(db: Db, reading: &analyzer::Reading, tokens: &BTreeSet<String>) -> Result<bool> {
    let mut identities = BTreeSet::new();
    for token in tokens {
        identities.extend(store::assets::identities_with_token(db, token)?);
    }
    let may_be_ours = !identities.is_empty();
    for flaw in &reading.flaws {
        identities.extend(store::work::exposed_to(db, &flaw.id)?);
    }
    identities.into_iter().try_for_each(|identity| store::assets::set_stale(db, identity, true))?;
    Ok(may_be_ours)
}

/// The same for a stored document that is about to change, go or be marked.
pub(crate) fn invalidate_document(db: Db, document: i64) -> Result<()> {
    let reading = store::claims::reading(db, document)?;
    invalidate(db, &reading, &store::claims::tokens(&reading)).map(drop)
}
