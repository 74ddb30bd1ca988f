//! The components of an SBOM: CycloneDX in JSON or XML, SPDX 2 in JSON or tag-value, and SPDX 3.

use std::marker::PhantomData;

use serde::Deserialize;
use serde_json::Value;

use crate::Asset;
use crate::identify::names::source_package;
use crate::json::{list, text};

/// The components, or `None` if the file is no SBOM.
pub(super) fn read(content: &str) -> Result<Option<Vec<Asset>>, String> {
    let content = content.trim_start();
    if content.starts_with('<') {
        let start = content.chars().take(500).collect::<String>().to_lowercase();
        if start.contains("<html") || start.contains("<!doctype html") {
            return Err("this is a web page, such as a request to sign in, and no inventory".to_owned());
        }
        if !content.contains("cyclonedx") {
            return Err(
                "this is XML but not CycloneDX; use CycloneDX, SPDX as JSON or tag-value, nmap's XML or a table"
                    .to_owned(),
            );
        }
        let bom =
            quick_xml::de::from_str(content).map_err(|error| format!("not valid CycloneDX XML: {error}"))?;
        return Ok(Some(cyclonedx(bom)));
    }
    let has = |marks: &[&str]| content.starts_with('{') && marks.iter().any(|mark| content.contains(mark));
    if has(&["\"bomFormat\""]) {
        let bom =
            serde_json::from_str(content).map_err(|error| format!("not valid CycloneDX JSON: {error}"))?;
        return Ok(Some(cyclonedx(bom)));
    }
    if has(&["\"spdxVersion\"", "\"@graph\""]) {
        let document =
            serde_json::from_str(content).map_err(|error| format!("not valid SPDX JSON: {error}"))?;
        return Ok(Some(spdx_json(&document)));
    }
    Ok(content.lines().take(50).any(|line| line.starts_with("SPDXVersion:")).then(|| spdx_tags(content)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Bom {
    metadata: Metadata,
    components: List<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    component: Option<Component>,
}

/// In JSON a list, and in XML an element that holds one element for each item.
#[derive(Default)]
struct List<T>(Vec<T>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Property {
    #[serde(alias = "@name")]
    name: String,
    #[serde(alias = "$text")]
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Component {
    #[serde(rename = "type", alias = "@type")]
    kind: String,
    name: String,
    group: Option<String>,
    publisher: Option<String>,
    version: Option<String>,
    cpe: Option<String>,
    purl: Option<String>,
    properties: List<Property>,
    components: List<Component>,
}

impl Component {
    /// The source package and its version, as Trivy and Syft record them.
    fn source(&self) -> (Option<String>, Option<String>) {
        let get = |names: &[&str]| {
            let mut properties = self.properties.0.iter();
            let found = properties.find(|property| names.iter().any(|name| property.name.ends_with(name)));
            found.map(|property| property.value.clone()).filter(|value| !value.is_empty())
        };
        let name = get(&[":SrcName", "metadata:source", "metadata:sourceRpm", "metadata:originPackage"]);
        let version = get(&[":SrcVersion", "metadata:sourceVersion"]).map(|version| {
            let epoch = get(&[":SrcEpoch"]).filter(|epoch| epoch != "0").map(|epoch| format!("{epoch}:"));
            let release = get(&[":SrcRelease"]).map(|release| format!("-{release}"));
            [epoch, Some(version), release].into_iter().flatten().collect()
        });
        (
            name.map(|name| source_package(&name).0),
            version.filter(|version| Some(version) != self.version.as_ref()),
        )
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::{MapAccess, SeqAccess, Visitor, value};

        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(value::SeqAccessDeserializer::new(items))
            }

            fn visit_map<A: MapAccess<'de>>(self, mut elements: A) -> Result<Self::Value, A::Error> {
                let mut components = Vec::new();
                while let Some((_, component)) = elements.next_entry::<serde::de::IgnoredAny, _>()? {
                    components.push(component);
                }
                Ok(components)
            }
        }
        deserializer.deserialize_struct("list", &["component", "property"], Either(PhantomData)).map(Self)
    }
}

fn cyclonedx(bom: Bom) -> Vec<Asset> {
    let mut pending: Vec<Component> =
        bom.metadata.component.into_iter().chain(bom.components.0).rev().collect();
    let mut assets = Vec::new();
    while let Some(component) = pending.pop() {
        let (source_package, source_version) = component.source();
        pending.extend(component.components.0.into_iter().rev());
        if component.kind != "file" {
            let vendor = component.group.or(component.publisher).filter(|vendor| !vendor.is_empty());
            let Component { name, version, cpe, purl, .. } = component;
            assets.push(Asset {
                product: name,
                vendor,
                version,
                cpe,
                purl,
                source_package,
                source_version,
                ..Asset::default()
            });
        }
    }
    assets
}

fn spdx_json(document: &Value) -> Vec<Asset> {
    let elements = list(&document["@graph"]).iter().filter(|element| element["type"] == "software_Package");
    let packages = list(&document["packages"]).iter().chain(elements).map(|package| {
        let field = |names: [&str; 2]| names.into_iter().find_map(|name| text(&package[name]));
        let mut asset = Asset {
            product: text(&package["name"]).unwrap_or_default(),
            vendor: field(["supplier", "originator"]).and_then(|party| organisation(&party)),
            version: field(["versionInfo", "software_packageVersion"]),
            purl: text(&package["software_packageUrl"]),
            ..Asset::default()
        };
        add_source(&mut asset, package["sourceInfo"].as_str().unwrap_or_default());
        let references = list(&package["externalRefs"]).iter().chain(list(&package["externalIdentifier"]));
        for locator in
            references.flat_map(|reference| [&reference["referenceLocator"], &reference["identifier"]])
        {
            add_locator(&mut asset, locator.as_str().unwrap_or_default());
        }
        asset
    });
    packages.collect()
}

fn spdx_tags(content: &str) -> Vec<Asset> {
    let mut assets: Vec<Asset> = Vec::new();
    let mut in_free_text = false;
    for line in content.split(['\n', '\r']) {
        let is_free_text = in_free_text;
        in_free_text = (in_free_text || line.contains("<text>")) && !line.contains("</text>");
        let Some((tag, value)) = line.split_once(':').filter(|_| !is_free_text) else { continue };
        match (tag.trim(), value.trim(), assets.last_mut()) {
            ("PackageName", name, _) => assets.push(Asset::new(name, "")),
            ("PackageVersion", version, Some(asset)) => asset.version = Some(version.to_owned()),
            ("PackageSupplier", party, Some(asset)) => asset.vendor = organisation(party),
            ("PackageSourceInfo", info, Some(asset)) => add_source(asset, info),
            ("ExternalRef", value, Some(asset)) => {
                add_locator(asset, value.rsplit(' ').next().unwrap_or_default())
            }
            _ => {}
        }
    }
    assets
}

/// The name in "Organization: Acme (sales@example.com)".
fn organisation(party: &str) -> Option<String> {
    Some(party.strip_prefix("Organization:")?.split('(').next()?.trim().to_owned())
}

/// Trivy writes "built package from: openssl 3.0.9-1".
fn add_source(asset: &mut Asset, info: &str) {
    if let Some((name, version)) =
        info.strip_prefix("built package from: ").and_then(|rest| rest.split_once(' '))
    {
        asset.source_package = Some(name.to_owned());
        asset.source_version =
            Some(version.to_owned()).filter(|version| Some(version) != asset.version.as_ref());
    }
}

fn add_locator(asset: &mut Asset, locator: &str) {
    for (start, field) in [("pkg:", &mut asset.purl), ("cpe:", &mut asset.cpe)] {
        if locator.starts_with(start) {
            field.get_or_insert_with(|| locator.to_owned());
        }
    }
}
