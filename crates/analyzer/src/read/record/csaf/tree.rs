//! The product tree of a CSAF document: what each product id stands for.

use foldhash::HashMap;
use serde_json::Value;

use crate::ProductName;
use crate::identify::distribution::Build;
use crate::identify::names::{Cpe, Purl};
use crate::json::{list, text};
use crate::version::Scheme;

#[derive(Clone, Debug, Default)]
pub(super) struct Product {
    pub name: ProductName,
    /// A version or a range, as written.
    pub version: Option<String>,
    /// What it is a part of, or is installed on.
    pub platform: Option<String>,
    /// Its name with its version, as the document shows it.
    label: String,
    purl: Option<Purl>,
}

/// Some publishers give one id to both the affected and the fixed range.
pub(super) type Products<'a> = HashMap<&'a str, Vec<Product>>;

pub(super) fn read(tree: &Value) -> Products<'_> {
    let mut products = Products::default();
    read_branches(tree, &Product::default(), &mut products);
    for leaf in list(&tree["full_product_names"]) {
        add(leaf, Product::default(), &mut products);
    }
    for relationship in list(&tree["relationships"]) {
        let find = |key: &str| products.get(relationship[key].as_str()?)?.first();
        let id = relationship["full_product_name"]["product_id"].as_str();
        if let (Some(id), Some(part)) = (id, find("product_reference")) {
            let joined = match find("relates_to_product_reference") {
                Some(host) => join(part.clone(), host),
                None => vec![part.clone()],
            };
            products.insert(id, joined);
        }
    }
    products
}

fn read_branches<'a>(parent: &'a Value, above: &Product, products: &mut Products<'a>) {
    for branch in list(&parent["branches"]) {
        let (mut product, name) = (above.clone(), text(&branch["name"]));
        match branch["category"].as_str().unwrap_or_default() {
            "vendor" => product.name.vendor = name.map(|name| name.trim_end_matches(" PSIRT").to_owned()),
            "product_name" | "product_family" | "product" => product.name.names = name.into_iter().collect(),
            "product_version" | "product_version_range" => product.version = name,
            "service_pack" | "patch_level" => product.version = with_patch(product.version.take(), name),
            _ => {}
        }
        read_branches(branch, &product, products);
        add(&branch["product"], product, products);
    }
}

/// Cisco's patch levels repeat the version above them, and others' only add to it.
fn with_patch(version: Option<String>, patch: Option<String>) -> Option<String> {
    match (version, patch) {
        (Some(version), Some(patch)) if !patch.contains('.') => Some(format!("{version} {patch}")),
        (version, patch) => patch.or(version),
    }
}

fn add<'a>(leaf: &'a Value, mut product: Product, products: &mut Products<'a>) {
    let Some(id) = leaf["product_id"].as_str() else { return };
    let helper = &leaf["product_identification_helper"];
    product.label = text(&leaf["name"]).unwrap_or_default();
    let purl = helper["purl"].as_str().or(helper["purls"][0].as_str()).and_then(Purl::parse);
    if let Some(purl) = purl.filter(|purl| !matches!(purl.ecosystem.as_str(), "oci" | "generic")) {
        product.name.names = vec![purl.full_name()];
        // Without a version of its own, a distribution's package stands under its bare name.
        let is_packaged = Scheme::of_ecosystem(&purl.ecosystem).is_distribution();
        product.version =
            purl.version.clone().or(product.version.filter(|it| !is_packaged || *it != purl.name));
        product.name.ecosystem = Some(purl.ecosystem.clone());
        product.purl = Some(purl);
    } else if let Some(cpe) = helper["cpe"].as_str().and_then(Cpe::parse) {
        product.name.cpes.extend(cpe.vendor.map(|vendor| format!("{vendor}:{}", cpe.product)));
    }
    if product.name.names.is_empty() {
        let (name, version) = split_package(&product.label);
        product.name.names.extend(Some(name.to_owned()).filter(|name| !name.is_empty()));
        product.version = version.map(str::to_owned).or(product.version.filter(|it| it != name));
    }
    products.entry(id).or_default().push(product);
}

/// The name and the version in an rpm's `name-version-release.arch`.
fn split_package(label: &str) -> (&str, Option<&str>) {
    const ARCHITECTURES: [&str; 9] =
        ["x86_64", "aarch64", "noarch", "src", "i586", "i686", "ppc64le", "s390x", "ppc64"];
    let bare = label.rsplit_once('.').filter(|(_, end)| ARCHITECTURES.contains(end)).map_or(label, |it| it.0);
    match bare.rmatch_indices('-').nth(1).filter(|_| !bare.contains(' ')) {
        Some((at, _)) if bare[at + 1..].starts_with(|c: char| c.is_ascii_digit()) => {
            (&bare[..at], Some(&bare[at + 1..]))
        }
        _ => (label, None),
    }
}

/// What a part is, in or on a host.
fn join(mut part: Product, host: &Product) -> Vec<Product> {
    let host_name = host.name.names.first().cloned().unwrap_or_default();
    let label = if host.label.is_empty() { &host_name } else { &host.label };
    let is_packaged = part.name.ecosystem.as_deref().map(|it| Scheme::of_ecosystem(it).is_distribution());
    let named = Build::of_release(label);
    let has_revision = part.version.as_deref().is_some_and(|version| version.contains('-'));
    if is_packaged.unwrap_or(named.is_some() && has_revision) {
        // Where the host's name is no known release, the package's own marks say which it is.
        let marked = || Build::of(part.purl.as_ref(), part.version.as_deref()?, "")?.release;
        part.name.release = named.is_none().then(marked).flatten().or(Some(label.clone()));
        part.name.ecosystem = part.name.ecosystem.or(named.map(|build| build.ecosystem.to_owned()));
        (part.name.vendor, part.name.cpes) = (None, Vec::new());
        return vec![part];
    }
    // People list the device, and give its firmware's version.
    let name = part.name.names.concat().to_lowercase();
    let device = Product { version: part.version.clone(), ..host.clone() };
    part.platform = Some(host_name);
    match name.as_str() {
        "firmware" | "software" => vec![device],
        _ if name.contains("firmware") => vec![part, device],
        _ => vec![part],
    }
}
