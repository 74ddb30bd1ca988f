//! One document's answers for one asset and one flaw, from the claims that are nearest to the asset.

use super::answer::Answer;
use super::installed::Installed;
use super::matched::Matched;
use super::release::{Fit, shares_upstream};
use super::verdict::{Ground, Verdict};
use crate::identify::names::spelling::key;
use crate::{Likeness, Rank, Role, Status};

/// A claim is compared with this many groups of claims before it. One product's entries stand together.
const RECENT_GROUPS: usize = 32;

/// `best_fit` is that of the distribution release, in any document, that fits the asset best.
pub(super) fn answers<'a>(
    installed: &Installed<'_>,
    claims: &[Matched<'a>],
    best_fit: Option<Fit>,
) -> Vec<Answer<'a>> {
    let mut groups: Vec<Vec<Matched<'a>>> = Vec::new();
    for mut matched in nearest(installed, claims, best_fit) {
        matched.fit = matched.fit.map(|fit| if Some(fit) == best_fit { fit } else { Fit::Other });
        let mut recent = groups.iter_mut().rev().take(RECENT_GROUPS);
        match recent.find(|group| group.iter().take(2).all(|it| it.goes_with(&matched))) {
            Some(group) => group.push(matched),
            None => groups.push(vec![matched]),
        }
    }
    let mut answers: Vec<Answer<'a>> =
        groups.into_iter().map(|group| Answer::new(installed, group)).collect();
    if let Some(at) = exemption(installed, &answers) {
        let mut denial = answers.swap_remove(at);
        denial.verdict = Verdict::new(Ground::Fixed, denial.denial());
        return vec![denial];
    }
    let is_sure = |it: &Answer<'_>| it.by.likeness >= Likeness::Same;
    if answers.iter().any(|it| is_sure(it) && is_ranged(it)) {
        answers.retain(is_sure);
    }
    weigh_description(installed, &mut answers);
    answers
}

fn is_ranged(answer: &Answer<'_>) -> bool {
    answer.rank().is_record() && answer.verdict.is_definite()
}

/// A description's "Panorama is not impacted", where the record's ranges are for the system that it runs.
fn exemption(installed: &Installed<'_>, answers: &[Answer<'_>]) -> Option<usize> {
    let is_denial =
        |it: &Answer<'_>| it.rank() == Rank::Prose && it.denial().is_some() && it.by.claim.doubt.is_none();
    let at = answers.iter().position(is_denial).filter(|_| answers.iter().any(is_ranged))?;
    let name = key(&installed.identity.name);
    let bears_name =
        |it: &&Answer<'_>| it.by.claim.product.names.iter().any(|theirs| name.contains(&key(theirs)));
    let is_alone = answers.iter().filter(bears_name).count() == 1;
    (is_alone && bears_name(&&answers[at]) && answers[at].by.claim.platforms.is_empty()).then_some(at)
}

fn nearest<'a>(installed: &Installed<'_>, claims: &[Matched<'a>], best_fit: Option<Fit>) -> Vec<Matched<'a>> {
    let mut claims = claims.to_vec();
    prefer(&mut claims, |it| it.likeness > Likeness::Related);
    prefer(&mut claims, |it| it.likeness == Likeness::Exact && !it.claim.statements.is_empty());
    prefer(&mut claims, |it| it.fit.is_none() || it.fit == best_fit);
    // Of several service packs of one release, the asset's has its upstream version.
    prefer(&mut claims, |it| it.fit > Some(Fit::Other) && shares_upstream(installed, it.claim));

    // Versions for other platforms count only where their source gives none for ours.
    let is_here = |it: &Matched<'_>| !installed.runs_elsewhere(&it.claim.platforms);
    let has_own_versions = |it: &Matched<'_>| {
        let is_named = !it.claim.platforms.is_empty();
        it.claim.statements.iter().any(|statement| is_named || statement.role == Role::Affected)
    };
    let here = claims.iter().filter(|it| is_here(it) && has_own_versions(it));
    let mut ranks: Vec<Rank> = here.map(|it| it.claim.rank).collect();
    ranks.dedup();
    claims.retain(|it| is_here(it) || !ranks.contains(&it.claim.rank));
    claims
}

/// Keeps only the claims that pass, if any does.
fn prefer(claims: &mut Vec<Matched<'_>>, passes: impl Fn(&Matched<'_>) -> bool) {
    if claims.iter().any(&passes) {
        claims.retain(passes);
    }
}

/// A record's ranges outrank its own description, unless that speaks of what they leave out.
fn weigh_description(installed: &Installed<'_>, answers: &mut Vec<Answer<'_>>) {
    let Some(status) = answers.iter().filter(|it| is_ranged(it)).map(|it| it.verdict.status()).max() else {
        return;
    };
    let (described, mut ranged): (Vec<Answer<'_>>, Vec<_>) =
        answers.drain(..).partition(|it| !it.rank().is_record());
    for answer in described.into_iter().filter(|it| it.verdict.is_definite()) {
        // Ranges that lost a branch or a digit end before the versions that the description names.
        let holds_against = |it: &Answer<'_>| {
            it.verdict.ground == Ground::Outside || it.has_fix_against(&answer, installed.scheme)
        };
        let is_affected = answer.verdict.ground == Ground::Affected;
        if is_affected && (status == Status::Affected || !ranged.iter().any(holds_against)) {
            answers.push(answer);
        } else if answer.verdict.ground == Ground::Fixed && status == Status::NotAffected {
            // What the ranges only leave out, the description may clear in so many words.
            let cleared = ranged.iter_mut().filter(|it| it.verdict.clears());
            cleared.for_each(|it| it.verdict.ground = Ground::Fixed);
        } else if answer.verdict.status() != status {
            let note = format!("the description disagrees: {}", answer.evidence());
            ranged.iter_mut().filter(|it| is_ranged(it)).for_each(|it| it.verdict.note = Some(note.clone()));
        }
    }
    answers.append(&mut ranged);
}
