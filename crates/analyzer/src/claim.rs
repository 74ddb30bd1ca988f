//! What a document says, in the one form that records, tables and prose all give. The desk stores it.

use serde::{Deserialize, Serialize};

/// All that was read in one document. It does not depend on any inventory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The flaws that the document names, its own first.
    pub flaws: Vec<Flaw>,
    /// What it says of each product.
    pub claims: Vec<Claim>,
    /// Whether it reports exploitation, of a named flaw or not.
    pub exploited: bool,
    /// The highest CVSS base score that it gives.
    pub severity: Option<f32>,
    /// Whether it is a round-up of several unrelated events.
    pub roundup: bool,
}

/// One vulnerability, as one document describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flaw {
    /// A CVE id, or an advisory's own id where it has none.
    pub id: String,
    /// Whether the document is about this flaw, and does not only recall it.
    pub is_subject: bool,
    /// Whether the document says that this flaw is exploited.
    pub exploited: bool,
    /// Its CVSS base score.
    pub severity: Option<f32>,
}

/// What one source says of one product.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// The ids of the flaws that it holds for. Empty for an event or a flaw with no id.
    pub flaws: Vec<String>,
    /// What happened to the product.
    pub event: Event,
    /// The product, as the source names it.
    pub product: ProductName,
    /// Its versions, each with its role. Empty when the source gives none.
    pub statements: Vec<Statement>,
    /// The words that tie the product to the flaw or event.
    pub evidence: String,
    /// Who says so.
    pub rank: Rank,
}

/// What a claim is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The product has a flaw.
    #[default]
    Vulnerability,
    /// The company or service was broken into.
    Breach,
    /// A release of the package is malicious.
    MaliciousRelease,
    /// Attacks are aimed at the product's users.
    Campaign,
}

/// A product, as a source names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct ProductName {
    /// Who makes it.
    pub vendor: Option<String>,
    /// Its name, then others that the source gives it, such as a package's or an abbreviation.
    pub names: Vec<String>,
    /// A package URL type, such as `pypi`.
    pub ecosystem: Option<String>,
    /// The distribution release that the claim is for, such as `Debian:12`.
    pub release: Option<String>,
}

/// Some versions, and what the source says of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    /// The versions, as written. They are parsed only in the numbering of the asset being matched.
    pub versions: Versions,
    /// What they are.
    pub role: Role,
    /// The sentence, row or range that says so, where it is not the claim's own evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

/// Versions, as a source writes them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Versions {
    /// One version, or a branch such as `7.x`.
    One(String),
    /// A missing end is open.
    Between(Option<Bound>, Option<Bound>),
}

/// An end of a range.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bound {
    /// The version at the end.
    pub version: String,
    /// Whether the range holds that version.
    pub included: bool,
}

/// What a source says of some versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// They have the flaw.
    Affected,
    /// They hold the fix, as do later versions on the same branch.
    Fixed,
    /// They never had the flaw.
    Unaffected,
    /// The source names them, and it is unclear as what.
    Unclear,
}

/// How far a source is believed. `Maker` is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    /// A forum or social post, which never clears an asset.
    Post,
    /// An article or a bulletin.
    #[default]
    Prose,
    /// A third party's record, such as NVD's ranges.
    ThirdParty,
    /// The maker's or the distribution's own record.
    Maker,
}
