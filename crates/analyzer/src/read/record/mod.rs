//! Structured advisories: NVD 2.0, CVE JSON 5, OSV, CSAF and KEV, read into claims.

mod claims;
mod csaf;
mod cve5;
mod field;
mod kev;
mod nvd;
mod osv;

use serde_json::Value;

use crate::json::{list, text};
use crate::{Claim, Flaw, Reading, cve_ids};

/// Reads one record, without its prose: an NVD `cve` object (bare or wrapped), a CVE JSON 5 record, an OSV
/// record, a CSAF document or a KEV entry. Anything else gives `None`.
pub fn read_record(record: &Value) -> Option<Reading> {
    let has = |key| record.get(key).is_some();
    let mut reading = if record["cve"].is_object() {
        nvd::read(&record["cve"])
    } else if has("cveMetadata") {
        cve5::read(record)
    } else if has("document") && (has("product_tree") || has("vulnerabilities")) {
        csaf::read(record)
    } else if has("cveID") {
        kev::read(record)
    } else if has("id") && (has("descriptions") || has("configurations")) {
        nvd::read(record)
    } else if has("id") && ["affected", "details", "schema_version", "modified"].into_iter().any(has) {
        osv::read(record)
    } else {
        return None;
    };
    reading.flaws.retain(|flaw| !flaw.id.is_empty());
    reading.exploited = reading.flaws.iter().any(|flaw| flaw.exploited);
    reading.severity = reading.flaws.iter().filter_map(|flaw| flaw.severity).reduce(f32::max);
    if reading.withdrawn {
        reading.claims.clear();
    }
    Some(reading)
}

/// A record's own flaw. A CVE id gets its standard spelling.
fn subject(id: &Value) -> Flaw {
    let id = text(id).unwrap_or_default();
    Flaw { id: cve_ids(&id).pop().unwrap_or(id), is_subject: true, ..Flaw::default() }
}

/// The reading of a record whose claims all hold for all of its flaws.
fn reading(flaws: Vec<Flaw>, mut claims: Vec<Claim>, withdrawn: bool) -> Reading {
    for claim in &mut claims {
        claim.flaws = flaws.iter().map(|flaw| flaw.id.clone()).filter(|id| !id.is_empty()).collect();
    }
    Reading { flaws, claims, withdrawn, ..Reading::default() }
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

/// Whether an SSVC decision says that exploitation is active.
fn is_active(decision: &Value) -> bool {
    let says = |option: &Value, key| option[key].as_str().is_some_and(|it| it.eq_ignore_ascii_case("active"));
    list(&decision["options"])
        .iter()
        .any(|option| says(option, "Exploitation") || says(option, "exploitation"))
}
