//! What each head reads. `models/text/prepare/inputs.py` cuts the same inputs for training.

use std::sync::LazyLock;

use regex::Regex;

const HEADING_WORDS: usize = 10;
const WORDS_BEFORE: usize = 18;
const WORDS_AFTER: usize = 10;
const SENTENCE_CHARACTERS: usize = 400;
const LEAD_CHARACTERS: usize = 320;
/// After this mark, the span head tags an event's victims in place of every product.
pub(super) const VICTIM_PROMPT: &str = "‡ ";

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i-u)\bv?[0-9]+(?:\.(?:[0-9]+[a-z0-9]*|x\b|\*))+(?:[-_+][a-z]*[0-9][a-z0-9.]*\b)?")
});
static MARKUP: LazyLock<Regex> = LazyLock::new(|| regex(r"https?://[^\s)]+|\*\*|`"));
static EXPLOITATION: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?i)exploit|in.the.wild|(?-u:\b)(?:zero|0).?day|weaponi[sz]|(?-u:\bKEV\b)",
        r"|(?-u:under (?:\w+ )?attack|in (?:[\w-]+ ){0,3}attacks)",
        r"|(?:abus|target|leverag|attack|us)(?:ed|ing|es?|s)(?-u:\b).{0,60}(?:flaw|bug(?-u:\b)|vulnerabilit|CVE-)",
        r"|(?:flaw|bug(?-u:\b)|vulnerabilit|CVE-).{0,60}(?:abused|targeted|leveraged|attacked|used (?:by|in))",
    ))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// Every version reads as 0, so that the model goes by words and not by numbers.
fn plain(text: &str) -> String {
    VERSION.replace_all(&MARKUP.replace_all(text, " "), "0").into_owned()
}

fn last_words(text: &str, count: usize) -> Vec<&str> {
    let mut words: Vec<&str> = text.split_whitespace().rev().take(count).collect();
    words.reverse();
    words
}

/// The words round a version, which reads as §.
pub(super) fn role(heading: &str, before: &str, after: &str) -> String {
    let [heading, before, after] = [heading, before, after].map(plain);
    let mut words = last_words(&heading, HEADING_WORDS);
    words.push("…");
    words.extend(last_words(&before, WORDS_BEFORE));
    words.push("§");
    words.extend(after.split_whitespace().take(WORDS_AFTER));
    words.join(" ")
}

/// The part of a sentence round its first word of exploitation, if it has one.
pub(super) fn exploitation(sentence: &str) -> Option<String> {
    let sentence = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
    let cue = sentence[..EXPLOITATION.find(&sentence)?.start()].chars().count();
    Some(
        sentence
            .chars()
            .skip(cue.saturating_sub(SENTENCE_CHARACTERS / 2))
            .take(SENTENCE_CHARACTERS)
            .collect(),
    )
}

pub(super) fn lead(text: &str) -> &str {
    text.char_indices().nth(LEAD_CHARACTERS).map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    /// The recipe checks its own inputs against the same file.
    #[test]
    fn inputs_are_cut_as_in_training() {
        for line in include_str!("../../../../models/text/prepare/inputs.jsonl").lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let given = |at: usize| case["given"][at].as_str().unwrap();
            let input = match case["head"].as_str().unwrap() {
                "role" => Some(super::role(given(0), given(1), given(2))),
                "exploitation" => super::exploitation(given(0)),
                _ => Some(super::lead(given(0)).to_owned()),
            };
            assert_eq!(input.as_deref(), case["input"].as_str());
        }
    }
}
