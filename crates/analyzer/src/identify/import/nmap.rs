//! The services that an nmap scan found (`nmap -sV -oX`).

use serde::Deserialize;

use crate::Asset;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Element {
    #[serde(rename = "$value")]
    children: Vec<Child>,
}

/// The elements that lead to a service. They stand among others in any order.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Child {
    Host(Element),
    Hostnames(Element),
    Ports(Element),
    Port(Element),
    Address {
        #[serde(rename = "@addr")]
        address: String,
    },
    Hostname {
        #[serde(rename = "@name")]
        name: String,
    },
    Service(Service),
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Service {
    #[serde(rename = "@product")]
    product: String,
    #[serde(rename = "@version")]
    version: String,
    #[serde(rename = "@extrainfo")]
    remark: String,
    #[serde(rename = "@ostype")]
    system: Option<String>,
    cpe: Vec<String>,
}

/// The services whose product nmap could tell, or `None` if the text is no such scan.
pub(super) fn read(text: &str) -> Result<Option<Vec<Asset>>, String> {
    if !text.trim_start().starts_with('<') || !text.contains("<nmaprun") {
        return Ok(None);
    }
    let scan: Element =
        quick_xml::de::from_str(text).map_err(|error| format!("not valid nmap XML: {error}"))?;
    let mut assets = Vec::new();
    for child in scan.children {
        let Child::Host(host) = child else { continue };
        let mut found = Found::default();
        found.add(host);
        let host = found.names.into_iter().chain(found.addresses).next();
        assets.extend(found.services.into_iter().map(|service| service.asset(host.clone())));
    }
    match assets.is_empty() {
        true => Err("the scan names no product; run nmap with -sV".to_owned()),
        false => Ok(Some(assets)),
    }
}

/// What a scan says of one host.
#[derive(Default)]
struct Found {
    names: Vec<String>,
    addresses: Vec<String>,
    services: Vec<Service>,
}

impl Found {
    fn add(&mut self, element: Element) {
        for child in element.children {
            match child {
                Child::Hostnames(inner) | Child::Ports(inner) | Child::Port(inner) => self.add(inner),
                Child::Address { address } => self.addresses.push(address),
                Child::Hostname { name } => self.names.push(name),
                Child::Service(service) if !service.product.is_empty() => self.services.push(service),
                Child::Host(_) | Child::Service(_) | Child::Other => {}
            }
        }
    }
}

impl Service {
    fn asset(self, host: Option<String>) -> Asset {
        // "(Ubuntu)" after Apache's version says that it is a distribution's build.
        let builder = self.remark.split_inclusive(')').next().filter(|remark| remark.starts_with('('));
        let version = match builder {
            Some(builder) if !self.version.is_empty() => format!("{} {builder}", self.version),
            _ => self.version,
        };
        Asset {
            cpe: self.cpe.into_iter().find(|cpe| cpe.starts_with("cpe:/a:")),
            platform: self.system,
            hosts: host.into_iter().collect(),
            ..Asset::new(&self.product, &version)
        }
    }
}
