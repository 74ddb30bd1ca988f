//! Marks a CVE description from its record's products and ranges, where the two plainly agree.
//!
//! It follows the people who labelled the sentences: a product takes its vendor, and is marked where it has
//! versions; a version takes its range words, but not a leading "version".

use std::ops::Range;

use foldhash::HashSet;
use serde_json::Value;

use crate::Kind;
use crate::identify::names::{KINDS, for_each_run, join, key, vendor_key, words};
use crate::read::range::{LABELS, Phrase, phrases};
use crate::read::text::{Text, Words, starts_numeric};

/// Words after which a name starts. Any other word may be a part of the name that the record lacks.
static BEFORE_NAME: Words = Words::new(
    "in the of affects affect affecting affected and or for on with to that repository package , . : ; ( ) ` \" ' * - a an \
     from by some all upgrade using when as",
);
static AFTER_NAME: Words = Words::new(", : ( ) ` \" ' all in is are for wordpress affecting with");

/// The spans of a description in bytes, or `None` if any of it is in doubt.
pub(super) fn label(description: &str, affected: &Value) -> Option<Vec<(Kind, Range<usize>)>> {
    let text = Text::new(description);
    let names = find_names(&text, affected.as_array()?);
    let named = |at: usize| names.iter().any(|name| name.contains(&at));
    let ends_name = |at: usize| names.iter().any(|name| name.end == at);

    let mut versions = Vec::new();
    for phrase in phrases(&text, &named, &|_| false) {
        let lead = lead_start(&text, phrase.anchor);
        let follows_name = (lead..=phrase.anchor).any(ends_name);
        let follows_stranger =
            !follows_name && text.has_capital(lead.wrapping_sub(1)) && lead + 2 > phrase.anchor;
        if follows_name || phrase.is_plain && !follows_stranger {
            versions.push(phrase);
        }
    }
    let recorded = affected.to_string().to_lowercase();
    let mut ends = versions.iter().flat_map(|phrase| &phrase.spans).flat_map(|(span, _)| span.ends());
    let agrees = ends.any(|end| recorded.contains(end.trim_start_matches('v')));
    let is_marked = |at: usize| named(at) || versions.iter().any(|phrase| phrase.tokens.contains(&at));
    let is_loose = |at: usize| {
        let is_score = (1..4).any(|steps| matches!(text.back(at, steps), "cvss" | "score"));
        let is_range_word = matches!(text.word(at), "prior" | "earlier" | "before");
        (starts_numeric(text.word(at)) && text.word(at).contains('.') && !is_score || is_range_word)
            && !is_marked(at)
    };
    if !agrees || (0..text.len()).any(is_loose) {
        return None;
    }

    let has_versions = |name: &&Range<usize>| {
        let sentence = text.sentence(name.start);
        versions.iter().any(|phrase| sentence.contains(&phrase.tokens.start))
    };
    let mut products: Vec<&Range<usize>> = names.iter().filter(has_versions).collect();
    if products.is_empty() {
        products.push(names.first()?);
    }
    let is_whole = |name: &&Range<usize>| {
        let next = text.word(name.end);
        (name.start == 0 || BEFORE_NAME.has(text.back(name.start, 1)))
            && (!text.has_capital(name.end) || is_marked(name.end) || is_lead(next))
    };
    if !products.iter().all(is_whole) || versions.iter().any(|phrase| phrase.tokens.clone().any(named)) {
        return None;
    }
    let products = products.into_iter().map(|name| (Kind::Product, text.bytes(name)));
    let versions = versions.iter().flat_map(|phrase| pieces(&text, phrase));
    Some(products.chain(versions.map(|piece| (Kind::Version, text.bytes(&piece)))).collect())
}

fn is_lead(word: &str) -> bool {
    AFTER_NAME.has(word) || LABELS.has(word) || KINDS.has(word)
}

/// The start of the words that lead up to a version: "plugin for WordPress, in versions".
fn lead_start(text: &Text<'_>, at: usize) -> usize {
    at - (1..=at).take_while(|&steps| is_lead(text.back(at, steps))).count()
}

/// A phrase cut at the commas between its spans.
fn pieces(text: &Text<'_>, phrase: &Phrase) -> Vec<Range<usize>> {
    let mut pieces: Vec<Range<usize>> = Vec::new();
    for (_, tokens) in &phrase.spans {
        match pieces.last_mut() {
            Some(last) if last.end + 1 == tokens.start && text.is_word(last.end) => last.end = tokens.end,
            Some(_) if text.back(tokens.start, 1) == "and" => pieces.push(tokens.start - 1..tokens.end),
            _ => pieces.push(tokens.clone()),
        }
    }
    pieces
}

/// The longest runs that spell a recorded product, with or without its vendor.
fn find_names(text: &Text<'_>, affected: &[Value]) -> Vec<Range<usize>> {
    let mut keys = HashSet::default();
    for entry in affected {
        let field = |name: &str| entry[name].as_str().unwrap_or_default();
        let mut product: Vec<&str> = words(field("product")).collect();
        if product.len() > 1 {
            product.pop_if(|last| matches!(*last, "firmware" | "Firmware"));
        }
        let product = join(product);
        if product.len() > 2 {
            let vendors = [String::new(), key(field("vendor")), vendor_key(field("vendor"))];
            keys.extend(vendors.map(|vendor| vendor + &product));
        }
    }
    let longest = keys.iter().map(|key: &String| key.len()).max().unwrap_or(0);
    let mut names: Vec<Range<usize>> = Vec::new();
    for_each_run(
        text,
        |key| key.len() <= longest,
        |run, key| match names.last_mut() {
            _ if !keys.contains(key) => {}
            Some(last) if last.start == run.start => *last = run,
            Some(last) if last.end > run.start => {}
            _ => names.push(run),
        },
    );
    names
}
