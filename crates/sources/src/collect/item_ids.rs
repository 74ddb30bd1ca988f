//! Tells an edited feed item from a new one. Publishers change guids and links on an edit, and reuse both.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Document;
use crate::content::fingerprint;

/// How much of a title is compared, and the share of its pairs of letters that a corrected title keeps.
const TITLE_CHARS: usize = 120;
const LEAST_LIKENESS: f64 = 0.7;

/// The items that a feed listed the last time.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ItemIds {
    /// By a hash of their guid.
    guids: BTreeMap<String, ByGuid>,
    /// By a hash of their link.
    links: BTreeMap<String, ByLink>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct ByGuid {
    id: String,
    /// A hash.
    title: String,
    published: Option<Timestamp>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct ByLink {
    id: String,
    title: String,
    published: Option<Timestamp>,
    /// A hash.
    text: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    cves: BTreeSet<String>,
}

impl ItemIds {
    /// Gives each item the id that it had, or one that no earlier item can have had. Returns what to remember.
    /// `is_unchanged` knows the items that were stored under the very id that they come with.
    pub fn settle(&self, items: &mut [Document], is_unchanged: impl Fn(&Document) -> bool) -> Self {
        let taken: HashSet<&String> = items.iter().filter_map(|item| self.by_guid(item)).collect();
        let mut next = Self::default();
        for item in items {
            let link = item.url.as_deref().filter(|url| item.id.ends_with(url)).map(fingerprint);
            let earlier = link.as_ref().and_then(|link| self.links.get(link));
            let edited = earlier.filter(|earlier| !taken.contains(&earlier.id) && earlier.is_edited_to(item));
            if let Some(id) = self.by_guid(item).or(edited.map(|earlier| &earlier.id)) {
                item.id.clone_from(id);
            } else if taken.contains(&item.id)
                || link.is_some() && item.guid != item.url && !is_unchanged(item)
            {
                // An item that has left the feed may have had the same link.
                item.id += &format!("#{}", fingerprint(item.guid.as_ref().unwrap_or(&item.text)));
            }
            let (id, published) = (item.id.clone(), item.published);
            if let Some(guid) = &item.guid {
                let seen = ByGuid { id: id.clone(), title: fingerprint(&item.title), published };
                next.guids.insert(fingerprint(guid), seen);
            }
            if let Some(link) = link {
                let (title, text) = (short_title(item), fingerprint(&item.text));
                next.links.insert(link, ByLink { id, title, published, text, cves: cves(item) });
            }
        }
        next
    }

    pub fn shares_a_guid_with(&self, other: &Self) -> bool {
        self.guids.keys().any(|guid| other.guids.contains_key(guid))
    }

    /// An item with a known guid is the same item if its link, its title or its date is the same too.
    fn by_guid(&self, item: &Document) -> Option<&String> {
        let seen = self.guids.get(&fingerprint(item.guid.as_ref()?))?;
        let same_date = seen.published.is_some() && seen.published == item.published;
        let same_link =
            seen.id.strip_prefix(&item.id).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'));
        (same_link || same_date || seen.title == fingerprint(&item.title)).then_some(&seen.id)
    }
}

impl ByLink {
    /// In doubt the item is new: that costs a duplicate, and the other mistake costs a document.
    fn is_edited_to(&self, item: &Document) -> bool {
        self.text == fingerprint(&item.text)
            || self.published == item.published
                && is_corrected(&self.title, &short_title(item))
                && self.cves.is_subset(&cves(item))
    }
}

fn short_title(item: &Document) -> String {
    item.title.to_lowercase().chars().take(TITLE_CHARS).collect()
}

fn cves(item: &Document) -> BTreeSet<String> {
    static CVE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("CVE-[0-9]{4}-[0-9]{4,19}").expect("a valid pattern"));
    CVE.find_iter(&item.text).map(|found| found.as_str().to_owned()).collect()
}

/// Whether two titles are alike, with the same numbers.
fn is_corrected(old: &str, new: &str) -> bool {
    let digits = |title: &str| title.chars().filter(char::is_ascii_digit).collect::<String>();
    let pairs = |title: &str| title.chars().zip(title.chars().skip(1)).collect::<HashSet<_>>();
    let (before, after) = (pairs(old), pairs(new));
    let shared = before.intersection(&after).count() as f64;
    !old.is_empty()
        && digits(old) == digits(new)
        && 2.0 * shared >= LEAST_LIKENESS * (before.len() + after.len()) as f64
}
