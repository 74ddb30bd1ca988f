//! One source's answer for one asset and one flaw.

use super::branches::{self, Ruling};
use super::installed::Installed;
use super::ranges::Ranges;
use super::release::Fit;
use super::verdict::{Ground, SILENT, Verdict};
use crate::identify::distribution::Build;
use crate::version::{Scheme, Version};
use crate::{Claim, Event, Likeness, Rank, Role, Statement, Versions};

const BACKPORT: &str = "this is a distribution's build, which may hold the fix under an older number";
/// The most statements that are quoted where no single one decides.
const QUOTED: usize = 8;

/// A claim that is about the asset.
#[derive(Clone, Copy)]
pub(super) struct Matched<'a> {
    /// Its index among the claims given.
    pub index: usize,
    pub claim: &'a Claim,
    pub document: i64,
    pub published: Option<i64>,
    pub likeness: Likeness,
    /// How well its release fits, if it is a distribution's.
    pub fit: Option<Fit>,
}

impl Matched<'_> {
    /// Whether two claims are parts of one list of versions, and must be read together.
    pub fn goes_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.claim, other.claim);
        let has_fix_only = |claim: &Claim| claim.statements.iter().all(|it| it.role == Role::Fixed);
        // In prose, "fixed in 2.1" holds for the platform that "2.0 on Windows" names.
        let shares_platforms = ours.platforms == theirs.platforms
            || !ours.rank.is_record()
                && [ours, theirs].iter().any(|it| it.platforms.is_empty() && has_fix_only(it));
        (self.document, self.likeness, ours.rank, ours.event)
            == (other.document, other.likeness, theirs.rank, theirs.event)
            && (&ours.product.release, &ours.product.ecosystem)
                == (&theirs.product.release, &theirs.product.ecosystem)
            && ours.otherwise == theirs.otherwise
            && shares_platforms
    }
}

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
        let all =
            claims.iter().flat_map(|matched| matched.claim.statements.iter().map(move |it| (*matched, it)));
        let (owners, statements): (Vec<Matched<'a>>, Vec<&Statement>) =
            all.filter(|(matched, it)| matched.claim.rank.is_record() || is_for_build(it, installed)).unzip();
        let mut answer = Self { verdict: Verdict::silent(SILENT), by: claims[0], claims, statements };
        let verdict = answer.judge(installed);
        answer.by = verdict.statement.map_or(answer.by, |index| owners[index]);
        answer.verdict = answer.limited(installed, verdict);
        answer
    }

    pub fn rank(&self) -> Rank {
        self.by.claim.rank
    }

    fn judge(&self, installed: &Installed<'_>) -> Verdict {
        let Matched { claim, likeness, fit, .. } = self.by;
        let has_versions = self.claims.iter().any(|matched| !matched.claim.statements.is_empty());
        // A distribution clears a whole release with a default alone. From others, that is a field left unfilled.
        let is_settled =
            claim.otherwise == Some(Role::Affected) || fit.is_some() && claim.otherwise.is_some();
        match fit {
            _ if matches!(claim.event, Event::Breach | Event::Campaign) => Verdict::new(Ground::Silent, None),
            _ if likeness == Likeness::Related => {
                Verdict::silent("the source may be about a related product")
            }
            _ if !has_versions && !is_settled => Verdict::silent("the source gives no versions"),
            Some(Fit::Other) if installed.scheme.is_distribution() => {
                Verdict::silent("the ranges are those of another distribution or release")
            }
            Some(Fit::Other) => Verdict::silent("the ranges are those of a distribution's package"),
            None if installed.scheme.is_distribution()
                && (claim.rank.is_record() || self.statements.is_empty()) =>
            {
                Verdict::doubted(Verdict::new(Ground::Doubt, None), BACKPORT)
            }
            _ if let Some(index) = self.denial() => Verdict::new(Ground::Fixed, Some(index)),
            _ if claim.rank.is_record() => self.by_ranges(installed),
            _ => self.by_branches(installed),
        }
    }

    /// The statement that no version has the flaw, if that is all that is said. It needs no version on file.
    fn denial(&self) -> Option<usize> {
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

    fn by_branches(&self, installed: &Installed<'_>) -> Verdict {
        let statements: Vec<Statement> = self.statements.iter().map(|&statement| statement.clone()).collect();
        installed.judge(installed.scheme, |version| {
            match branches::judge(version, installed.scheme, &statements) {
                Ruling::Affected { statement, fixed } => {
                    Verdict { fixed, ..Verdict::new(Ground::Affected, Some(statement)) }
                }
                Ruling::Clear { statement: index } => {
                    let Statement { versions, role, .. } = &statements[index];
                    let limit = versions.ends().last().and_then(|end| Version::parse(end, installed.scheme));
                    let is_fix = *role != Role::Affected
                        || matches!(versions, Versions::Between(_, Some(end)) if !end.included);
                    match limit.filter(|limit| limit <= version) {
                        Some(limit) if version.may_lack_hotfix(&limit) => {
                            Verdict::doubt(index, "the hotfix is for another release")
                        }
                        None if *role == Role::Affected => Verdict::new(Ground::Outside, Some(index)),
                        _ => Verdict::new(if is_fix { Ground::Fixed } else { Ground::Outside }, Some(index)),
                    }
                }
                Ruling::Doubt { statement, why } => Verdict::doubt(statement, why),
                Ruling::Silent => Verdict::silent(SILENT),
            }
        })
    }

    /// Applies what keeps a source from clearing an asset, or from accusing it.
    fn limited(&self, installed: &Installed<'_>, verdict: Verdict) -> Verdict {
        let Matched { claim, likeness, fit, .. } = self.by;
        let mut verdict = installed.on_platforms(verdict, claim);
        if verdict.ground == Ground::Affected && claim.event == Event::MaliciousRelease {
            verdict.note = Some("this release is malicious: remove it".to_owned());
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
            doubt => doubt,
        };
        match doubt {
            Some(why) => verdict.doubted(why),
            None => verdict,
        }
    }

    /// Whether the asset has passed a fix that is just below `fix`, as a month's hotpatch is below its update.
    pub fn has_hotpatch_for(&self, installed: &Installed<'_>, fix: &str) -> bool {
        let scheme = installed.scheme;
        let Some(gap) = scheme.rules().hotpatch_gap.filter(|_| self.rank().is_record()) else { return false };
        let parse = |text| Version::parse(text, scheme);
        let Some((version, fix)) = installed.version().and_then(parse).zip(parse(fix)) else { return false };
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

/// A distribution's build is settled only by versions of that distribution, and they settle nothing else.
fn is_for_build(statement: &Statement, installed: &Installed<'_>) -> bool {
    let identity = installed.identity;
    match statement.versions.ends().find_map(|end| Build::of(None, end, "")) {
        Some(Build { ecosystem, release: Some(theirs) }) => {
            let ours = identity.release.as_deref().unwrap_or_default();
            let is_rebuild = theirs.strip_prefix("EL").is_some_and(|number| ours.ends_with(number));
            identity.ecosystem.as_deref() == Some(ecosystem)
                && (ours.starts_with(&theirs) || theirs.starts_with(ours) || is_rebuild)
        }
        Some(_) => false,
        None => !installed.scheme.is_distribution(),
    }
}
