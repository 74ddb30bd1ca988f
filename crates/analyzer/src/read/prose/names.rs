//! Finds the names in a text, by their spelling and by the index of known names, and joins those of one product.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::ranges::is_version;
use super::text::class::*;
use super::text::{Class, Text};
use crate::identify::names::catalogue::is_everyday;
use crate::identify::names::spelling::key;
use crate::identify::names::vendor::vendor_key;
use crate::{NameIndex, NameMatch, Ordinary, ProductName};

/// Words that are no part of a name that the index does not know, whatever their case.
const NO_NAME: Class = FUNCTION
    | FOREIGN
    | LABEL
    | FLAW
    | SECURITY
    | HARM
    | HURT
    | SAFE
    | FIX
    | FIXED
    | MOVE
    | RELEASE
    | REMEDY
    | ALL
    | NOT
    | AUX
    | UP_TO
    | BEFORE
    | FROM
    | SCORE
    | EXPLOITED
    | BREACH
    | TARGET
    | ATTACK
    | MALICIOUS;
const ECOSYSTEMS: [(&str, &str); 9] = [
    ("npm", "npm"),
    ("pypi", "pypi"),
    ("python", "pypi"),
    ("gem", "gem"),
    ("rubygems", "gem"),
    ("crate", "cargo"),
    ("maven", "maven"),
    ("nuget", "nuget"),
    ("packagist", "composer"),
];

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
    /// Whether the index knows it as a product.
    pub is_known: bool,
    /// Whether its name is no everyday word, or has its vendor before it.
    pub is_distinct: bool,
    pub mentions: usize,
}

#[derive(Default)]
pub(super) struct Names {
    pub names: Vec<Name>,
    pub products: Vec<Product>,
    /// Whether each token belongs to a name.
    pub named: Vec<bool>,
    by_key: HashMap<String, usize>,
}

impl Names {
    pub fn new(text: &Text<'_>, index: &NameIndex) -> Self {
        let headlines = text.sentences.iter().filter(|sentence| is_headline(text, sentence));
        let mut in_headline = vec![false; text.len()];
        headlines.flat_map(Range::clone).for_each(|at| in_headline[at] = true);
        let stands_out = |at: usize| text.has_capital(at) && !in_headline[at] && text.sentence(at).start < at;
        let proper: HashSet<&str> =
            (0..text.len()).filter(|&at| stands_out(at)).map(|at| text.raw(at)).collect();

        let mut named: Vec<bool> =
            (0..text.len()).map(|at| is_name_word(text, at, proper.contains(text.raw(at)))).collect();
        let mut known = Vec::new();
        for found in index.find(text.source) {
            let tokens = text.tokens_of(&found.bytes);
            if !tokens.is_empty() && is_meant(text, &tokens, &found, in_headline[tokens.start]) {
                named[tokens.clone()].fill(true);
                known.push((tokens, found));
            }
        }
        let vendors: HashMap<String, &str> = (known.iter().filter(|(_, found)| found.is_vendor))
            .map(|(tokens, _)| (vendor_key(text.slice(tokens)), text.slice(tokens)))
            .collect();

        let (mut names, mut at) = (Self { named, ..Self::default() }, 0);
        while at < text.len() {
            if !names.named[at] {
                at += 1;
                continue;
            }
            let known = &known[known.partition_point(|(tokens, _)| tokens.start < at)..];
            at = names.add(text, at, known, &vendors);
        }
        names
    }

    /// The name that holds a token.
    pub fn at(&self, token: usize) -> Option<&Name> {
        self.within(&(token..token.saturating_add(1))).first()
    }

    /// The names that overlap some tokens.
    pub fn within(&self, tokens: &Range<usize>) -> &[Name] {
        let rest = &self.names[self.names.partition_point(|name| name.tokens.end <= tokens.start)..];
        &rest[..rest.partition_point(|name| name.tokens.start < tokens.end)]
    }

    /// Files the name that starts at `start`, and gives the index after it.
    fn add(
        &mut self,
        text: &Text<'_>,
        start: usize,
        known: &[(Range<usize>, NameMatch)],
        vendors: &HashMap<String, &str>,
    ) -> usize {
        let joins = |at: usize| {
            let is_path = matches!(text.word(at), "/" | ":")
                && text.is_glued(at)
                && text.is_glued(at + 1)
                && !text.has_capital(at + 1);
            is_path && text.is_word(at + 1) && !text.word(at + 1).starts_with(char::is_numeric)
                || matches!(text.word(at), "&" | "_") && self.named.get(at + 1) == Some(&true)
        };
        let goes_on = |at: usize| self.named[at] || joins(at) || joins(at - 1) || is_model_number(text, at);
        let end = text.skip(start + 1, goes_on);
        let inside = || known.iter().take_while(|(tokens, _)| tokens.start < end);
        let best = inside()
            .filter(|(_, found)| found.is_product)
            .max_by_key(|(tokens, _)| (tokens.len(), tokens.start));
        let scoped = start - usize::from(text.back(start, 1) == "@" && text.is_glued(start));
        let mut spellings = vec![text.slice(&(scoped..end)).to_owned()];

        // "Secure Remote Gateway (SRG) 200", and "AP410 / AP420".
        let mut last = end;
        if text.word(end) == "(" && text.word(end + 2) == ")" && abbreviates(text.raw(end + 1), &spellings[0])
        {
            last = text.skip(end + 3, |at| is_model_number(text, at));
            let model =
                if last > end + 3 { format!(" {}", text.slice(&(end + 3..last))) } else { String::new() };
            spellings = vec![format!("{}{model}", spellings[0]), format!("{}{model}", text.raw(end + 1))];
        }
        let is_model = |at: usize| {
            text.word(at).contains(char::is_numeric) && !text.word(at).contains('.') && !text.is(at, NO_NAME)
        };
        while end - start > 1
            && is_model(last - 1)
            && is_model(last + 1)
            && text.skip(last, |at| matches!(text.word(at), "/" | "," | "and")) == last + 1
            && spellings.len() < 50
            && !text.has_capital(last + 2)
        {
            spellings.push(format!("{} {}", text.slice(&(start..end - 1)), text.raw(last + 1)));
            last += 2;
        }
        let is_ecosystem =
            |at: usize| ECOSYSTEMS.iter().any(|&(word, _)| word == text.word(at)) && text.is(at + 1, ADD_ON);
        let tail = text.skip(last, |at| text.is(at, KIND | ADD_ON) || is_ecosystem(at));
        if last == end
            && text.is(end, ADD_ON)
            && text.word(end).starts_with(['p', 't', 'e'])
            && !text.word(end).starts_with("pack")
            && tail > end
        {
            spellings[0] = text.slice(&(scoped..end + 1)).to_owned();
        }
        self.named[start..last].fill(true);
        if best.is_none() && (start..end).all(|at| text.is(at, KIND | ADD_ON | CHANNEL | NAMING)) {
            self.named[start..last].fill(false);
            return last;
        }

        let is_own_vendor =
            inside().any(|(tokens, found)| found.is_vendor && tokens.start == start && tokens.end < end);
        let vendor = best.and_then(|(_, found)| found.vendors.iter().find_map(|&vendor| vendors.get(vendor)));
        let around = text.before(start, 2).start..tail;
        let ecosystem = ECOSYSTEMS.iter().find(|(word, _)| {
            around.clone().any(|at| {
                text.word(at) == *word
                    && (text.is(at, ADD_ON) || text.is(at + 1, ADD_ON))
                    && !(start..end).contains(&at)
            })
        });
        // "Tomcat" is the "Apache Tomcat" of another sentence.
        let short = best
            .filter(|(tokens, _)| is_own_vendor && tokens.start > start)
            .map(|(tokens, _)| text.slice(&(tokens.start..end)));
        let keys: Vec<String> =
            spellings.iter().map(String::as_str).chain(short.filter(|_| vendor.is_some())).map(key).collect();
        let product =
            keys.iter().find_map(|key| self.by_key.get(key).copied()).unwrap_or(self.products.len());
        if product == self.products.len() {
            self.products.push(Product::default());
        }
        self.by_key.extend(keys.into_iter().map(|key| (key, product)));
        let entry = &mut self.products[product];
        spellings.retain(|spelling| {
            entry.name.names.len() < 60
                && !entry.name.names.iter().any(|name| name.eq_ignore_ascii_case(spelling))
        });
        entry.name.names.extend(spellings);
        entry.name.vendor = entry.name.vendor.take().or(vendor.map(|&vendor| vendor.to_owned()));
        entry.name.ecosystem = entry.name.ecosystem.take().or(ecosystem.map(|&(_, name)| name.to_owned()));
        entry.is_known |= best.is_some();
        entry.is_distinct |= is_own_vendor || best.is_some_and(|(_, found)| found.ordinary != Ordinary::Word);
        entry.mentions += 1;
        let is_host = self.is_host(text, start, end);
        self.names.push(Name { tokens: start..tail, product, is_host });
        tail
    }

    fn is_host(&self, text: &Text<'_>, start: usize, end: usize) -> bool {
        let is_system = text.is(start, SYSTEM) && end == start + 1;
        let lead = text.skip_back(start, |at| {
            text.word(at) == "the"
                || is_system
                    && (text.is(at, SYSTEM) || matches!(text.word(at), "," | "and" | "or" | "/" | ":"))
        });
        let earlier = lead.wrapping_sub(2);
        let is_target = text.is(earlier, FIX | FLAW | MOVE | ATTACK | REMEDY | RELEASE)
            && !text.is(earlier, LABEL)
            || text.is(end, FLAW);
        match text.back(lead, 1) {
            "for" => {
                !is_target && (is_system || text.is(earlier, ADD_ON | KIND) || self.at(earlier).is_some())
            }
            "on" | "under" => {
                !is_target && (is_system || matches!(text.word(earlier), "based" | "built" | "running"))
            }
            "in" => matches!(text.word(earlier), "written" | "implemented"),
            // "the Python package requests", "the WordPress plugin Foo".
            _ => {
                text.is(end, ADD_ON)
                    && self.named.get(end + 1) == Some(&true)
                    && text.sentence(end).end > end + 1
            }
        }
    }
}

/// Whether a sentence gives every word a capital, so that a capital shows nothing.
fn is_headline(text: &Text<'_>, sentence: &Range<usize>) -> bool {
    let mut long = sentence
        .clone()
        .take(30)
        .filter(|&at| text.is_word(at) && text.word(at).len() > 3 && !is_version(text, at));
    long.clone().any(|at| text.is(at, NO_NAME))
        && long.clone().count() >= 2
        && long.all(|at| text.has_capital(at) || text.is(at, FUNCTION))
}

/// Whether versions follow a name that ends before `at`.
fn has_versions(text: &Text<'_>, at: usize) -> bool {
    let next = text.skip(at, |at| {
        text.is(at, LABEL | KIND | ADD_ON | UP_TO | BEFORE | FROM | ALL)
            || matches!(text.word(at), "@" | ":" | "(" | "-")
    });
    is_version(text, next) && text.sentence(next).start < at
}

/// Whether a word is written as a name: it has a capital that its place does not explain, or is rare.
fn is_name_word(text: &Text<'_>, at: usize, is_proper: bool) -> bool {
    let word = text.word(at);
    if !text.is_word(at)
        || text.is(at, NO_NAME)
        || is_version(text, at)
        || !word.contains(|c: char| c.is_ascii_alphabetic())
        || word.contains("://")
        || word.starts_with("cwe-")
    {
        return false;
    }
    let is_rare =
        || word.split(['-', '.', '_']).any(|piece| !is_everyday(piece)) || word.contains(char::is_numeric);
    let is_labelled = text.back(at, 1) == ":" && text.is(at.wrapping_sub(2), NAMING)
        || text.back(at, 1) == "@" && !text.is_glued(at - 1);
    let is_pointed_at = || {
        has_versions(text, at + 1)
            || text.is(at + 1, ADD_ON)
            || text.word(at + 1) == "/" && text.word(at).contains('.')
    };
    is_proper
        || is_labelled
        || if text.has_capital(at) {
            is_rare()
                || has_versions(text, at + 1)
                    && !text.is(at, KIND | ADD_ON)
                    && text.block(at).tokens.len() < 12
                    && text.word(at + 1) != ":"
        } else {
            is_pointed_at() && is_rare()
        }
}

/// Whether words that spell a known name are meant as one.
fn is_meant(text: &Text<'_>, tokens: &Range<usize>, found: &NameMatch, is_in_headline: bool) -> bool {
    let (start, end) = (tokens.start, tokens.end);
    let is_whole =
        key(text.slice(tokens)) == key(&text.source[found.bytes.clone()]) && text.sentence(start).end >= end;
    let is_path = text.back(start, 1) == "/" && text.is_glued(start) && !text.has_capital(start);
    let is_cue =
        tokens.clone().all(|at| text.is(at, NO_NAME) || !text.word(at).contains(char::is_alphabetic));
    let is_pointed_at = || {
        let follows_flaw = text.back(start, 1) == "in"
            && text.is(start.wrapping_sub(2), FLAW)
            && (!text.is_word(end) || text.is(end, NO_NAME));
        has_versions(text, end)
            || follows_flaw
            || start == 0 && text.is(end, AUX)
            || text.is(end, ADD_ON) && found.well_known
    };
    is_whole
        && !is_path
        && !is_cue
        && match found.ordinary {
            Ordinary::Rare => true,
            Ordinary::Word if is_in_headline => found.well_known || is_pointed_at(),
            _ => {
                text.has_capital(start)
                    && (found.well_known || text.sentence(start).start < start || tokens.len() > 1)
                    || is_pointed_at()
            }
        }
}

/// Whether the number after a name is a model's, as in "NVR 504: 2.3" or "SRG 200 series", and no version.
fn is_model_number(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    let next = text.skip(at + 1, |at| text.is(at, LABEL | KIND | UP_TO | BEFORE) || text.word(at) == ":");
    let has_other_numbers =
        is_version(text, next) && text.word(next).trim_start_matches('v').split('.').next() != Some(word);
    let is_listed = text.word(at + 1) == "/" && word.len() > 2;
    word.parse::<u32>().is_ok() && (has_other_numbers || is_listed || text.word(at + 1) == "series")
}

fn abbreviates(short: &str, long: &str) -> bool {
    let mut letters = long.chars().map(|letter| letter.to_ascii_lowercase());
    let is_drawn = short.chars().all(|wanted| letters.any(|letter| letter == wanted.to_ascii_lowercase()));
    is_drawn && short.matches(char::is_uppercase).count() > 1
}
