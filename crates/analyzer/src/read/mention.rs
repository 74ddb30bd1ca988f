//! Where a text names products and versions.

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a span of text names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A product, with its vendor when that stands next to it.
    Product,
    /// Versions, with their range words: "before 2.11.4".
    Version,
}

impl Kind {
    /// The kind for a span head's label, if it is `product` or `version`.
    pub fn from_label(label: &str) -> Option<Self> {
        match label {
            "product" => Some(Self::Product),
            "version" => Some(Self::Version),
            _ => None,
        }
    }
}

/// A product or version in a text. Offsets count code points, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mention {
    /// Product or version.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// For a version, the index of its product among the text's mentions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<usize>,
}

impl Mention {
    /// Turns a model's spans, given in bytes, into mentions in text order, each version paired with its
    /// product.
    pub fn from_spans(text: &str, spans: impl IntoIterator<Item = (Kind, Range<usize>)>) -> Vec<Self> {
        let mut spans: Vec<_> =
            spans.into_iter().filter(|(_, range)| text.get(range.clone()).is_some()).collect();
        spans.retain(|(kind, range)| *kind != Kind::Version || !ends_with_score_label(&text[..range.start]));
        spans.sort_by_key(|(_, range)| range.start);
        let (mut byte, mut point) = (0, 0);
        let mut last_product = None;
        let mut mentions = Vec::with_capacity(spans.len());
        for (at, (kind, range)) in spans.iter().enumerate() {
            point += text[byte..range.start].chars().count();
            byte = range.start;
            let next_product = spans.get(at + 1).filter(|(kind, _)| *kind == Kind::Product);
            let gap = next_product.and_then(|(_, next)| text.get(range.end..next.start));
            let product = match (kind, gap.map(str::trim)) {
                (Kind::Product, _) => None,
                (Kind::Version, Some("of" | "of the")) => Some(at + 1),
                (Kind::Version, _) => last_product.or(next_product.map(|_| at + 1)),
            };
            if *kind == Kind::Product {
                last_product = Some(at);
            }
            let end = point + text[range.clone()].chars().count();
            mentions.push(Self { kind: *kind, start: point, end, product });
        }
        mentions
    }

    /// The spans of some mentions in bytes, in text order. One that lies outside the text is left out.
    pub(crate) fn to_spans(text: &str, mentions: &[Self]) -> Vec<(Kind, Range<usize>)> {
        let bytes: Vec<usize> = match text.is_ascii() || mentions.is_empty() {
            true => Vec::new(),
            false => text.char_indices().map(|(byte, _)| byte).chain([text.len()]).collect(),
        };
        let byte = |point: usize| if bytes.is_empty() { Some(point) } else { bytes.get(point).copied() };
        let spans = mentions
            .iter()
            .filter_map(|mention| Some((mention.kind, byte(mention.start)?..byte(mention.end)?)));
        let mut spans: Vec<_> =
            spans.filter(|(_, range)| !range.is_empty() && range.end <= text.len()).collect();
        spans.sort_by_key(|(_, range)| range.start);
        spans
    }

    /// The mentions of `spans`, and of those `others` that overlap no earlier one.
    pub(crate) fn joined(
        text: &str,
        spans: Vec<(Kind, Range<usize>)>,
        others: Vec<(Kind, Range<usize>)>,
    ) -> Vec<Self> {
        let mut taken: BTreeMap<usize, (Kind, Range<usize>)> = BTreeMap::new();
        for (kind, range) in spans.into_iter().chain(others) {
            if taken.range(..range.end).next_back().is_none_or(|(_, (_, last))| last.end <= range.start) {
                taken.insert(range.start, (kind, range));
            }
        }
        Self::from_spans(text, taken.into_values())
    }
}

/// Whether a number after this text is a CVSS score, which a span head may take for a version.
fn ends_with_score_label(text: &str) -> bool {
    let text = text.trim_end_matches([' ', ':']);
    ["CVSS", "score", "score of"].iter().any(|label| text.ends_with(label))
}
