//! One source's answer for one asset and one flaw.

use super::installed::Installed;
use super::matched::Matched;
use super::prose;
use super::ranges::Ranges;
use super::release::Fit;
use super::verdict::{Ground, SILENT, Verdict};
use crate::identify::names::qualifier::{self, Class};
use crate::version::{Scheme, Version};
use crate::{Event, Likeness, Rank, Role, Statement, Versions};

const BACKPORT: &str = "this is a distribution's build, which may hold the fix under an older number";
/// The most statements that are quoted where no single one decides.
const QUOTED: usize = 8;

pub(super) struct Answer<'a> {
    pub verdict: Verdict,
    /// The claim that decides.
    pub by: Matched<'a>,
    /// The claims that were read together.
    pub claims: Vec<Matched<'a>>,
    /// Their statements, which the verdict counts.
    statements: Vec<&'a Statement>,
}

impl<'a> Answer<'a> {
    /// Judges claims that [go with](Matched::goes_with) each other. There must be one at least.
    pub fn new(installed: &Installed<'_>, claims: Vec<Matched<'a>>) -> Self {
        // NVD writes "every version" where it knows of none, which for a living product takes in all to come.
        let is_open_ended = |it: &Statement| it.tentative && installed.identity.product.is_well_known();
        let (mut owners, mut statements) = (Vec::new(), Vec::new());
        for matched in &claims {
            let counts = |it: &&Statement| match matched.claim.rank.is_record() {
                true => !is_open_ended(it),
                false => prose::is_for_build(it, installed),
            };
            statements.extend(matched.claim.statements.iter().filter(counts));
            owners.resize(statements.len(), *matched);
        }
        let mut answer = Self { verdict: Verdict::silent(SILENT), by: claims[0], claims, statements };
        let verdict = answer.judge(installed);
        answer.by = verdict.statement.map_or(answer.by, |index| owners[index]);
        answer.verdict = answer.limited(installed, verdict);
        answer
    }

    /// Whether this names a fix that the asset has, and that `accuser` does not give more exactly.
    pub fn has_fix_against(&self, accuser: &Self, scheme: Scheme) -> bool {
        let parse = |text| Version::parse(text, scheme);
        let ours = self.verdict.statement.and_then(|index| self.statements[index].versions.ends().last());
        // Some records cut 13.6.7 short to 13.6.
        let fixes = ours.and_then(parse).zip(accuser.verdict.fixed.as_deref().and_then(parse));
        let is_cut_short =
            fixes.is_some_and(|(ours, theirs)| theirs.extends(&ours) && theirs.is_above(&ours));
        self.verdict.ground == Ground::Fixed && !is_cut_short
    }

    pub fn rank(&self) -> Rank {
        self.by.claim.rank
    }

    fn judge(&self, installed: &Installed<'_>) -> Verdict {
        let Matched { claim, likeness, fit, .. } = self.by;
        let has_versions = match claim.rank.is_record() {
            true => !self.statements.is_empty(),
            false => self.claims.iter().any(|matched| !matched.claim.statements.is_empty()),
        };
        // A distribution clears a whole release with a default alone. From others, that is a field left unfilled.
        let is_settled =
            claim.otherwise == Some(Role::Affected) || fit.is_some() && claim.otherwise.is_some();
        let is_packaged = installed.scheme.is_distribution();
        match fit {
            _ if matches!(claim.event, Event::Breach | Event::Campaign) => Verdict::new(Ground::Silent, None),
            _ if likeness == Likeness::Related => {
                Verdict::silent("the source may be about a related product")
            }
            _ if !has_versions && !is_settled => Verdict::silent("the source gives no versions"),
            Some(Fit::Other) if is_packaged => {
                Verdict::silent("the ranges are those of another distribution or release")
            }
            Some(Fit::Other) => Verdict::silent("the ranges are those of a distribution's package"),
            None if is_packaged && (claim.rank.is_record() || self.statements.is_empty()) => {
                Verdict::new(Ground::Doubt, None).doubted(BACKPORT)
            }
            _ if let Some(index) = self.denial() => Verdict::new(Ground::Fixed, Some(index)),
            _ if claim.rank.is_record() => self.by_ranges(installed),
            _ => prose::judge(installed, &self.statements),
        }
    }

    /// The statement that no version has the flaw, if that is all that is said. It needs no version on file.
    pub fn denial(&self) -> Option<usize> {
        let is_denial =
            |it: &&Statement| it.versions == Versions::ALL && it.role == Role::Unaffected && !it.tentative;
        (!self.statements.is_empty() && self.statements.iter().all(is_denial)).then_some(0)
    }

    fn ranges(&self, scheme: Scheme) -> Ranges {
        let claim = self.by.claim;
        let is_exact = claim.product.ecosystem.is_some() && claim.otherwise == Some(Role::Unaffected);
        Ranges::new(&self.statements, claim.otherwise, scheme, is_exact)
    }

    fn by_ranges(&self, installed: &Installed<'_>) -> Verdict {
        let judge = |scheme| {
            let ranges = self.ranges(scheme);
            installed.judge(scheme, |version| ranges.judge(version))
        };
        let scheme = installed.scheme_for(self.by.claim);
        let verdict = judge(scheme);
        // Many assigners call any numbers `semver`, so the label only settles what follows a hyphen.
        let is_semver = scheme == Scheme::Generic && self.by.claim.numbering.as_deref() == Some("semver");
        let has_stage = |version: &str| {
            version.split_once('-').is_some_and(|(_, it)| it.starts_with(char::is_alphabetic))
        };
        match is_semver && !verdict.is_definite() && installed.version().is_some_and(has_stage) {
            true => Some(judge(Scheme::Semver)).filter(|it| it.ground == Ground::Affected).unwrap_or(verdict),
            false => verdict,
        }
    }

    /// Applies what keeps a source from clearing an asset, or from accusing it.
    fn limited(&self, installed: &Installed<'_>, verdict: Verdict) -> Verdict {
        let Matched { claim, likeness, fit, .. } = self.by;
        let mut verdict = installed.on_platforms(verdict, claim);
        if verdict.ground == Ground::Affected && claim.event == Event::MaliciousRelease {
            verdict.note = Some("this release is malicious: remove it".to_owned());
        }
        if verdict.ground == Ground::Affected && self.passes_over_edition(installed) {
            verdict = Verdict { fixed: None, ..verdict }.doubted("the source does not speak of this edition");
        }
        // That a product is safe as a part of one system says nothing of it elsewhere.
        let only_denies = claim.otherwise != Some(Role::Affected)
            && self.statements.iter().all(|it| it.role == Role::Unaffected);
        let is_elsewhere = only_denies && !claim.platforms.is_empty() && !installed.runs_on(&claim.platforms);
        let doubt = match self.claims.iter().find_map(|matched| matched.claim.doubt.as_deref()) {
            _ if !verdict.clears() => None,
            _ if claim.rank == Rank::Post => Some("a forum or social post alone does not clear an asset"),
            _ if likeness < Likeness::Same => Some("the source may be about another product of this name"),
            _ if fit == Some(Fit::Possible) => Some("it depends on the distribution's release"),
            _ if is_elsewhere => Some("the source clears it only on some platforms"),
            _ if self.is_for_one_branch(installed) => Some("the source speaks only of another branch"),
            doubt => doubt,
        };
        match doubt {
            Some(why) => verdict.doubted(why),
            None => verdict,
        }
    }

    /// Whether the asset is of a long-lived edition, such as Firefox ESR, and the source names only other releases.
    fn passes_over_edition(&self, installed: &Installed<'_>) -> bool {
        let is_apart = |edition: &String| qualifier::class(edition) == Some(Class::Branch);
        let is_own = self.by.likeness == Likeness::Exact || self.by.fit.is_some();
        if is_own || !installed.identity.editions.iter().any(is_apart) {
            return false;
        }
        let mut ends = self.ends(installed).peekable();
        let is_other = |ours: Version| ends.peek().is_some() && ends.all(|end| end.shared(&ours) == 0);
        installed.parsed().is_some_and(is_other)
    }

    /// The versions that its statements name.
    fn ends(&self, installed: &Installed<'_>) -> impl Iterator<Item = Version> {
        let ends = self.statements.iter().flat_map(|statement| statement.versions.ends());
        ends.filter_map(|end| Version::parse(end, installed.scheme))
    }

    /// Whether a record's only entry is named for a branch, as "ASP.NET Core 2.1" is, and the asset is on another.
    fn is_for_one_branch(&self, installed: &Installed<'_>) -> bool {
        let [Matched { claim, fit: None, .. }] = self.claims[..] else { return false };
        let parse = |text| Version::parse(text, installed.scheme);
        let last_word = claim.product.names.first().and_then(|name| name.rsplit_once(' '));
        let Some(branch) = last_word.and_then(|(_, word)| parse(word)).filter(|it| it.depth() == 2) else {
            return false;
        };
        let is_elsewhere = installed.parsed().is_some_and(|ours| ours.shared(&branch) < 2);
        claim.rank.is_record() && is_elsewhere && self.ends(installed).any(|end| end.extends(&branch))
    }

    /// Whether the asset has passed a fix that is just below `fix`, as a month's hotpatch is below its update.
    pub fn has_hotpatch_for(&self, installed: &Installed<'_>, fix: &str) -> bool {
        let scheme = installed.scheme;
        let Some(gap) = scheme.rules().hotpatch_gap.filter(|_| self.rank().is_record()) else { return false };
        let parse = |text| Version::parse(text, scheme);
        let Some((version, fix)) = installed.parsed().zip(parse(fix)) else { return false };
        let patch = |version: &Version| version.number(3).unwrap_or_default();
        let ranges = self.ranges(scheme);
        ranges
            .passed_fixes(&version)
            .iter()
            .any(|passed| passed.shared(&fix) == 3 && patch(&fix).abs_diff(patch(passed)) <= gap)
    }

    /// The sentence or the range that decides.
    pub fn evidence(&self) -> String {
        let claim = self.by.claim;
        let deciding = self.verdict.statement.map(|index| self.statements[index]);
        if !claim.rank.is_record() {
            let quoted =
                deciding.or(claim.statements.first()).and_then(|statement| statement.evidence.as_ref());
            return quoted.unwrap_or(&claim.evidence).clone();
        }
        let mut name = claim.product.names.first().cloned().unwrap_or_default();
        name.extend(claim.product.release.iter().map(|release| format!(" ({release})")));
        let mut parts: Vec<String> = match deciding {
            Some(statement) => vec![statement.to_string()],
            None => self.statements.iter().take(QUOTED).map(ToString::to_string).collect(),
        };
        if deciding.is_none() {
            parts.extend((self.statements.len() > QUOTED).then(|| "…".to_owned()));
            match claim.otherwise {
                Some(role) if parts.is_empty() && self.verdict.is_definite() => {
                    parts.push(Statement::new(Versions::ALL, role).to_string())
                }
                Some(Role::Affected) if !parts.is_empty() => parts.push("all others affected".to_owned()),
                _ => {}
            }
        }
        if parts.is_empty() { name } else { format!("{name}: {}", parts.join("; ")) }
    }
}
