//! A text's title and first lines, as the terms that it is compared by.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashSet;

use crate::search::is_unspaced;

const BODY_CHARS: usize = 500;
/// A title with more than this share of capitalised words is in title case, where a capital marks no name.
const TITLE_CASE: f32 = 0.8;

static COMMON: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let lines = include_str!("common-words.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).map(stem).collect()
});

/// How one text uses a term.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub in_title: bool,
    pub in_body: bool,
    /// Written as a name is: with a capital that no rule of style explains.
    pub as_name: bool,
    pub in_lower_case: bool,
}

/// The terms of a title and of the start of its text.
pub(super) fn terms(title: &str, text: &str) -> BTreeMap<String, Usage> {
    let body = text.trim_start().strip_prefix(title).unwrap_or(text);
    let body: String = body.chars().take(BODY_CHARS).collect();
    let mut terms: BTreeMap<String, Usage> = BTreeMap::new();
    for (part, is_title) in [(title, true), (&body, false)] {
        let words = words(part);
        let capitals_count = !(is_title && is_title_case(&words));
        for Word { text, starts_sentence } in words {
            let usage = terms.entry(stem(text)).or_default();
            let is_capitalised = text.starts_with(char::is_uppercase);
            let has_inner_capital = text.chars().skip(1).any(char::is_uppercase);
            usage.in_title |= is_title;
            usage.in_body |= !is_title;
            usage.as_name |= has_inner_capital || (is_capitalised && capitals_count && !starts_sentence);
            usage.in_lower_case |= !has_inner_capital && text.starts_with(char::is_lowercase);
        }
    }
    terms
}

/// Whether a term says nothing of which event is meant.
pub(super) fn is_common(term: &str) -> bool {
    COMMON.contains(term)
}

struct Word<'a> {
    text: &'a str,
    starts_sentence: bool,
}

/// Words of two characters or more, without flaws' ids. A number keeps its points, and a script without spaces
/// gives each pair of characters.
fn words(text: &str) -> Vec<Word<'_>> {
    let (mut words, mut starts_sentence) = (Vec::new(), true);
    for chunk in text.split_whitespace() {
        if !chunk.contains("CVE-") || chunk.contains(is_unspaced) {
            let is_number = !chunk.contains(char::is_alphabetic);
            let parts = chunk.split(|c: char| !(c.is_alphanumeric() || is_number && ".,".contains(c)));
            for text in parts.flat_map(|part| pieces(part.trim_matches(['.', ',']))) {
                if text.chars().nth(1).is_some() {
                    words.push(Word { text, starts_sentence });
                }
                starts_sentence = false;
            }
        }
        starts_sentence = chunk.trim_end_matches(['"', '\'', '”', '’', ')']).ends_with(['.', '!', '?', ':']);
    }
    words
}

/// Splits where the script changes.
fn pieces(word: &str) -> Vec<&str> {
    let letters: Vec<(usize, char)> = word.char_indices().collect();
    let span =
        |run: &[(usize, char)]| &word[run[0].0..run[run.len() - 1].0 + run[run.len() - 1].1.len_utf8()];
    let mut pieces = Vec::new();
    for run in letters.chunk_by(|a, b| is_unspaced(a.1) == is_unspaced(b.1)) {
        if is_unspaced(run[0].1) {
            pieces.extend(run.windows(2).map(span));
        } else {
            pieces.push(span(run));
        }
    }
    pieces
}

fn is_title_case(words: &[Word]) -> bool {
    let long =
        || words.iter().filter(|word| word.text.len() > 3 && word.text.chars().all(char::is_alphabetic));
    let capitalised = long().filter(|word| word.text.starts_with(char::is_uppercase)).count();
    capitalised as f32 > TITLE_CASE * long().count() as f32
}

/// In lower case, and without the commonest English endings.
fn stem(word: &str) -> String {
    let word = word.to_lowercase();
    let endings = ["ation", "ing", "ed", "es", "e", "s"];
    let shorter = endings.iter().filter_map(|ending| word.strip_suffix(ending)).find(|stem| stem.len() >= 3);
    shorter.unwrap_or(&word).to_owned()
}
