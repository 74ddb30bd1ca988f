//! Which words of a text are meant as names.

use std::ops::Range;

use foldhash::HashSet;

use super::{Known, NO_NAME, extent, has_versions};
use crate::identify::names::catalogue::is_everyday;
use crate::identify::names::spelling::key;
use crate::read::prose::ranges::{is_stage, is_version};
use crate::read::prose::text::Text;
use crate::read::prose::text::class::*;
use crate::{NameIndex, NameMatch, Ordinary};

/// Whether each token stands in a sentence that gives every word a capital, so that a capital shows nothing.
pub(super) fn in_headlines(text: &Text<'_>) -> Vec<bool> {
    let mut in_headline = vec![false; text.len()];
    for sentence in &text.sentences {
        in_headline[sentence.clone()].fill(is_headline(text, sentence));
    }
    // A feed's summary may repeat its title.
    let title = text.slice(&text.sentences[0]);
    if let Some(start) = text.source.rfind(title).filter(|_| in_headline[0]) {
        in_headline[text.tokens_of(&(start..start + title.len()))].fill(true);
    }
    in_headline
}

fn is_headline(text: &Text<'_>, sentence: &Range<usize>) -> bool {
    let is_long = |&at: &usize| text.is_word(at) && text.word(at).len() > 3 && !is_version(text, at);
    let mut long = sentence.clone().take(30).filter(is_long);
    text.has(sentence, NO_NAME & !FUNCTION)
        && long.clone().count() >= 2
        && long.all(|at| text.has_capital(at) || text.is(at, FUNCTION))
}

/// The words that have a capital in a place that does not explain it.
pub(super) fn proper<'a>(text: &Text<'a>, in_headline: &[bool]) -> HashSet<&'a str> {
    let stands_out = |&at: &usize| text.has_capital(at) && !in_headline[at] && text.sentence(at).start < at;
    (0..text.len()).filter(stands_out).map(|at| text.raw(at)).collect()
}

/// Whether each token is written as a name, or lies in the bytes that a span head `marked`.
pub(super) fn named(text: &Text<'_>, proper: &HashSet<&str>, marked: &[Range<usize>]) -> Vec<bool> {
    let opens_template = |at: usize| text.is_word(at) && extent::template_end(text, at).is_some();
    let mut named: Vec<bool> =
        (0..text.len()).map(|at| is_name_word(text, at, proper) || opens_template(at)).collect();
    for at in marked.iter().flat_map(|bytes| text.tokens_of(bytes)) {
        named[at] |= text.word(at).starts_with(char::is_alphabetic)
            && !text.is(at, NO_NAME | KIND | ADD_ON)
            && !is_of_version(text, at);
    }
    named
}

/// Whether a word is written as a name: it has a capital that its place does not explain, or is rare.
fn is_name_word(text: &Text<'_>, at: usize, proper: &HashSet<&str>) -> bool {
    let word = text.word(at);
    let has_letters = text.is_word(at) && word.contains(|c: char| c.is_ascii_alphabetic());
    let is_other = text.is(at, NO_NAME) || word.contains([' ', '/']) || is_identifier(word);
    if !has_letters || is_other || is_of_version(text, at) {
        return false;
    }
    let is_labelled = text.back(at, 1) == ":" && text.is(at.wrapping_sub(2), NAMING);
    let is_scope = text.word(at + 1) == "/" && (text.back(at, 1) == "@" || word.contains('.'));
    let is_rare =
        || word.contains(char::is_numeric) || word.split(['-', '.', '_']).any(|piece| !is_everyday(piece));
    if is_labelled || is_scope {
        true
    } else if text.has_capital(at) {
        let is_listed = is_version(text, at + 1) && text.block(at).tokens.len() < 12;
        proper.contains(text.raw(at)) || is_listed || is_rare()
    } else {
        !text.is(at, KIND | ADD_ON) && is_pointed_at(text, at) && is_rare()
    }
}

/// Whether the words around one in lower case show it to be a product.
fn is_pointed_at(text: &Text<'_>, at: usize) -> bool {
    let lead = text.skip_back(at, |at| text.word(at) == "the");
    let follows_flaw = text.back(lead, 1) == "in" && text.is(lead.wrapping_sub(2), SECURITY);
    follows_flaw && text.word(at).contains(char::is_numeric)
        || at == 0 && text.word(1) == "is"
        || has_versions(text, at + 1)
        || is_updated_or_added(text, &(at..at + 1))
}

/// "Update frob to…", and "the frob plugin".
fn is_updated_or_added(text: &Text<'_>, name: &Range<usize>) -> bool {
    text.follows(name.start, MOVE) && text.word(name.end) == "to"
        || text.is(name.end, ADD_ON)
        || extent::is_hosted_add_on(text, name.end)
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

/// The names of the index that the text means as names, in order.
pub(super) fn known(
    text: &Text<'_>,
    index: &NameIndex,
    in_headline: &[bool],
    proper: &HashSet<&str>,
) -> Vec<Known> {
    let found = index.find(text.source).into_iter();
    let found = found.map(|entry| Known { tokens: text.tokens_of(&entry.bytes), entry });
    let is_meant = |Known { tokens, entry }: &Known| {
        !tokens.is_empty()
            && is_spelt(text, tokens, entry)
            && stands_out(
                text,
                tokens,
                entry,
                in_headline[tokens.start] || text.sentence(tokens.start).start == tokens.start,
                proper,
            )
    };
    found.filter(is_meant).collect()
}

/// Whether some tokens really spell a name that the index found among them.
fn is_spelt(text: &Text<'_>, tokens: &Range<usize>, entry: &NameMatch) -> bool {
    let Range { start, end } = *tokens;
    let is_whole =
        text.sentence(start).end >= end && key(text.slice(tokens)) == key(&text.source[entry.bytes.clone()]);
    let is_path = text.back(start, 1) == "/" && text.is_glued(start) && !text.has_capital(start);
    if !is_whole || is_path {
        return false;
    }
    let is_other = |at| {
        text.is(at, NO_NAME | KIND | ADD_ON)
            || is_of_version(text, at)
            || !text.word(at).contains(char::is_alphabetic)
    };
    // The index joins words freely, so that "pro: to" spells Proto.
    let is_loose = tokens.len() > 1 && (text.has_word(tokens, &[":"]) || text.is(end - 1, FUNCTION));
    entry.well_known && tokens.len() > 1 || !is_loose && !tokens.clone().all(is_other)
}

/// Whether a known name's letters or neighbours show that it is no ordinary word here. `needs_capital`
/// says that any word would have a capital in its place.
fn stands_out(
    text: &Text<'_>,
    tokens: &Range<usize>,
    entry: &NameMatch,
    needs_capital: bool,
    proper: &HashSet<&str>,
) -> bool {
    let Range { start, end } = *tokens;
    let by_letters = match entry.ordinary {
        // "The 7-Zip archiver" ends with a plain noun, whatever the catalogue has of that name.
        Ordinary::Rare => {
            entry.well_known || text.has_capital(start) || !text.has_capital(start.wrapping_sub(1))
        }
        _ if entry.well_known && text.slice(tokens).contains(char::is_numeric) => true,
        Ordinary::Word if needs_capital => {
            entry.well_known && text.has_capital(start) || proper.contains(text.raw(start))
        }
        _ => text.has_capital(start),
    };
    let follows_flaw = text.back(start, 1) == "in"
        && text.is(start.wrapping_sub(2), FLAW)
        && (!text.is_word(end) || text.is(end, NO_NAME));
    let is_defined = start == 0 && text.is(end, AUX);
    by_letters
        || has_versions(text, end)
        || follows_flaw && text.word(start).contains('-')
        || entry.well_known && (follows_flaw || is_defined || is_updated_or_added(text, tokens))
}
