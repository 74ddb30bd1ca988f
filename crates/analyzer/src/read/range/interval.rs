//! A span of versions, read under one scheme.

use std::cmp::Ordering;

use super::{End, Span};
use crate::version::{Scheme, Version};

#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub version: Version,
    pub included: bool,
    pub implied: bool,
}

impl Bound {
    /// Where a version lies. Every version of a branch such as `7.x` lies at that bound.
    fn place(&self, version: &Version) -> Ordering {
        if self.version.is_branch() && version.shared(&self.version) == self.version.depth() {
            Ordering::Equal
        } else {
            version.cmp(&self.version)
        }
    }

    /// Whether a version lies beyond this ceiling.
    pub fn is_passed_by(&self, version: &Version) -> bool {
        self.place(version).then(if self.included { Ordering::Less } else { Ordering::Greater }).is_gt()
    }

    /// Whether a version lies at or beyond this floor.
    pub fn is_reached_by(&self, version: &Version) -> bool {
        self.place(version).then(if self.included { Ordering::Greater } else { Ordering::Less }).is_gt()
    }
}

/// A missing end is open. One version is both ends of its interval.
#[derive(Clone, Debug)]
pub(crate) struct Interval {
    pub low: Option<Bound>,
    pub high: Option<Bound>,
}

impl Interval {
    /// `None` if an end is no version, or is of another numbering than `ours`.
    pub fn read(span: &Span, scheme: Scheme, ours: &Version) -> Option<Self> {
        let bound = |end: &End| {
            let version =
                Version::parse(&end.version, scheme).filter(|version| version.is_comparable(ours))?;
            Some(Bound { version, included: end.included, implied: end.implied })
        };
        let optional = |end: &Option<End>| end.as_ref().map_or(Some(None), |end| bound(end).map(Some));
        match span {
            Span::One(version) => {
                let bound = bound(&End::new(version, true))?;
                Some(Self { low: Some(bound.clone()), high: Some(bound) })
            }
            Span::Between(low, high) => Some(Self { low: optional(low)?, high: optional(high)? }),
        }
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.starts_by(version) && !self.is_passed_by(version)
    }

    pub fn starts_by(&self, version: &Version) -> bool {
        self.low.as_ref().is_none_or(|low| low.is_reached_by(version))
    }

    pub fn is_passed_by(&self, version: &Version) -> bool {
        self.high.as_ref().is_some_and(|high| high.is_passed_by(version))
    }

    /// Whether one of the two is too coarse to tell the side: "through 2.14" for 2.14.1, or "from 8.5" for 8.
    pub fn is_blurred_for(&self, version: &Version) -> bool {
        let is_finer = |bound: &Bound| bound.version.extends(version) && bound.version > *version;
        let is_coarser =
            |high: &Bound| high.included && high.is_passed_by(version) && version.extends(&high.version);
        // The B04 of 2.06B04 may be a beta or a build.
        let is_lettered = |high: &Bound| high.included && high.version.adds_letter_to(version);
        self.low.as_ref().is_some_and(is_finer)
            || self.high.as_ref().is_some_and(|high| is_coarser(high) || is_lettered(high))
    }
}
