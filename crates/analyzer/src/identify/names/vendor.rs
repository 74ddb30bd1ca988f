//! Who makes a product, under each name that the maker goes by.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::qualifier::is_company_word;
use super::spelling::{key, words};
use super::{catalogue, table};

/// Stands among the keys of one who ships others' software, and so says nothing of whose a product is.
const DISTRIBUTOR: &str = "(distributor)";

static RELATED: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut related: HashMap<&str, Vec<&str>> = HashMap::default();
    for [names, also] in table::rows(include_str!("../../../data/vendors.txt")) {
        for name in names.split(' ') {
            related.entry(name).or_default().extend(names.split(' ').chain(also.split_whitespace()));
        }
    }
    related
});

/// The key of a vendor without its legal form: "Apache Software Foundation" is `apache`.
pub(crate) fn vendor_key(vendor: &str) -> String {
    let mut words = words(vendor);
    while words.len() > 1 && words.last().is_some_and(|last| is_company_word(last)) {
        words.pop();
    }
    words[usize::from(words.len() > 1 && words[0] == "the")..].concat()
}

/// Whether `vendors.txt` lists this key.
pub(super) fn is_listed(key: &str) -> bool {
    RELATED.contains_key(key)
}

/// A vendor's keys: as given, as its product's name implies, and from before or after a rename.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Vendors(Vec<String>);

impl Vendors {
    /// Adds a vendor as people write it: "Hewlett Packard Enterprise (HPE)", "Foo team, https://foo.example".
    pub fn add_name(&mut self, name: &str) {
        for part in name.split([',', '(', ')', '<', '/']).filter(|part| !part.contains(['@', ':'])).take(4) {
            let words = words(part);
            if words.iter().all(|word| is_company_word(word)) {
                continue;
            }
            self.add(&vendor_key(part));
            self.add(&key(part));
            // "Siemens Industry Software" and "Cisco Meraki" are still Siemens and Cisco.
            let heads = (1..words.len().min(4)).map(|length| words[..length].concat());
            for head in heads.filter(|head| is_listed(head) || is_distinct_vendor(head)) {
                self.add(&head);
            }
        }
    }

    pub fn add(&mut self, key: &str) {
        for key in [key].iter().chain(RELATED.get(key).into_iter().flatten()) {
            if !key.is_empty() && !self.has(key) {
                self.0.push((*key).to_owned());
            }
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|&key| key != DISTRIBUTOR)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|ours| ours == key)
    }

    /// Whether nobody is named who would have to be the maker.
    pub fn is_open(&self) -> bool {
        self.0.is_empty() || self.has(DISTRIBUTOR)
    }

    /// Whether the catalogue knows the vendor. A person who signs an installer is often not known.
    pub fn is_known(&self) -> bool {
        self.keys().any(catalogue::is_vendor)
    }

    pub fn is_large(&self) -> bool {
        self.keys().any(catalogue::is_large_vendor)
    }

    /// Whether a key is this vendor's. "Squid" is "squid-cache", and "Disc Soft" is "AVB Disc Soft".
    pub fn is(&self, vendor: &str) -> bool {
        let holds = |long: &str, short: &str| {
            let is_part =
                short.len() > 3 && long.starts_with(short) || short.len() > 7 && long.ends_with(short);
            is_part && !catalogue::is_everyday(short)
        };
        self.keys().any(|ours| ours == vendor || holds(ours, vendor) || holds(vendor, ours))
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        other.keys().any(|theirs| self.is(theirs))
    }
}

fn is_distinct_vendor(key: &str) -> bool {
    !catalogue::is_everyday(key)
        && (catalogue::is_large_vendor(key) || key.len() == 3 && catalogue::is_vendor(key))
}
