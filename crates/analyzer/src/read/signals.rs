//! What prose says of exploitation and severity.

use std::sync::LazyLock;

use regex::Regex;

use crate::read::text::{Text, Words};

const EXPLOITED: &[&str] = &[
    "in the wild",
    "actively exploited",
    "actively exploiting",
    "active exploitation",
    "being exploited",
    "been exploited",
    "was exploited",
    "are exploiting",
    "is exploiting",
    "were exploiting",
    "been exploiting",
    "an exploited",
    "known exploited",
    "exploited in attacks",
    "exploited as a zero-day",
    "under active attack",
    "attackers exploit",
    "hackers exploit",
    "attackers exploited",
    "hackers exploited",
    "continue to exploit",
    "mass exploitation",
    "ongoing exploitation",
];
static DENIALS: Words = Words::new("no not never unaware without nor neither t if whether prevent could yet");

static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"CVSS(?: ?[vV][234](?:\.[01])?| [234]\.[01] [A-Za-z])?";
    Regex::new(&format!(r"{label}[A-Za-z :=()]{{1,30}}(10|[0-9]\.[0-9])")).expect("the pattern is valid")
});

/// Whether a sentence reports exploitation, and does not deny it.
pub(crate) fn says_exploited(text: &Text<'_>) -> bool {
    let mentions_exploit = |at: usize| {
        let sentence = text.sentence(at);
        let near = sentence.start.max(at.saturating_sub(25))..sentence.end.min(at + 6);
        near.clone().any(|at| text.word(at).starts_with("exploit") || text.word(at).starts_with("attack"))
            && !(near.start..at).any(|at| DENIALS.has(text.word(at)))
    };
    (0..text.len()).any(|at| text.after_any(at, EXPLOITED).is_some() && mentions_exploit(at))
}

/// The highest CVSS score that a text states.
pub(crate) fn stated_severity(text: &str) -> Option<f32> {
    let scores = SCORE.captures_iter(text).filter(|found| {
        !text[found.get_match().end()..].starts_with('/')
            || text[found.get_match().end()..].starts_with("/10")
    });
    scores.filter_map(|found| found[1].parse().ok()).reduce(f32::max)
}
