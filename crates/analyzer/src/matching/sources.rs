//! Weighs what several sources say about one asset and one flaw.

use super::answer::{Answer, Matched};
use super::installed::Installed;
use super::release::{Fit, shares_upstream};
use super::verdict::{Ground, Verdict};
use crate::{Exposure, Likeness, Rank, Status, Version};

/// The exposure that the claims about one flaw give. They come in the order of their documents.
pub(super) fn weigh(installed: &Installed<'_>, claims: &[Matched<'_>]) -> Option<Exposure> {
    let best_fit = claims.iter().filter_map(|matched| matched.fit).max();
    let mut answers: Vec<Answer<'_>> = Vec::new();
    let mut disagreement = None;
    for document in claims.chunk_by(|left, right| left.document == right.document) {
        let mut own = answers_of(installed, document, best_fit);
        disagreement = disagreement.or(prefer_ranges(&mut own));
        answers.append(&mut own);
    }
    let decider = decider(&answers)?;
    let mut verdict = Verdict { fixed: fix(installed, &answers, decider), ..decider.verdict.clone() };
    let mut deciding = decider;
    if let Some(why) = objection(installed, &answers, decider, &verdict) {
        verdict = verdict.doubted(why);
    } else if let Some(report) = failed_fix(&answers, decider) {
        verdict = verdict.doubted("a later report says that the fix does not hold");
        deciding = report;
    }
    let disagreement =
        disagreement.filter(|(document, _)| *document == deciding.by.document).map(|(_, note)| note);

    let status = verdict.status();
    let dissenters = answers.iter().filter(|it| it.verdict.is_definite() && it.verdict.status() != status);
    let mut sources: Vec<usize> =
        answers.iter().flat_map(|it| &it.claims).map(|matched| matched.index).collect();
    sources.sort_unstable();
    Some(Exposure {
        flaw: None,
        event: deciding.by.claim.event,
        status,
        fixed: verdict.fixed.filter(|_| status != Status::NotAffected),
        evidence: deciding.evidence(),
        note: disagreement.or(verdict.note),
        decided_by: deciding.by.index,
        sources,
        dissent: dissenters.filter(|it| it.by.index != deciding.by.index).map(|it| it.by.index).collect(),
    })
}

/// One document's answers, from the claims that are nearest to the asset.
fn answers_of<'a>(
    installed: &Installed<'_>,
    claims: &[Matched<'a>],
    best_fit: Option<Fit>,
) -> Vec<Answer<'a>> {
    let mut claims = claims.to_vec();
    let has_versions = |matched: &Matched<'_>| !matched.claim.statements.is_empty();
    prefer(&mut claims, |it| it.likeness > Likeness::Related);
    prefer(&mut claims, |it| it.likeness == Likeness::Exact && has_versions(it));
    prefer(&mut claims, |it| it.fit.is_none() || it.fit == best_fit);
    // Of several service packs of one release, the asset's has its upstream version.
    prefer(&mut claims, |it| {
        it.fit.is_some_and(|fit| fit > Fit::Other) && shares_upstream(installed, it.claim)
    });
    // Versions for other platforms count only where none is given for ours.
    let is_here = |it: &Matched<'_>| !installed.runs_elsewhere(&it.claim.platforms);
    let accuses = |it: &Matched<'_>| it.claim.statements.iter().any(|it| it.role == crate::Role::Affected);
    let rivals: Vec<Rank> = claims
        .iter()
        .filter(|it| is_here(it) && (accuses(it) || has_versions(it) && !it.claim.platforms.is_empty()))
        .map(|it| it.claim.rank)
        .collect();
    claims.retain(|it| is_here(it) || !rivals.contains(&it.claim.rank));

    let mut groups: Vec<Vec<Matched<'a>>> = Vec::new();
    for mut matched in claims {
        matched.fit = matched.fit.map(|fit| if Some(fit) == best_fit { fit } else { Fit::Other });
        match groups
            .iter_mut()
            .rev()
            .take(32)
            .find(|group| group.iter().take(2).all(|it| it.goes_with(&matched)))
        {
            Some(group) => group.push(matched),
            None => groups.push(vec![matched]),
        }
    }
    let mut answers: Vec<Answer<'a>> =
        groups.into_iter().map(|group| Answer::new(installed, group)).collect();
    if answers
        .iter()
        .any(|it| it.by.likeness >= Likeness::Same && it.verdict.is_definite() && it.rank().is_record())
    {
        answers.retain(|it| it.by.likeness >= Likeness::Same);
    }
    answers
}

/// Keeps only the claims that pass, if any does.
fn prefer(claims: &mut Vec<Matched<'_>>, passes: impl Fn(&Matched<'_>) -> bool) {
    if claims.iter().any(&passes) {
        claims.retain(passes);
    }
}

/// A record's ranges are more exact than its own description. Gives its document and a note, if the two disagree.
fn prefer_ranges(answers: &mut Vec<Answer<'_>>) -> Option<(i64, String)> {
    let ranged = answers.iter().filter(|it| it.rank().is_record() && it.verdict.is_definite());
    let status = ranged.map(|it| it.verdict.status()).max()?;
    let differs =
        |it: &Answer<'_>| !it.rank().is_record() && it.verdict.is_definite() && it.verdict.status() != status;
    let note = answers
        .iter()
        .find(|it| differs(it))
        .map(|it| (it.by.document, format!("the description disagrees: {}", it.evidence())));
    answers.retain(|it| {
        it.rank().is_record() || it.verdict.status() == Status::Affected && status == Status::Affected
    });
    note
}

/// `affected` wins, unless a higher source names a fix that the asset has.
fn decider<'a, 'b>(answers: &'a [Answer<'b>]) -> Option<&'a Answer<'b>> {
    let best = |ground: &dyn Fn(Ground) -> bool| {
        let having = answers.iter().rev().filter(|it| ground(it.verdict.ground));
        having.max_by_key(|it| (it.rank(), it.verdict.ground, it.verdict.fixed.is_some()))
    };
    let accuser = best(&|ground| ground == Ground::Affected);
    let fix = best(&|ground| ground == Ground::Fixed)
        .filter(|it| accuser.is_none_or(|accuser| it.rank() > accuser.rank()));
    // One of a record's entries does not clear what another of them may mean.
    let is_contested = |clearer: &Answer<'_>| {
        let is_peer = |it: &&Answer<'_>| {
            (it.by.document, it.rank(), it.by.fit) == (clearer.by.document, clearer.rank(), clearer.by.fit)
        };
        answers
            .iter()
            .filter(is_peer)
            .any(|it| it.verdict.ground == Ground::Doubt && it.by.likeness >= Likeness::Same)
    };
    let mut outside = answers.iter().filter(|it| it.verdict.ground == Ground::Outside).take(32);
    let outside =
        || outside.by_ref().filter(|it| !is_contested(it)).min_by_key(|it| std::cmp::Reverse(it.rank()));
    fix.or(accuser)
        .or_else(outside)
        .or_else(|| best(&|ground| ground == Ground::Doubt))
        .or_else(|| best(&|ground| ground == Ground::Silent))
}

/// Why an `affected` cannot stand, if it cannot.
fn objection(
    installed: &Installed<'_>,
    answers: &[Answer<'_>],
    decider: &Answer<'_>,
    verdict: &Verdict,
) -> Option<&'static str> {
    if verdict.ground != Ground::Affected {
        return None;
    }
    let is_rival = |it: &Answer<'_>| {
        it.by.fit == decider.by.fit && it.by.claim.product.release != decider.by.claim.product.release
    };
    let is_unsure = matches!(decider.by.fit, Some(Fit::Possible | Fit::Alike));
    if is_unsure && answers.iter().any(|it| is_rival(it) && it.verdict.ground != Ground::Affected) {
        return Some("it depends on the distribution's release");
    }
    let has_hotpatch = |fix: &String| answers.iter().any(|it| it.has_hotpatch_for(installed, fix));
    verdict
        .fixed
        .as_ref()
        .is_some_and(has_hotpatch)
        .then_some("this build has the fix only if it is the month's hotpatch")
}

/// A report, later than every source that clears the asset, that the fix does not hold.
fn failed_fix<'a, 'b>(answers: &'a [Answer<'b>], decider: &Answer<'_>) -> Option<&'a Answer<'b>> {
    let cleared = answers.iter().filter(|it| it.verdict.clears()).filter_map(|it| it.by.published).max();
    let is_report = |it: &&Answer<'_>| {
        let is_later = it.by.published.zip(cleared).is_none_or(|(reported, cleared)| reported >= cleared);
        it.claims.iter().any(|matched| matched.claim.fix_failed)
            && !it.verdict.clears()
            && it.rank() > Rank::Post
            && is_later
    };
    answers.iter().find(is_report).filter(|_| decider.verdict.clears())
}

/// The fix that the best source gives, on the asset's own branch if any source has one there.
fn fix(installed: &Installed<'_>, answers: &[Answer<'_>], decider: &Answer<'_>) -> Option<String> {
    let parse = |text: &str| Version::parse(text, installed.scheme);
    let accusers =
        answers.iter().filter(|it| it.verdict.ground == Ground::Affected && it.verdict.fixed.is_some());
    if decider.verdict.ground != Ground::Affected || accusers.clone().count() == 0 {
        return decider.verdict.fixed.clone();
    }
    let ours = installed.version().and_then(parse);
    let best = accusers.max_by_key(|it| {
        let fix = it.verdict.fixed.as_deref().and_then(parse);
        let is_own = ours.as_ref().zip(fix.as_ref()).is_some_and(|(ours, fix)| ours.is_on_branch_of(fix));
        (it.rank().is_record(), is_own, it.rank(), fix)
    });
    best.and_then(|it| it.verdict.fixed.clone())
}
