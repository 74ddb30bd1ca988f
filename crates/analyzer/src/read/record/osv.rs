//! OSV records.

use serde_json::Value;

use super::{Advisory, Entry, Rule, Versions, list, text, texts};
use crate::Status;
use crate::identify::names::Purl;
use crate::read::range::End;
use crate::version::{Scheme, Version};

pub(super) fn read(record: &Value) -> Advisory {
    let vectors = list(&record["severity"]).iter().filter_map(|severity| severity["score"].as_str());
    Advisory {
        id: text(&record["id"]).unwrap_or_default(),
        cves: texts(&record["aliases"]),
        severity: vectors.filter_map(base_score).reduce(f32::max),
        exploited: false,
        withdrawn: record["withdrawn"].is_string(),
        entries: list(&record["affected"]).iter().map(read_package).collect(),
    }
}

fn base_score(vector: &str) -> Option<f32> {
    vector.parse::<cvss::Cvss>().ok().map(|vector| vector.score() as f32)
}

/// The package URL type of an OSV ecosystem.
fn purl_type(ecosystem: &str) -> String {
    let name = ecosystem.split(':').next().unwrap_or_default().to_lowercase();
    let known = match name.as_str() {
        "go" => "golang",
        "crates.io" => "cargo",
        "rubygems" => "gem",
        "packagist" => "composer",
        "swifturl" => "swift",
        "debian" | "ubuntu" => "deb",
        "alpine" | "wolfi" | "chainguard" => "apk",
        "red hat" | "rocky linux" | "almalinux" | "suse" | "opensuse" | "mageia" | "openeuler" => "rpm",
        _ => return name,
    };
    known.to_owned()
}

fn read_package(affected: &Value) -> Entry {
    let package = &affected["package"];
    let purl = package["purl"].as_str().and_then(Purl::parse);
    let ecosystem = package["ecosystem"].as_str().map(purl_type).or(purl.map(|purl| purl.ecosystem));
    let scheme = ecosystem.as_deref().map_or(Scheme::Generic, Scheme::of_ecosystem);

    let ordered: Vec<&Value> =
        list(&affected["ranges"]).iter().filter(|range| range["type"] != "GIT").collect();
    let ranges = ordered.iter().flat_map(|range| read_events(list(&range["events"]), scheme));
    let singles = texts(&affected["versions"]).into_iter().map(Versions::Text);
    let mut names: Vec<String> = text(&package["name"]).into_iter().collect();
    if matches!(package["name"].as_str(), Some("stdlib" | "toolchain")) && package["ecosystem"] == "Go" {
        names.push("golang".to_owned());
    }
    Entry {
        names,
        release: text(&package["ecosystem"])
            .filter(|_| matches!(ecosystem.as_deref(), Some("deb" | "rpm" | "apk"))),
        ecosystem,
        rules: ranges.chain(singles).map(|versions| Rule { versions, status: Status::Affected }).collect(),
        otherwise: (!ordered.is_empty()).then_some(Status::NotAffected),
        ..Entry::default()
    }
}

fn read_events(events: &[Value], scheme: Scheme) -> Vec<Versions> {
    let mut events: Vec<(&str, &str)> = events
        .iter()
        .filter_map(Value::as_object)
        .flatten()
        .filter_map(|(kind, at)| Some((kind.as_str(), at.as_str()?)))
        .filter(|&(_, at)| at != "*")
        .collect();
    // At one version, a fix closes the old range before a new one opens, and `last_affected` comes last.
    let turn = |kind| ["fixed", "limit", "introduced"].iter().position(|&other| other == kind).unwrap_or(3);
    events.sort_by_cached_key(|&(kind, at)| (Version::parse(at, scheme).filter(|_| at != "0"), turn(kind)));

    let mut ranges = Vec::new();
    let mut open: Option<Option<End>> = None;
    for (kind, at) in events {
        if kind == "introduced" {
            open.get_or_insert_with(|| (at != "0").then(|| End::new(at, true)));
        } else if let Some(low) = open.take() {
            ranges.push(Versions::Between(low, Some(End::new(at, kind == "last_affected"))));
        }
    }
    ranges.extend(open.map(|low| Versions::Between(low, None)));
    ranges
}
