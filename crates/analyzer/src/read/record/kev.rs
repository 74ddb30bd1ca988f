//! An entry of CISA's catalogue of known exploited vulnerabilities, which names a product and no versions.

use serde_json::Value;

use super::{reading, subject};
use crate::identify::names::family;
use crate::identify::names::spelling::key;
use crate::json::text;
use crate::{Claim, Flaw, Kev, ProductName, Rank, Reading};

pub(super) fn read(record: &Value) -> Reading {
    let kev = listing(&record["dateAdded"], &record["dueDate"]);
    let kev = Kev { ransomware: record["knownRansomwareCampaignUse"] == "Known", ..kev };
    let flaw = Flaw { exploited: true, kev: Some(kev), ..subject(&record["cveID"]) };
    let claim = text(&record["product"]).map(|name| Claim {
        product: ProductName {
            vendor: text(&record["vendorProject"]),
            names: vec![narrower(record, &name).unwrap_or(name)],
            ..Default::default()
        },
        rank: Rank::ThirdParty,
        ..Claim::default()
    });
    reading(vec![flaw], claim.into_iter().collect(), false)
}

/// The well-known product that the description opens with, where the entry is filed under a wider name.
fn narrower(record: &Value, product: &str) -> Option<String> {
    let (subject, _) = record["shortDescription"].as_str()?.split_once(" contains ")?;
    let name = subject[subject.find(product)?..].split(" (").next()?;
    (name != product && !family::named(&key(name)).is_empty()).then(|| name.to_owned())
}

pub(super) fn listing(added: &Value, due: &Value) -> Kev {
    let day = |value: &Value| Some(value.as_str()?.trim().get(..10)?.to_owned());
    Kev { added: day(added), due: day(due), ransomware: false }
}
