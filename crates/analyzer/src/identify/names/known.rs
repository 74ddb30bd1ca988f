//! What the built-in lists know of names. See `data/README.md`.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

/// A well-known product.
#[derive(Debug)]
pub(crate) struct Family {
    pub names: Vec<&'static str>,
    pub vendors: Vec<&'static str>,
    ecosystems: Vec<&'static str>,
}

impl Family {
    /// Whether a package of this name in that ecosystem is this product, and not a client or a namesake.
    pub fn ships_in(&self, ecosystem: &str) -> bool {
        self.ecosystems.iter().any(|&ours| ours == "*" || ours == ecosystem)
    }
}

fn unpack(bytes: &[u8]) -> &'static str {
    let bytes = zstd::decode_all(bytes).expect("the built-in list is intact");
    String::from_utf8(bytes).expect("the built-in list is UTF-8").leak()
}

fn lines(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#'))
}

static EVERYDAY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| lines(unpack(include_bytes!("../../../data/everyday.txt.zst"))).collect());

static CATALOGUE: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let list = unpack(include_bytes!("../../../data/catalogue.txt.zst"));
    lines(list).map(|line| line.split_once(' ').unwrap_or((line, ""))).collect()
});

static FAMILIES: LazyLock<HashMap<&str, &Family>> = LazyLock::new(|| {
    let derived = lines(unpack(include_bytes!("../../../data/endoflife.txt.zst")));
    let mut families = HashMap::default();
    for line in lines(include_str!("../../../data/families.txt")).chain(derived) {
        let mut fields = line.split('|').map(|field| field.split_whitespace().collect());
        let [names, vendors, ecosystems] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        let family: &Family = Box::leak(Box::new(Family { names, vendors, ecosystems }));
        for &name in &family.names {
            families.entry(name).or_insert(family);
        }
    }
    families
});

static VENDOR_LINES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut related: HashMap<&str, Vec<&str>> = HashMap::default();
    for line in lines(include_str!("../../../data/old-vendors.txt")) {
        line.split(' ').for_each(|vendor| related.entry(vendor).or_default().extend(line.split(' ')));
    }
    related
});

/// Whether a lower-case word is common in ordinary or security text, and so no evidence of a product.
pub(crate) fn is_everyday(word: &str) -> bool {
    word.len() < 3 || EVERYDAY.contains(word) || word.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn family(key: &str) -> Option<&'static Family> {
    FAMILIES.get(key).copied()
}

pub(crate) fn is_product(key: &str) -> bool {
    CATALOGUE.contains_key(key) || FAMILIES.contains_key(key)
}

/// The vendors that have a product of this name.
pub(crate) fn makers(key: &str) -> impl Iterator<Item = &'static str> {
    CATALOGUE.get(key).copied().unwrap_or_default().split_whitespace()
}

/// Whether this vendor has many products.
pub(crate) fn is_large_vendor(key: &str) -> bool {
    CATALOGUE.contains_key(format!("@{key}").as_str())
}

/// The vendor's earlier and later names.
pub(crate) fn related_vendors(key: &str) -> &'static [&'static str] {
    VENDOR_LINES.get(key).map_or(&[], Vec::as_slice)
}
