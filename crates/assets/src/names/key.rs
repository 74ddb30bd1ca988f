//! The form in which names are compared, and the search for such names in a text.

use std::ops::Range;

use crate::text::{Text, Words, split};

/// The most tokens in a name that is searched for. Plugins' titles run this long.
const LONGEST_NAME: usize = 28;
/// Words that a name may have or lack at its end.
pub(crate) static KINDS: Words = Words::new(
    "firmware software plugin plugins extension theme module library package application app series project product \
     products devices device router",
);
static COMPANY_FORMS: Words = Words::new(
    "inc incorporated corp corporation co company ltd limited llc gmbh ag se sa bv ab plc pty srl foundation software \
     project team technologies technology systems networks group labs the com org io",
);

/// Adds a token's letters and digits, so that "Node.js", "nodejs" and "Node JS" are one name.
fn push_letters(key: &mut String, token: &str) {
    if token.eq_ignore_ascii_case("and") || !token.starts_with(char::is_alphanumeric) {
        return;
    }
    for c in token.chars() {
        match c {
            'a'..='z' | '0'..='9' | '+' | '#' => key.push(c),
            'A'..='Z' => key.push(c.to_ascii_lowercase()),
            _ if c.is_alphanumeric() => key.extend(c.to_lowercase()),
            _ => {}
        }
    }
}

/// A name's words. CPE names join theirs with underscores.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    split(name)
        .flat_map(|token| name[token].split('_'))
        .filter(|word| word.starts_with(char::is_alphanumeric))
}

pub(crate) fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut key = String::new();
    words.into_iter().for_each(|word| push_letters(&mut key, word));
    key
}

pub(crate) fn key(name: &str) -> String {
    join(words(name))
}

/// The key of a vendor without its legal form: "Apache Software Foundation" is `apache`.
pub(crate) fn vendor_key(vendor: &str) -> String {
    let short = join(words(vendor).filter(|word| !COMPANY_FORMS.has(&word.to_ascii_lowercase())));
    if short.is_empty() { key(vendor) } else { short }
}

/// The key of some tokens of a text.
pub(crate) fn key_of(text: &Text<'_>, tokens: Range<usize>) -> String {
    join(tokens.map(|at| text.raw(at)))
}

/// Calls `visit` with each run of tokens that could be a name, and its key, by start and then by length.
/// The work depends on the text alone, however many names are looked for.
pub(crate) fn for_each_run(text: &Text<'_>, mut visit: impl FnMut(Range<usize>, &str)) {
    let mut key = String::new();
    for start in (0..text.len()).filter(|&at| text.is_word(at) && text.word(at) != "and") {
        key.clear();
        for at in start..text.len().min(start + LONGEST_NAME) {
            let length = key.len();
            push_letters(&mut key, text.raw(at));
            if key.len() > 200
                || text.word(at) == "." && text.sentence_number(at + 1) > text.sentence_number(at)
            {
                break;
            }
            if key.len() > length {
                visit(start..at + 1, &key);
            }
        }
    }
}
