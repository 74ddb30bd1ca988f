//! The `cve` object of NVD's API 2.0.

use serde_json::Value;

use super::{Advisory, Entry, Rule, Versions, cve5, end, highest_score, list, text};
use crate::Status;
use crate::identify::names::Cpe;
use crate::read::range::End;

pub(super) fn read(record: &Value) -> Advisory {
    let mut entries = Vec::new();
    for configuration in list(&record["configurations"]) {
        read_configuration(configuration, &mut entries);
    }
    let assigned = list(&record["affected"]).iter().flat_map(|source| list(&source["affectedData"]));
    entries.extend(assigned.map(cve5::read_product));
    Advisory {
        id: text(&record["id"]).unwrap_or_default(),
        cves: Vec::new(),
        severity: highest_score(&record["metrics"]),
        exploited: record.get("cisaExploitAdd").is_some(),
        withdrawn: record["vulnStatus"] == "Rejected",
        entries,
    }
}

fn read_configuration(configuration: &Value, entries: &mut Vec<Entry>) {
    let nodes = list(&configuration["nodes"]);
    let negated = |value: &Value| value["negate"] == true;
    let joint = configuration["operator"] == "AND" || nodes.iter().any(|node| node["operator"] == "AND");
    let matches = |vulnerable: bool| {
        nodes.iter().flat_map(move |node| {
            list(&node["cpeMatch"])
                .iter()
                .filter(move |item| (item["vulnerable"] != false) == vulnerable)
                .filter_map(move |item| Some((node, item, Cpe::parse(item["criteria"].as_str()?)?)))
        })
    };
    // A negated condition ("on anything but") is dropped, which can only widen what is affected.
    let conditions: Vec<String> =
        matches(false).filter(|(node, ..)| joint && !negated(node)).map(|(.., cpe)| cpe.product).collect();

    for (node, item, cpe) in matches(true) {
        let versions = versions(item, &cpe).filter(|_| !negated(node) && !negated(configuration));
        let is_range = matches!(versions, Some(Versions::Between(..)));
        let mut platforms = conditions.clone();
        if platforms.is_empty() {
            platforms.extend(cpe.target);
        }
        let entry = Entry {
            vendor: cpe.vendor,
            names: vec![cpe.product],
            platforms,
            only_there: true,
            ..Entry::default()
        };
        let same = |other: &Entry| {
            (&other.vendor, &other.names, &other.platforms) == (&entry.vendor, &entry.names, &entry.platforms)
        };
        // A product's matches come together, so only the latest entries need a look.
        let recent = entries.len().saturating_sub(16);
        let at = entries[recent..].iter().position(same).map_or(entries.len(), |at| recent + at);
        if at == entries.len() {
            entries.push(entry);
        }
        let entry = &mut entries[at];
        // A list of single versions is what was tested, so only ranges clear what they leave out.
        if is_range {
            entry.otherwise = Some(Status::NotAffected);
        }
        entry.rules.extend(versions.map(|versions| Rule { versions, status: Status::Affected }));
    }
}

fn versions(item: &Value, cpe: &Cpe) -> Option<Versions> {
    let either = |including: &str, excluding: &str| -> Option<End> {
        end(&item[including], true).or_else(|| end(&item[excluding], false))
    };
    let low = either("versionStartIncluding", "versionStartExcluding");
    let high = either("versionEndIncluding", "versionEndExcluding");
    match &cpe.version {
        Some(version) if low.is_none() && high.is_none() => Some(Versions::Text(version.clone())),
        None if low.is_none() && high.is_none() && !cpe.any_version => None,
        _ => Some(Versions::Between(low, high)),
    }
}
