//! Finds an inventory's names in a text.

use std::ops::Range;

use foldhash::HashSet;

use super::spot::Spot;
use super::vocabulary::is_name_like;
use crate::Inventory;
use crate::identify::names::{Form, for_each_run, known};
use crate::read::text::Text;

/// A place where a product of the inventory is named.
#[derive(Debug)]
pub(super) struct Sighting {
    /// Its tokens, with the vendor's if that stands before it.
    pub tokens: Range<usize>,
    /// The product's place in the inventory.
    pub product: usize,
    /// False where this may be an edition with numbers of its own, or a related product.
    pub is_sure: bool,
    /// Whether it stands where a sentence names what is flawed: first, after "in", or before "flaw".
    pub is_subject: bool,
    /// After the words that go on with its name.
    pub end: usize,
}

/// A run of tokens that spells one of the inventory's names.
pub(super) struct Candidate<'a> {
    pub tokens: Range<usize>,
    pub key: String,
    products: &'a [(usize, Form)],
    /// Whether all its words are everyday ones.
    pub is_common: bool,
}

impl Candidate<'_> {
    /// Whether it is written as a name, so that a number in it is no version.
    pub fn looks_like_name(&self, text: &Text<'_>) -> bool {
        let is_whole = self.products.iter().any(|&(_, form)| form == Form::Whole);
        is_whole && (!self.is_common || text.has_capital(self.tokens.start))
    }
}

pub(super) fn candidates<'a>(text: &Text<'_>, inventory: &'a Inventory) -> Vec<Candidate<'a>> {
    let mut found = Vec::new();
    if inventory.assets().is_empty() {
        return found;
    }
    for_each_run(
        text,
        |key| inventory.may_have_name_starting(key),
        |tokens, key| {
            let products = inventory.named(key);
            let is_path = text.back(tokens.start, 1) == "/"
                && text.is_glued(tokens.start)
                && !text.is_glued(tokens.start - 1);
            if !products.is_empty() && !is_path {
                let is_plain =
                    |at: usize| !text.is_word(at) || text.word(at).split('-').all(known::is_everyday);
                let is_common =
                    tokens.clone().all(is_plain) || key.len() < 4 && !key.contains(char::is_numeric);
                found.push(Candidate { tokens, key: key.to_owned(), products, is_common });
            }
        },
    );
    found
}

/// What is known of a text when its names are weighed.
pub(super) struct Scene<'a> {
    pub text: &'a Text<'a>,
    pub inventory: &'a Inventory,
    /// Whether a version phrase claims the name that ends at this token.
    pub has_versions: &'a dyn Fn(usize) -> bool,
    /// Whether the span head marked this token as a product.
    pub is_marked: &'a dyn Fn(usize) -> bool,
    /// The text's distinct words.
    pub vocabulary: HashSet<&'a str>,
    /// The package ecosystems that it speaks of.
    pub ecosystems: HashSet<&'static str>,
}

impl Scene<'_> {
    /// Whether everyday words in lower case have nothing beside them that could make them a name. A large
    /// inventory spells many such words, and this spares weighing each for every product that it could be.
    fn is_plain_prose(&self, candidate: &Candidate<'_>) -> bool {
        let (text, start, end) = (self.text, candidate.tokens.start, candidate.tokens.end);
        let may_follow_vendor = || is_name_like(text, start - 1) || matches!(text.back(start, 1), "/" | "s");
        candidate.is_common
            && start > 0
            && !text.has_capital(start)
            && !text.word(start).contains('-')
            && !matches!(text.back(start, 1), "in" | "of" | "affects" | "affecting")
            && !may_follow_vendor()
            && !(end..end + 4).any(|at| (self.has_versions)(at))
    }

    pub fn sightings(&self, candidates: &[Candidate<'_>]) -> Vec<Sighting> {
        let mut sightings: Vec<Sighting> = Vec::new();
        let mut title = 0..0;
        for same_start in candidates.chunk_by(|left, right| left.tokens.start == right.tokens.start) {
            for candidate in same_start.iter().rev() {
                // A name inside a longer one of ours, and not at its end, is only a word of that.
                let is_in_title =
                    candidate.tokens.start > title.start && candidate.tokens.end + 1 < title.end;
                if is_in_title || self.is_plain_prose(candidate) {
                    continue;
                }
                for &(product, form) in candidate.products {
                    let sighting = Spot::new(self, candidate, product, form).and_then(|spot| spot.sighting());
                    if sighting.is_some() && form == Form::Whole && candidate.tokens.end > title.end + 2 {
                        title = candidate.tokens.clone();
                    }
                    sightings.extend(sighting);
                }
            }
        }
        // Of overlapping sightings of one product, the surest and then the longest stays.
        sightings.sort_by_key(|sighting| (sighting.product, sighting.tokens.start));
        sightings.dedup_by(|later, kept| {
            let overlaps = later.product == kept.product && later.tokens.start < kept.tokens.end;
            if overlaps && (later.is_sure, later.tokens.end) > (kept.is_sure, kept.tokens.end) {
                std::mem::swap(later, kept);
            }
            overlaps
        });
        sightings.sort_by_key(|sighting| sighting.tokens.start);
        sightings
    }
}
