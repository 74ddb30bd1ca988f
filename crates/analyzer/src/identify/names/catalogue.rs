//! The names in NVD's dictionary and in CVE records, and the words that are too common to be one.

use std::sync::LazyLock;

use super::table::Table;
use super::vendor::Vendors;

/// A vendor with this many products is one whose names start alike: "Chrome" and "Chrome Remote Desktop".
const LARGE_VENDOR: usize = 8;

/// One with this many sells programs of every kind under each of its brands.
const HUGE_VENDOR: usize = 100;

static EVERYDAY: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../../data/everyday.txt.zst")));
static PRODUCTS: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../../data/cpe-products.tsv.zst")));
static VENDORS: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../../data/cpe-vendors.tsv.zst")));

/// Every product, in the order of its vendor. Only an inventory with a row that is not recognised needs this.
static BY_VENDOR: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut all: Vec<Entry> = PRODUCTS.from("").flat_map(|(_, value)| entries(value)).collect();
    all.sort_by_key(|entry| entry.vendor);
    all
});

/// A product of the catalogue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// Its vendor's key.
    pub vendor: &'static str,
    /// Its name, as a CPE name spells it.
    pub product: &'static str,
}

impl Entry {
    pub fn id(self) -> String {
        format!("{}:{}", self.vendor, self.product)
    }
}

/// Whether a lower-case word is common in ordinary or security text, and so no evidence of a product.
pub(crate) fn is_everyday(word: &str) -> bool {
    word.len() < 3 || word.bytes().all(|byte| byte.is_ascii_digit()) || EVERYDAY.get(word).is_some()
}

/// The entries of one line of the table, whose vendors follow the spelling of their product.
fn entries(value: &'static str) -> impl Iterator<Item = Entry> {
    let (product, vendors) = value.split_once(' ').unwrap_or_default();
    vendors.split_whitespace().map(move |vendor| Entry { vendor, product })
}

/// The products of this name.
pub(crate) fn products(key: &str) -> impl Iterator<Item = Entry> + use<> {
    entries(PRODUCTS.get(key).unwrap_or_default())
}

/// The products of one vendor, under any of its names.
pub(crate) fn made_by(vendors: &Vendors) -> impl Iterator<Item = Entry> {
    let of_key = |key| {
        let first = BY_VENDOR.partition_point(|entry| entry.vendor < key);
        BY_VENDOR[first..].iter().take_while(move |entry| entry.vendor.starts_with(key))
    };
    vendors.keys().flat_map(of_key).filter(|entry| vendors.is(entry.vendor)).copied()
}

fn product_count(vendor: &str) -> usize {
    VENDORS.get(vendor).and_then(|count| count.parse().ok()).unwrap_or(0)
}

pub(crate) fn is_vendor(key: &str) -> bool {
    product_count(key) > 0
}

pub(crate) fn is_large_vendor(key: &str) -> bool {
    product_count(key) >= LARGE_VENDOR
}

pub(crate) fn is_huge_vendor(key: &str) -> bool {
    product_count(key) >= HUGE_VENDOR
}

/// Whether the name of a product or a vendor starts with this key.
pub(crate) fn has_name_starting(key: &str) -> bool {
    PRODUCTS.has_key_starting(key) || VENDORS.has_key_starting(key)
}

/// The products whose keys start so, each with its key.
pub(crate) fn starting_with(start: &str) -> impl Iterator<Item = (&'static str, Entry)> {
    let lines = PRODUCTS.from(start).take_while(move |(key, _)| key.starts_with(start));
    lines.flat_map(|(key, value)| entries(value).map(move |entry| (key, entry)))
}
