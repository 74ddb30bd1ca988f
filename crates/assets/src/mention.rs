//! Where a text names products and versions.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// What a span of text names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
}
