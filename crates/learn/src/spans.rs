//! Spans of text, and the tags that stand for them: outside, or the beginning or inside of each kind of span.

use std::ops::Range;

use crate::tokenizer::Word;

const OUTSIDE: usize = 0;

/// A labelled run of a text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// What it is.
    pub label: String,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

pub(crate) fn tag_count(labels: usize) -> usize {
    1 + 2 * labels
}

/// The tag of each word. A word belongs to the first span that it overlaps.
pub(crate) fn tags(words: &[Word], spans: &[Span], labels: &[String]) -> Vec<usize> {
    let mut tags = vec![OUTSIDE; words.len()];
    for span in spans.iter().rev() {
        let Some(label) = labels.iter().position(|label| *label == span.label) else { continue };
        let first = words.partition_point(|word| word.bytes.end <= span.range.start);
        let end = words.partition_point(|word| word.bytes.start < span.range.end);
        for (index, tag) in tags.iter_mut().enumerate().take(end).skip(first) {
            *tag = 1 + 2 * label + usize::from(index > first);
        }
    }
    tags
}

/// The tag that a word's logits speak for. A label's two tags pool their odds against `outside`.
pub(crate) fn best_tag(logits: &[f32]) -> usize {
    let (pairs, _) = logits[1..].as_chunks::<2>();
    let odds = pairs.iter().map(|pair| pair.iter().map(|logit| (logit - logits[OUTSIDE]).exp()).sum::<f32>());
    match odds.enumerate().max_by(|left, right| left.1.total_cmp(&right.1)) {
        Some((label, odds)) if odds > 1.0 => 1 + 2 * label + usize::from(pairs[label][1] > pairs[label][0]),
        _ => OUTSIDE,
    }
}

pub(crate) fn from_tags(words: &[Word], tags: &[usize], labels: &[String]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut open = None;
    for (word, &tag) in words.iter().zip(tags) {
        let label = tag.checked_sub(1).map(|tag| tag / 2);
        match (label, spans.last_mut()) {
            (Some(_), Some(span)) if label == open && tag.is_multiple_of(2) => {
                span.range.end = word.bytes.end
            }
            (Some(label), _) => spans.push(Span { label: labels[label].clone(), range: word.bytes.clone() }),
            (None, _) => {}
        }
        open = label;
    }
    spans
}
