//! Decides one version's status from everything that a source claims about one flaw.
//!
//! Makers keep several branches and mend each on its own, so "before 7.2.7 and 7.4.3" leaves out 7.2.8.
//! A version is cleared only by a claim that speaks of its branch, or by lying beyond every claim.

use super::interval::Bound;
use super::{Interval, Span};
use crate::version::{Scheme, Version};

/// What a source says of some versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// They have the flaw.
    Affected,
    /// They stand in a sentence about the flaw. A fix of the same number outranks that.
    Named,
    /// They hold the fix, as do later versions of their branch.
    Fixed,
    /// They do not have the flaw.
    Unaffected,
}

#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub role: Role,
    pub span: Span,
    /// Claims of one list, such as a sentence, share this number. They speak of different branches.
    pub list: usize,
}

/// A status, with the index of the claim that decides it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
    Affected {
        claim: usize,
        fixed: Option<String>,
    },
    Clear {
        claim: usize,
    },
    Doubt {
        claim: usize,
        why: &'static str,
    },
    /// No claim speaks of the version.
    Silent,
}

impl Ruling {
    pub fn claim(&self) -> Option<usize> {
        match *self {
            Self::Affected { claim, .. } | Self::Clear { claim } | Self::Doubt { claim, .. } => Some(claim),
            Self::Silent => None,
        }
    }
}

struct Read {
    claim: usize,
    role: Role,
    list: usize,
    is_single: bool,
    interval: Interval,
}

impl Read {
    fn is_range(&self) -> bool {
        !self.is_single && matches!(self.role, Role::Affected | Role::Named)
    }

    fn is_victim(&self) -> bool {
        self.is_single && matches!(self.role, Role::Affected | Role::Named)
    }

    /// Where the flaw ends: a range's ceiling, or a fix.
    fn limit(&self) -> Option<&Bound> {
        self.interval.high.as_ref().filter(|_| self.is_range() || self.role == Role::Fixed)
    }
}

pub(crate) fn judge(version: &Version, scheme: Scheme, claims: &[Claim]) -> Ruling {
    let (mut reads, mut unreadable, mut is_other_numbering) = (Vec::new(), None, true);
    for (claim, Claim { role, span, list }) in claims.iter().enumerate() {
        let Some(mut interval) = Interval::read(span, scheme, version) else {
            // One version matters only if it may be of this version's branch, as 7.0 U3 is for 7.0.2.
            let is_kin = |end| Version::parse(end, scheme).is_some_and(|end| end.shared(version) > 0);
            let matters = *role != Role::Unaffected && (!span.is_single() || span.ends().any(is_kin));
            unreadable = unreadable.or(matters.then_some(claim));
            is_other_numbering &=
                span.is_single() || span.ends().all(|end| Version::parse(end, scheme).is_some());
            continue;
        };
        if *role == Role::Fixed {
            // A fix is read as the range that it ends.
            interval.high = interval.low.take().map(|low| Bound { included: !low.included, ..low });
        }
        reads.push(Read { claim, role: *role, list: *list, is_single: span.is_single(), interval });
    }
    let case = Case { version, reads };
    // A source may give each range in two numberings, and one that names the version's own branch is enough.
    let unreadable = unreadable.filter(|_| !is_other_numbering || case.passed().next().is_none());
    match (case.exposure().unwrap_or_else(|| case.clearance()), unreadable) {
        (Ruling::Clear { .. } | Ruling::Silent, Some(claim)) => {
            Ruling::Doubt { claim, why: "a range cannot be compared with this version" }
        }
        (ruling, _) => ruling,
    }
}

struct Case<'a> {
    version: &'a Version,
    reads: Vec<Read>,
}

impl Case<'_> {
    fn ranges(&self) -> impl Iterator<Item = &Read> + Clone {
        self.reads.iter().filter(|read| read.is_range())
    }

    fn limits(&self) -> impl Iterator<Item = (&Read, &Bound)> + Clone {
        self.reads.iter().filter_map(|read| Some((read, read.limit()?)))
    }

    /// The limits that the version has passed on its own branch.
    fn passed(&self) -> impl Iterator<Item = (&Read, &Bound)> {
        self.limits().filter(|(read, limit)| {
            // A range that spans minor versions makes one branch of its major version.
            let floor = read.interval.low.as_ref().map(|low| low.version.shared(&limit.version));
            let is_wide = floor == Some(1) && self.version.shared(&limit.version) >= 1;
            limit.is_passed_by(self.version) && (is_wide || self.version.is_on_branch_of(&limit.version))
        })
    }

    /// The limit ahead that is nearest to the version's own branch. A fix is better than a ceiling.
    fn next_limit(&self, only_fixes: bool) -> Option<(&Read, &Bound)> {
        let ahead = self.limits().filter(|(read, limit)| {
            !limit.included
                && read.interval.contains(self.version)
                && (read.role == Role::Fixed || !only_fixes)
        });
        ahead.min_by_key(|(_, limit)| &limit.version)
    }

    /// Whether a claim that holds the version is overruled by one about the version's own branch.
    fn is_excused(&self, read: &Read) -> bool {
        let denied = self.reads.iter().any(|other| {
            let is_narrower = other.is_single || read.interval.low.is_none() && other.interval.high.is_some();
            other.role == Role::Unaffected
                && !read.is_single
                && is_narrower
                && (other.interval.contains(self.version) || read.interval.low.is_none() && self.is_on(other))
        });
        let Some(high) = &read.interval.high else {
            // "Introduced in 2.0" lasts until some limit, whereas "all versions" is not bounded by a ceiling.
            let ends_it = |(other, limit): (&Read, &Bound)| {
                read.interval.starts_by(&limit.version)
                    && (read.interval.low.is_some() || other.role == Role::Fixed)
            };
            let mut ends = self.limits().filter(|&limit| ends_it(limit)).peekable();
            let is_past_all =
                ends.peek().is_some() && ends.all(|(_, limit)| limit.is_passed_by(self.version));
            return denied || is_past_all || self.passed().any(ends_it) && !self.is_behind_own_fix();
        };
        denied
            || self.passed().any(|(other, limit)| {
                if read.is_single {
                    return read.role == Role::Named && !limit.included && limit.version == high.version
                        || high.version.is_branch() && limit.version.extends(&high.version);
                }
                let is_sibling =
                    other.list == read.list && (other.role == Role::Fixed) == (read.role == Role::Fixed);
                let is_nearer = self.version.shared(&limit.version) > self.version.shared(&high.version);
                let is_other_branch = !high.version.is_on_branch_of(&limit.version);
                let floor = |read: &Read| read.interval.low.as_ref().map(|low| low.version.clone());
                let shares_floor = floor(read).is_none() || floor(read) == floor(other);
                let may_excuse = other.role == Role::Fixed || other.list == read.list && shares_floor;
                may_excuse && is_nearer && (is_other_branch || is_sibling && !limit.included)
            })
    }

    fn is_behind_own_fix(&self) -> bool {
        self.next_limit(true)
            .is_some_and(|(fix, limit)| self.version.is_on_branch_of(&limit.version) && !self.is_excused(fix))
    }

    fn exposure(&self) -> Option<Ruling> {
        let holds = |read: &&Read| {
            (read.is_range() || read.is_victim())
                && read.interval.contains(self.version)
                && !self.is_excused(read)
        };
        let decider = self.reads.iter().find(holds).or_else(|| {
            let (fix, _) = self.next_limit(true).filter(|(fix, _)| !self.is_excused(fix))?;
            let is_denied = self.denial().is_some();
            let is_in_reach = match self.ranges().next() {
                Some(_) => {
                    self.is_behind_own_fix()
                        && self.ranges().any(|range| range.interval.starts_by(self.version))
                }
                None => self.is_behind_own_fix() || self.passed().next().is_none(),
            };
            (is_in_reach && !is_denied).then_some(fix)
        })?;
        // A branch on file, such as 9.x, may or may not have the fix.
        if self.version.is_branch() && self.limits().any(|(_, limit)| limit.version.extends(self.version)) {
            return Some(Ruling::Doubt { claim: decider.claim, why: TOO_COARSE });
        }
        let fixed = self.next_limit(true).or_else(|| self.next_limit(false));
        Some(Ruling::Affected {
            claim: decider.claim,
            fixed: fixed.map(|(_, limit)| limit.version.to_string()),
        })
    }

    fn denial(&self) -> Option<&Read> {
        self.reads.iter().find(|read| {
            read.role == Role::Unaffected && (self.is_on(read) || read.interval.contains(self.version))
        })
    }

    /// Whether a claim names the version's branch, as "7.6 is not affected" does.
    fn is_on(&self, read: &Read) -> bool {
        let branch = read.interval.low.as_ref().filter(|low| read.is_single && low.version.depth() < 3);
        branch.is_some_and(|branch| self.version.extends(&branch.version))
    }

    /// The ruling for a version that no claim exposes.
    fn clearance(&self) -> Ruling {
        let version = self.version;
        let doubt = |read: &Read, why| Ruling::Doubt { claim: read.claim, why };
        if let Some(denial) = self.denial() {
            return Ruling::Clear { claim: denial.claim };
        }
        let own = self
            .passed()
            .max_by_key(|(read, limit)| (!limit.included, &limit.version, read.role == Role::Fixed));
        let has_fix =
            own.is_some_and(|(read, limit)| read.role == Role::Fixed || !limit.included && !limit.implied);
        if let Some(range) = self.ranges().find(|range| !has_fix && range.interval.is_blurred_for(version)) {
            return doubt(range, TOO_COARSE);
        }
        let victims = self.reads.iter().filter(|read| read.is_victim());
        let mut victims = victims.filter_map(|read| Some((read, &read.interval.low.as_ref()?.version)));
        let near_victim = victims.find(|(_, victim)| {
            let in_range = self.limits().any(|(read, _)| read.interval.contains(victim));
            let is_near = match own {
                Some(_) => *victim > version && version.shared(victim) + 1 >= version.depth().clamp(2, 3),
                None => *victim > version || version.extends(victim),
            };
            // A flaw that came back after its fix may last.
            let is_relapse = *victim <= version
                && self.limits().next().is_some()
                && self
                    .limits()
                    .all(|(_, limit)| limit.version < **victim && !victim.extends(&limit.version));
            is_near && !in_range || is_relapse
        });
        if let Some((victim, _)) = near_victim {
            return doubt(
                victim,
                "the source names single versions, which may be only those that were tested",
            );
        }
        match own {
            // "before 1.5 and 2.0" may mean that 2.0 has the flaw too.
            Some((read, limit))
                if !has_fix
                    && limit.implied
                    && (limit.version == *version && version.opens_branch()
                        || version.extends(&limit.version)) =>
            {
                doubt(read, "the range can be read in two ways")
            }
            Some((read, _)) => Ruling::Clear { claim: read.claim },
            None => self.off_branch(),
        }
    }

    /// The ruling for a version on a branch that no claim speaks of.
    fn off_branch(&self) -> Ruling {
        let mut ranges = self.ranges();
        let only_range = ranges.next().filter(|_| ranges.next().is_none());
        // In "8.2 before 8.2.20" the floor only names the branch that the source is about.
        let names_branch = only_range.is_some_and(|Read { interval: Interval { low, high }, .. }| {
            low.as_ref()
                .zip(high.as_ref())
                .is_some_and(|(low, high)| high.version.extends(&low.version) && !high.included)
        });
        let is_fix_list = self.ranges().next().is_none() && {
            let mut fixes = self.limits().map(|(_, limit)| &limit.version);
            fixes.next().is_some_and(|first| fixes.any(|fix| !fix.is_on_branch_of(first)))
        };
        let highest = self.limits().max_by_key(|(_, limit)| &limit.version);
        let proof = match highest.filter(|(_, limit)| limit.is_passed_by(self.version)) {
            Some((read, _)) => Some(read).filter(|_| !is_fix_list),
            None => only_range.filter(|range| highest.is_some() && !range.interval.starts_by(self.version)),
        };
        proof.filter(|_| !names_branch).map_or(Ruling::Silent, |read| Ruling::Clear { claim: read.claim })
    }
}

const TOO_COARSE: &str = "the version on file or the range is not exact enough to tell";
