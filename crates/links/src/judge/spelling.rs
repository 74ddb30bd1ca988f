//! How names look and differ.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_security::skeleton;

use crate::find::INVISIBLE;

/// The words of a label, and the label as a whole.
pub(super) fn tokens(label: &str) -> impl Iterator<Item = &str> {
    label.split(['-', '_']).chain(label.contains('-').then_some(label))
}

/// Whether a name, which may itself have hyphens, stands in a label as whole words.
pub(super) fn has_words(label: &str, name: &str) -> bool {
    let is_edge = |next: Option<char>| matches!(next, None | Some('-' | '_'));
    label.match_indices(name).any(|(start, _)| {
        is_edge(label[..start].chars().next_back()) && is_edge(label[start + name.len()..].chars().next())
    })
}

pub(super) fn unicode(host: &str) -> Cow<'_, str> {
    if host.contains("xn--") { idna::domain_to_unicode(host).0.into() } else { host.into() }
}

/// How a name looks at a glance: without accents, and with `0` and `o`, `rn` and `m`, and their like made one.
pub(super) fn glyphs(name: &str) -> String {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let plain: Cow<str> = if name.is_ascii() {
        name.into()
    } else {
        skeleton(name).filter(|c| !is_accent(c)).collect::<String>().into()
    };
    let mut glyphs = String::with_capacity(plain.len());
    for c in plain.chars().map(|c| c.to_ascii_lowercase()) {
        let (joins, alike) = match c {
            'n' if glyphs.ends_with('r') => (true, 'm'),
            'v' if glyphs.ends_with('v') => (true, 'w'),
            '0' => (false, 'o'),
            '1' | 'i' => (false, 'l'),
            '3' => (false, 'e'),
            '4' => (false, 'a'),
            '5' => (false, 's'),
            _ => (false, c),
        };
        if joins {
            glyphs.pop();
        }
        glyphs.push(alike);
    }
    glyphs
}

/// The words of a sender's name, in small letters. A capital after a small letter starts one: `GmailSupport`.
pub fn name_words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_small = false;
    for c in text.nfkd().filter(|c| !is_combining_mark(*c) && !INVISIBLE.contains(c)) {
        if !c.is_alphanumeric() || after_small && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        after_small = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether one site could be taken for another: its name looks the same, or is one edit away.
pub fn imitates(site: &str, original: &str) -> bool {
    let label = |site: &str| unicode(site).split('.').next().unwrap_or_default().to_owned();
    let (own, theirs) = (label(site), label(original));
    own != theirs
        && (glyphs(&own) == glyphs(&theirs)
            || theirs.len() >= 6 && is_one_edit_apart(&glyphs(&own), &glyphs(&theirs)))
}

/// Whether one letter added, dropped or changed, or two swapped, turns one name into the other.
pub(super) fn is_one_edit_apart(one: &str, other: &str) -> bool {
    let start = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one.as_bytes()[start..], &other.as_bytes()[start..]);
    let end = one.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&one[..one.len() - end], &other[..other.len() - end]) {
        ([], [_]) | ([_], []) | ([_], [_]) => true,
        ([a, b], [c, d]) => (a, b) == (d, c),
        _ => false,
    }
}

/// Whether two names have the same letters, as `paypall`, `gogle` and `amazno` have with their models.
pub(super) fn has_same_letters(one: &str, other: &str) -> bool {
    one.chars().all(|letter| other.contains(letter)) && other.chars().all(|letter| one.contains(letter))
}
