//! CSAF 2 documents.

use foldhash::HashMap;
use serde_json::Value;

use super::{Advisory, Entry, Rule, Versions, highest_score, list, text, texts};
use crate::Status;
use crate::identify::names::Purl;

/// What the branches above a product id say about it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Product {
    vendor: Option<String>,
    name: Option<String>,
    ecosystem: Option<String>,
    platform: Option<String>,
}

type Products<'a> = HashMap<&'a str, (Product, Option<String>)>;

const GROUPS: [(&str, Status); 7] = [
    ("known_affected", Status::Affected),
    ("first_affected", Status::Affected),
    ("last_affected", Status::Affected),
    ("under_investigation", Status::Unknown),
    ("known_not_affected", Status::NotAffected),
    ("first_fixed", Status::NotAffected),
    ("fixed", Status::NotAffected),
];

pub(super) fn read(record: &Value) -> Advisory {
    let products = read_tree(&record["product_tree"]);
    let flaws = list(&record["vulnerabilities"]);
    Advisory {
        id: text(&record["document"]["tracking"]["id"]).unwrap_or_default(),
        cves: flaws.iter().filter_map(|flaw| text(&flaw["cve"])).collect(),
        severity: highest_score(&record["vulnerabilities"]),
        exploited: false,
        withdrawn: record["document"]["category"] == "csaf_withdrawn",
        entries: flaws.iter().enumerate().flat_map(|(at, flaw)| read_flaw(at, flaw, &products)).collect(),
    }
}

fn read_tree(tree: &Value) -> Products<'_> {
    let mut products = Products::default();
    read_branches(tree, &Product::default(), None, &mut products);
    for product in list(&tree["full_product_names"]) {
        add(product, Product::default(), None, &mut products);
    }
    for relationship in list(&tree["relationships"]) {
        let find = |key: &str| products.get(relationship[key].as_str()?).cloned();
        let id = relationship["full_product_name"]["product_id"].as_str();
        if let (Some(id), Some((part, version))) = (id, find("product_reference")) {
            let platform = find("relates_to_product_reference").and_then(|(host, _)| host.name);
            products.insert(id, (Product { platform, ..part }, version));
        }
    }
    products
}

fn read_branches<'a>(parent: &'a Value, above: &Product, version: Option<&str>, products: &mut Products<'a>) {
    for branch in list(&parent["branches"]) {
        let (mut product, mut version) = (above.clone(), version.map(str::to_owned));
        let name = text(&branch["name"]);
        match branch["category"].as_str().unwrap_or_default() {
            "vendor" => product.vendor = name,
            "product_name" | "product_family" => product.name = name,
            "product_version" | "product_version_range" => version = name,
            "service_pack" | "patch_level" => version = version.zip(name).map(|(a, b)| format!("{a} {b}")),
            _ => {}
        }
        read_branches(branch, &product, version.as_deref(), products);
        add(&branch["product"], product, version, products);
    }
}

fn add<'a>(leaf: &'a Value, mut product: Product, mut version: Option<String>, products: &mut Products<'a>) {
    let Some(id) = leaf["product_id"].as_str() else { return };
    if let Some(purl) = leaf["product_identification_helper"]["purl"].as_str().and_then(Purl::parse) {
        product.name = Some(purl.full_name());
        product.ecosystem = Some(purl.ecosystem);
        version = purl.version.or(version);
    }
    product.name = product.name.or_else(|| text(&leaf["name"]));
    products.insert(id, (product, version));
}

fn read_flaw(at: usize, flaw: &Value, products: &Products<'_>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut places: HashMap<&Product, usize> = HashMap::default();
    for (group, status) in GROUPS {
        for id in texts(&flaw["product_status"][group]) {
            let Some((product, version)) = products.get(id.as_str()) else { continue };
            let place = *places.entry(product).or_insert(entries.len());
            if place == entries.len() {
                entries.push(Entry {
                    vendor: product.vendor.clone(),
                    names: product.name.iter().cloned().collect(),
                    ecosystem: product.ecosystem.clone(),
                    platforms: product.platform.iter().cloned().collect(),
                    flaw: at,
                    ..Entry::default()
                });
            }
            let versions = match version.clone() {
                Some(version) if group.ends_with("fixed") => Versions::Fix(version),
                Some(version) => Versions::Text(version),
                // "Fixed" with no version says that a fix exists, not that every version has it.
                None if group.ends_with("fixed") => continue,
                None => Versions::Between(None, None),
            };
            entries[place].rules.push(Rule { versions, status });
        }
    }
    entries
}
