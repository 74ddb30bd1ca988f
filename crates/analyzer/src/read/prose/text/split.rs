//! Cuts text into words and marks. A name, a version or a file name stays in one piece.

use std::ops::Range;

use crate::identify::names::spelling::starts_numeric;

/// Advisories often lack the space in "…in Foo.This issue affects".
const GLUED_OPENERS: [&str; 12] =
    ["This", "These", "The", "Users", "It", "If", "An", "All", "Versions", "Affected", "Fixed", "Upgrade"];
const IGNORED: [&str; 12] =
    ["**", "__", "`", "\\", "(s)", "(R)", "(r)", "(TM)", "(tm)", "®", "™", "\u{200b}"];

/// The byte range of each token.
pub(super) fn split(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[at..];
            let first = rest.chars().next()?;
            let start = at;
            if rest.starts_with("](") {
                // A Markdown link's target is no part of the sentence.
                at += rest.bytes().take(500).position(|byte| byte == b')').map_or(1, |end| end + 1);
                continue;
            } else if first.is_alphanumeric() {
                at += word_length(rest, ends_with_ceiling_word(&text[..at]));
            } else if let Some(mark) = IGNORED.iter().find(|&mark| rest.starts_with(mark)) {
                at += mark.len();
                continue;
            } else {
                at += first.len_utf8();
                if first.is_whitespace() {
                    continue;
                }
            }
            return Some(start..at);
        }
    })
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// After such a word, `13.1-49.13` is one version and no range.
fn ends_with_ceiling_word(text: &str) -> bool {
    ["before ", "to ", "than ", "through ", "< ", "fixed in "].iter().any(|word| text.ends_with(word))
}

fn word_length(text: &str, is_bound: bool) -> usize {
    // Scripts without spaces would otherwise swallow the Latin names that stand among them.
    let spaced = |c: char| c < '\u{2e80}';
    let script = text.starts_with(spaced);
    let letter = |c: char| c.is_alphanumeric() && spaced(c) == script;
    let numeric = starts_numeric(text);
    let mut end = 0;
    loop {
        end += run_length(&text[end..], letter);
        let (word, rest) = text.split_at(end);
        if rest.starts_with("://") {
            let address = &text[..run_length(text, |c| !c.is_whitespace())];
            return address.trim_end_matches(['.', ',', ';', ')']).len().max(end);
        }
        let Some(mark) = rest.chars().next() else { return end };
        let after = &rest[mark.len_utf8()..];
        let next = &after[..run_length(after, letter)];
        match mark {
            '.' if numeric && after.starts_with('*') => end += 2,
            '+' if !numeric && after.starts_with('+') => return end + 2,
            '#' if word.len() == 1 && !numeric => return end + 1,
            _ if next.is_empty() => return end,
            '.' if word.eq_ignore_ascii_case("ver") => return end,
            '.' if !GLUED_OPENERS.contains(&next) => end += 1,
            '-' | '_' | '‐' | '‑' if numeric && is_bound || !starts_own_version(word, after) => {
                end += mark.len_utf8()
            }
            '–' if numeric && is_bound => end += mark.len_utf8(),
            '+' | '~' if numeric => end += 1,
            ':' if numeric && word.len() == 1 && dotted_start(after).contains('.') => end += 1,
            // Cisco's 15.2(7)E3.
            '(' if numeric && starts_numeric(next) && after[dotted_start(after).len()..].starts_with(')') => {
                end += dotted_start(after).len() + 2;
            }
            _ => return end,
        }
    }
}

fn dotted_start(text: &str) -> &str {
    text[..run_length(text, |c| c.is_ascii_alphanumeric() || c == '.')].trim_end_matches('.')
}

/// Whether a hyphen parts a name from its version (`openssl-3.0.7`) or the ends of a range (`1.0-1.5`).
fn starts_own_version(left: &str, right: &str) -> bool {
    let right = dotted_start(right);
    if !starts_numeric(right) || !right.contains('.') || left.len() > 100 {
        return false;
    }
    if !starts_numeric(left) {
        return true;
    }
    let dots = |text: &str| text.matches('.').count();
    let is_plain = |text: &str| text[1..].bytes().all(|byte| b"0123456789.x".contains(&byte));
    let major = |text: &str| text.trim_start_matches(['v', 'V']).split('.').next()?.parse::<u32>().ok();
    let step = major(right).zip(major(left)).and_then(|(right, left)| right.checked_sub(left));
    let is_alike = dots(left) == dots(right) && is_plain(left) && is_plain(right);
    left.contains('.') && step.is_some_and(|step| step == 0 || is_alike && (step < 4 || dots(left) > 1))
}
