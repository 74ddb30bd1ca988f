//! The verdict for a version that none of a record's ranges holds. Clearing it needs a reason.

use super::case::{Case, Limit, Placed};
use super::range::Place;
use crate::Role;
use crate::matching::verdict::{Ground, SILENT, Verdict};

const ONLY_TESTED: &str = "the source names single versions, which may be only those that were tested";

impl Case<'_> {
    pub(super) fn clearance(&self) -> Verdict {
        if let Some(listed) = self.with_role(Role::Affected).find(|it| self.hints_at_flaw(it)) {
            return Verdict::doubt(listed.index, ONLY_TESTED);
        }
        if let Some(limit) = self.own_limit.or(self.last_limit.filter(|last| self.ends_flaw(last))) {
            return Verdict::new(if limit.is_fix { Ground::Fixed } else { Ground::Past }, Some(limit.index));
        }
        let is_placed = |role| self.with_role(role).all(|it| it.place.is_known());
        let is_left_out = self.last_limit.is_none() && is_placed(Role::Fixed) && is_placed(Role::Unaffected);
        match self.record.otherwise {
            Some(Role::Unaffected) => Verdict::new(Ground::Outside, None),
            Some(Role::Affected) if is_left_out => Verdict::new(Ground::Affected, None),
            None if let Some(index) = self.first_range_ahead() => Verdict::new(Ground::Outside, Some(index)),
            _ => Verdict::silent(SILENT),
        }
    }

    /// Whether the highest limit, which is on an older branch, holds for the version's too.
    fn ends_flaw(&self, last: &Limit<'_>) -> bool {
        // A list of fixes for several branches says nothing of a newer branch.
        let has_ranges = self.limits.iter().any(|limit| limit.range.role == Role::Affected);
        let is_whole = has_ranges || self.limits.len() == 1 || self.record.scheme.is_distribution();
        self.record.otherwise == Some(Role::Unaffected) || is_whole && !self.version.may_lack_hotfix(last.at)
    }

    /// Whether a single affected version suggests that this one has the flaw too.
    fn hints_at_flaw(&self, listed: &Placed<'_>) -> bool {
        let is_sample = listed.range.is_listed() && !self.record.is_exact;
        let Some(single) = listed.range.floor().filter(|_| is_sample) else { return false };
        match (listed.place, self.own_limit) {
            (Place::Below, Some(own)) if own.is_fix => self.version.nearness(single) > own.nearness,
            (Place::Below, _) if self.version.is_on_branch_of(single) => true,
            (Place::Below, None) => self.with_role(Role::Affected).all(|it| it.range.is_listed()),
            // A flaw that came back after its fix may last.
            (Place::Past, _) if !self.is_full_list && self.record.otherwise != Some(Role::Unaffected) => {
                !self.limits.is_empty() && self.passed().all(|limit| limit.at < single)
            }
            _ => false,
        }
    }

    /// The lowest range, if the version is older than the flaw.
    fn first_range_ahead(&self) -> Option<usize> {
        let first = self.with_role(Role::Affected).min_by_key(|it| it.range.floor())?;
        let (floor, ceiling) = first.range.floor().zip(first.range.ceiling())?;
        // In "8.2 before 8.2.20" the floor only names a branch, and older ones may not have been looked at.
        let opens_branch = floor.opens_branch() || floor.is_branch() || ceiling.extends(floor);
        let branch_depth = floor.depth().min(ceiling.depth() - 1).clamp(1, 2);
        let names_branch = opens_branch && ceiling.shared(floor) >= branch_depth;
        let is_older = self.with_role(Role::Affected).all(|it| it.place == Place::Below);
        (is_older && !names_branch && !first.range.is_listed()).then_some(first.index)
    }
}
