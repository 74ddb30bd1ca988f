//! Finds the names in a text, by their spelling and by the index of known names, and joins those of one product.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::ranges::{is_stage, is_version};
use super::text::class::*;
use super::text::{Class, Text};
use crate::identify::names::catalogue::{is_everyday, is_large_vendor};
use crate::identify::names::spelling::key;
use crate::identify::names::vendor::vendor_key;
use crate::{NameIndex, NameMatch, Ordinary, ProductName};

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
    /// Whether its name is no everyday word, or has its vendor before it.
    pub is_distinct: bool,
    /// Whether it is the name of a vendor with many products.
    pub is_vendor: bool,
    /// Whether it is unknown and made of everyday words, and so may be no name at all.
    pub is_plain: bool,
    pub mentions: usize,
}

type Known = (Range<usize>, NameMatch);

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
        let mut in_headline = vec![false; text.len()];
        for sentence in &text.sentences {
            in_headline[sentence.clone()].fill(is_headline(text, sentence));
        }
        // A feed's summary may repeat its title.
        let title = text.slice(&text.sentences[0]);
        if let Some(start) = text.source.rfind(title).filter(|_| in_headline[0]) {
            in_headline[text.tokens_of(&(start..start + title.len()))].fill(true);
        }
        let stands_out =
            |&at: &usize| text.has_capital(at) && !in_headline[at] && text.sentence(at).start < at;
        let proper: HashSet<&str> = (0..text.len()).filter(stands_out).map(|at| text.raw(at)).collect();
        let named = (0..text.len()).map(|at| is_name_word(text, at, &proper)).collect();
        let mut names = Self { named, ..Self::default() };

        for at in marked.iter().flat_map(|bytes| text.tokens_of(bytes)) {
            names.named[at] |= text.word(at).starts_with(char::is_alphabetic)
                && !text.is(at, NO_NAME | KIND | ADD_ON)
                && !is_of_version(text, at);
        }

        for at in (0..text.len()).filter(|&at| text.is_word(at) && listed_end(text, at).is_some()) {
            names.named[at] = true;
        }

        let mut known: Vec<Known> = Vec::new();
        for found in index.find(text.source) {
            let tokens = text.tokens_of(&found.bytes);
            if !tokens.is_empty() && is_meant(text, &tokens, &found, in_headline[tokens.start]) {
                names.named[tokens.clone()].fill(true);
                if found.is_vendor
                    && !text.is(tokens.start, HOST)
                    && is_large_vendor(&vendor_key(text.slice(&tokens)))
                {
                    names.vendors.insert(vendor_key(text.slice(&tokens)), text.slice(&tokens).to_owned());
                }
                known.push((tokens, found));
            }
        }
        let mut at = 0;
        while let Some(start) = (at..text.len()).find(|&at| names.named[at]) {
            let end = names.run_end(text, start, in_headline[start]);
            let first = known.partition_point(|(tokens, _)| tokens.start < start);
            let count = known[first..].partition_point(|(tokens, _)| tokens.start < end);
            at = names.add(text, start..end, &known[first..first + count]);
        }

        names
    }

    /// The name that holds a token.
    pub fn at(&self, token: usize) -> Option<&Name> {
        let name = self.names.get(self.names.partition_point(|name| name.tokens.end <= token))?;
        name.tokens.contains(&token).then_some(name)
    }

    /// The end of the run of words that starts a name.
    fn run_end(&self, text: &Text<'_>, start: usize, is_in_headline: bool) -> usize {
        if let Some(end) = listed_end(text, start) {
            return end;
        }
        // All that stands before the colon of "Foo (model 2) - Gateway: < 1.2" is its name.
        let colon =
            text.skip(start + 1, |at| text.word(at) != ":" && !text.is(at, CUES) && !is_version(text, at));
        if text.block(start).tokens.start == start && text.word(colon) == ":" && has_versions(text, colon) {
            return colon;
        }
        let is_path = |at: usize| {
            let is_glued = text.is_glued(at)
                && text.is_glued(at + 1)
                && (!text.has_capital(at + 1) || text.word(start).contains('.') && !text.has_capital(start));
            matches!(text.word(at), "/" | ":")
                && is_glued
                && text.word(at + 1).starts_with(char::is_alphabetic)
        };
        text.skip(start + 1, |at| {
            let is_capital =
                text.has_capital(at) && (!is_in_headline || text.is(at, ADD_ON)) && !is_version(text, at);
            let is_joint = text.word(at) == "&" && self.named.get(at + 1) == Some(&true);
            self.named[at]
                || is_capital && !text.is(at, CUES) && text.is_word(at) && !text.word(at).contains("://")
                || is_joint
                || is_path(at)
                || is_path(at - 1)
                || is_model_number(text, at)
        })
    }

    /// Files the name that a run of words gives, and returns the index after it.
    fn add(&mut self, text: &Text<'_>, run: Range<usize>, known: &[Known]) -> usize {
        let start = run.start;
        // The name in "Foo WordPress plugin" is Foo.
        let is_kind = |at: usize| {
            text.is(at, HOST) && text.is(at + 1, ADD_ON)
                || text.is(at, KIND | ADD_ON) && !text.has_capital(at)
        };
        let known_end =
            known.iter().filter(|(tokens, _)| !is_kind(tokens.start)).map(|(tokens, _)| tokens.end).max();
        let end = text.skip_back(run.end - 1, is_kind) + usize::from(!is_kind(run.end - 1));
        let end = if is_kind(run.end - 1) { end } else { run.end }
            .max(known_end.unwrap_or(0))
            .clamp(start + 1, run.end);
        let products = known.iter().filter(|(tokens, found)| found.is_product && tokens.start < end);
        let best =
            products.max_by_key(|(tokens, found)| (tokens.end == end && found.well_known, tokens.len()));
        if best.is_none() && (start..end).all(|at| text.is(at, KIND | ADD_ON | NAMING)) {
            self.named[run.clone()].fill(false);
            return run.end;
        }
        let (mut spellings, last) = spellings(text, start..end);
        let (title_end, tail) = tail(text, last.max(run.end));
        spellings.extend(title_end.map(|title_end| text.slice(&(start..title_end)).to_owned()));
        self.named[start..last].fill(true);

        let is_known = best.is_some_and(|(_, found)| found.well_known || found.ordinary == Ordinary::Rare);
        let maker =
            known.iter().find(|(tokens, found)| found.is_vendor && tokens.start == start && tokens.end < end);
        let mut vendor = None;
        match best {
            // "Tomcat" is the "Apache Tomcat" of another sentence.
            Some((tokens, found))
                if tokens.start > start
                    && is_known
                    && (maker.is_some() || found.ordinary != Ordinary::Word) =>
            {
                spellings.push(text.slice(&(tokens.start..end)).to_owned());
                vendor = maker
                    .filter(|(maker, _)| maker.end == tokens.start)
                    .map(|(maker, _)| text.slice(maker).to_owned());
            }
            // Only the vendor tells Cisco's IOS from Apple's iOS.
            Some((_, found))
                if maker.is_none() && (found.ordinary == Ordinary::Word || found.vendors.len() > 1) =>
            {
                let others = found.vendors.iter().filter(|&&vendor| vendor != key(&spellings[0]));
                vendor = others.into_iter().find_map(|&vendor| self.vendors.get(vendor)).cloned();
            }
            _ => {}
        }
        if vendor.is_none() && maker.is_none() && listed_end(text, start).is_some() {
            vendor = listed_vendor(text, &run);
        }
        // "The Git plugin" is not Git.
        if end == start + 1
            && is_known
            && best.is_some_and(|(_, found)| found.vendors.len() > 1)
            && text.word(end).starts_with("plug")
        {
            spellings[0] = text.slice(&(start..end + 1)).to_owned();
        }
        let ecosystem = (text.before(start, 2).chain(end..tail)).find_map(|at| ecosystem(text, at));
        let is_vendor = self.vendors.contains_key(&vendor_key(&spellings[0]))
            && text.word(end) != "is"
            && !best.is_some_and(|(_, found)| found.well_known);
        let product =
            self.file(ProductName { vendor, names: spellings, ecosystem, ..ProductName::default() });
        let entry = &mut self.products[product];
        // "Solr ReplicationHandler" is only a part of a known product.
        entry.is_known |= is_known
            && best.is_some_and(|(tokens, _)| {
                tokens.end + 1 >= end && (tokens.end >= end || text.word(end - 1).len() < 8)
            });
        entry.is_plain =
            best.is_none() && text.slice(&(start..end)).to_lowercase().split([' ', '-']).all(is_everyday);
        entry.is_vendor = is_vendor;
        entry.is_distinct |=
            maker.is_some() || best.is_some_and(|(_, found)| is_known && found.ordinary != Ordinary::Word);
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

/// The end of the name in the CVE program's template, "This issue affects Foo: before 1.2", if one starts here.
fn listed_end(text: &Text<'_>, start: usize) -> Option<usize> {
    if (text.back(start, 2), text.back(start, 1)) != ("issue", "affects") || text.is(start, LABEL) {
        return None;
    }
    let opens_range = |at: usize| text.word(at) == ":" && text.is(at + 1, FROM | UP_TO | BEFORE);
    let end = text.skip(start, |at| !opens_range(at) && !is_version(text, at));
    let is_sentence = text.has(&(start..end), LABEL | AUX) && !text.has_capital(start);
    (end > start && opens_range(end) && !is_sentence).then_some(end)
}

/// The vendor in that template's first sentence: "A flaw in Acme Foo allows…".
fn listed_vendor(text: &Text<'_>, name: &Range<usize>) -> Option<String> {
    let before = text.source[..text.bytes(name).start].get(..text.bytes(name).start.min(1000))?;
    let (_, rest) = before.split_once("ulnerability in ")?;
    let (vendor, _) = rest.rsplit_once(text.slice(name))?;
    Some(vendor.trim().to_owned()).filter(|vendor| (1..60).contains(&vendor.len()))
}

/// A name's spellings, and the index after them: "Secure Remote Gateway (SRG) 200" gives two, as does "AP410 / AP420".
fn spellings(text: &Text<'_>, Range { start, end }: Range<usize>) -> (Vec<String>, usize) {
    let scoped = start - usize::from(text.back(start, 1) == "@" && text.is_glued(start));
    let name = text.slice(&(scoped..end));
    if text.word(end) == "(" && text.word(end + 2) == ")" && abbreviates(text.raw(end + 1), name) {
        let has_model = is_model_number(text, end + 3);
        let model = if has_model { format!(" {}", text.raw(end + 3)) } else { String::new() };
        return (
            vec![format!("{name}{model}"), format!("{}{model}", text.raw(end + 1))],
            end + 3 + usize::from(has_model),
        );
    }
    let is_model = |at: usize| {
        text.word(at).contains(char::is_numeric) && !is_version(text, at) && !text.is(at, NO_NAME)
    };
    let is_listed =
        |at: usize| matches!(text.word(at), "/" | "," | "and") && is_model(at - 1) && is_model(at + 1);
    let (mut spellings, mut last) = (vec![name.to_owned()], end);
    while end - start > 1
        && is_listed(last)
        && !text.has_capital(last + 2)
        && text.sentence(start).end > last + 1
    {
        spellings.push(format!("{} {}", text.slice(&(start..end - 1)), text.raw(last + 1)));
        last += 2;
    }
    (spellings, last)
}

/// The index after a name's subtitle, if it has one, and after all the words that describe it: its subtitle, a
/// remark in brackets and its kind.
fn tail(text: &Text<'_>, end: usize) -> (Option<usize>, usize) {
    let describes = |at: usize| !text.is(at, AUX | FLAW | HURT | FIXED | FIX) && !is_version(text, at);
    let is_add_on = |at: usize| {
        text.is(at, ADD_ON) && !text.has_capital(at) && text.word(at + 1) == "for" && text.is(at + 2, HOST)
    };
    let has_range = |at: usize| {
        text.is(at + usize::from(text.word(at) == ":"), UP_TO | BEFORE)
            || text.is(at, LABEL) && is_version(text, at + 1)
    };
    let subtitle = text.skip(end, |at| describes(at) && !is_add_on(at) && !has_range(at));
    let close = text.skip(end, |at| describes(at) && text.word(at) != ")");
    let has_subtitle = match text.word(end) {
        "–" | "—" | "-" | "!" => {
            is_add_on(subtitle)
                || has_range(subtitle)
                    && subtitle > end + 1
                    && (text.has_capital(subtitle - 1) || text.is(subtitle - 1, ADD_ON))
        }
        ":" if has_range(subtitle) => subtitle > end + 2 && text.is(subtitle - 1, ADD_ON),
        "(" | ":" | "for" => is_add_on(subtitle),
        _ => false,
    };
    let has_remark = text.word(end) == "(" && text.word(close) == ")" && text.sentence(close).start < end;
    let end = if has_subtitle {
        subtitle
    } else if has_remark {
        close + 1
    } else {
        end
    };
    let is_kind = |at| text.is(at, KIND | ADD_ON) || text.is(at, HOST) && text.is(at + 1, ADD_ON);
    (has_subtitle.then_some(subtitle), text.skip(end, is_kind))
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

/// Whether a sentence gives every word a capital, so that a capital shows nothing.
fn is_headline(text: &Text<'_>, sentence: &Range<usize>) -> bool {
    let mut long = sentence
        .clone()
        .take(30)
        .filter(|&at| text.is_word(at) && text.word(at).len() > 3 && !is_version(text, at));
    text.has(sentence, NO_NAME & !FUNCTION)
        && long.clone().count() >= 2
        && long.all(|at| text.has_capital(at) || text.is(at, FUNCTION))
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

/// Whether a word is written as a name: it has a capital that its place does not explain, or is rare.
fn is_name_word(text: &Text<'_>, at: usize, proper: &HashSet<&str>) -> bool {
    let word = text.word(at);
    let is_other = text.is(at, NO_NAME) || word.contains([' ', '/']) || is_identifier(word);
    if !text.is_word(at)
        || is_other
        || !word.contains(|c: char| c.is_ascii_alphabetic())
        || is_of_version(text, at)
    {
        return false;
    }
    let is_rare =
        || word.contains(char::is_numeric) || word.split(['-', '.', '_']).any(|piece| !is_everyday(piece));
    let is_labelled = text.back(at, 1) == ":" && text.is(at.wrapping_sub(2), NAMING);
    let is_scoped =
        text.back(at, 1) == "@" && text.word(at + 1) == "/" || word.contains('.') && text.word(at + 1) == "/";
    let is_updated = text.follows(at, MOVE) && text.word(at + 1) == "to";
    let lead = text.skip_back(at, |at| text.word(at) == "the");
    let is_flawed = text.back(lead, 1) == "in"
        && text.is(lead.wrapping_sub(2), SECURITY)
        && word.contains(char::is_numeric)
        || at == 0 && text.word(1) == "is";
    let is_pointed_at = || {
        is_updated
            || is_flawed
            || has_versions(text, at + 1)
            || text.is(at + 1, ADD_ON)
            || text.is(at + 2, ADD_ON) && text.is(at + 1, HOST)
    };
    match text.has_capital(at) {
        _ if is_labelled || is_scoped => true,
        true => {
            proper.contains(text.raw(at))
                || is_rare()
                || is_version(text, at + 1) && text.block(at).tokens.len() < 12
        }
        false => !text.is(at, KIND | ADD_ON) && is_pointed_at() && is_rare(),
    }
}

/// Whether a word is an id such as CWE-79 or GO-2024-2574.
fn is_identifier(word: &str) -> bool {
    word.starts_with("cwe-")
        || word.split('-').rev().skip(1).any(|part| part.len() == 4 && part.starts_with("20"))
}

fn is_of_version(text: &Text<'_>, at: usize) -> bool {
    is_version(text, at)
        || is_stage(text, at)
            && (text.back(at, 1).contains(char::is_numeric) || text.follows(at, BEFORE | UP_TO))
}

/// Whether words that spell a known name are meant as one.
fn is_meant(text: &Text<'_>, tokens: &Range<usize>, found: &NameMatch, is_in_headline: bool) -> bool {
    let Range { start, end } = *tokens;
    let is_whole =
        text.sentence(start).end >= end && key(text.slice(tokens)) == key(&text.source[found.bytes.clone()]);
    let is_path = text.back(start, 1) == "/" && text.is_glued(start) && !text.has_capital(start);
    let is_other = |at| {
        text.is(at, NO_NAME | KIND | ADD_ON)
            || is_of_version(text, at)
            || !text.word(at).contains(char::is_alphabetic)
    };
    // The index joins words freely, so that "pro: to" spells Proto.
    let is_loose = !found.well_known
        && end - start > 1
        && tokens.clone().any(|at| text.word(at) == ":" || text.is(at, FUNCTION) && at + 1 == end);
    if !is_whole
        || is_loose
        || is_path
        || tokens.clone().all(is_other) && !(found.well_known && end - start > 1)
    {
        return false;
    }
    let follows_flaw = text.back(start, 1) == "in"
        && text.is(start.wrapping_sub(2), FLAW)
        && (!text.is_word(end) || text.is(end, NO_NAME));
    let is_defined = start == 0 && text.is(end, AUX);
    let is_add_on = text.is(end, ADD_ON) || text.is(end, HOST) && text.is(end + 1, ADD_ON);
    let stands_out = match found.ordinary {
        // "The 7-Zip archiver" ends with a plain noun, whatever the catalogue has of that name.
        Ordinary::Rare => {
            found.well_known || text.has_capital(start) || !text.has_capital(start.wrapping_sub(1))
        }
        _ if found.well_known && text.slice(tokens).contains(char::is_numeric) => true,
        Ordinary::Word if is_in_headline || text.sentence(start).start == start => {
            found.well_known && text.has_capital(start)
        }
        _ => text.has_capital(start),
    };
    let is_updated = text.follows(start, MOVE) && text.word(end) == "to";
    stands_out
        || has_versions(text, end)
        || found.well_known && (is_updated || follows_flaw || is_defined || is_add_on)
}

/// Whether the number after a name is a model's, as in "NVR 504: 2.3" or "SRG 200 series", and no version.
fn is_model_number(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    let next = text.skip(at + 1, |at| text.is(at, LABEL | KIND | UP_TO | BEFORE) || text.word(at) == ":");
    let major = text.word(next).trim_start_matches('v').split('.').next();
    let is_listed = text.word(at + 1) == "/" && word.len() > 2;
    word.parse::<u32>().is_ok()
        && (is_version(text, next) && major != Some(word) || is_listed || text.word(at + 1) == "series")
}

fn abbreviates(short: &str, long: &str) -> bool {
    let mut letters = long.chars().map(|letter| letter.to_ascii_lowercase());
    let is_drawn = short.chars().all(|wanted| letters.any(|letter| letter == wanted.to_ascii_lowercase()));
    is_drawn && short.matches(char::is_uppercase).count() > 1
}
