//! Decides one version's status from what a text says about one flaw.
//!
//! Makers keep several branches and mend each on its own, so "before 7.2.7 and 7.4.3" leaves out 7.2.8. Of the
//! places where the flaw ends, those nearest to the version's own branch decide, and of those the highest.

use std::cmp::Ordering;

use crate::version::{Scheme, Version};
use crate::{Bound, Role, Statement, Versions};

const LIST_ENDS: [&str; 4] = ["below.", "earlier.", "prior.", "lower."];
const TOO_COARSE: &str = "the version on file or the range is not exact enough to tell";
const TENTATIVE: &str = "the text does not plainly say that this version is safe";

/// A status, with the index of the statement that decides it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
    Affected {
        statement: usize,
        fixed: Option<String>,
    },
    Clear {
        statement: usize,
    },
    Doubt {
        statement: usize,
        why: &'static str,
    },
    /// No statement speaks of the version.
    Silent,
}

/// An end of a range, read.
#[derive(Clone)]
struct End {
    version: Version,
    included: bool,
}

impl End {
    /// Where a version lies. Every version of a branch such as `7.x` lies at that end.
    fn place(&self, version: &Version) -> Option<Ordering> {
        let is_within = self.version.is_branch() && version.shared(&self.version) == self.version.depth();
        if is_within { Some(Ordering::Equal) } else { version.compare(&self.version) }
    }

    fn is_passed_by(&self, version: &Version) -> bool {
        self.place(version).is_some_and(|place| place.is_gt() || place.is_eq() && !self.included)
    }

    fn is_reached_by(&self, version: &Version) -> bool {
        self.place(version).is_some_and(|place| place.is_gt() || place.is_eq() && self.included)
    }
}

/// A statement, read in the numbering of the version being judged. A fix is the range that it ends.
struct Read<'a> {
    index: usize,
    statement: &'a Statement,
    low: Option<End>,
    high: Option<End>,
}

impl<'a> Read<'a> {
    /// `None` if an end is no version, or is of another numbering than `ours`.
    fn new(index: usize, statement: &'a Statement, scheme: Scheme, ours: &Version) -> Option<Self> {
        let end = |text: &str, included| {
            let version = Version::parse(text, scheme).filter(|version| version.is_comparable(ours))?;
            Some(Some(End { version, included }))
        };
        let bound = |bound: &Option<Bound>| {
            bound.as_ref().map_or(Some(None), |bound| end(&bound.version, bound.included))
        };
        let (mut low, mut high) = match &statement.versions {
            Versions::One(version) => (end(version, true)?, end(version, true)?),
            Versions::Between(low, high) => (bound(low)?, bound(high)?),
        };
        if statement.role == Role::Fixed {
            high = low.take().map(|low| End { included: !low.included, ..low });
        }
        Some(Self { index, statement, low, high })
    }

    fn is(&self, role: Role) -> bool {
        self.statement.role == role
    }

    /// The one version or branch that it names, if it is no range and no fix.
    fn single(&self) -> Option<&Version> {
        self.low
            .as_ref()
            .filter(|_| matches!(self.statement.versions, Versions::One(_)))
            .map(|low| &low.version)
    }

    /// Where the flaw ends: a range's ceiling, or a fix. A bare branch is no fix.
    fn limit(&self) -> Option<&End> {
        let is_range = self.is(Role::Affected) && self.single().is_none();
        self.high.as_ref().filter(|high| is_range || self.is(Role::Fixed) && !is_bare_branch(&high.version))
    }

    fn starts_by(&self, version: &Version) -> bool {
        self.low.as_ref().is_none_or(|low| low.is_reached_by(version))
    }

    fn contains(&self, version: &Version) -> bool {
        self.starts_by(version) && !self.high.as_ref().is_some_and(|high| high.is_passed_by(version))
    }

    /// Whether it names the version or its branch, as "7.6" does for 7.6.1.
    fn covers(&self, version: &Version) -> bool {
        self.contains(version)
            || self.single().is_some_and(|branch| branch.depth() < 4 && version.extends(branch))
    }

    /// Whether the two stand in one sentence or are lines of a list, and so speak of different branches.
    fn is_listed_with(&self, other: &Self) -> bool {
        let is_line = |read: &Self| {
            read.statement.evidence.as_ref().is_none_or(|line| {
                !line.ends_with('.')
                    || line.split(' ').count() < 8 && LIST_ENDS.iter().any(|end| line.ends_with(end))
            })
        };
        self.statement.evidence == other.statement.evidence || is_line(self) && is_line(other)
    }

    fn doubt(&self, why: &'static str) -> Ruling {
        Ruling::Doubt { statement: self.index, why }
    }
}

/// Whether a version is `7.x`, a single digit or a year. A longer number alone is a release, as Firefox 128 is.
fn is_bare_branch(version: &Version) -> bool {
    version.is_branch() || version.depth() == 1 && matches!(version.number(0), Some(0..10 | 1990..2100))
}

/// How many parts of a limit's branch a version shares.
fn closeness(version: &Version, limit: &End) -> usize {
    version.shared(&limit.version).min(limit.version.depth().max(2) - usize::from(!limit.version.is_branch()))
}

pub(crate) fn judge(version: &Version, scheme: Scheme, statements: &[Statement]) -> Ruling {
    let (mut reads, mut unreadable) = (Vec::new(), None);
    for (index, statement) in statements.iter().enumerate() {
        match Read::new(index, statement, scheme, version) {
            Some(read) => reads.push(read),
            None => {
                // One version matters only if it may be of this version's branch, as 7.0 U3 is for 7.0.2.
                let is_kin = |end| Version::parse(end, scheme).is_some_and(|end| end.shared(version) > 0);
                let matters = match statement.role {
                    Role::Affected if !statement.versions.is_single() => true,
                    Role::Affected | Role::Fixed => statement.versions.ends().any(is_kin),
                    Role::Unaffected | Role::Unclear => false,
                };
                unreadable = unreadable.or(matters.then_some(index));
            }
        }
    }
    let case = BranchCheck { version, reads };
    // A source may give each range in two numberings, and one that names the version's own branch is enough.
    let has_own_branch = case.limits().any(|(_, limit)| version.is_on_branch_of(&limit.version));
    match (case.ruling(), unreadable) {
        (Ruling::Clear { .. } | Ruling::Silent, Some(statement)) if !has_own_branch => {
            Ruling::Doubt { statement, why: "a range cannot be compared with this version" }
        }
        (ruling, _) => ruling,
    }
}

struct BranchCheck<'a> {
    version: &'a Version,
    reads: Vec<Read<'a>>,
}

impl BranchCheck<'_> {
    fn limits(&self) -> impl Iterator<Item = (&Read<'_>, &End)> + Clone {
        self.reads.iter().filter_map(|read| Some((read, read.limit()?)))
    }

    fn affected(&self) -> impl Iterator<Item = &Read<'_>> + Clone {
        self.reads.iter().filter(|read| read.is(Role::Affected))
    }

    /// The highest of the limits nearest to the version's branch. A sure fix stands for an equal ceiling.
    fn decisive(&self, only_sure: bool) -> Option<(&Read<'_>, &End)> {
        let limits = self.limits().filter(|(read, _)| !only_sure || !read.statement.tentative);
        let rank = |(read, limit): (&Read<'_>, &End)| {
            (limit.included, !read.statement.tentative, read.is(Role::Fixed))
        };
        limits.max_by(|&left, &right| {
            let nearer = closeness(self.version, left.1).cmp(&closeness(self.version, right.1));
            let higher = left.1.version.cmp(&right.1.version);
            nearer.then(higher).then(rank(left).cmp(&rank(right)))
        })
    }

    fn ruling(&self) -> Ruling {
        let version = self.version;
        let passed = self.decisive(false).filter(|(_, limit)| limit.is_passed_by(version));
        let sure = self.decisive(true).filter(|(_, limit)| limit.is_passed_by(version));
        let mut holders = self.affected().filter(|read| {
            (read.contains(version) || self.is_on_affected_branch(read))
                && !passed.is_some_and(|limit| self.is_excused(read, limit))
        });
        let holder = holders.clone().find(|read| !read.statement.tentative).or_else(|| holders.next());
        let denials = self.reads.iter().filter(|read| read.is(Role::Unaffected) && read.covers(version));
        // "1.26.2 and later" is the backport that a range which ends on another branch leaves out.
        let is_backport = |denial: &&Read<'_>| {
            let is_own =
                |end: &Option<End>| end.as_ref().is_some_and(|end| version.is_on_branch_of(&end.version));
            is_own(&denial.low) && holder.is_some_and(|holder| holder.high.is_some() && !is_own(&holder.high))
        };
        let backport = denials.clone().find(is_backport);
        let denial = backport.or_else(|| denials.min_by_key(|denial| denial.statement.tentative));
        match (holder, denial) {
            // A denial that is narrower than the range is an exception to it.
            (Some(holder), Some(denial)) => {
                match (holder.single(), denial.single(), &holder.low, &denial.high) {
                    _ if denial.statement.tentative => denial.doubt(TENTATIVE),
                    _ if backport.is_some() => Ruling::Clear { statement: denial.index },
                    (Some(_), ..) if holder.statement.tentative => Ruling::Clear { statement: denial.index },
                    (None, Some(_), ..) | (None, _, None, Some(_)) => {
                        Ruling::Clear { statement: denial.index }
                    }
                    _ => self.exposed(holder),
                }
            }
            (None, Some(denial)) if denial.statement.tentative => denial.doubt(TENTATIVE),
            (None, Some(denial)) => Ruling::Clear { statement: denial.index },
            (Some(holder), None) => {
                let is_fix = |(fix, limit): (&Read<'_>, &End)| {
                    fix.is(Role::Fixed) && !fix.statement.tentative && limit.version == *version
                };
                let is_last = holder.high.as_ref().is_some_and(|high| high.version == *version);
                let is_outdone = self.decisive(false).is_some_and(|(_, limit)| limit.version > *version);
                if is_last && !is_outdone && self.limits().any(is_fix) {
                    holder.doubt("the text gives this version both as affected and as fixed")
                } else {
                    self.exposed(holder)
                }
            }
            (None, None) => match (passed, sure) {
                (Some(passed), Some(sure)) if closeness(version, sure.1) == closeness(version, passed.1) => {
                    self.clearance(sure)
                }
                (Some((read, _)), _) => read.doubt(TENTATIVE),
                (None, _) => self.short_of_limit(sure.is_some()),
            },
        }
    }

    /// Whether a statement names the version's whole branch, as "13.0" does beside "13.1 before 13.1-58.32".
    fn is_on_affected_branch(&self, read: &Read<'_>) -> bool {
        let Some(branch) = read.single().filter(|_| !read.statement.tentative && read.covers(self.version))
        else {
            return false;
        };
        let mut limits = self.limits().map(|(_, limit)| &limit.version);
        branch.depth() == 2
            && limits.clone().any(|limit| limit.depth() > 2 && limit > branch)
            && !limits.any(|limit| limit.extends(branch) || limit == branch)
    }

    /// Whether a statement that holds the version is overruled by the limit that the version has passed.
    fn is_excused(&self, read: &Read<'_>, (other, limit): (&Read<'_>, &End)) -> bool {
        match (read.single(), &read.high) {
            (Some(single), _) => {
                single.is_branch() && limit.version.extends(single)
                    || read.statement.tentative && !limit.included && *single <= limit.version
            }
            // "Introduced in 2.0" lasts until some limit, whereas only a fix ends "all versions".
            (None, None) => read.starts_by(&limit.version) && (read.low.is_some() || other.is(Role::Fixed)),
            (None, Some(high)) => {
                let is_own = self.version.is_on_branch_of(&limit.version)
                    && closeness(self.version, high) < closeness(self.version, limit);
                let mut alike = self.limits().filter(|(_, other)| other.version == limit.version);
                is_own && (other.is(Role::Fixed) || alike.any(|(other, _)| other.is_listed_with(read)))
            }
        }
    }

    fn exposed(&self, read: &Read<'_>) -> Ruling {
        let version = self.version;
        // A branch on file, such as 9.x, may or may not have the fix.
        if version.is_branch() && self.limits().any(|(_, limit)| limit.version.extends(version)) {
            return read.doubt(TOO_COARSE);
        }
        let ahead = self
            .limits()
            .filter(|(_, limit)| !limit.included && !limit.is_passed_by(version))
            .map(|(_, limit)| limit);
        let nearest = self.decisive(false).map(|(_, limit)| limit).filter(|limit| {
            !limit.included && !limit.is_passed_by(version) && version.is_on_branch_of(&limit.version)
        });
        let fixed = nearest.or_else(|| ahead.min_by_key(|limit| &limit.version));
        Ruling::Affected { statement: read.index, fixed: fixed.map(|limit| limit.version.to_string()) }
    }

    /// The ruling for a version that no range holds, and that has not passed the decisive limit.
    fn short_of_limit(&self, has_sure_fix: bool) -> Ruling {
        let version = self.version;
        let Some((read, limit)) = self.decisive(false) else {
            let named = self.reads.iter().find(|read| read.covers(version));
            return named.map_or(Ruling::Silent, |read| read.doubt(TOO_COARSE));
        };
        let mut ranges = self.affected().filter(|read| read.single().is_none());
        let is_named = self
            .reads
            .iter()
            .any(|read| read.is(Role::Unclear) && read.single() == Some(version) && version.depth() > 2);
        let is_in_reach = ranges.clone().next().is_none()
            || version.is_on_branch_of(&limit.version)
                && ranges.clone().any(|range| range.starts_by(version));
        match (ranges.next(), ranges.clone().next()) {
            _ if read.statement.tentative && has_sure_fix => read.doubt(TENTATIVE),
            _ if is_named && !version.is_on_branch_of(&limit.version) => read.doubt(TENTATIVE),
            _ if read.is(Role::Fixed) && is_in_reach => self.exposed(read),
            // Below the floor of the only range. In "8.2 before 8.2.20" the floor just names a branch.
            (Some(range @ Read { low: Some(low), .. }), None)
                if !range.starts_by(version) && !range.statement.tentative =>
            {
                let is_vague =
                    low.version.extends(version) || limit.version.extends(&low.version) && !limit.included;
                let is_named = self.reads.iter().any(|read| read.is(Role::Unclear) && read.covers(version));
                if is_vague || is_named {
                    range.doubt(TOO_COARSE)
                } else {
                    Ruling::Clear { statement: range.index }
                }
            }
            _ => Ruling::Silent,
        }
    }

    /// The ruling for a version that has passed its limit.
    fn clearance(&self, (read, limit): (&Read<'_>, &End)) -> Ruling {
        let version = self.version;
        // "Through 2.14" may hold 2.14.1, and the B04 of 2.06B04 may be a beta or a build.
        if limit.included && (version.extends(&limit.version) || limit.version.adds_letter_to(version)) {
            return read.doubt(TOO_COARSE);
        }
        let is_on_branch = version.is_on_branch_of(&limit.version);
        let is_beyond = |other: &&Read<'_>| {
            let Some(single) =
                other.single().filter(|&single| limit.is_passed_by(single) && *single != limit.version)
            else {
                return false;
            };
            let is_near = other.covers(version) || single.depth() > 2 && version.is_on_branch_of(single);
            let is_build = other.statement.tentative && single.extends(&limit.version);
            let has_own_limit =
                || self.limits().any(|(_, limit)| limit.version.extends(single) && !version.extends(single));
            match other.statement.role {
                Role::Affected => {
                    !is_build && (is_near || single <= version || !is_on_branch) && !has_own_limit()
                }
                _ => {
                    other.is(Role::Unclear)
                        && other.covers(version)
                        && (!is_on_branch || !other.statement.tentative)
                }
            }
        };
        if let Some(other) = self.reads.iter().find(is_beyond) {
            return other.doubt("the text also names a version beyond the fix");
        }
        // A list of fixes for several branches says nothing of another branch, unless its last fix opens one.
        let has_ranges = self.affected().any(|read| read.single().is_none() && read.high.is_some());
        let is_list = self.limits().any(|(_, other)| !other.version.is_on_branch_of(&limit.version));
        let is_open =
            limit.version.opens_branch() || matches!(read.statement.versions, Versions::Between(_, None));
        let names_branch =
            read.low.as_ref().is_some_and(|low| limit.version.extends(&low.version) && !limit.included)
                && !is_list;
        // A fix that is written quite unlike the version may be another product's, or a section's number.
        let is_alike = has_ranges
            || version.shared(&limit.version) > 0
            || version.depth().abs_diff(limit.version.depth()) < 2;
        let is_clear = is_on_branch || is_alike && !names_branch && (has_ranges || !is_list || is_open);
        if is_clear { Ruling::Clear { statement: read.index } } else { Ruling::Silent }
    }
}
