//! CSAF 2 documents.

mod tree;

use serde_json::Value;
use tree::{Product, Products};

use super::claims::Claims;
use super::{field, highest_score, subject};
use crate::json::list;
use crate::{Bound, Claim, Flaw, Rank, Reading, Role, Statement, Versions};

const GROUPS: [(&str, Role); 8] = [
    ("known_affected", Role::Affected),
    ("first_affected", Role::Affected),
    ("last_affected", Role::Affected),
    ("under_investigation", Role::Unclear),
    ("known_not_affected", Role::Unaffected),
    ("first_fixed", Role::Fixed),
    ("fixed", Role::Fixed),
    ("recommended", Role::Fixed),
];

pub(super) fn read(record: &Value) -> Reading {
    let document = &record["document"];
    let products = tree::read(&record["product_tree"]);
    let rank = if document["publisher"]["category"] == "vendor" { Rank::Maker } else { Rank::ThirdParty };
    let mut reading = Reading { withdrawn: document["category"] == "csaf_withdrawn", ..Reading::default() };
    // One publisher wraps the list in another.
    let entries = list(&record["vulnerabilities"]).iter().flat_map(|entry| match entry {
        Value::Array(entries) => entries.as_slice(),
        _ => std::slice::from_ref(entry),
    });
    // Flaws often share their products, which are then read and stored once.
    let mut last: Option<(&Value, usize)> = None;
    for entry in entries {
        let (flaw, status) = (read_flaw(entry, &document["tracking"]["id"]), &entry["product_status"]);
        let start = last.filter(|(known, _)| *known == status).map_or(reading.claims.len(), |(_, at)| at);
        if start == reading.claims.len() {
            reading.claims.extend(read_status(status, &products, rank));
        }
        last = Some((status, start));
        for claim in &mut reading.claims[start..] {
            claim
                .flaws
                .extend(Some(flaw.id.clone()).filter(|id| claim.flaws.last() != Some(id) && !id.is_empty()));
        }
        match reading.flaws.last_mut().filter(|known| known.id == flaw.id) {
            Some(known) => known.exploited |= flaw.exploited,
            None => reading.flaws.push(flaw),
        }
    }
    reading
}

fn read_flaw(entry: &Value, document_id: &Value) -> Flaw {
    let reports_exploitation = |threat: &Value| {
        let details = threat["details"].as_str().unwrap_or_default();
        threat["category"] == "exploit_status"
            && (details.split(';').any(|part| part.trim() == "Exploited:Yes")
                || details.contains("known-exploited-vulnerabilities"))
    };
    Flaw {
        exploited: list(&entry["threats"]).iter().any(reports_exploitation),
        severity: highest_score(&entry["scores"]).or_else(|| highest_score(&entry["metrics"])),
        ..subject(entry.get("cve").filter(|id| id.is_string()).unwrap_or(document_id))
    }
}

fn read_status(status: &Value, products: &Products<'_>, rank: Rank) -> Vec<Claim> {
    let mut claims = Claims::default();
    for (group, role) in GROUPS {
        for id in list(&status[group]).iter().filter_map(Value::as_str) {
            let named = products.get(id).map_or(&[][..], Vec::as_slice);
            for product in named {
                let mut statements = statements(product, group, role);
                // Of two ranges under one id, the one that is open above is the fixed one.
                let is_open = |it: &Statement| matches!(it.versions, Versions::Between(Some(_), None));
                statements.retain(|it| {
                    named.len() == 1 || it.versions.is_single() || is_open(it) == (role != Role::Affected)
                });
                claims.add(Claim {
                    product: product.name.clone(),
                    statements,
                    platforms: product.platform.iter().cloned().collect(),
                    rank,
                    ..Claim::default()
                });
            }
        }
    }
    let mut claims = claims.finish();
    if status.get("first_affected").is_some() {
        claims.iter_mut().for_each(|claim| join_ends(&mut claim.statements));
    }
    claims
}

fn statements(product: &Product, group: &str, role: Role) -> Vec<Statement> {
    let Some(version) = &product.version else {
        // With no version, "affected" and "fixed" say only that some are, unless a release is meant.
        let is_whole = role == Role::Unaffected || role == Role::Affected && product.name.release.is_some();
        return is_whole.then(|| Statement::new(Versions::ALL, role)).into_iter().collect();
    };
    let mut statements = field::statements(version, role);
    for statement in &mut statements {
        match (&statement.versions, group) {
            (Versions::One(first), "first_affected") => {
                statement.versions = Versions::Between(Some(Bound::new(first, true)), None);
            }
            (Versions::One(last), "last_affected") => {
                statement.versions = Versions::Between(None, Some(Bound::new(last, true)));
            }
            (Versions::Between(..), _) if statement.role == Role::Fixed => statement.role = Role::Unaffected,
            _ => {}
        }
    }
    statements
}

/// Joins the first affected versions to the last, where there are as many of each.
fn join_ends(statements: &mut Vec<Statement>) {
    let ends = |is_first: bool| -> Vec<Bound> {
        let victims = statements.iter().filter(|statement| statement.role == Role::Affected);
        let mut ends: Vec<Bound> = victims
            .filter_map(|statement| match &statement.versions {
                Versions::Between(Some(end), None) if is_first => Some(end.clone()),
                Versions::Between(None, Some(end)) if !is_first => Some(end.clone()),
                _ => None,
            })
            .collect();
        ends.sort_by_cached_key(|end| crate::Version::parse(&end.version, crate::Scheme::Generic));
        ends
    };
    let (firsts, lasts) = (ends(true), ends(false));
    if firsts.len() == lasts.len() {
        let is_half =
            |it: &Versions| matches!(it, Versions::Between(low, high) if low.is_some() != high.is_some());
        statements.retain(|statement| statement.role != Role::Affected || !is_half(&statement.versions));
        let ranges =
            firsts.into_iter().zip(lasts).map(|(first, last)| Versions::Between(Some(first), Some(last)));
        statements.extend(ranges.map(|range| Statement::new(range, Role::Affected)));
    }
}
