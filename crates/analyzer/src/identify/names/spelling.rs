//! The words of a name, and the key under which its spellings are one.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use serde::{Deserialize, Serialize};

use super::catalogue::is_everyday;

const TRADE_MARKS: [&str; 4] = ["(R)", "(r)", "(TM)", "(tm)"];

/// How likely a name is to stand in a text without meaning a product.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ordinary {
    /// It has a word of its own: "FortiOS".
    #[default]
    Rare,
    /// Several everyday words: "Web Help Desk".
    Phrase,
    /// One everyday word, or an abbreviation of three letters: "Teams", "ISE".
    Word,
}

impl Ordinary {
    pub(crate) fn of(words: &[String]) -> Self {
        match words {
            [word] if word.len() <= 3 || is_everyday(word) => Self::Word,
            _ if words.iter().all(|word| is_everyday(word)) => Self::Phrase,
            _ => Self::Rare,
        }
    }
}

/// Where each word of a text is. A dotted number stays whole, and so do "C++" and "C#".
pub(crate) fn word_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[at..];
            let first = rest.chars().next()?;
            if first.is_alphanumeric() {
                let start = at;
                at += word_length(rest);
                return Some(start..at);
            }
            at += TRADE_MARKS
                .iter()
                .find(|mark| rest.starts_with(**mark))
                .map_or(first.len_utf8(), |mark| mark.len());
        }
    })
}

fn word_length(text: &str) -> usize {
    // Scripts without spaces would otherwise swallow the Latin names that stand among them.
    let is_spaced = |c: char| c < '\u{2e80}' || ('０'..='ｚ').contains(&c);
    let script = text.starts_with(is_spaced);
    let bytes = text.as_bytes();
    for (at, c) in text.char_indices() {
        let joins_digits = || {
            c == '.' && bytes[at - 1].is_ascii_digit() && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
        };
        match c {
            '+' if text[at..].starts_with("++") => return at + 2,
            '#' if at == 1 => return 2,
            _ if c.is_alphanumeric() && is_spaced(c) == script || joins_digits() => {}
            _ => return at,
        }
    }
    text.len()
}

/// Adds a word in lower case, with full-width letters as Latin ones. "And" adds nothing, as "&" does not.
pub(crate) fn push_word(key: &mut String, word: &str) {
    if word.eq_ignore_ascii_case("and") {
        return;
    }
    for c in word.chars() {
        match c {
            _ if c.is_ascii() => key.push(c.to_ascii_lowercase()),
            '０'..='ｚ' => key.push(char::from((c as u32 - 0xfee0) as u8).to_ascii_lowercase()),
            // CPE names have no accents: "Caché" is `cache`.
            'À'..='ɏ' => key.extend(c.to_lowercase().nfd().take(1)),
            _ => key.extend(c.to_lowercase()),
        }
    }
}

/// The form in which "Node.js", "nodejs" and "Node JS" are one name.
pub(crate) fn key(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    word_ranges(name).for_each(|word| push_word(&mut key, &name[word]));
    key
}

/// A name's words in lower case, which add up to its key. A number at a word's end is a word: "tomcat9".
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for range in word_ranges(name) {
        let mut word = String::new();
        push_word(&mut word, &name[range]);
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len();
        let number = (letters >= 3 && word.starts_with(char::is_alphabetic)).then(|| word.split_off(letters));
        words.extend([word].into_iter().chain(number).filter(|word| !word.is_empty()));
    }
    words
}

/// Whether the text starts as a version does: `1`, `v1`.
pub(crate) fn starts_numeric(text: &str) -> bool {
    text.strip_prefix(['v', 'V']).unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
}
