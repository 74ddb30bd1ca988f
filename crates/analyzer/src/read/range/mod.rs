//! Sets of versions: how prose writes them, and whether one holds an asset's version.

mod grammar;
mod interval;
mod judge;
mod wording;

use std::fmt;

pub(crate) use grammar::{Phrase, phrases};
pub(crate) use interval::Interval;
pub(crate) use judge::{Claim, Role, Ruling, judge};
pub(crate) use wording::LABELS;

/// Some versions, as written. They are parsed only under the scheme of the asset being judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    /// One version, or a branch such as `7.x`.
    One(String),
    /// A missing end is open.
    Between(Option<End>, Option<End>),
}

/// An end of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct End {
    pub version: String,
    pub included: bool,
    /// Whether it borrows its range word from a neighbour, as 2.0 does in "before 1.2 and 2.0".
    pub implied: bool,
}

impl End {
    pub fn new(version: &str, included: bool) -> Self {
        Self { version: version.to_owned(), included, implied: false }
    }
}

impl Span {
    pub const ALL: Self = Self::Between(None, None);

    pub fn is_single(&self) -> bool {
        matches!(self, Self::One(_))
    }

    /// The versions that it names.
    pub fn ends(&self) -> impl Iterator<Item = &str> {
        let ends = match self {
            Self::One(version) => [Some(version), None],
            Self::Between(low, high) => [low, high].map(|end| end.as_ref().map(|end| &end.version)),
        };
        ends.into_iter().flatten().map(String::as_str)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |sign, end: &End| format!("{sign}{} {}", if end.included { "=" } else { "" }, end.version);
        formatter.write_str(&match self {
            Self::One(version) => version.clone(),
            Self::Between(None, None) => "all versions".to_owned(),
            Self::Between(Some(low), None) => show(">", low),
            Self::Between(None, Some(high)) => show("<", high),
            Self::Between(Some(low), Some(high)) => format!("{}, {}", show(">", low), show("<", high)),
        })
    }
}
