//! CVE JSON 5 records, and the lists of products that NVD copies from them.

mod versions;

use serde_json::Value;

use super::claims::Claims;
use super::{highest_score, is_active, kev, nvd, reading, subject};
use crate::identify::names::qualifier::{self, Class};
use crate::identify::names::spelling::words;
use crate::identify::names::{Cpe, Purl};
use crate::json::{list, text, texts};
use crate::{Claim, Flaw, ProductName, Rank, Reading, Role, Statement, Versions};

pub(super) fn read(record: &Value) -> Reading {
    let containers = &record["containers"];
    let others = list(&containers["adp"]).iter().map(|container| (container, Rank::ThirdParty));
    let containers = std::iter::once((&containers["cna"], Rank::Maker)).chain(others);

    let (mut claims, mut configured) = (Claims::default(), Vec::new());
    let mut flaw = subject(&record["cveMetadata"]["cveId"]);
    for (container, rank) in containers {
        read_products(&container["affected"], rank, &mut claims);
        configured.extend(nvd::read_configurations(&container["cpeApplicability"], rank));
        list(&container["metrics"]).iter().for_each(|metric| read_metric(metric, &mut flaw));
    }
    let mut claims = claims.finish();
    claims.append(&mut configured);
    reading(vec![flaw], claims, record["cveMetadata"]["state"] == "REJECTED")
}

fn read_metric(metric: &Value, flaw: &mut Flaw) {
    flaw.severity = [flaw.severity, highest_score(metric)].into_iter().flatten().reduce(f32::max);
    // CISA adds a KEV listing, or an SSVC decision, as an `other` metric.
    let other = &metric["other"];
    if other["type"] == "kev" {
        flaw.kev = Some(kev::listing(&other["content"]["dateAdded"], &Value::Null));
    }
    flaw.exploited |= flaw.kev.is_some() || is_active(&other["content"]);
}

pub(super) fn read_products(products: &Value, rank: Rank, claims: &mut Claims) {
    for product in list(products) {
        let items = list(&product["versions"]);
        let purl = product["packageURL"].as_str().and_then(Purl::parse);
        let name = product_name(product, purl.as_ref());
        let heading = Claim {
            // What a distribution says of its own packages is the maker's word, in whichever container.
            rank: if name.release.is_some() { Rank::Maker } else { rank },
            numbering: items
                .iter()
                .find_map(numbering)
                .filter(|_| name.ecosystem.is_none())
                .map(str::to_owned),
            platforms: texts(&product["platforms"]),
            product: name,
            ..Claim::default()
        };
        let default = product.get("defaultStatus").map(versions::role);
        if let Some(layered) = layered_product(&heading, default) {
            claims.add(layered);
        }
        for (product, items) in split(&heading.product, items) {
            let mut statements = versions::read(&items);
            let otherwise = settle_default(default, &items, &mut statements);
            if heading.rank == Rank::ThirdParty {
                statements.iter_mut().for_each(nvd::mark_unbounded);
            }
            claims.add(Claim { product, statements, otherwise, ..heading.clone() });
        }
    }
}

fn product_name(product: &Value, purl: Option<&Purl>) -> ProductName {
    let (own, package) = (text(&product["product"]), text(&product["packageName"]));
    let collection = product["collectionURL"].as_str().unwrap_or_default();
    let is_rpm = list(&product["versions"]).iter().any(|item| item["versionType"] == "rpm")
        || collection.contains("redhat.com");
    // "Red Hat Enterprise Linux 9" with the package openssh rules on that package's builds alone.
    if let (true, Some(_), Some(package)) = (is_rpm, &own, &package) {
        let name = package.rsplit('/').next().unwrap_or(package).to_owned();
        return ProductName {
            names: vec![name],
            ecosystem: Some("rpm".into()),
            release: own,
            ..Default::default()
        };
    }
    // Without a collection, a package's name is often only that of a module of the product.
    let package = package.filter(|_| own.is_none() || !collection.is_empty());
    let mut names: Vec<String> = [own, package, purl.map(Purl::full_name)].into_iter().flatten().collect();
    names.dedup();
    let cpes = list(&product["cpes"]).iter().filter_map(Value::as_str).take(20).filter_map(Cpe::parse);
    let mut cpes: Vec<String> =
        cpes.filter_map(|cpe| Some(format!("{}:{}", cpe.vendor?, cpe.product))).collect();
    cpes.sort();
    cpes.dedup();
    ProductName {
        vendor: text(&product["vendor"]),
        names,
        ecosystem: purl
            .map(|purl| purl.ecosystem.clone())
            .filter(|it| !matches!(&**it, "github" | "generic")),
        cpes,
        host: collection.contains("wordpress.org").then(|| "wordpress".to_owned()),
        ..ProductName::default()
    }
}

/// A distributor's product that is built of packages is concerned itself, in versions that are not given.
fn layered_product(package: &Claim, default: Option<Role>) -> Option<Claim> {
    let name = package.product.release.as_ref().filter(|name| !name.contains("Enterprise Linux"))?;
    let product = ProductName { names: vec![name.clone()], ..ProductName::default() };
    (default == Some(Role::Affected)).then(|| Claim { product, rank: package.rank, ..Claim::default() })
}

fn numbering(item: &Value) -> Option<&'static str> {
    match item["versionType"].as_str()? {
        "semver" => Some("semver"),
        "maven" => Some("maven"),
        "python" => Some("pypi"),
        _ => None,
    }
}

/// Some entries hold several products: "Oracle Java SE:8u401", or an edition's "13.1-FIPS".
fn split<'a>(whole: &ProductName, items: &'a [Value]) -> Vec<(ProductName, Vec<&'a Value>)> {
    let mut parts = vec![(whole.clone(), Vec::new())];
    for item in items {
        let first = item["version"].as_str().unwrap_or_default();
        let mut products: Vec<ProductName> = Vec::new();
        if let Some((name, _)) = versions::named(first) {
            products.push(ProductName { names: vec![name.to_owned()], cpes: Vec::new(), ..whole.clone() });
        } else if first.len() < 30 && first.contains(char::is_alphabetic) && whole.release.is_none() {
            let editions =
                words(first).into_iter().filter(|word| qualifier::class(word) == Some(Class::Branch));
            products.extend(editions.map(|edition| ProductName { edition: Some(edition), ..whole.clone() }));
        }
        if products.is_empty() {
            parts[0].1.push(item);
        }
        for product in products {
            match parts.iter_mut().rev().take(16).find(|(known, _)| *known == product) {
                Some((_, items)) => items.push(item),
                None => parts.push((product, vec![item])),
            }
        }
    }
    if parts.len() > 1 && parts[0].1.is_empty() {
        parts.remove(0);
    }
    parts
}

/// What the entry means for the versions that it does not list, which is not always what it says.
fn settle_default(default: Option<Role>, items: &[&Value], statements: &mut [Statement]) -> Option<Role> {
    let only = |role| !statements.is_empty() && statements.iter().all(|statement| statement.role == role);
    let has_floor = |statement: &Statement| matches!(statement.versions, Versions::Between(Some(_), _));
    match default {
        // Nothing is known to lie outside commits, or outside an "n/a".
        Some(Role::Unaffected) if items.iter().any(|item| versions::is_unread(item)) => None,
        _ if statements.is_empty() && !items.is_empty() => None,
        // Some assigners mark everything affected, and then list the ranges that are.
        Some(Role::Affected) if only(Role::Affected) => None,
        // Others list only the fixes.
        Some(Role::Affected) => {
            for statement in statements.iter_mut().filter(|statement| statement.role == Role::Unaffected) {
                let is_point =
                    matches!(&statement.versions, Versions::Between(Some(low), Some(high)) if low == high);
                if statement.versions.is_single() || is_point {
                    statement.role = Role::Fixed;
                }
            }
            default
        }
        None if only(Role::Unaffected) && statements.iter().all(has_floor) => Some(Role::Affected),
        _ => default,
    }
}
