//! The `cve` object of NVD's API 2.0, and the CPE configurations that CVE JSON 5 has taken over from it.

use serde_json::Value;

use super::claims::Claims;
use super::{cve5, highest_score, is_active, kev, reading, subject};
use crate::identify::names::spelling::words;
use crate::identify::names::{Cpe, qualifier};
use crate::json::{list, text};
use crate::{Bound, Claim, Flaw, ProductName, Rank, Reading, Role, Statement, Versions};

/// A longer list of platforms is one of hardware models, which is not worth its room.
const MAX_PLATFORMS: usize = 8;

pub(super) fn read(record: &Value) -> Reading {
    let mut claims = Claims::default();
    for source in list(&record["affected"]) {
        let is_assigner = record.get("sourceIdentifier").is_none_or(|assigner| *assigner == source["source"]);
        let rank = if is_assigner { Rank::Maker } else { Rank::ThirdParty };
        cve5::read_products(&source["affectedData"], rank, &mut claims);
    }
    let mut claims = claims.finish();
    claims.extend(read_configurations(&record["configurations"], Rank::ThirdParty));

    let kev = record.get("cisaExploitAdd").map(|added| kev::listing(added, &record["cisaActionDue"]));
    let metrics = record["metrics"].as_object().into_iter().flatten();
    let mut decisions = metrics.filter(|(name, _)| name.starts_with("ssvc")).flat_map(|(_, all)| list(all));
    let flaw = Flaw {
        exploited: kev.is_some() || decisions.any(|decision| is_active(&decision["ssvcData"])),
        severity: highest_score(&record["metrics"]),
        kev,
        ..subject(&record["id"])
    };
    reading(vec![flaw], claims, record["vulnStatus"] == "Rejected")
}

pub(super) fn read_configurations(configurations: &Value, rank: Rank) -> Vec<Claim> {
    let mut claims = Claims::default();
    for configuration in list(configurations) {
        read_configuration(configuration, rank, &mut claims);
    }
    let mut claims = claims.finish();
    for claim in &mut claims {
        // A list of single versions is what was tested, so only ranges clear what they leave out.
        let is_range = |it: &Statement| matches!(&it.versions, Versions::Between(low, high) if low != high);
        claim.otherwise = claim.statements.iter().any(is_range).then_some(Role::Unaffected);
        claim.statements.iter_mut().for_each(mark_unbounded);
    }
    claims
}

/// Those who add CPE names to a record write "every version" also where they know of none.
pub(super) fn mark_unbounded(statement: &mut Statement) {
    statement.tentative = statement.versions == Versions::ALL && statement.role == Role::Affected;
}

fn read_configuration(configuration: &Value, rank: Rank, claims: &mut Claims) {
    let nodes = list(&configuration["nodes"]);
    let negated = |value: &Value| value["negate"] == true;
    let matches = |vulnerable: bool| {
        nodes.iter().flat_map(move |node| {
            list(&node["cpeMatch"])
                .iter()
                .filter(move |item| (item["vulnerable"] != false) == vulnerable)
                .filter_map(move |item| Some((node, item, Cpe::parse(item["criteria"].as_str()?)?)))
        })
    };
    let mut conditions: Vec<String> = Vec::new();
    if configuration["operator"] == "AND" || nodes.iter().any(|node| node["operator"] == "AND") {
        // A negated condition ("on anything but") is dropped, which can only widen what is affected.
        conditions.extend(matches(false).filter(|(node, ..)| !negated(node)).map(|(.., cpe)| cpe.product));
        conditions.dedup();
    }
    if conditions.len() > MAX_PLATFORMS {
        conditions.clear();
    }

    for (node, item, cpe) in matches(true) {
        let versions = versions(item, &cpe).filter(|_| !negated(node) && !negated(configuration));
        // That a device's firmware runs on that device is no condition.
        let is_own_device = cpe.product.strip_suffix("_firmware").is_some_and(|it| conditions == [it]);
        let mut platforms = if is_own_device { Vec::new() } else { conditions.clone() };
        let mut product = ProductName {
            vendor: cpe.vendor,
            names: vec![cpe.product],
            edition: cpe.edition,
            ..Default::default()
        };
        match cpe.target {
            Some(target) if qualifier::platform(&words(&target)).is_none() => product.host = Some(target),
            Some(target) if platforms.is_empty() => platforms.push(target),
            _ => {}
        }
        claims.add(Claim {
            product,
            statements: versions.into_iter().map(|it| Statement::new(it, Role::Affected)).collect(),
            only_there: !platforms.is_empty(),
            platforms,
            rank,
            ..Claim::default()
        });
    }
}

fn versions(item: &Value, cpe: &Cpe) -> Option<Versions> {
    let end = |key: &str, included| text(&item[key]).map(|version| Bound { version, included });
    let low = end("versionStartIncluding", true).or_else(|| end("versionStartExcluding", false));
    let high = end("versionEndIncluding", true).or_else(|| end("versionEndExcluding", false));
    match &cpe.version {
        _ if low.is_some() || high.is_some() => Some(Versions::Between(low, high)),
        // An update of `-` is the release before any update, whereas `*` takes its updates in.
        Some(version) if item["criteria"].as_str().and_then(|name| name.split(':').nth(6)) == Some("-") => {
            Some(Versions::Between(Some(Bound::new(version, true)), Some(Bound::new(version, true))))
        }
        Some(version) => Some(Versions::One(version.clone())),
        None => cpe.any_version.then_some(Versions::ALL),
    }
}
