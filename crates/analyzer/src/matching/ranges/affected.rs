//! Whether one of a record's affected ranges holds a version, and is not overruled on its branch.

use super::case::{Case, Limit, Placed};
use super::range::{Place, Range};
use crate::Role;
use crate::matching::verdict::{Ground, TOO_COARSE, Verdict};
use crate::version::Listed;

impl<'a> Case<'a> {
    /// `affected` if a range holds the version, or else a doubt if one may.
    pub(super) fn by_affected_ranges(&self) -> Option<Verdict> {
        let mut doubt = None;
        for Placed { index, range, place } in self.with_role(Role::Affected) {
            let place = if range.is_single { self.place_of_single(range, place) } else { place };
            let why = match place {
                Place::Below | Place::Past => continue,
                _ if self.is_denied(range, place) || self.is_mended(range, place) => continue,
                Place::Inside if !self.may_be_mended(range) => {
                    return Some(Verdict::new(Ground::Affected, Some(index)));
                }
                Place::Inside | Place::Blurred => TOO_COARSE,
                Place::Apart => "a range cannot be compared with this version",
            };
            doubt.get_or_insert_with(|| Verdict::doubt(index, why));
        }
        doubt
    }

    /// Where the version lies against a single affected one, which may stand for more than itself.
    fn place_of_single(&self, range: &Range, place: Place) -> Place {
        let version = self.version;
        let Some(single) = range.floor() else {
            return if self.record.is_exact { Place::Past } else { place };
        };
        let stands_for_earlier = self.record.scheme.rules().listed == Listed::Last;
        let is_spelt_out = || {
            let mut others = self.with_role(Role::Affected).filter_map(|other| other.range.ceiling());
            self.is_full_list && single.depth() > 2 || others.any(|other| other.extends(single))
        };
        match place {
            // A release's name, beside ranges in the asset's own numbering.
            Place::Apart if version.shared(single) == 0 && !self.limits.is_empty() => Place::Past,
            _ if self.record.is_exact => place,
            Place::Below if stands_for_earlier && version.is_on_branch_of(single) => Place::Inside,
            Place::Past if version.extends(single) && !is_spelt_out() => {
                // Before "3.7", the "3.6" is a branch. On its own it may be one release.
                let has_later = self.with_role(Role::Affected).any(|other| other.place == Place::Below);
                let is_branch =
                    single.depth() <= 2 && has_later || self.record.otherwise == Some(Role::Affected);
                let is_update = version.is_update_of(single) && !stands_for_earlier;
                if is_branch || is_update { Place::Inside } else { Place::Blurred }
            }
            _ => place,
        }
    }

    /// Whether an unaffected range that holds the version is an exception to this affected one.
    fn is_denied(&self, range: &Range, place: Place) -> bool {
        self.denials.iter().any(|denial| match (denial.range.floor(), denial.range.ceiling()) {
            _ if place != Place::Inside => true,
            (Some(floor), ceiling) if range.starts_below(floor) => {
                let is_nearer = self.version.nearness(floor) > self.nearness_of(range);
                range.is_open() || ceiling.is_some() || is_nearer && self.version.is_on_branch_of(floor)
            }
            (None, Some(ceiling)) => range.low.is_none() && range.ceiling().is_none_or(|it| ceiling < it),
            _ => false,
        })
    }

    /// Whether the version has passed a limit that is nearer to its branch than this range's ceiling is.
    fn is_mended(&self, range: &Range, place: Place) -> bool {
        let nearness = self.nearness_of(range);
        let is_nearer = |limit: &Limit<'_>| limit.is_own && limit.nearness > nearness;
        let is_its_fix = |limit: &Limit<'_>| limit.range.role == Role::Fixed && range.starts_below(limit.at);
        // "Introduced in 2.0" lasts until any limit, whereas only a fix ends "all versions".
        let ends_it = |limit: &Limit<'_>| {
            let follows = range.low.is_some() && !limit.range.is_listed() && range.starts_below(limit.at);
            (is_its_fix(limit) || follows) && (limit.is_own || self.last_limit.is_some())
        };
        match place {
            _ if self.record.is_exact => false,
            Place::Inside if range.is_open() => self.passed().any(ends_it) && self.missing_fix().is_none(),
            Place::Inside => {
                self.passed().any(|it| is_nearer(it) && (is_its_fix(it) || range.is_sibling_of(it.range)))
            }
            Place::Blurred => self.passed().any(|it| it.is_fix && it.is_own && it.nearness >= nearness),
            _ if range.ceiling().is_some_and(|it| it.is_on_other_line(self.version)) => {
                self.own_limit.is_some()
            }
            _ => self.own_limit.as_ref().is_some_and(is_nearer),
        }
    }

    /// Whether the version has passed a limit of its own major version, which may or may not be one branch.
    fn may_be_mended(&self, range: &Range) -> bool {
        let knows_branches = self.record.is_exact || self.record.scheme.rules().branch.is_some();
        let is_far = range.ceiling().is_some_and(|ceiling| self.version.shared(ceiling) == 0);
        !knows_branches && is_far && self.passed().any(|it| it.nearness > 0 && range.is_sibling_of(it.range))
    }

    fn nearness_of(&self, range: &Range) -> usize {
        range.ceiling().map_or(0, |ceiling| self.version.nearness(ceiling))
    }

    /// The fix that is nearest to the version's branch, if the version lacks it and the flaw reaches that far.
    pub(super) fn missing_fix(&self) -> Option<&Limit<'a>> {
        let fixes = self.limits.iter().filter(|limit| limit.range.role == Role::Fixed);
        let nearest = fixes.max_by_key(|limit| (limit.nearness, limit.at)).filter(|it| !it.is_passed)?;
        let has_only_fixes = self.with_role(Role::Affected).next().is_none();
        let has_started =
            self.with_role(Role::Affected).any(|it| matches!(it.place, Place::Inside | Place::Past));
        let has_nearer_fix = self.passed().any(|limit| limit.is_fix && limit.nearness > nearest.nearness);
        (!has_nearer_fix && (has_only_fixes || nearest.is_own && has_started)).then_some(nearest)
    }
}
