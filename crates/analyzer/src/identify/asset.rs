//! One row of an inventory.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::{Cpe, Purl};
use super::title::Title;

/// A product that the organisation runs. Only `product` is required, and any name is allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Asset {
    /// The name, as the inventory spells it.
    pub product: String,
    /// Who makes it.
    pub vendor: Option<String>,
    /// The installed version, kept as text.
    pub version: Option<String>,
    /// A CPE name, in the 2.3 or the URI form.
    pub cpe: Option<String>,
    /// A package URL, which also gives the ecosystem and so the version order.
    pub purl: Option<String>,
    /// What it runs on, such as `linux` or `Windows Server 2022`.
    pub platform: Option<String>,
    /// Who looks after it.
    pub owner: Option<String>,
    /// Whether a workbook stored the version as a number, so that `9.1` may have been typed as `9.10`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub version_was_number: bool,
    /// The machines that it is installed on, sorted.
    pub hosts: Vec<String>,
    /// How many installations there are, where the inventory counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// How much depends on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub criticality: Option<Criticality>,
    /// Whether it can be reached from the internet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub internet_facing: Option<bool>,
    /// The source package that a distribution built it from, under which its flaws are filed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_package: Option<String>,
    /// The source package's version, where that is not its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_version: Option<String>,
    /// The user's word on what it is: an id such as `fortinet:fortios`, any name, or `none` for no known product.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_as: Option<String>,
}

impl Asset {
    /// An asset with a name and a version. An empty version is a missing one.
    pub fn new(product: &str, version: &str) -> Self {
        Self { product: product.to_owned(), version: filled(version).map(str::to_owned), ..Self::default() }
    }

    /// The version on file: its own, or else that of its package URL, its CPE name or its name.
    pub fn installed_version(&self) -> Option<String> {
        let own = self.version.as_deref().and_then(filled).map(str::to_owned);
        own.or_else(|| Purl::parse(self.purl.as_deref()?)?.version)
            .or_else(|| Cpe::parse(self.cpe.as_deref()?)?.version)
            .or_else(|| Title::parse(&self.product).version)
    }

    /// How many installations it stands for: its count, or else one for each host.
    pub fn installs(&self) -> u64 {
        self.count.unwrap_or(self.hosts.len().max(1) as u64)
    }
}

/// How much depends on an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say all")]
pub enum Criticality {
    Low,
    Medium,
    High,
    Critical,
}

impl FromStr for Criticality {
    type Err = String;

    /// Reads the words that CMDBs use. A bare number is refused, since 1 is the top of some scales and the bottom of others.
    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let words: Vec<&str> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
        let tier = words
            .concat()
            .strip_prefix("tier")
            .or(words.concat().strip_prefix('p'))
            .and_then(|rank| rank.parse::<u8>().ok());
        match tier {
            Some(0 | 1) => Ok(Self::Critical),
            Some(2) => Ok(Self::High),
            Some(3) => Ok(Self::Medium),
            Some(_) => Ok(Self::Low),
            None if has(&[
                "low", "lowest", "l", "minor", "not", "non", "niedrig", "gering", "faible", "bajo", "baja",
            ]) =>
            {
                Ok(Self::Low)
            }
            None if has(&[
                "medium", "med", "m", "moderate", "normal", "standard", "less", "mittel", "moyen", "moyenne",
                "medio", "media",
            ]) =>
            {
                Ok(Self::Medium)
            }
            None if has(&["somewhat"]) => Ok(Self::High),
            None if has(&[
                "critical", "crit", "very", "highest", "vital", "kritisch", "sehr", "critique", "crítico",
                "crítica",
            ]) =>
            {
                Ok(Self::Critical)
            }
            None if has(&[
                "high",
                "h",
                "important",
                "major",
                "hoch",
                "haute",
                "élevé",
                "élevée",
                "alto",
                "alta",
            ]) =>
            {
                Ok(Self::High)
            }
            None => Err(format!("`{text}` is not a criticality; write low, medium, high or critical")),
        }
    }
}

impl fmt::Display for Criticality {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["low", "medium", "high", "critical"][*self as usize])
    }
}

/// The trimmed value, unless it is one of the ways in which people and tools write "nothing".
pub(crate) fn filled(value: &str) -> Option<&str> {
    const BLANKS: &str = "|-|--|?|n/a|#n/a|na|none|(none)|null|unknown|unspecified|noassertion|tbd";
    let value = value.trim();
    (!BLANKS.split('|').any(|blank| value.eq_ignore_ascii_case(blank))).then_some(value)
}
