//! The form in which names are compared, and the search for such names in a text.

use std::ops::Range;

use crate::read::text::{Text, Words, split};

/// The most tokens in a name that is searched for. Plugins' titles run this long.
const LONGEST_NAME: usize = 28;
/// Words that a name may have or lack at its end.
pub(crate) static KINDS: Words = Words::new(
    "firmware software plugin plugins extension theme module library package application app series project product \
     products devices device router",
);
/// Words that name an edition which shares its product's version numbers.
pub(crate) static EDITIONS: Words = Words::new(
    "server servers data center community enterprise edition editions ce ee oss open source core lts os framework cms lms tcms crm erp gui \
     suite platform appliance appliances system service browser desktop standard database db kernel monterey ventura \
     sonoma sequoia tahoe catalina big sur on-premises on-premise on-prem self-hosted self-managed",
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
    let is_digit = |c: char| c.is_ascii_digit();
    for (at, c) in token.char_indices() {
        match c {
            '.' if key.ends_with(is_digit) && token[at + 1..].starts_with(is_digit) => key.push(c),
            'a'..='z' | '0'..='9' | '+' | '#' => key.push(c),
            'A'..='Z' => key.push(c.to_ascii_lowercase()),
            // Full-width letters and digits, as Japanese and Chinese keyboards type them.
            '０'..='ｚ' if c.is_alphanumeric() => {
                key.push(char::from((c as u32 - 0xfee0) as u8).to_ascii_lowercase())
            }
            _ if c.is_alphanumeric() => key.extend(c.to_lowercase()),
            _ => {}
        }
    }
}

/// CPE names join their words with underscores, and packages with hyphens.
fn pieces(token: &str) -> impl Iterator<Item = &str> {
    token.split(['_', '-'])
}

pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    split(name).flat_map(|token| pieces(&name[token])).filter(|word| word.starts_with(char::is_alphanumeric))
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
    join(tokens.flat_map(|at| pieces(text.raw(at))))
}

/// Calls `visit` with each run of tokens that could be a name, and its key, by start and then by length.
/// `may_start` tells whether some name may start with a key, which ends most runs after a word or two.
pub(crate) fn for_each_run(
    text: &Text<'_>,
    may_start: impl Fn(&str) -> bool,
    mut visit: impl FnMut(Range<usize>, &str),
) {
    let letters: Vec<String> = (0..text.len()).map(|at| key_of(text, at..at + 1)).collect();
    let mut key = String::new();
    for start in (0..text.len()).filter(|&at| text.is_word(at) && text.word(at) != "and") {
        key.clear();
        for (at, letters) in (start..).zip(&letters[start..]).take(LONGEST_NAME) {
            let length = key.len();
            key.push_str(letters);
            if !may_start(&key)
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
