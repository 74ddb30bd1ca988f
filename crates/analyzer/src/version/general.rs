//! The order that most makers mean, and when two of their versions are of different numberings.

use super::part::{Part, is_number, runs};

/// Long words that count what follows a release. Any other may as well mark what comes before it.
const COUNTERS: [&str; 9] = ["build", "ext", "fix", "post", "qpr", "rel", "rev", "revision", "rollup"];

const PHRASES: [(&str, &str); 5] = [
    ("service pack", "sp"),
    ("fix pack", "fp"),
    ("cumulative update", "cu"),
    ("service update", "su"),
    ("hot fix", "hf"),
];

/// A version's numbers and qualifying words, as written. `text` is in lower case.
pub(super) fn parts(text: &str) -> Vec<Part> {
    let shortened;
    let mut text = text;
    if text.contains([' ', '_']) {
        shortened =
            PHRASES.iter().fold(text.replace('_', " "), |text, (long, short)| text.replace(long, short));
        text = &shortened;
    }
    let mut runs = runs(text).filter(|run| run.starts_with(char::is_alphanumeric) || *run == "~").peekable();
    let mut parts = Vec::with_capacity(4);
    while let Some(run) = runs.next() {
        match is_number(run) {
            true => parts.push(Part::number(run)),
            false => parts.extend(qualifier(run, runs.peek().is_some_and(|next| is_number(next)))),
        }
    }
    parts
}

/// Where a word puts a version, or `None` for a word that only names an edition or says "released".
fn qualifier(word: &str, is_numbered: bool) -> Option<Part> {
    // A lone letter is a patch in OpenSSL's 1.1.1a, and a pre-release in 2.0a1.
    Some(match (word, is_numbered) {
        ("~" | "dev" | "snapshot" | "nightly" | "canary", _) => Part::before(0),
        ("alpha", _) | ("a", true) => Part::before(1),
        ("beta", _) | ("b", true) => Part::before(2),
        ("milestone", _) | ("m", true) => Part::before(3),
        ("pre" | "preview" | "ea", _) => Part::before(4),
        ("rc" | "cr", _) => Part::before(5),
        ("final" | "ga" | "release" | "stable" | "lts" | "esr" | "ee" | "ce" | "fips" | "ndcpp", _) => {
            return None;
        }
        ("v", true) => return None,
        ("update", _) => Part::after("u"),
        ("patch" | "pl", _) => Part::after("p"),
        ("hotfix" | "hf", _) => Part::after("h"),
        _ => Part::after(word),
    })
}

/// Whether two versions can be of one numbering. Exchange is both "2019" and "15.2.1118", and one release
/// may be both "3.3 Patch 7" and "3.3.0.430".
pub(super) fn are_comparable(left: &[Part], right: &[Part]) -> bool {
    let at = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let (left, right) = (&left[at..], &right[at..]);
    // One build may be written both as 14.0.13140 and as 14.0.0.13140.
    let is_padded = |short: &[Part], long: &[Part]| {
        matches!((short, long), ([Part::Number(1000..)], [Part::Number(0), Part::Number(1000..)]))
    };
    if is_padded(left, right) || is_padded(right, left) {
        return false;
    }
    if let (Some(Part::Number(left)), Some(Part::Number(right))) = (left.first(), right.first()) {
        let (low, high) = (*left.min(right), *left.max(right));
        let size = |number: u128| number.checked_ilog10().unwrap_or(0).clamp(2, 4);
        return match at {
            0 => low == 0 || size(low) == size(high),
            1 => true,
            // An installer's 3.9.13150 is not 13,000 patches past 3.9.20.
            _ => low == 0 || low >= 100 || high < 1000,
        };
    }
    let [left, right] = [left, right].map(without_leading_zeros);
    match (left, right) {
        ([Part::After(ours), ..], [Part::After(theirs), ..]) if ours == theirs => are_comparable(left, right),
        ([Part::After(_), ..], [Part::After(_), ..]) => is_letter(left) && is_letter(right),
        ([Part::After(_), ..], [Part::Number(_), ..]) | ([Part::Number(_), ..], [Part::After(_), ..]) => {
            false
        }
        ([Part::After(word), ..], []) | ([], [Part::After(word), ..]) => {
            word.len() <= 2 || COUNTERS.contains(&word.as_str())
        }
        _ => true,
    }
}

fn without_leading_zeros(parts: &[Part]) -> &[Part] {
    &parts[parts.iter().take_while(|part| **part == Part::ZERO).count()..]
}

/// Whether the first part is a lettered patch, as in 1.0.2za, and counts nothing.
fn is_letter(parts: &[Part]) -> bool {
    matches!(parts, [Part::After(word), ..] if word.len() <= 2)
        && parts.get(1).and_then(Part::as_number).is_none()
}
