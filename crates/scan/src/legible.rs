//! Recognises the texts that a model cannot judge.

use std::sync::LazyLock;

use foldhash::HashSet;
use whatlang::Lang;

use crate::bert::{SECURITY, finds_spans};
use crate::filter::judged_part;

/// How much of a text is looked at in one place, and in how many places.
const SAMPLE_BYTES: usize = 2000;
const SAMPLES: usize = 5;
/// Longer runs without a space are keys and encoded data.
const MAX_WORD_BYTES: usize = 60;
/// A longer word with a capital is more likely a German noun than a name.
const LONGEST_NAME_BYTES: usize = 11;

/// `scripts/word_lists.py` makes the file.
static ENGLISH: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("../data/english-words.txt").lines().collect());

/// Small words that hold sentences together in the commoner languages of the Latin script.
static FOREIGN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "der die das dem den des ein eine einen einer und ist sind wird mit von vom zu zum zur auf aus bei nach \
     nicht sich wie im auch durch gegen neue vor \
     le la les un une du de et est dans pour sur avec par qui que pas au aux ses ce sont en chez \
     el los las una del al con por para se es su sus como \
     il lo gli di della delle dei nel nella che non per sono da alla sul \
     em na nas nos um uma dos ao com pelo pela \
     het een van voor niet zijn op bij naar te aan \
     och att av som det har ett og til ikke er fra \
     nie jest od ze po za je ve si pe cu din bir ile bu ja ei az egy \
     yang dan dari untuk ke pada dengan ini ang ng mga sa ya wa kwa"
        .split(' ')
        .collect()
});

pub(crate) const NOT_ENGLISH: &str = "the text is not in English";

/// Why a filter made of `model` keeps `text` without judging it, if it does. Only the built-in model and those
/// retrained from it are held to English: a user's own may know any language.
pub fn why_undecided(model: &learn::Model, text: &str) -> Option<&'static str> {
    let (text, only_english) = (judged_part(text), model.task(SECURITY).is_some() && finds_spans(model));
    unreadable(text).or_else(|| (only_english && is_foreign(text)).then_some(NOT_ENGLISH))
}

/// Why no model can judge `text`, if that is so.
pub(crate) fn unreadable(text: &str) -> Option<&'static str> {
    let text = text.trim_start();
    let start = sample(text);
    let noise = start.chars().filter(|&c| c == '\u{fffd}' || (c.is_control() && !c.is_whitespace())).count();
    let is_word = |token: &str| {
        token.contains(char::is_alphabetic)
            && !token.contains("://")
            && (token.len() <= MAX_WORD_BYTES || !token.is_ascii())
    };
    if text.is_empty() {
        Some("the text is empty")
    } else if noise * 10 > start.chars().count() {
        Some("this is binary data, not text")
    } else if !text.split(|c: char| c.is_whitespace() || c == '<' || c == '>').any(is_word) {
        Some("the text has no words")
    } else {
        None
    }
}

/// Whether at least half of `text` is in a language other than English. Names, tags and code are no sign of either.
pub(crate) fn is_foreign(text: &str) -> bool {
    let mut parts = text.split('<');
    let (first, after_tags) =
        (parts.next(), parts.map(|part| part.split_once('>').map_or(part, |(_, rest)| rest)));
    let prose = first.into_iter().chain(after_tags).map(str::trim).filter(|part| !part.is_empty());
    let prose = prose.collect::<Vec<_>>().join(" ");
    let count = (prose.len() / SAMPLE_BYTES).clamp(1, SAMPLES);
    let starts = (0..count).map(|place| prose.floor_char_boundary(place * prose.len() / count));
    2 * starts.filter(|&start| is_foreign_sample(sample(&prose[start..]))).count() >= count
}

/// Letter statistics alone call many short English titles foreign, so they only confirm what the words suggest.
fn is_foreign_sample(sample: &str) -> bool {
    if !sample.is_ascii() && is_in_another_script(sample) {
        return true;
    }
    let mut counts = Counts::default();
    let mut lower = String::new();
    for word in prose_words(sample) {
        lower.clear();
        lower.extend(word.chars().flat_map(char::to_lowercase));
        counts.add(word, &lower);
    }
    counts.suggest_another_language()
        && whatlang::detect_lang(&prose_words(sample).collect::<Vec<_>>().join(" "))
            .is_some_and(|found| found != Lang::Eng)
}

fn sample(text: &str) -> &str {
    &text[..text.floor_char_boundary(SAMPLE_BYTES)]
}

fn is_in_another_script(text: &str) -> bool {
    let (mut latin, mut other) = (0, 0);
    let prose = text.split_whitespace().filter(|token| !token.starts_with("http"));
    for letter in prose.flat_map(str::chars).filter(|c| c.is_alphabetic()) {
        match letter {
            ..='\u{2ff}' | '\u{1d00}'..='\u{2bff}' | '\u{fb00}'..='\u{fb06}' => latin += 1,
            // One Chinese, Japanese or Korean character says as much as three letters.
            '\u{2e80}'.. => other += 3,
            _ => other += 1,
        }
    }
    other >= 3 && other * 4 > latin
}

/// The words of a text, without addresses, identifiers and numbers.
fn prose_words(text: &str) -> impl Iterator<Item = &str> {
    let is_joiner = |c: char| matches!(c, '-' | '\'' | '’');
    let is_camel_case = |word: &str| {
        word.chars().skip(1).any(char::is_uppercase) && (word.len() < 6 || word.contains(char::is_lowercase))
    };
    text.split_whitespace()
        .map(|token| token.trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(move |token| token.chars().all(|c| c.is_alphabetic() || is_joiner(c)))
        .flat_map(move |token| token.split(is_joiner))
        .filter(move |word| word.len() > 1 && !is_camel_case(word))
}

#[derive(Default)]
struct Counts {
    english: usize,
    /// English words with a capital, which every language borrows as names and terms.
    english_names: usize,
    small_foreign: usize,
    accented: usize,
    unknown: usize,
    unknown_names: usize,
}

impl Counts {
    fn add(&mut self, word: &str, lower: &str) {
        let has_capital = word != lower;
        let count = match (FOREIGN.contains(lower), ENGLISH.contains(lower), has_capital) {
            (true, _, false) => &mut self.small_foreign,
            (false, true, false) => &mut self.english,
            (false, true, true) => &mut self.english_names,
            (_, _, true) if word.len() <= LONGEST_NAME_BYTES => &mut self.unknown_names,
            _ if !word.is_ascii() => &mut self.accented,
            _ => &mut self.unknown,
        };
        *count += 1;
    }

    /// The weights keep false alarms on English validation texts under one in a thousand.
    fn suggest_another_language(&self) -> bool {
        let telling = self.small_foreign + self.accented;
        let strange = telling + self.unknown + self.unknown_names;
        let english = self.english + if telling == 0 { self.english_names } else { 0 };
        let evidence = 3 * self.accented + 2 * (self.small_foreign + self.unknown) + self.unknown_names;
        // A headline may have one telling word among its names.
        let has_no_english_prose = self.english == 0 && telling > 0;
        has_no_english_prose
            || (strange >= 2 && english <= strange + telling && evidence >= 3 + english.clamp(1, 3))
    }
}
