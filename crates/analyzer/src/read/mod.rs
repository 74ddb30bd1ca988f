//! Read: what a record or a text claims of products and their versions. It knows nothing of any inventory.

mod cve;
mod mention;
mod prose;
mod record;

pub use cve::cve_ids;
pub use mention::{Kind, Mention};
pub use prose::{Events, Model, Passage};
pub use record::read_record;
use serde_json::Value;

use crate::identify::names::spelling::key;
use crate::{Claim, Event, Flaw, NameIndex, Rank, Reading};

/// Changes whenever the same document may give other claims. What was read under another number must be read again.
pub const READER_VERSION: u32 = 3;

/// A document, as the Analyzer needs it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source<'a> {
    /// Its prose.
    pub text: &'a str,
    /// What a span head found in `text`. The Analyzer also works without.
    pub mentions: &'a [Mention],
    /// The record behind a structured advisory.
    pub record: Option<&'a Value>,
    /// Whether it is a forum or social post, which never clears an asset.
    pub informal: bool,
    /// A second opinion on the prose. The Analyzer also works without.
    pub model: Option<&'a dyn Model>,
}

impl<'a> Source<'a> {
    /// Plain prose.
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }
}

/// Reads a document's record and its prose, in which it looks for the products that are built in.
pub fn read(source: &Source<'_>) -> Reading {
    read_with_names(source, &NameIndex::default()).0
}

/// Reads a document, and looks for the names of an index, which may hold some that no catalogue knows.
///
/// The mentions are the source's own, joined by the names and versions that the claims rest on.
pub fn read_with_names(source: &Source<'_>, names: &NameIndex) -> (Reading, Vec<Mention>) {
    let (mut reading, spans) = prose::read(source, names);
    let mentions = Mention::joined(source.text, Mention::to_spans(source.text, source.mentions), spans);
    if source.informal {
        reading.claims.iter_mut().for_each(|claim| claim.rank = Rank::Post);
    }
    match source.record.and_then(read_record) {
        Some(record) => (with_description(record, reading), mentions),
        None => (reading, mentions),
    }
}

/// A record's description fills in what its ranges leave open.
fn with_description(mut record: Reading, description: Reading) -> Reading {
    let own: Vec<String> = record.flaws.iter().map(|flaw| flaw.id.clone()).collect();
    let lists_products = !record.claims.is_empty();
    // A package's record is exact, and its description would only accuse namesakes.
    let is_for_packages =
        lists_products && record.claims.iter().all(|claim| claim.product.ecosystem.is_some());
    let is_wanted = |claim: &Claim| {
        // Where a record lists its products, a name with no versions is a bystander.
        matches!(claim.event, Event::Vulnerability | Event::MaliciousRelease)
            && (!lists_products || !claim.statements.is_empty() && !is_for_packages)
    };
    let described = description.claims.into_iter().filter(|claim| !record.withdrawn && is_wanted(claim));
    let described: Vec<Claim> = described.filter_map(|claim| as_own(claim, &own, &record.claims)).collect();
    record.claims.extend(described);

    if let [flaw] = &mut record.flaws[..] {
        flaw.exploited |= description.exploited;
        flaw.severity = flaw.severity.or(description.severity);
    }
    for flaw in description.flaws {
        match own.iter().position(|id| *id == flaw.id) {
            Some(at) => record.flaws[at].exploited |= flaw.exploited,
            None => record.flaws.push(Flaw { id: flaw.id, ..Flaw::default() }),
        }
    }
    record.exploited |= description.exploited;
    record.severity = record.severity.or(description.severity);
    record
}

/// Ties a description's claim to the record's own flaws, and to the vendor that the record gives its product.
fn as_own(mut claim: Claim, own: &[String], listed: &[Claim]) -> Option<Claim> {
    let names_others = !claim.flaws.is_empty() && own.len() > 1;
    claim.flaws.retain(|id| own.contains(id));
    if claim.flaws.is_empty() {
        claim.flaws = Some(own.to_vec()).filter(|_| !names_others)?;
    }
    // An incomplete fix in a description is that of an older flaw.
    claim.fix_failed = false;
    if claim.product.vendor.is_none() {
        let name = key(claim.product.names.first()?);
        let mut products = listed.iter().take(100).map(|claim| &claim.product);
        let same = products.find(|product| product.names.iter().any(|theirs| key(theirs) == name));
        claim.product.vendor = same.and_then(|product| product.vendor.clone());
    }
    Some(claim)
}
