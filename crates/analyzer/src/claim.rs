//! What a document says, in the one form that records, tables and prose all give.
//!
//! The desk stores claims for every record ever published, so their JSON has short keys and omits defaults.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::is_default;

/// All that was read in one document. It does not depend on any inventory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The flaws that the document names, its own first.
    #[serde(skip_serializing_if = "is_default")]
    pub flaws: Vec<Flaw>,
    /// What it says of each product.
    #[serde(skip_serializing_if = "is_default")]
    pub claims: Vec<Claim>,
    /// Whether it reports exploitation, of a named flaw or not.
    #[serde(skip_serializing_if = "is_default")]
    pub exploited: bool,
    /// The highest CVSS base score that it gives.
    #[serde(skip_serializing_if = "is_default")]
    pub severity: Option<f32>,
    /// Whether it is a round-up of several unrelated events.
    #[serde(skip_serializing_if = "is_default")]
    pub roundup: bool,
    /// Whether it is a record that was rejected or withdrawn. It then has no claims.
    #[serde(skip_serializing_if = "is_default")]
    pub withdrawn: bool,
}

impl Reading {
    /// The CVE ids among its flaws.
    pub fn cves(&self) -> Vec<String> {
        self.flaws.iter().filter(|flaw| flaw.id.starts_with("CVE-")).map(|flaw| flaw.id.clone()).collect()
    }

    /// Whether it is a record that says which versions are affected, so that its prose needs no model.
    pub fn has_ranges(&self) -> bool {
        let is_numbered = |version: &str| version.contains(|c: char| c.is_ascii_digit());
        let records = self.claims.iter().filter(|claim| claim.rank.is_record());
        records.flat_map(|claim| &claim.statements).any(|statement| {
            statement.versions == Versions::ALL || statement.versions.ends().any(is_numbered)
        })
    }
}

/// One vulnerability, as one document describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flaw {
    /// A CVE id, or an advisory's own id where it has none.
    pub id: String,
    /// Whether the document is about this flaw, and does not only recall it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_subject: bool,
    /// Whether the document says that this flaw is exploited.
    #[serde(skip_serializing_if = "is_default")]
    pub exploited: bool,
    /// Its CVSS base score.
    #[serde(skip_serializing_if = "is_default")]
    pub severity: Option<f32>,
    /// Its listing in CISA's catalogue of known exploited vulnerabilities, if the document gives it.
    #[serde(skip_serializing_if = "is_default")]
    pub kev: Option<Kev>,
}

/// A listing in CISA's catalogue of known exploited vulnerabilities.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kev {
    /// The day on which it was listed, as `YYYY-MM-DD`.
    pub added: Option<String>,
    /// The day by which CISA wants it mended, as `YYYY-MM-DD`.
    pub due: Option<String>,
    /// Whether ransomware is known to use it.
    pub ransomware: bool,
}

/// What one source says of one product.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// The ids of the flaws that it holds for. Empty for an event or a flaw with no id.
    #[serde(rename = "f", skip_serializing_if = "is_default")]
    pub flaws: Vec<String>,
    /// What happened to the product.
    #[serde(skip_serializing_if = "is_default")]
    pub event: Event,
    /// The product, as the source names it.
    #[serde(rename = "p")]
    pub product: ProductName,
    /// Its versions, each with its role. Empty when the source gives none.
    #[serde(rename = "s", skip_serializing_if = "is_default")]
    pub statements: Vec<Statement>,
    /// In a record, the role of a version that no statement covers.
    #[serde(rename = "o", skip_serializing_if = "is_default")]
    pub otherwise: Option<Role>,
    /// In a record, the order that its versions follow, as a package URL type or `semver`.
    #[serde(rename = "n", skip_serializing_if = "is_default")]
    pub numbering: Option<String>,
    /// The systems or models on which it holds. Empty when the source names none.
    #[serde(rename = "on", skip_serializing_if = "is_default")]
    pub platforms: Vec<String>,
    /// Whether the source rules out every other platform.
    #[serde(rename = "only", skip_serializing_if = "is_default")]
    pub only_there: bool,
    /// Why it may not clear an asset, such as a hedge or a rider. It becomes the answer's note.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt: Option<String>,
    /// Whether it reports that an earlier fix does not hold.
    #[serde(skip_serializing_if = "is_default")]
    pub fix_failed: bool,
    /// The words that tie the product to the flaw or event. A record needs none.
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub evidence: String,
    /// Who says so.
    #[serde(rename = "r", skip_serializing_if = "is_default")]
    pub rank: Rank,
}

/// What a claim is about.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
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
    #[serde(rename = "v", skip_serializing_if = "is_default")]
    pub vendor: Option<String>,
    /// Its name, then others that the source gives it, such as a package's or an abbreviation.
    #[serde(rename = "n")]
    pub names: Vec<String>,
    /// A package URL type, such as `pypi`.
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub ecosystem: Option<String>,
    /// The distribution release that the claim is for, such as `Debian:12`.
    #[serde(rename = "r", skip_serializing_if = "is_default")]
    pub release: Option<String>,
    /// The `vendor:product` of each CPE name that a record gives beside the product's own name.
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub cpes: Vec<String>,
    /// The edition in a CPE name, such as `esr`.
    #[serde(skip_serializing_if = "is_default")]
    pub edition: Option<String>,
    /// The software that it is a plugin or a library for, such as `wordpress` or `node.js`.
    #[serde(rename = "h", skip_serializing_if = "is_default")]
    pub host: Option<String>,
}

/// Some versions, and what the source says of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Statement {
    /// The versions, as written. They are parsed only in the numbering of the asset being matched.
    #[serde(rename = "v")]
    pub versions: Versions,
    /// What they are.
    #[serde(rename = "r", skip_serializing_if = "is_default")]
    pub role: Role,
    /// The sentence or row that says so, where it is not the claim's own evidence.
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub evidence: Option<String>,
    /// Whether it is unsure. In prose it then never clears an asset, and in a record it may only mean "some".
    #[serde(skip_serializing_if = "is_default")]
    pub tentative: bool,
}

impl Statement {
    /// A statement with no evidence of its own.
    pub fn new(versions: Versions, role: Role) -> Self {
        Self { versions, role, ..Self::default() }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let versions = &self.versions;
        match self.role {
            Role::Affected => write!(formatter, "{versions} affected"),
            Role::Fixed => write!(formatter, "fixed in {versions}"),
            Role::Unaffected => write!(formatter, "{versions} not affected"),
            Role::Unclear => write!(formatter, "{versions} unknown"),
        }
    }
}

/// Versions, as a source writes them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Versions {
    /// One version, or a branch such as `7.x`.
    One(String),
    /// A missing end is open.
    Between(Option<Bound>, Option<Bound>),
}

impl Versions {
    /// Every version.
    pub const ALL: Self = Self::Between(None, None);

    /// Whether it is one version or branch, and no range.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::One(_))
    }

    /// The versions that it names.
    pub fn ends(&self) -> impl Iterator<Item = &str> {
        let ends = match self {
            Self::One(version) => [Some(version), None],
            Self::Between(low, high) => [low, high].map(|end| end.as_ref().map(|end| &end.version)),
        };
        ends.into_iter().flatten().map(String::as_str)
    }
}

impl Default for Versions {
    fn default() -> Self {
        Self::ALL
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show =
            |sign, end: &Bound| format!("{sign}{} {}", if end.included { "=" } else { "" }, end.version);
        formatter.write_str(&match self {
            Self::One(version) => version.clone(),
            Self::Between(None, None) => "all versions".to_owned(),
            Self::Between(Some(low), Some(high)) if low == high => format!("= {}", low.version),
            Self::Between(Some(low), None) => show(">", low),
            Self::Between(None, Some(high)) => show("<", high),
            Self::Between(Some(low), Some(high)) => format!("{}, {}", show(">", low), show("<", high)),
        })
    }
}

/// An end of a range. Its JSON is the version, after `=` if it is included and `!` if not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Bound {
    /// The version at the end.
    pub version: String,
    /// Whether the range holds that version.
    pub included: bool,
}

impl Bound {
    /// An end at `version`.
    pub fn new(version: &str, included: bool) -> Self {
        Self { version: version.to_owned(), included }
    }
}

impl From<Bound> for String {
    fn from(bound: Bound) -> Self {
        format!("{}{}", if bound.included { '=' } else { '!' }, bound.version)
    }
}

impl From<String> for Bound {
    fn from(text: String) -> Self {
        Self::new(text.get(1..).unwrap_or_default(), text.starts_with('='))
    }
}

/// What a source says of some versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// They have the flaw.
    #[default]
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

impl Rank {
    /// Whether it is a structured record's, whose ranges are exact.
    pub fn is_record(self) -> bool {
        self >= Self::ThirdParty
    }
}
