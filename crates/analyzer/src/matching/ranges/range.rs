//! A record's statement, read in one scheme, and where a version lies against it.

use std::cmp::Ordering;

use crate::version::{Listed, Scheme, Version};
use crate::{Bound, Role, Statement, Versions};

/// An end of a range.
pub(super) struct End {
    /// `None` if the record's words are no version.
    pub version: Option<Version>,
    pub included: bool,
}

pub(super) struct Range {
    pub role: Role,
    pub is_single: bool,
    /// A missing end is open. One version is both ends of its range.
    pub low: Option<End>,
    pub high: Option<End>,
}

/// Where a version lies against a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Below,
    Inside,
    Past,
    /// One of the two is too coarse to tell, as "through 2.14" is for 2.14.1.
    Blurred,
    /// The two are of different numberings.
    Apart,
}

impl Range {
    pub fn read(statement: &Statement, scheme: Scheme) -> Self {
        let end = |text: &str, included| End { version: Version::parse(text, scheme), included };
        let bound = |bound: &Option<Bound>| bound.as_ref().map(|bound| end(&bound.version, bound.included));
        let (low, high) = match &statement.versions {
            Versions::One(version) => {
                let low = end(version, true);
                let high = End { version: low.version.clone(), included: true };
                (Some(low), Some(high))
            }
            Versions::Between(Some(low), Some(high)) if is_build(low, high, scheme) => {
                let release = low.version.split(|c: char| c != '.' && !c.is_ascii_digit()).next();
                let build = format!("{}-{}", release.unwrap_or_default(), high.version);
                (Some(end(&low.version, true)), Some(end(&build, high.included)))
            }
            Versions::Between(low, high) => (bound(low), bound(high)),
        };
        Self { role: statement.role, is_single: statement.versions.is_single(), low, high }
    }

    pub fn floor(&self) -> Option<&Version> {
        self.low.as_ref()?.version.as_ref()
    }

    pub fn ceiling(&self) -> Option<&Version> {
        self.high.as_ref()?.version.as_ref()
    }

    pub fn includes_floor(&self) -> bool {
        self.low.as_ref().is_some_and(|low| low.included)
    }

    pub fn excludes_ceiling(&self) -> bool {
        self.high.as_ref().is_some_and(|high| !high.included)
    }

    pub fn starts_below(&self, version: &Version) -> bool {
        self.floor().is_none_or(|floor| floor < version)
    }

    /// Whether it names one release, as a single version or as a range from that version to itself.
    pub fn is_listed(&self) -> bool {
        let is_point = self.floor().is_some() && self.floor() == self.ceiling();
        self.is_single || is_point && !self.ends_in_branch() && !self.excludes_ceiling()
    }

    /// Whether its ceiling stands for a whole branch: "through 7.x", or "4.32.0 through 4.32".
    pub fn ends_in_branch(&self) -> bool {
        let Some(ceiling) = self.ceiling() else { return false };
        let is_coarser = self.floor().is_some_and(|floor| floor.extends(ceiling));
        ceiling.is_branch() || is_coarser && !self.excludes_ceiling()
    }

    /// Whether it does not say at which release it ends.
    pub fn is_open(&self) -> bool {
        self.high.is_none() || self.is_single || self.ends_in_branch()
    }

    /// Whether two affected ranges start alike, and so differ only in the branch that their ceilings are on.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        other.role == self.role && !other.is_listed() && other.floor() == self.floor()
    }

    fn is_inverted(&self) -> bool {
        let ends = self.floor().zip(self.ceiling());
        ends.is_some_and(|(floor, ceiling)| floor.is_above(ceiling) && !floor.extends(ceiling))
    }

    pub fn place(&self, version: &Version, scheme: Scheme) -> Place {
        let lists_branches = scheme.rules().listed == Listed::Branch && !self.excludes_ceiling();
        // `None` where the version cannot be compared with that end.
        let is_reached = self.low.as_ref().map_or(Some(true), |low| {
            low.order(version, false).map(|order| order.is_gt() || order.is_eq() && low.included)
        });
        let is_passed = self.high.as_ref().map_or(Some(false), |high| {
            let order = high.order(version, lists_branches || self.ends_in_branch());
            order.map(|order| order.is_gt() || order.is_eq() && !high.included)
        });
        let is_near_ceiling = self.ceiling().is_some_and(|ceiling| version.shared(ceiling) > 0);
        // A package manager's versions are exact, whereas "2.14" elsewhere may mean any 2.14.x.
        let is_finer =
            |end: Option<&Version>| scheme.is_general() && end.is_some_and(|it| it.extends(version));
        let is_coarser =
            |end: Option<&Version>| scheme.is_general() && end.is_some_and(|it| version.extends(it));
        match (is_reached, is_passed) {
            // One of the ends is a slip, so only a version on the ceiling's branch can be placed.
            (Some(true), Some(true)) if self.is_inverted() => Place::Apart,
            (Some(false), Some(false)) if is_near_ceiling && self.is_inverted() => Place::Inside,
            (_, Some(true)) if self.excludes_ceiling() || self.is_listed() => Place::Past,
            (_, Some(true)) if is_coarser(self.ceiling()) => Place::Blurred,
            (_, Some(true)) => Place::Past,
            (Some(false), _) if self.is_listed() && version.depth() > 2 => Place::Below,
            // Either the version on file is coarse, or it is a pre-release of the floor.
            (Some(false), _) if is_finer(self.floor()) || is_coarser(self.floor()) => Place::Blurred,
            (Some(false), _) => Place::Below,
            (Some(true), Some(false)) => Place::Inside,
            // The floor may be a release's name, as in "2019 (14.0)".
            (None, Some(false)) if is_near_ceiling => Place::Inside,
            _ if is_finer(self.ceiling()) => Place::Blurred,
            _ => Place::Apart,
        }
    }
}

impl Place {
    pub fn is_known(self) -> bool {
        !matches!(self, Self::Blurred | Self::Apart)
    }
}

impl End {
    /// The order of a version and this end. All of a branch lies at that end, as do a release's builds.
    fn order(&self, version: &Version, is_branch: bool) -> Option<Ordering> {
        let end = self.version.as_ref()?;
        let is_within = (is_branch || end.is_branch()) && version.shared(end) == end.depth();
        if is_within || version.is_build_of(end) {
            return Some(Ordering::Equal);
        }
        let is_coarse =
            version.is_branch() && end.extends(version) && end != version || end.is_build_of(version);
        version.compare(end).filter(|_| !is_coarse)
    }
}

/// Whether a ceiling is only a build of the release at the floor, as in "14.1 before 66.59".
fn is_build(low: &Bound, high: &Bound, scheme: Scheme) -> bool {
    let major = |bound: &Bound| bound.version.split('.').next().map(str::to_owned);
    scheme.rules().has_build_ceilings
        && high.version.matches('.').count() == 1
        && high.version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && (major(low) != major(high) || high.version.len() > low.version.len())
}
