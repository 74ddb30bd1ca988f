//! Finds the names of known products and vendors in a text.

use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use super::name::MOST_WORDS;
use super::spelling::{Ordinary, key, push_word, word_ranges, words};
use super::{catalogue, family, vendor};
use crate::Identity;

/// The names that are looked for in a text: the built-in ones, and those of an inventory that no catalogue knows.
#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    /// The keys of the further names.
    extra: BTreeSet<String>,
}

/// A known name in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameMatch {
    /// Where it stands.
    pub bytes: Range<usize>,
    /// Whether a product has this name.
    pub is_product: bool,
    /// Whether a vendor has this name.
    pub is_vendor: bool,
    /// How likely the same words are to mean something else.
    pub ordinary: Ordinary,
    /// Whether it is a well-known product or one of the inventory's, and not just any entry of the catalogue.
    pub well_known: bool,
    /// The keys of the vendors that have a product of this name.
    pub vendors: Vec<&'static str>,
}

impl NameIndex {
    /// The built-in names, and the others that these assets go by.
    pub fn new<'a>(identities: impl IntoIterator<Item = &'a Identity>) -> Self {
        Self::with_names(identities.into_iter().flat_map(Identity::spellings))
    }

    /// The built-in names, and these.
    pub fn with_names(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { extra: names.into_iter().map(Into::into).map(|name: String| key(&name)).collect() }
    }

    /// False only if no name starts with this key.
    pub(crate) fn may_start(&self, key: &str) -> bool {
        let starts = |name: &String| name.starts_with(key);
        catalogue::has_name_starting(key)
            || family::names_from(key).first().is_some_and(starts)
            || self.extra.range::<str, _>((Included(key), Unbounded)).next().is_some_and(starts)
    }

    /// What is known of one whole name.
    pub fn get(&self, name: &str) -> Option<NameMatch> {
        self.lookup(&key(name), name, 0..name.len())
    }

    fn lookup(&self, key: &str, text: &str, bytes: Range<usize>) -> Option<NameMatch> {
        let aliases = family::named(key);
        let well_known = !aliases.is_empty() || self.extra.contains(key);
        let makers = aliases.iter().flat_map(|alias| &alias.family.vendors).map(String::as_str);
        let vendors: Vec<&str> = makers.chain(catalogue::products(key).map(|entry| entry.vendor)).collect();
        let is_product = well_known || !vendors.is_empty();
        let is_vendor = catalogue::is_vendor(key) || vendor::is_listed(key);
        (is_product || is_vendor).then(|| {
            let ordinary = Ordinary::of(&words(&text[bytes.clone()]));
            NameMatch { bytes, is_product, is_vendor, ordinary, well_known, vendors }
        })
    }

    /// The longest product's name and the longest vendor's name that start at each word, in order.
    pub fn find(&self, text: &str) -> Vec<NameMatch> {
        let ranges: Vec<Range<usize>> = word_ranges(text).collect();
        let (mut found, mut key) = (Vec::new(), String::new());
        for (at, first) in ranges.iter().enumerate() {
            let (mut product, mut vendor, mut end) = (None, None, first.start);
            key.clear();
            for word in ranges[at..].iter().take(MOST_WORDS) {
                let length = key.len();
                push_word(&mut key, &text[word.clone()]);
                if key.is_empty() || !joins(&text[end..word.start]) || !self.may_start(&key) {
                    break;
                }
                end = word.end;
                match self.lookup(&key, text, first.start..end).filter(|_| key.len() > length) {
                    Some(name) if name.is_product => product = Some(name),
                    Some(name) => vendor = Some(name),
                    None => {}
                }
            }
            found.extend(vendor.into_iter().chain(product));
        }
        found
    }
}

/// Whether what stands between two words can be inside a name, as the end of a sentence cannot.
fn joins(gap: &str) -> bool {
    gap.len() < 8 && !gap.contains(['\n', ',', ';', '|', '?', '\t']) && !gap.contains(". ")
}
