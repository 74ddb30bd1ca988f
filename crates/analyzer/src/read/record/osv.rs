//! OSV records.

use serde_json::Value;

use super::claims::Claims;
use super::{reading, subject};
use crate::identify::names::Purl;
use crate::json::{list, text, texts};
use crate::version::{Scheme, Version};
use crate::{Bound, Claim, Event, Flaw, ProductName, Rank, Reading, Role, Statement, Versions, cve_ids};

pub(super) fn read(record: &Value) -> Reading {
    let (own, aliases) = (subject(&record["id"]), texts(&record["aliases"]));
    let is_malicious = std::iter::once(&own.id).chain(&aliases).any(|id| id.starts_with("MAL-"))
        || list(&record["database_specific"]["cwe_ids"]).iter().any(|cwe| cwe == "CWE-506");

    let mut claims = Claims::default();
    list(&record["affected"]).iter().for_each(|affected| claims.add(read_package(affected, is_malicious)));

    let scored = std::iter::once(record).chain(list(&record["affected"]));
    let vectors = scored.flat_map(|it| list(&it["severity"])).filter_map(|it| it["score"].as_str());
    let severity = vectors.filter_map(base_score).reduce(f32::max);
    // A distribution names the flaws that it mends under `upstream`. Those under `related` are others.
    let mut ids = cve_ids(&[vec![own.id.clone()], aliases, texts(&record["upstream"])].concat().join(" "));
    if ids.is_empty() {
        ids.push(own.id.clone());
    }
    let flaws = ids.into_iter().map(|id| Flaw { id, severity, ..own.clone() }).collect();
    reading(flaws, claims.finish(), record["withdrawn"].is_string())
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
        "github actions" => "github",
        "conancenter" => "conan",
        "debian" | "ubuntu" | "echo" => "deb",
        "alpine" | "wolfi" | "chainguard" | "minimos" | "alpaquita" => "apk",
        "red hat" | "rocky linux" | "almalinux" | "suse" | "opensuse" | "mageia" | "openeuler" => "rpm",
        "azure linux" | "photon os" => "rpm",
        _ => return name,
    };
    known.to_owned()
}

fn read_package(affected: &Value, is_malicious: bool) -> Claim {
    let package = &affected["package"];
    let purl = package["purl"].as_str().and_then(Purl::parse);
    let ecosystem = package["ecosystem"].as_str().map(purl_type).or(purl.map(|purl| purl.ecosystem));
    let scheme = ecosystem.as_deref().map_or(Scheme::Generic, Scheme::of_ecosystem);

    let (commits, ordered): (Vec<&Value>, Vec<_>) =
        list(&affected["ranges"]).iter().partition(|range| range["type"] == "GIT");
    let mut versions: Vec<Versions> =
        ordered.iter().flat_map(|range| read_events(list(&range["events"]), scheme)).collect();
    versions.extend(outside(&versions, texts(&affected["versions"]), scheme));
    let is_complete = !ordered.is_empty() || commits.is_empty() && !versions.is_empty();

    let mut names: Vec<String> = text(&package["name"]).into_iter().collect();
    if matches!(package["name"].as_str(), Some("stdlib" | "toolchain")) && package["ecosystem"] == "Go" {
        names.push("golang".to_owned());
    }
    let release = text(&package["ecosystem"]).filter(|_| scheme.is_distribution());
    Claim {
        event: if is_malicious { Event::MaliciousRelease } else { Event::Vulnerability },
        rank: if release.is_some() { Rank::Maker } else { Rank::ThirdParty },
        product: ProductName { names, ecosystem, release, ..ProductName::default() },
        statements: versions.into_iter().map(|versions| Statement::new(versions, Role::Affected)).collect(),
        otherwise: is_complete.then_some(Role::Unaffected),
        ..Claim::default()
    }
}

/// The listed versions that no range holds. Most records list hundreds that only spell their ranges out.
fn outside(ranges: &[Versions], listed: Vec<String>, scheme: Scheme) -> Vec<Versions> {
    let parse = |end: &Option<Bound>| end.as_ref().map(|end| Version::parse(&end.version, scheme));
    let ends = |range: &Versions| match range {
        Versions::Between(low, high) => (parse(low), parse(high)),
        Versions::One(_) => (Some(None), Some(None)),
    };
    let ranges: Vec<_> = ranges.iter().map(ends).collect();
    let is_held = |version: &Version| {
        let order = |end: &Option<Version>| version.compare(end.as_ref()?);
        ranges.iter().any(|(low, high)| {
            low.as_ref().is_none_or(|low| order(low).is_some_and(|order| order.is_ge()))
                && high.as_ref().is_none_or(|high| order(high).is_some_and(|order| order.is_lt()))
        })
    };
    let is_outside =
        |text: &String| ranges.is_empty() || Version::parse(text, scheme).is_some_and(|it| !is_held(&it));
    listed.into_iter().filter(is_outside).map(Versions::One).collect()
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
    let is_start = |kind, at| (kind, at) == ("introduced", "0");
    // Events that cannot all be ordered are taken as they stand.
    if events.len() > 2 && events.iter().all(|(_, at)| Version::parse(at, scheme).is_some())
        || events.first().is_some_and(|&(kind, _)| kind != "introduced")
    {
        events
            .sort_by_cached_key(|&(kind, at)| (!is_start(kind, at), Version::parse(at, scheme), turn(kind)));
    }

    let mut ranges = Vec::new();
    let mut open: Option<Option<Bound>> = None;
    for (kind, at) in events {
        if kind == "introduced" {
            open.get_or_insert_with(|| (at != "0").then(|| Bound::new(at, true)));
        } else if let Some(low) = open.take() {
            ranges.push(Versions::Between(low, Some(Bound::new(at, kind == "last_affected"))));
        }
    }
    ranges.extend(open.map(|low| Versions::Between(low, None)));
    ranges
}
