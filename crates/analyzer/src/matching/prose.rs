//! The verdict of an article or a bulletin, whose statements are read by branch and not to the letter.

use super::branches::{self, Ruling};
use super::installed::Installed;
use super::verdict::{Ground, SILENT, Verdict};
use crate::identify::distribution::Build;
use crate::version::{Scheme, Version};
use crate::{Role, Statement, Versions};

pub(super) fn judge(installed: &Installed<'_>, statements: &[&Statement]) -> Verdict {
    let statements: Vec<Statement> = statements.iter().copied().cloned().collect();
    let scheme = installed.scheme;
    installed.judge(scheme, |version| match branches::judge(version, scheme, &statements) {
        Ruling::Affected { statement, fixed } => {
            Verdict { fixed, ..Verdict::new(Ground::Affected, Some(statement)) }
        }
        Ruling::Clear { statement } => clearance(version, scheme, statement, &statements[statement]),
        Ruling::Doubt { statement, why } => Verdict::doubt(statement, why),
        Ruling::Silent => Verdict::silent(SILENT),
    })
}

/// How firmly a statement clears a version.
fn clearance(version: &Version, scheme: Scheme, index: usize, statement: &Statement) -> Verdict {
    let last = statement.versions.ends().last().and_then(|end| Version::parse(end, scheme));
    let ground = match (last.filter(|last| last <= version), &statement.versions) {
        (Some(limit), _) if version.may_lack_hotfix(&limit) => {
            return Verdict::doubt(index, "the hotfix is for another release");
        }
        _ if statement.role != Role::Affected => Ground::Fixed,
        (None, _) => Ground::Outside,
        (Some(_), Versions::Between(_, Some(end))) if !end.included => Ground::Fixed,
        (Some(_), _) => Ground::Past,
    };
    Verdict::new(ground, Some(index))
}

/// A distribution's build is settled only by versions of that distribution, and they settle nothing else.
pub(super) fn is_for_build(statement: &Statement, installed: &Installed<'_>) -> bool {
    let Some(build) = statement.versions.ends().find_map(|end| Build::of(None, end, "")) else {
        return !installed.scheme.is_distribution();
    };
    let identity = installed.identity;
    let ours = identity.release.as_deref().unwrap_or_default();
    let is_ours = |theirs: String| {
        let is_rebuild = theirs.strip_prefix("EL").is_some_and(|number| ours.ends_with(number));
        ours.starts_with(&theirs) || theirs.starts_with(ours) || is_rebuild
    };
    identity.ecosystem.as_deref() == Some(build.ecosystem) && build.release.is_some_and(is_ours)
}
