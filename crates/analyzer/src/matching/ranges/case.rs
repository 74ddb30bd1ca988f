//! One version, placed against each of a record's ranges.

use super::Ranges;
use super::range::{Place, Range};
use crate::Role;
use crate::matching::verdict::{Ground, Verdict};
use crate::version::{Listed, Version};

/// From this many on, single versions are all that are affected, and not only those that were tested.
const FULL_LIST: usize = 3;

/// A statement, and where the version lies against it.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub index: usize,
    pub range: &'a Range,
    pub place: Place,
}

/// A version at which the flaw ends.
#[derive(Clone, Copy)]
pub(super) struct Limit<'a> {
    pub index: usize,
    pub range: &'a Range,
    pub at: &'a Version,
    /// Whether `at` holds the fix, as against being the last version that is known to lack it.
    pub is_fix: bool,
    pub is_passed: bool,
    /// Whether it is on the version's own branch.
    pub is_own: bool,
    pub nearness: usize,
}

pub(super) struct Case<'a> {
    pub record: &'a Ranges,
    pub version: &'a Version,
    pub limits: Vec<Limit<'a>>,
    /// The nearest limit that the version has passed on its own branch.
    pub own_limit: Option<Limit<'a>>,
    /// The highest limit, if the version is beyond all that the record calls affected.
    pub last_limit: Option<Limit<'a>>,
    /// The ranges that hold the version and are not affected.
    pub denials: Vec<Placed<'a>>,
    pub is_full_list: bool,
    placed: Vec<Placed<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(record: &'a Ranges, version: &'a Version) -> Self {
        let place = |(index, range): (usize, &'a Range)| Placed {
            index,
            range,
            place: range.place(version, record.scheme),
        };
        let placed: Vec<Placed<'a>> = record.ranges.iter().enumerate().map(place).collect();
        let affected = || placed.iter().filter(|it| it.range.role == Role::Affected);
        let is_full_list = record.scheme.rules().listed == Listed::Last
            || affected().filter(|it| it.range.is_listed()).count() >= FULL_LIST;
        let limits: Vec<Limit<'a>> = placed.iter().filter_map(|it| it.limit(version, is_full_list)).collect();

        let own = limits.iter().filter(|limit| limit.is_passed && limit.is_own);
        let own_limit = own.max_by_key(|limit| (limit.nearness, limit.at, limit.is_fix)).copied();
        let is_beyond_all =
            limits.iter().all(|it| it.is_passed) && affected().all(|it| it.place != Place::Below);
        let highest = limits.iter().max_by_key(|limit| (limit.at, limit.is_fix));
        let last_limit = highest.filter(|_| is_beyond_all).copied();
        let is_denial = |it: &&Placed<'a>| it.range.role == Role::Unaffected && it.place == Place::Inside;
        let denials = placed.iter().filter(is_denial).copied().collect();
        Self { record, version, limits, own_limit, last_limit, denials, is_full_list, placed }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = Placed<'a>> {
        self.placed.iter().filter(move |placed| placed.range.role == role).copied()
    }

    pub fn inside(&self, role: Role) -> impl Iterator<Item = Placed<'a>> {
        self.with_role(role).filter(|placed| placed.place == Place::Inside)
    }

    pub fn passed(&self) -> impl Iterator<Item = &Limit<'a>> {
        self.limits.iter().filter(|limit| limit.is_passed)
    }

    /// What is said of this very version comes first, then ranges, then fixes, then what the record leaves out.
    pub fn verdict(&self) -> Verdict {
        let by_name = |role| self.inside(role).find(|it| it.range.is_listed() && !it.range.ends_in_branch());
        if let Some(named) = by_name(Role::Affected) {
            return Verdict::new(Ground::Affected, Some(named.index));
        }
        if let Some(named) = by_name(Role::Unaffected).or_else(|| by_name(Role::Fixed)) {
            return Verdict::new(Ground::Fixed, Some(named.index));
        }
        let by_ranges = self.by_affected_ranges();
        if let Some(verdict) = by_ranges.clone().filter(Verdict::is_definite) {
            return verdict;
        }
        if let Some(denial) = self.denials.first() {
            return Verdict::new(Ground::Fixed, Some(denial.index));
        }
        if let Some(fix) = self.missing_fix() {
            return Verdict::new(Ground::Affected, Some(fix.index));
        }
        let unclear = self.inside(Role::Unclear).next();
        let unclear = unclear.map(|it| Verdict::doubt(it.index, "the source does not know"));
        by_ranges.or(unclear).unwrap_or_else(|| self.clearance())
    }
}

impl<'a> Placed<'a> {
    fn limit(self, version: &Version, is_full_list: bool) -> Option<Limit<'a>> {
        let Self { index, range, place } = self;
        let (at, is_fix, is_passed) = match range.role {
            _ if !place.is_known() => return None,
            Role::Affected if range.is_listed() && !is_full_list => return None,
            Role::Affected => (range.ceiling()?, range.excludes_ceiling(), place == Place::Past),
            Role::Fixed => (range.floor()?, true, place != Place::Below),
            Role::Unaffected | Role::Unclear => return None,
        };
        // A range over minor versions makes one branch of its major version.
        let is_wide = !range.is_listed() && range.floor().is_some_and(|floor| floor.shared(at) == 1);
        let shares_major = is_wide && version.shared(at) >= 1 && !version.may_lack_hotfix(at);
        let is_own = shares_major || version.is_on_branch_of(at);
        Some(Limit { index, range, at, is_fix, is_passed, is_own, nearness: version.nearness(at) })
    }
}
