//! Finds the names in a text, by their spelling and by the index of known names, and joins those of one product.

mod extent;
mod run;
mod words;

use std::ops::Range;

use foldhash::HashMap;
use run::Run;

use super::ranges::is_version;
use super::text::class::*;
use super::text::{Class, Text};
use crate::identify::names::catalogue::is_large_vendor;
use crate::identify::names::spelling::key;
use crate::identify::names::vendor::vendor_key;
use crate::{NameIndex, NameMatch, ProductName};

/// Words that end a name, whatever their case.
const CUES: Class =
    LABEL | FLAW | HURT | SAFE | FIX | FIXED | RELEASE | ALL | NOT | AUX | UP_TO | BEFORE | FROM;
/// Words that start no name.
const NO_NAME: Class = CUES | FUNCTION | FOREIGN | SECURITY | HARM | MOVE | REMEDY | SCORE | CHANNEL | EVENTS;
const EVENTS: Class = EXPLOITED | BREACH | TARGET | ATTACK | MALICIOUS;
const MOST_SPELLINGS: usize = 60;

/// A place where a text names something.
#[derive(Debug)]
pub(super) struct Name {
    /// With its vendor, its abbreviation and words such as "server" after it.
    pub tokens: Range<usize>,
    /// Its place in [`Names::products`].
    pub product: usize,
    /// Whether it only says what something runs on or is for, as in "a plugin for WordPress".
    pub is_host: bool,
}

#[derive(Debug, Default)]
pub(super) struct Product {
    pub name: ProductName,
    /// Whether the index knows it as a product, and it is not just any entry that is spelt like everyday words.
    pub is_known: bool,
    /// Whether it is one of the well-known products, or of the inventory's.
    pub is_well_known: bool,
    /// Whether its name is no everyday word, or has its vendor before it.
    pub is_distinct: bool,
    /// Whether it is the name of a vendor with many products.
    pub is_vendor: bool,
    /// Whether it is unknown and made of everyday words, and so may be no name at all.
    pub is_plain: bool,
    pub mentions: usize,
}

/// A name of the index, where a text means it.
struct Known {
    tokens: Range<usize>,
    entry: NameMatch,
}

#[derive(Default)]
pub(super) struct Names {
    pub names: Vec<Name>,
    pub products: Vec<Product>,
    /// Whether each token belongs to a name.
    pub named: Vec<bool>,
    by_key: HashMap<String, usize>,
    /// The vendors that the text names, by key.
    vendors: HashMap<String, String>,
}

impl Names {
    /// `marked` are the bytes that a span head took for products.
    pub fn new(text: &Text<'_>, index: &NameIndex, marked: &[Range<usize>]) -> Self {
        let in_headline = words::in_headlines(text);
        let proper = words::proper(text, &in_headline);
        let mut names = Self { named: words::named(text, &proper, marked), ..Self::default() };
        let known = words::known(text, index, &in_headline, &proper);
        for Known { tokens, entry } in &known {
            names.named[tokens.clone()].fill(true);
            let vendor = text.slice(tokens);
            if entry.is_vendor && !text.is(tokens.start, HOST) && is_large_vendor(&vendor_key(vendor)) {
                names.vendors.insert(vendor_key(vendor), vendor.to_owned());
            }
        }
        let mut at = 0;
        while let Some(start) = (at..text.len()).find(|&at| names.named[at]) {
            let end = extent::run_end(text, &names.named, start, in_headline[start]);
            let first = known.partition_point(|name| name.tokens.start < start);
            let count = known[first..].partition_point(|name| name.tokens.start < end);
            at = names.add(&Run::new(text, start..end, &known[first..first + count]));
        }
        names
    }

    /// The name that holds a token.
    pub fn at(&self, token: usize) -> Option<&Name> {
        let name = self.names.get(self.names.partition_point(|name| name.tokens.end <= token))?;
        name.tokens.contains(&token).then_some(name)
    }

    /// Files the name that a run of words gives, and returns the index after it.
    fn add(&mut self, run: &Run<'_>) -> usize {
        let (text, Range { start, end }) = (run.text, run.own.clone());
        if run.is_only_kind() {
            self.named[run.tokens.clone()].fill(false);
            return run.tokens.end;
        }
        let (mut spellings, last) = extent::spellings(text, &run.own);
        self.named[start..last].fill(true);
        let subtitle_end = extent::subtitle_end(text, last.max(run.tokens.end));
        spellings.extend(subtitle_end.map(|end| text.slice(&(start..end)).to_owned()));
        let tail = extent::tail_end(text, subtitle_end, last.max(run.tokens.end));

        spellings.extend(run.short_name().into_iter().chain(run.add_on_name()).map(str::to_owned));
        let vendor = run.vendor(&spellings[0], &self.vendors);
        if run.is_namesake_plugin() {
            spellings[0] = text.slice(&(start..end + 1)).to_owned();
        }
        let ecosystem = text.before(start, 2).chain(end..tail).find_map(|at| ecosystem(text, at));
        let is_vendor = self.vendors.contains_key(&vendor_key(&spellings[0])) && run.may_be_vendor();
        let product =
            self.file(ProductName { vendor, names: spellings, ecosystem, ..ProductName::default() });

        let entry = &mut self.products[product];
        entry.is_known |= run.is_known_whole();
        entry.is_well_known |= run.is_well_known();
        entry.is_distinct |= run.is_distinct();
        entry.is_plain = run.is_plain();
        entry.is_vendor = is_vendor;
        self.names.push(Name { tokens: start..tail, product, is_host: self.is_host(text, start, end) });
        tail
    }

    /// The index of the product that has one of these spellings, which is added if it is new.
    fn file(&mut self, name: ProductName) -> usize {
        let agrees = |&&product: &&usize| {
            let vendors = self.products[product].name.vendor.as_deref().zip(name.vendor.as_deref());
            vendors.is_none_or(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
        };
        let same = name.names.iter().find_map(|spelling| self.by_key.get(&key(spelling)).filter(agrees));
        let product = same.copied().unwrap_or(self.products.len());
        if same.is_none() {
            self.products.push(Product::default());
        }
        let entry = &mut self.products[product];
        entry.mentions += 1;
        entry.name.vendor = entry.name.vendor.take().or(name.vendor);
        entry.name.ecosystem = entry.name.ecosystem.take().or(name.ecosystem);
        for spelling in name.names {
            if self.by_key.insert(key(&spelling), product) != Some(product)
                && entry.name.names.len() < MOST_SPELLINGS
            {
                entry.name.names.push(spelling);
            }
        }
        product
    }

    fn is_host(&self, text: &Text<'_>, start: usize, end: usize) -> bool {
        let is_system = text.is(start, SYSTEM) && end == start + 1;
        let is_among_systems =
            |at: usize| text.is(at, SYSTEM) || matches!(text.word(at), "," | "and" | "or" | "/" | ":");
        let lead = text.skip_back(start, |at| text.word(at) == "the" || is_system && is_among_systems(at));
        let earlier = lead.wrapping_sub(2);
        let is_target = text.is(earlier, FIX | MOVE | ATTACK | REMEDY | TARGET) || text.is(end, FLAW);
        match text.back(lead, 1) {
            // "Foo 1.2 for Bar 3.4".
            "for" if is_version(text, earlier) && self.at(earlier.wrapping_sub(1)).is_some() => true,
            "for" if is_target || text.is(earlier, FLAW) => false,
            "for" if text.word(earlier) == "(" || is_system || text.is(earlier, ADD_ON | KIND) => true,
            "for" => self.at(earlier).is_some() && (text.is(start, HOST) || !has_versions(text, end)),
            "on" | "under" => {
                !is_target && (is_system || matches!(text.word(earlier), "based" | "built" | "running"))
            }
            "in" if matches!(text.word(earlier), "written" | "implemented") => true,
            // "vulnerable to PHP Object Injection".
            "to" if text.is(earlier, HURT) && !text.word(earlier).starts_with("affect") => true,
            // "the Python package requests".
            _ => text.is(start, HOST) && end == start + 1 && text.is(end, ADD_ON),
        }
    }
}

/// The package URL type that "npm package" or "gem" points to.
fn ecosystem(text: &Text<'_>, at: usize) -> Option<String> {
    let ecosystem = match text.word(at) {
        "gem" => "gem",
        "crate" => "cargo",
        _ if !text.word(at + 1).starts_with("package") && text.word(at + 1) != "module" => return None,
        "pypi" | "python" => "pypi",
        name @ ("npm" | "maven" | "nuget") => name,
        _ => return None,
    };
    Some(ecosystem.to_owned())
}

/// Whether versions follow a name that ends before `at`.
fn has_versions(text: &Text<'_>, at: usize) -> bool {
    let leads = |at| {
        text.is(at, LABEL | KIND | ADD_ON | UP_TO | BEFORE | FROM | ALL)
            || matches!(text.word(at), "@" | ":" | "(" | "-")
    };
    let close = text.skip(at, |at| text.word(at) != ")" && !is_version(text, at));
    let next = text.skip(if text.word(at) == "(" && text.word(close) == ")" { close + 1 } else { at }, leads);
    (is_version(text, next) || text.word(next) == "all") && text.sentence(next).start < at
}
