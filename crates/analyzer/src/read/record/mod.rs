//! Structured advisories: NVD 2.0, CVE JSON 5, OSV, CSAF and KEV, read into one shape.

mod csaf;
mod cve5;
mod nvd;
mod osv;
mod ruling;

use std::fmt;

pub(crate) use ruling::Answer;
use serde_json::Value;

use crate::Status;
use crate::json::{list, text, texts};
use crate::read::range::{End, Span};

/// What one structured record says, apart from its prose.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Advisory {
    /// The record's own id.
    pub id: String,
    /// The CVE ids that it is about: its own id and its aliases, never merely related ones.
    pub cves: Vec<String>,
    /// The highest CVSS base score given.
    pub severity: Option<f32>,
    /// Whether the record says that the flaw is being exploited.
    pub exploited: bool,
    /// Whether the record was rejected or withdrawn. It then concerns no asset.
    pub withdrawn: bool,
    pub(crate) entries: Vec<Entry>,
}

/// One product in an advisory, with the versions that the advisory rules on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Entry {
    pub vendor: Option<String>,
    /// The product's name, then its package's where that differs.
    pub names: Vec<String>,
    /// A package URL type, such as `pypi`.
    pub ecosystem: Option<String>,
    /// The distribution release that the entry is for, such as `Debian:12`.
    pub release: Option<String>,
    /// The product is vulnerable only on one of these.
    pub platforms: Vec<String>,
    /// Whether `platforms` is a condition, as against a list of what was tested.
    pub only_there: bool,
    /// The first rule that covers a version decides.
    pub rules: Vec<Rule>,
    /// The status of a version that no rule covers.
    pub otherwise: Option<Status>,
    /// Which of the record's vulnerabilities this is about, where it holds several.
    pub flaw: usize,
}

/// Some versions and their status.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    pub versions: Versions,
    pub status: Status,
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.as_str().replace('_', " ");
        match &self.versions {
            Versions::Fix(version) => write!(formatter, "fixed in {version}"),
            Versions::Text(text) => write!(formatter, "{text} {status}"),
            Versions::Between(low, high) => {
                write!(formatter, "{} {status}", Span::Between(low.clone(), high.clone()))
            }
        }
    }
}

/// Versions as a record writes them. They are read only when an asset needs them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Versions {
    /// One version, or prose such as `< 1.2.3`.
    Text(String),
    /// A version that holds the fix, as do later ones on its branch.
    Fix(String),
    /// A missing end is open.
    Between(Option<End>, Option<End>),
}

impl Advisory {
    /// Reads one record: an NVD `cve` object (bare or wrapped), a CVE JSON 5 record, an OSV record, a CSAF
    /// document or a KEV entry. Anything else gives `None`.
    pub fn from_value(record: &Value) -> Option<Self> {
        let has = |key| record.get(key).is_some();
        let mut advisory = if record["cve"].is_object() {
            nvd::read(&record["cve"])
        } else if has("cveMetadata") {
            cve5::read(record)
        } else if has("document") && (has("product_tree") || has("vulnerabilities")) {
            csaf::read(record)
        } else if has("cveID") {
            read_kev(record)
        } else if has("id") && (has("descriptions") || has("configurations")) {
            nvd::read(record)
        } else if has("id") && ["affected", "details", "schema_version", "modified"].into_iter().any(has) {
            osv::read(record)
        } else {
            return None;
        };
        advisory.cves = crate::cve_ids(&format!("{} {}", advisory.id, advisory.cves.join(" ")));
        advisory.entries.retain(|entry| !entry.names.is_empty());
        Some(advisory)
    }
}

/// KEV names a product and no versions.
fn read_kev(record: &Value) -> Advisory {
    let mut names: Vec<String> = text(&record["product"]).into_iter().collect();
    // One field may list several: "iOS, iPadOS, and macOS".
    let listed = names.concat().replace(" and ", ",");
    names.extend(listed.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned));
    let entry = Entry { vendor: text(&record["vendorProject"]), names, ..Entry::default() };
    Advisory {
        id: text(&record["cveID"]).unwrap_or_default(),
        exploited: true,
        entries: vec![entry],
        ..Advisory::default()
    }
}

fn end(value: &Value, included: bool) -> Option<End> {
    text(value).map(|version| End::new(&version, included))
}

/// The highest `baseScore` anywhere under a value. Every format nests it differently.
fn highest_score(value: &Value) -> Option<f32> {
    match value {
        Value::Array(items) => items.iter().filter_map(highest_score).reduce(f32::max),
        Value::Object(fields) => match fields.get("baseScore").and_then(Value::as_f64) {
            Some(score) => Some(score as f32),
            None => fields.values().filter_map(highest_score).reduce(f32::max),
        },
        _ => None,
    }
}
