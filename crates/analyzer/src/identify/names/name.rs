//! One product's name, taken apart into its vendor, its own words and the qualifiers after them.

use super::product::Side;
use super::qualifier::{Qualifiers, is_company_word};
use super::spelling::{Ordinary, words};
use super::vendor::{self, Vendors};
use super::{catalogue, family};

/// Only a plugin's advertising runs longer.
pub(super) const MOST_WORDS: usize = 24;

/// One product's name, in words.
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub words: Vec<String>,
    /// Where the product's own name may start: at the first word, and after each vendor or brand.
    pub starts: Vec<usize>,
    /// The words of those remarks that only qualify it, such as "(64-bit)".
    pub remarks: Vec<String>,
    pub vendors: Vendors,
    pub side: Side,
}

impl<'a> Name<'a> {
    /// Adds to `vendors` those with which the name starts.
    pub(super) fn new(text: &'a str, remarks: &[&str], vendors: &mut Vendors, side: Side) -> Self {
        let mut all = words(text);
        all.truncate(MOST_WORDS);
        let mut starts = vec![0];
        while let Some(&start) = starts.last().filter(|_| starts.len() < 4)
            && let Some(length) = vendor_length(&all[start..], vendors)
        {
            vendors.add(&all[start..start + length].concat());
            starts.push(start + length);
            let forms = all[start + length..all.len() - 1].iter();
            let forms = forms.take_while(|word| is_company_word(word) && word.len() > 2).count();
            starts.extend((forms > 0).then_some(start + length + forms));
        }
        let remarks = remarks.iter().map(|remark| words(remark));
        let remarks = remarks.filter(|words| words.len() < 6 && !Qualifiers::of(words).has_other_words);
        Self {
            text,
            words: all,
            starts,
            remarks: remarks.flatten().collect(),
            vendors: vendors.clone(),
            side,
        }
    }

    pub(super) fn start(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    pub(super) fn rest(&self, end: usize) -> Qualifiers {
        let mut rest = Qualifiers::of(&self.words[end..]);
        rest.read(&self.remarks);
        rest
    }

    /// The keys of the words up to `end`: from each start, and with each of the vendor's names in front.
    pub(super) fn keys(&self, end: usize) -> impl Iterator<Item = (usize, String)> {
        let starts = || self.starts.iter().copied().filter(move |&start| start < end);
        let branded = starts().rev().flat_map(move |start| {
            let own = self.words[start..end].concat();
            let vendors = self.vendors.keys().filter(move |vendor| *vendor != self.words[start]);
            vendors.map(move |vendor| (start, [vendor, &own].concat()))
        });
        starts().map(move |start| (start, self.words[start..end].concat())).chain(branded)
    }

    /// The catalogue's products that are named by the words up to `end`, and can be this vendor's.
    pub(super) fn catalogued(&self, end: usize) -> Option<Vec<catalogue::Entry>> {
        let ours = self.keys(end).find_map(|(_, key)| {
            let entries: Vec<_> =
                catalogue::products(&key).filter(|entry| self.vendors.is(entry.vendor)).collect();
            (!entries.is_empty()).then_some(entries)
        });
        ours.or_else(|| {
            let key = self.words[..end].concat();
            let mut all: Vec<_> = catalogue::products(&key).collect();
            // Among namesakes, such as a product and the plugins that are named after it, only the original counts.
            if all.len() > 1 && (!self.vendors.is_open() || all.iter().any(|entry| entry.vendor == key)) {
                all.retain(|entry| entry.vendor.starts_with(&key) || key.starts_with(entry.vendor));
            }
            let is_own = match Ordinary::of(&self.words[..end]) {
                Ordinary::Rare => self.vendors.is_open() || !self.vendors.is_large(),
                Ordinary::Phrase => self.vendors.is_open() && all.len() == 1,
                Ordinary::Word => false,
            };
            (is_own && !all.is_empty()).then_some(all)
        })
    }
}

/// How many of a name's first words are a vendor: the one given, or one that has a product named by the next words.
fn vendor_length(words: &[String], given: &Vendors) -> Option<usize> {
    (1..words.len().min(5)).rev().find(|&length| {
        let vendor = words[..length].concat();
        let opens_given = || {
            let is_distinct = vendor.len() > 3 && !catalogue::is_everyday(&vendor);
            is_distinct && given.keys().any(|key| key.starts_with(&vendor))
        };
        let is_maker = || {
            let mut maker = Vendors::default();
            maker.add(&vendor);
            let has_product = (length + 1..=words.len()).map(|end| words[length..end].concat()).any(|key| {
                catalogue::products(&key).any(|entry| maker.has(entry.vendor))
                    || family::named(&key)
                        .iter()
                        .any(|alias| alias.family.vendors.iter().any(|key| maker.has(key)))
            });
            let is_famous = maker.is_large() && Ordinary::of(&words[..length]) != Ordinary::Word;
            has_product || is_famous && given.is_open()
        };
        given.has(&vendor)
            || opens_given()
            || (catalogue::is_vendor(&vendor) || vendor::is_listed(&vendor)) && is_maker()
    })
}
