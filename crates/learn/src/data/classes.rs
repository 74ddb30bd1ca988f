//! Labels as people type them: in any letter case, and with many names for yes and no.

use std::cmp::Reverse;
use std::collections::BTreeMap;

const NEGATIVE: &[&str] = &[
    "0",
    "0.0",
    "false",
    "no",
    "n",
    "negative",
    "neg",
    "other",
    "ordinary",
    "normal",
    "legit",
    "legitimate",
    "benign",
    "good",
    "ok",
    "valid",
    "genuine",
    "harmless",
    "safe",
    "clean",
    "ham",
    "irrelevant",
    "label_0",
];
const POSITIVE: &[&str] = &[
    "1",
    "1.0",
    "true",
    "yes",
    "y",
    "positive",
    "pos",
    "security",
    "phishing",
    "phish",
    "phishy",
    "malware",
    "fraud",
    "scam",
    "suspicious",
    "unsafe",
    "threat",
    "malicious",
    "bad",
    "spam",
    "ad",
    "tracker",
    "relevant",
    "label_1",
];

/// Whether a label means yes or no, if its name tells.
fn polarity(label: &str) -> Option<bool> {
    let label = label.to_lowercase();
    let is_negated = ["not", "non"]
        .iter()
        .any(|prefix| label.strip_prefix(prefix).is_some_and(|rest| rest.starts_with([' ', '_', '-'])));
    if is_negated || NEGATIVE.contains(&label.as_str()) {
        return Some(false);
    }
    POSITIVE.contains(&label.as_str()).then_some(true)
}

/// Of two classes, puts the one that means yes second. Returns whether they were swapped.
pub(crate) fn order_classes(classes: &mut [String]) -> bool {
    let rank = |class: &str| polarity(class).map_or(1, |is_positive| 2 * u8::from(is_positive));
    let swaps = classes.len() == 2 && rank(&classes[0]) > rank(&classes[1]);
    if swaps {
        classes.reverse();
    }
    swaps
}

/// The classes among `labels`, each under its commonest spelling. Of two whose names do not tell, the rarer is positive.
pub(super) fn classes_of<'a>(labels: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut spellings: BTreeMap<&str, usize> = BTreeMap::new();
    labels.for_each(|label| *spellings.entry(label).or_default() += 1);
    let mut groups: BTreeMap<String, Vec<(usize, &str)>> = BTreeMap::new();
    for (spelling, rows) in spellings {
        groups.entry(spelling.to_lowercase()).or_default().push((rows, spelling));
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    if groups.len() == 2 {
        groups.sort_by_key(|group| Reverse(group.iter().map(|(rows, _)| rows).sum::<usize>()));
    }
    let mut classes: Vec<String> =
        groups.iter().filter_map(|group| Some(group.iter().max()?.1.to_owned())).collect();
    order_classes(&mut classes);
    classes
}

/// The class that a label stands for: the one of its name or, between a known no and yes, the one of its meaning.
pub(super) fn class_of(label: &str, classes: &[String]) -> Option<usize> {
    let by_name =
        classes.iter().position(|class| class == label || class.to_lowercase() == label.to_lowercase());
    let is_yes_or_no =
        || matches!(classes, [no, yes] if polarity(no) == Some(false) && polarity(yes) == Some(true));
    by_name.or_else(|| polarity(label).filter(|_| is_yes_or_no()).map(usize::from))
}
