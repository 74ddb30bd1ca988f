//! CVE JSON 5 records.

use serde_json::Value;

use super::{Advisory, Entry, Rule, Versions, end, highest_score, list, text, texts};
use crate::Status;
use crate::identify::names::Purl;
use crate::read::range::End;
use crate::version::{Scheme, Version};

pub(super) fn read(record: &Value) -> Advisory {
    let containers = &record["containers"];
    let containers = || std::iter::once(&containers["cna"]).chain(list(&containers["adp"]));
    let mut metrics = containers().flat_map(|container| list(&container["metrics"]));
    Advisory {
        id: text(&record["cveMetadata"]["cveId"]).unwrap_or_default(),
        cves: Vec::new(),
        severity: metrics.clone().filter_map(highest_score).reduce(f32::max),
        exploited: metrics.any(|metric| says_exploited(&metric["other"])),
        withdrawn: record["cveMetadata"]["state"] == "REJECTED",
        entries: containers().flat_map(|container| list(&container["affected"])).map(read_product).collect(),
    }
}

/// CISA adds a KEV listing, or an SSVC decision, as an `other` metric.
fn says_exploited(metric: &Value) -> bool {
    metric["type"] == "kev"
        || list(&metric["content"]["options"]).iter().any(|option| option["Exploitation"] == "active")
}

pub(super) fn read_product(product: &Value) -> Entry {
    let versions = list(&product["versions"]);
    let purl = product["packageURL"].as_str().and_then(Purl::parse);
    let is_rpm = versions.iter().any(|item| item["versionType"] == "rpm")
        || product["collectionURL"].as_str().is_some_and(|url| url.contains("redhat.com"));
    let mut names: Vec<String> =
        [&product["product"], &product["packageName"]].into_iter().filter_map(text).collect();
    // "Red Hat Enterprise Linux 9" with the package openssh rules on that package's builds alone.
    let release = (is_rpm && names.len() == 2).then(|| names.remove(0));
    Entry {
        vendor: text(&product["vendor"]).filter(|_| release.is_none()),
        names,
        ecosystem: if release.is_some() { Some("rpm".to_owned()) } else { purl.map(|purl| purl.ecosystem) },
        release,
        platforms: texts(&product["platforms"]),
        rules: versions.iter().filter(|item| item["versionType"] != "git").flat_map(read_versions).collect(),
        // Commits cannot be ordered here, so nothing is known to lie outside them.
        otherwise: product.get("defaultStatus").map(status).filter(|&default| {
            default == Status::Affected || !versions.iter().any(|item| item["versionType"] == "git")
        }),
        ..Entry::default()
    }
}

fn status(value: &Value) -> Status {
    match value.as_str() {
        Some("affected") => Status::Affected,
        Some("unaffected") => Status::NotAffected,
        _ => Status::Unknown,
    }
}

fn read_versions(item: &Value) -> Vec<Rule> {
    let first = text(&item["version"]);
    let high = end(&item["lessThan"], false).or_else(|| end(&item["lessThanOrEqual"], true));
    let is_range = item.get("lessThan").or(item.get("lessThanOrEqual")).is_some();
    if !is_range {
        let versions = Versions::Text(first.unwrap_or_else(|| "unspecified".to_owned()));
        return vec![Rule { versions, status: status(&item["status"]) }];
    }
    // Some assigners repeat the ceiling as the floor, meaning "everything up to it".
    let repeats_ceiling = |first: &String| {
        high.as_ref()
            .is_some_and(|high| high.version == *first && (!high.included || item["status"] == "affected"))
    };
    let low = first.filter(|first| !matches!(first.as_str(), "0" | "*") && !repeats_ceiling(first));
    let high = high.filter(|high| high.version != "*");
    // Here `2.*` is a number above every 2.x, so that "less than 2.*" takes in the whole branch.
    let high = high.map(|high| End { included: high.included || high.version.ends_with('*'), ..high });

    let mut changes: Vec<(String, Status)> = list(&item["changes"])
        .iter()
        .filter_map(|change| Some((text(&change["at"])?, status(&change["status"]))))
        .collect();
    changes.sort_by_cached_key(|(at, _)| Version::parse(at, Scheme::Generic));
    // The first rule that covers a version decides, so the latest change goes first.
    let starts = changes.into_iter().rev().map(|(at, status)| (Some(at), status));
    starts
        .chain([(low, status(&item["status"]))])
        .map(|(low, status)| Rule {
            versions: Versions::Between(low.map(|at| End::new(&at, true)), high.clone()),
            status,
        })
        .collect()
}
