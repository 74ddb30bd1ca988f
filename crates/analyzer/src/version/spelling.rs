//! Whether a text is one version, and its plain spelling.

use std::sync::LazyLock;

use regex::Regex;

use super::part::is_digit;

/// A build's id after a release, as in "15.6 (24G84)", or its number after one of two parts, as in "2.1 (345)".
static BUILD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.*\.\d+) \(?(?:build )?\d\d[a-z]\d+[a-z]?\)?$|^(v?\d+\.\d+) \((\d{3,})\)$")
        .expect("the pattern is valid")
});

/// The text, in lower case, spelt so that a build is not taken for the release's next number.
pub(super) fn without_build_id(text: &str) -> String {
    match text.contains(' ').then(|| BUILD.captures(text)).flatten() {
        Some(found) if let Some(release) = found.get(1) => release.as_str().to_owned(),
        Some(found) => format!("{} build {}", &found[2], &found[3]),
        None => text.to_owned(),
    }
}

/// The text without what word processors, web pages and CPE names do to a version.
pub(super) fn plain(text: &str) -> String {
    let plain = text.chars().filter_map(|c| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{fe63}' => Some('-'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        '\\' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    });
    plain.collect::<String>().trim().to_owned()
}

/// What stands before a version's first digit, unless it only says "version", and the rest.
pub(super) fn split_prefix(text: &str) -> Option<(&str, &str)> {
    const LABELS: [&str; 10] = ["=", "==", "v", "r", "go", "ver", "version", "release", "build", "rev"];
    let (prefix, body) = text.split_at(text.find(is_digit)?);
    let prefix = prefix.trim_end_matches([' ', '.', '-', '_', ':']);
    let is_label = LABELS.iter().any(|label| prefix.eq_ignore_ascii_case(label));
    Some((if is_label { "" } else { prefix }, body))
}

/// The branch that a text such as `7.x` names, or else the text.
pub(super) fn without_wildcard(mut text: &str) -> &str {
    while let Some(rest) = [".x", ".*", ".xx", "*"].into_iter().find_map(|end| text.strip_suffix(end)) {
        text = rest;
    }
    text
}

/// Whether the text is one version, as against a commit, a date, "1.2, 1.3", "1.2 or later" or "1.2 - 1.4".
pub(super) fn is_single(text: &str) -> bool {
    const JOINERS: &str =
        "- and or to through thru before prior earlier later below above older newer previous";
    if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return true;
    }
    let lower = text.to_ascii_lowercase();
    let is_dotted = |word: &str| word.starts_with(is_digit) && word.contains('.');
    let mut words = lower.split_whitespace();
    let mut previous = words.next().unwrap_or_default();
    !is_commit(&lower)
        && !is_date(&lower)
        && !lower.trim_start_matches('=').contains([',', ';', '/', '<', '>', '=', '|', '&', '?'])
        && !lower.ends_with('+')
        && words.all(|word| {
            let follows_label = std::mem::replace(&mut previous, word).chars().all(char::is_alphabetic);
            !JOINERS.split(' ').any(|joiner| joiner == word) && (follows_label || !is_dotted(word))
        })
}

fn is_commit(text: &str) -> bool {
    text.len() >= 7
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether a spreadsheet has made "4-Mar" of 4.3.
fn is_date(text: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    text.split(['-', '.', ' ']).nth(1).is_some_and(|part| MONTHS.contains(&part))
}

/// Whether a dash joins the ends of a range, as in 4.3.1-4.3.6, and not a release and its build, as in 13.1-49.15.
pub(super) fn is_dashed_range(text: &str, has_long_dash: bool) -> bool {
    let Some((first, last)) = text.split_once('-') else { return false };
    let numbers = |end: &str| end.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u64>>>();
    numbers(first).zip(numbers(last)).is_some_and(|(first, last)| {
        let is_deep = first.len().min(last.len()) >= 2 && (has_long_dash || first.len().max(last.len()) >= 3);
        is_deep && first < last && last[0] - first[0] <= 1
    })
}
