//! Decides one version's status from what a record says about one flaw.
//!
//! A record's ranges are taken as written, with two allowances for how assigners write them. Several ranges
//! with no floor are one for each branch, and a long list of single versions is a range spelt out.

mod affected;
mod case;
mod clearance;
mod range;

use case::Case;
use range::Range;

use super::verdict::{Ground, Verdict};
use crate::version::{Scheme, Version};
use crate::{Role, Statement};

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

impl Ranges {
    pub fn new(statements: &[&Statement], otherwise: Option<Role>, scheme: Scheme, is_exact: bool) -> Self {
        let ranges = statements.iter().map(|statement| Range::read(statement, scheme)).collect();
        Self { ranges, otherwise, scheme, is_exact }
    }

    pub fn judge(&self, version: &Version) -> Verdict {
        let case = Case::new(self, version);
        let mut verdict = case.verdict();
        if verdict.ground == Ground::Affected {
            verdict.fixed = self.fix(&case, verdict.statement.map(|index| &self.ranges[index]));
        }
        verdict
    }

    /// The fixes that a version has passed.
    pub fn passed_fixes<'a>(&'a self, version: &'a Version) -> Vec<&'a Version> {
        Case::new(self, version).passed().filter(|limit| limit.is_fix).map(|limit| limit.at).collect()
    }

    /// The lowest later version that the record names and clears. `holder` is the range that holds the asset's.
    fn fix(&self, case: &Case<'_>, holder: Option<&Range>) -> Option<String> {
        let holders = case.inside(Role::Affected).map(|placed| placed.range);
        let ends = holders.filter(|range| range.excludes_ceiling()).filter_map(Range::ceiling);

        // After "through 7.2.6", a clear 7.4.3 is not the next release.
        let is_closed =
            |it: &&Range| it.role == Role::Affected && !it.excludes_ceiling() && !it.ends_in_branch();
        let last_affected = holder.filter(is_closed).and_then(Range::ceiling);
        let clear = self.ranges.iter().filter(|range| matches!(range.role, Role::Fixed | Role::Unaffected));
        let starts = clear.filter(|range| range.includes_floor()).filter_map(Range::floor);
        let starts = starts.filter(|start| last_affected.is_none_or(|last| start.is_on_branch_of(last)));

        let is_later = |fix: &&Version| !fix.is_branch() && fix.is_above(case.version);
        let mut candidates: Vec<&Version> = ends.chain(starts).filter(is_later).collect();
        candidates.sort();
        candidates.dedup();
        let mut candidates = candidates.into_iter().take(FIXES_TRIED);
        candidates.find(|fix| Case::new(self, fix).verdict().clears()).map(Version::to_string)
    }
}
