//! Decides one version's status from what a record says about one flaw.
//!
//! A record's ranges are taken as written, with two allowances for how assigners write them. Several ranges
//! with no floor are one for each branch, and a long list of single versions is a range spelt out.

mod range;

use range::{Place, Range};

use super::verdict::{Ground, SILENT, TOO_COARSE, Verdict};
use crate::version::{Listed, Scheme, Version};
use crate::{Role, Statement};

/// From this many on, single versions are all that are affected, and not only those that were tested.
const FULL_LIST: usize = 3;
/// The most candidates that are tried as the fix.
const FIXES_TRIED: usize = 8;

/// All that one record says of one product and one flaw.
pub(super) struct Ranges {
    ranges: Vec<Range>,
    otherwise: Option<Role>,
    scheme: Scheme,
    /// Whether the record is a package database's, which means just what it says.
    is_exact: bool,
}

/// A version at which the flaw ends.
#[derive(Clone, Copy)]
struct Limit<'a> {
    index: usize,
    range: &'a Range,
    at: &'a Version,
    /// Whether `at` holds the fix, as against being the last version that is known to lack it.
    is_fix: bool,
    is_passed: bool,
}

impl Ranges {
    pub fn new(statements: &[&Statement], otherwise: Option<Role>, scheme: Scheme, is_exact: bool) -> Self {
        let ranges = statements.iter().map(|statement| Range::read(statement, scheme)).collect();
        Self { ranges, otherwise, scheme, is_exact }
    }

    pub fn judge(&self, version: &Version) -> Verdict {
        let case = Case::new(self, version);
        let verdict = case.verdict();
        let fixed = (verdict.ground == Ground::Affected).then(|| case.fix(verdict.statement)).flatten();
        Verdict { fixed, ..verdict }
    }

    /// The fixes that a version has passed.
    pub fn passed_fixes<'a>(&'a self, version: &'a Version) -> Vec<&'a Version> {
        let limits = Case::new(self, version).limits.into_iter();
        limits.filter(|limit| limit.is_fix && limit.is_passed).map(|limit| limit.at).collect()
    }
}

struct Case<'a> {
    record: &'a Ranges,
    version: &'a Version,
    places: Vec<Place>,
    limits: Vec<Limit<'a>>,
}

impl<'a> Case<'a> {
    fn new(record: &'a Ranges, version: &'a Version) -> Self {
        let places: Vec<Place> =
            record.ranges.iter().map(|range| range.place(version, record.scheme)).collect();
        let listed = record.ranges.iter().filter(|range| range.role == Role::Affected && range.is_listed());
        let is_full_list = listed.count() >= FULL_LIST || record.scheme.rules().listed == Listed::Last;
        let limit = |(index, (range, &place)): (usize, (&'a Range, &Place))| {
            let (at, is_fix, is_passed) = match range.role {
                _ if matches!(place, Place::Apart | Place::Blurred) => return None,
                Role::Affected if range.is_listed() && !is_full_list => return None,
                Role::Affected => (range.ceiling()?, range.excludes_ceiling(), place == Place::Past),
                Role::Fixed => (range.floor()?, true, place != Place::Below),
                _ => return None,
            };
            Some(Limit { index, range, at, is_fix, is_passed })
        };
        let limits = record.ranges.iter().zip(&places).enumerate().filter_map(limit).collect();
        Self { record, version, places, limits }
    }

    /// The statements of one role, each with its index and where the version lies.
    fn with_role(&self, role: Role) -> impl Iterator<Item = (usize, &'a Range, Place)> + Clone {
        let all = self.record.ranges.iter().zip(self.places.iter().copied()).enumerate();
        all.filter(move |(_, (range, _))| range.role == role)
            .map(|(index, (range, place))| (index, range, place))
    }

    fn inside(&self, role: Role) -> impl Iterator<Item = (usize, &'a Range)> {
        self.with_role(role)
            .filter(|(.., place)| *place == Place::Inside)
            .map(|(index, range, _)| (index, range))
    }

    fn passed(&self) -> impl Iterator<Item = &Limit<'a>> {
        self.limits.iter().filter(|limit| limit.is_passed)
    }

    /// Whether a limit is on the version's own branch. A range over minor versions makes one of its major version.
    fn is_own(&self, limit: &Limit<'_>) -> bool {
        let is_wide =
            !limit.range.is_listed() && limit.range.floor().is_some_and(|it| it.shared(limit.at) == 1);
        let shares_major =
            is_wide && self.version.shared(limit.at) >= 1 && !self.version.may_lack_hotfix(limit.at);
        shares_major || self.version.is_on_branch_of(limit.at) || self.record.scheme.is_distribution()
    }

    /// The highest limit, if the version is beyond all that the record calls affected.
    fn past_all(&self) -> Option<&Limit<'a>> {
        let is_behind = self
            .with_role(Role::Affected)
            .any(|(_, range, place)| place == Place::Below && range.floor().is_some());
        let highest = self.limits.iter().max_by_key(|limit| (limit.at, limit.is_fix));
        highest.filter(|_| !is_behind && self.limits.iter().all(|limit| limit.is_passed))
    }

    fn verdict(&self) -> Verdict {
        let affected = |index| Verdict::new(Ground::Affected, Some(index));
        let is_named = |&(_, range): &(usize, &Range)| range.is_listed() && !range.ends_in_branch();
        if let Some((index, _)) = self.inside(Role::Affected).find(is_named) {
            return affected(index);
        }
        if let Some((index, _)) = self.inside(Role::Unaffected).chain(self.inside(Role::Fixed)).find(is_named)
        {
            return Verdict::new(Ground::Fixed, Some(index));
        }
        let mut doubt = None;
        for (index, range, place) in self.with_role(Role::Affected) {
            let place = if range.is_single { self.place_of_single(range, place) } else { place };
            match place {
                Place::Below | Place::Past => {}
                _ if self.is_overruled(range, place) => {}
                Place::Inside if !self.may_be_overruled(range) => return affected(index),
                Place::Apart => {
                    doubt = doubt.or(Some((index, "a range cannot be compared with this version")))
                }
                Place::Inside | Place::Blurred => doubt = doubt.or(Some((index, TOO_COARSE))),
            }
        }
        if let Some((index, _)) = self.inside(Role::Unaffected).next() {
            return Verdict::new(Ground::Fixed, Some(index));
        }
        if let Some(fix) = self.missing_fix() {
            return affected(fix.index);
        }
        let unclear = self.inside(Role::Unclear).map(|(index, _)| (index, "the source does not know"));
        match doubt.into_iter().chain(unclear).next() {
            Some((index, why)) => Verdict::doubt(index, why),
            None => self.clearance(),
        }
    }

    /// Where the version lies against a single affected one, which may stand for more than itself.
    fn place_of_single(&self, range: &Range, place: Place) -> Place {
        let Some(single) = range.floor() else {
            return if self.record.is_exact { Place::Past } else { place };
        };
        let others = || self.with_role(Role::Affected);
        let is_spelt_out =
            || others().any(|(_, other, _)| other.ceiling().is_some_and(|it| it.extends(single)));
        match place {
            Place::Apart if self.version.shared(single) == 0 && !self.limits.is_empty() => Place::Past,
            _ if self.record.is_exact => place,
            Place::Below
                if self.record.scheme.rules().listed == Listed::Last
                    && self.version.is_on_branch_of(single) =>
            {
                Place::Inside
            }
            Place::Past if self.version.extends(single) && !is_spelt_out() => {
                // Between "3.5" and "3.7", the "3.6" is a branch. On its own it may be one release.
                let is_branch = single.depth() <= 2 && others().any(|(.., place)| place == Place::Below);
                if is_branch || self.version.is_update_of(single) { Place::Inside } else { Place::Blurred }
            }
            _ => place,
        }
    }

    /// Whether a statement that may hold the version gives way to one that is nearer to it.
    fn is_overruled(&self, victim: &Range, place: Place) -> bool {
        let version = self.version;
        let is_open = victim.high.is_none() || victim.ends_in_branch() || victim.is_single;
        let nearness = victim.ceiling().map_or(0, |ceiling| version.shared(ceiling));
        let is_within = |at: &Version| victim.floor().is_none_or(|floor| at > floor);
        let is_denied =
            self.inside(Role::Unaffected).any(|(_, denial)| match (denial.floor(), denial.ceiling()) {
                (Some(floor), ceiling) if is_within(floor) => {
                    is_open
                        || ceiling.is_some()
                        || version.is_on_branch_of(floor) && version.shared(floor) > nearness
                }
                (None, Some(ceiling)) => {
                    victim.low.is_none() && victim.ceiling().is_none_or(|it| ceiling < it)
                }
                _ => place != Place::Inside,
            });
        let is_past_all = is_open && self.past_all().is_some();
        is_denied
            || !self.record.is_exact
                && self.passed().any(|limit| {
                    let is_fix = limit.range.role == Role::Fixed;
                    let is_nearer = self.is_own(limit) && version.shared(limit.at) > nearness;
                    match place {
                        // "Introduced in 2.0" lasts until some limit, whereas only a fix ends "all versions".
                        Place::Inside if is_open => {
                            let may_end = is_fix || victim.low.is_some() && !limit.range.is_listed();
                            may_end
                                && is_within(limit.at)
                                && (self.is_own(limit) || is_past_all)
                                && self.missing_fix().is_none()
                        }
                        Place::Inside => {
                            is_nearer && (is_fix && is_within(limit.at) || shares_floor(victim, limit.range))
                        }
                        Place::Blurred => {
                            limit.is_fix && version.shared(limit.at) >= nearness && self.is_own(limit)
                        }
                        _ => is_nearer,
                    }
                })
    }

    /// Whether the version has passed a limit of its own major version, which may or may not be one branch.
    fn may_be_overruled(&self, victim: &Range) -> bool {
        let is_far = victim.ceiling().is_some_and(|ceiling| self.version.shared(ceiling) == 0);
        let is_sibling =
            |limit: &Limit<'_>| shares_floor(victim, limit.range) && self.version.shared(limit.at) > 0;
        let has_branches = self.record.scheme.rules().branch.is_some();
        !self.record.is_exact && !has_branches && is_far && self.passed().any(is_sibling)
    }

    /// The fix that is nearest to the version's branch, if the version lacks it and the flaw reaches that far.
    fn missing_fix(&self) -> Option<&Limit<'a>> {
        let fixes = self.limits.iter().filter(|limit| limit.range.role == Role::Fixed);
        let nearest = fixes.max_by_key(|limit| (self.version.shared(limit.at), limit.at))?;
        let mut victims = self.with_role(Role::Affected).peekable();
        let is_in_reach = victims.peek().is_none()
            || self.is_own(nearest)
                && victims.any(|(.., place)| matches!(place, Place::Inside | Place::Past));
        let has_nearer = |limit: &Limit<'_>| {
            limit.is_fix && self.version.shared(limit.at) > self.version.shared(nearest.at)
        };
        Some(nearest).filter(|_| !nearest.is_passed && is_in_reach && !self.passed().any(has_nearer))
    }

    /// The verdict for a version that no statement holds.
    fn clearance(&self) -> Verdict {
        let own = self.passed().filter(|limit| self.is_own(limit));
        let own = own.max_by_key(|limit| (self.version.shared(limit.at), limit.at, limit.is_fix));
        if let Some(index) = self.tested_version(own) {
            return Verdict::doubt(
                index,
                "the source names single versions, which may be only those that were tested",
            );
        }
        let has_ranges = self.limits.iter().any(|limit| limit.range.role == Role::Affected);
        let beyond = self.past_all().filter(|last| match self.record.otherwise {
            Some(Role::Unaffected) => true,
            _ if self.version.may_lack_hotfix(last.at) => false,
            // A list of fixes for several branches says nothing of a newer branch.
            _ => has_ranges || self.limits.len() == 1,
        });
        if let Some(limit) = own.or(beyond) {
            return Verdict::new(
                if limit.is_fix { Ground::Fixed } else { Ground::Outside },
                Some(limit.index),
            );
        }
        let is_comparable =
            |role| self.with_role(role).all(|(.., place)| !matches!(place, Place::Apart | Place::Blurred));
        match self.record.otherwise {
            Some(Role::Unaffected) => Verdict::new(Ground::Outside, None),
            Some(Role::Affected)
                if self.past_all().is_none()
                    && is_comparable(Role::Fixed)
                    && is_comparable(Role::Unaffected) =>
            {
                Verdict::new(Ground::Affected, None)
            }
            None if let Some(index) = self.first_range_ahead() => Verdict::new(Ground::Outside, Some(index)),
            _ => Verdict::silent(SILENT),
        }
    }

    /// A single affected version which suggests that this one has the flaw too.
    fn tested_version(&self, own: Option<&Limit<'_>>) -> Option<usize> {
        let has_ranges = self.with_role(Role::Affected).any(|(_, range, _)| !range.is_listed());
        let has_fix = own.is_some_and(|limit| limit.is_fix);
        let mut listed =
            self.with_role(Role::Affected).filter(|(_, range, _)| range.is_listed() && !self.record.is_exact);
        let found = listed.find(|(_, range, place)| {
            let Some(single) = range.floor() else { return false };
            match place {
                Place::Below if has_fix => {
                    self.version.shared(single) > own.map_or(0, |it| self.version.shared(it.at))
                }
                Place::Below => self.version.is_on_branch_of(single) || own.is_none() && !has_ranges,
                // A flaw that came back after its fix may last.
                Place::Past => {
                    let is_relapse = !self.limits.is_empty() && self.passed().all(|limit| limit.at < single);
                    is_relapse && self.record.otherwise != Some(Role::Unaffected)
                }
                _ => false,
            }
        });
        found.map(|(index, ..)| index)
    }

    /// The lowest range, if the version is older than the flaw. In "8.2 before 8.2.20" the floor only names a branch.
    fn first_range_ahead(&self) -> Option<usize> {
        let victims = self.with_role(Role::Affected);
        let (index, range, _) = victims.clone().min_by_key(|(_, range, _)| range.floor())?;
        let (floor, ceiling) = range.floor().zip(range.ceiling())?;
        let opens_branch = floor.opens_branch() || ceiling.extends(floor) || floor.is_branch();
        let names_branch =
            opens_branch && ceiling.shared(floor) >= floor.depth().min(ceiling.depth() - 1).clamp(1, 2);
        (victims.into_iter().all(|(.., place)| place == Place::Below) && !names_branch && !range.is_listed())
            .then_some(index)
    }

    /// The lowest later version that the record names and clears, on this version's branch if it has one.
    fn fix(&self, victim: Option<usize>) -> Option<String> {
        let victim = victim.map(|index| &self.record.ranges[index]);
        // After "through 7.2.6", a clear 7.4.3 is not the next release.
        let last = victim
            .filter(|it| it.role == Role::Affected && !it.excludes_ceiling() && !it.ends_in_branch())
            .and_then(Range::ceiling);
        let ends = self
            .inside(Role::Affected)
            .filter(|(_, range)| range.excludes_ceiling())
            .filter_map(|(_, range)| range.ceiling());
        let clear = self.with_role(Role::Fixed).chain(self.with_role(Role::Unaffected));
        let starts = clear
            .filter(|(_, range, _)| range.low.as_ref().is_some_and(|low| low.included))
            .filter_map(|(_, range, _)| range.floor());
        let starts = starts.filter(|start| last.is_none_or(|last| start.is_on_branch_of(last)));
        let is_later =
            |fix: &&Version| !fix.is_branch() && fix.compare(self.version).is_some_and(|order| order.is_gt());
        let mut candidates: Vec<&Version> = ends.chain(starts).filter(is_later).collect();
        candidates.sort();
        candidates.dedup();
        let clears = |fix: &&&Version| Case::new(self.record, fix).verdict().clears();
        candidates.iter().take(FIXES_TRIED).find(clears).map(ToString::to_string)
    }
}

/// Whether two ranges start alike, and so differ only in the branch that their ceilings are on.
fn shares_floor(left: &Range, right: &Range) -> bool {
    right.role == Role::Affected && !right.is_listed() && left.floor() == right.floor()
}
