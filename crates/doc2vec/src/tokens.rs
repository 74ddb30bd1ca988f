//! The paper's preprocessing (its section 5.1).

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

/// Longer runs of letters are keys and encoded data, not words.
const WORD_LENGTHS: RangeInclusive<usize> = 2..=40;

/// Only this much of a text is read, so that a huge one is judged quickly.
const MAX_TEXT_BYTES: usize = 1 << 20;

static NOT_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    let markup = r"<(?:script|style)\b(?s:.*?)</(?:script|style)>|&#?[a-z0-9]+;";
    // With several words and no attribute, it is more likely two comparisons.
    let tag = r"</?[a-z][a-z0-9:-]*\s*/?>|<[a-z][^<>]*=[^<>]*>|<![^<>]*>";
    let url = r"(?:https?|hxxps?|ftp)://[!-;=?-~]+|www\.[!-;=?-~]+|[a-z0-9.-]+\[\.\][!-;=?-~]+";
    let address = r"[a-z0-9._+-]+@[a-z0-9-]+\.[a-z0-9.-]+";
    let hash = r"[0-9a-f]{32,}";
    let pattern = [markup, tag, url, address, hash].join("|").replace(r"\b", r"(?-u:\b)");
    Regex::new(&pattern).expect("the pattern is valid")
});

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("../data/stop-words.txt").split_whitespace().collect());

/// The words of `text` as a model sees them, joined by spaces: in lower case, 2 to 40 letters long, without
/// markup, URLs, mail addresses, hashes, digits and English stop words.
pub fn tokenize(text: &str) -> String {
    let lower = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_lowercase();
    let mut joined = String::with_capacity(lower.len());
    for word in NOT_PROSE.split(&lower).flat_map(|prose| prose.split(|c: char| !c.is_alphabetic())) {
        if WORD_LENGTHS.contains(&word.chars().count()) && !STOP_WORDS.contains(word) {
            joined.push_str(word);
            joined.push(' ');
        }
    }
    joined.pop();
    joined
}

/// FNV-1a. Seeds and duplicate detection need a hash that is the same in every run and release.
pub(crate) fn stable_hash(words: &str) -> u64 {
    const_fnv1a_hash::fnv1a_hash_str_64(words)
}

#[cfg(test)]
mod tests {
    use super::tokenize;

    #[test]
    fn keeps_only_prose() {
        let cases = [
            ("<p class=\"x\">The <b>Heap</b>&nbsp;overflow</p><script>var hidden</script>", "heap overflow"),
            ("See https://example.com/secret?q=1 or www.example.org/page today", "see today"),
            ("Write to first.last@example.com quickly", "write quickly"),
            ("CVE-2021-44228 hits log4j 2.14", "cve hits log"),
            ("hash d41d8cd98f00b204e9800998ecf8427e found", "hash found"),
            ("if len<max then overflow when size>limit", "len max overflow size limit"),
            ("loader at evil[.]example/stealer/login runs", "loader runs"),
            ("a x Größe", "größe"),
            ("if size < limit then copy > buffer", "size limit copy buffer"),
        ];
        for (text, expected) in cases {
            assert_eq!(tokenize(text), expected, "{text}");
        }
        assert_eq!(tokenize(&format!("{} {}", "z".repeat(40), "y".repeat(41))), "z".repeat(40));
    }
}
