//! Settles a long text that is plainly not about security, without taking all of it through the encoder.
//!
//! The model's answer is the sum of two parts: its n-grams over the whole text, which are cheap, and the mean of the
//! encoder over every window. Where the n-grams leave doubt, the encoder reads the one passage that they like best.
//! If even that is too little, the mean would be too. A skim only ever drops a text; any other is read whole.

use std::ops::Range;
use std::sync::LazyLock;

use learn::Model;
use regex::Regex;

use crate::Relevance;

/// A shorter text costs little more to read than to skim.
const SHORTEST_BYTES: usize = 600;
const PASSAGE_WORDS: usize = 40;

// These are log-odds, chosen for the built-in model on filter.valid, bulletins and mail.
/// Below this, the n-grams settle a text alone, and the encoder would have added about as much again.
const SETTLED_BY_NGRAMS: f32 = -2.0;
/// Above this, a passage is not worth trying.
const LEFT_TO_THE_ENCODER: f32 = 0.5;
/// Below this, the n-grams and the best passage settle it.
const SETTLED_BY_A_PASSAGE: f32 = -1.0;
/// No skimmed text scores more, so a filter with a lower threshold cannot skim.
pub(crate) const LOWEST_THRESHOLD: f32 = 0.5;

/// A word of flaws, or a full version. The Analyzer may then need the model's spans, whatever the score.
static FLAW_OR_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)\b(?:(?:cve|ghsa)-|vuln(?:erabili|s?\b)|flaws?\b|exploit(?:s|able)\b|zero[ -]day|attackers?\b|malware",
        r"|malicious|backdoor|security (?:update|fix|advisor|release|patch|issue|bug)|faille|schwachstelle|sicherheitsl",
        r"|v?\d{1,2}\.\d{1,2}\.\d{1,3}(?:[\s,)-]|\.\s|\.?$))",
    ))
    .expect("a valid pattern")
});

/// Whether the encoder must read all of `text`, whatever a skim finds.
pub(crate) fn needs_reading(text: &str) -> bool {
    text.len() < SHORTEST_BYTES || FLAW_OR_VERSION.is_match(text)
}

/// The answer for `text`, if it is plainly not of the class `kept`.
pub(crate) fn skim(model: &Model, task: usize, kept: usize, text: &str) -> Option<Relevance> {
    let log_odds = |logits: &[f32]| logits[kept] - logits[1 - kept];
    let by_ngrams = |text: &str| model.ngram_logits(task, text).map(|logits| log_odds(&logits));
    let whole = by_ngrams(text).filter(|&whole| whole < LEFT_TO_THE_ENCODER)?;
    // Overlap only matters where the passage will decide.
    let step = if whole < SETTLED_BY_NGRAMS { PASSAGE_WORDS } else { PASSAGE_WORDS / 2 };
    let scored =
        passages(text, step).into_iter().filter_map(|bytes| Some((by_ngrams(&text[bytes.clone()])?, bytes)));
    let (of_passage, bytes) = scored.max_by(|one, other| one.0.total_cmp(&other.0))?;
    let passage = &text[bytes];
    let by_encoder = match whole < SETTLED_BY_NGRAMS {
        true => SETTLED_BY_NGRAMS,
        false => log_odds(model.predict_task(task, &[passage]).pop()?.logits(task)) - of_passage,
    };
    let total = whole + by_encoder;
    (total < SETTLED_BY_A_PASSAGE).then(|| Relevance {
        security: 1.0 / (1.0 + (-total).exp()),
        passage: Some(passage.to_owned()),
        ..Relevance::default()
    })
}

/// Runs of words that start `step` words apart. Links and a mail's invisible padding are no words.
fn passages(text: &str, step: usize) -> Vec<Range<usize>> {
    let is_word = |word: &&str| word.contains(char::is_alphanumeric) && !word.contains("://");
    let bytes = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    let words: Vec<Range<usize>> = text.split_whitespace().filter(is_word).map(bytes).collect();
    let firsts =
        (0..words.len()).step_by(step).filter(|&first| first == 0 || first + PASSAGE_WORDS / 2 < words.len());
    firsts.map(|first| words[first].start..words[words.len().min(first + PASSAGE_WORDS) - 1].end).collect()
}
