//! An asset's exposure to each flaw, from the claims of any number of documents.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::installed::Installed;
use super::matched::{Matched, narrow};
use super::{release, sources};
use crate::{Claim, Event, Identity, Likeness, ProductName, Status, Version};

/// How often a target is raised to a fix that the last one lacks. Each step leaves a branch.
const MAX_STEPS: usize = 12;
/// A kernel has tens of thousands of flaws, which are shared among threads in parts of this size.
const SUBJECTS_IN_A_PART: usize = 256;

/// A claim, with the document that makes it.
#[derive(Clone, Copy, Debug)]
pub struct Cited<'a> {
    /// What the document says.
    pub claim: &'a Claim,
    /// Any number that is the same for all of the document's claims.
    pub document: i64,
    /// When the document was published, in Unix seconds.
    pub published: Option<i64>,
}

/// Whether one flaw or event reaches one asset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    /// The flaw's id. Without one, the exposure stands for what one document says.
    pub flaw: Option<String>,
    /// What happened to the product.
    pub event: Event,
    /// The answer. It is `unknown` for a breach or a campaign.
    pub status: Status,
    /// The lowest version that has the fix, on the asset's own branch where that has one.
    pub fixed: Option<String>,
    /// The sentence or range that decided it.
    pub evidence: String,
    /// Why the evidence does not settle it, or a condition on it.
    pub note: Option<String>,
    /// The index of the claim that decided it.
    pub decided_by: usize,
    /// The indices of the claims that were weighed.
    pub sources: Vec<usize>,
    /// The indices of those whose definite answer is another.
    pub dissent: Vec<usize>,
}

/// What a claim is about: a flaw's id, or else its document and its event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'a> {
    Flaw(&'a str),
    Document(i64, Event),
}

/// An asset's exposure to each flaw that the claims tie to it, the worst first.
///
/// Claims about other products are left out, so it may be given all that a look-up by key has found.
pub fn exposures(identity: &Identity, claims: &[Cited<'_>]) -> Vec<Exposure> {
    let installed = Installed::new(identity, None);
    let mut exposures = weigh_all(&installed, &by_subject(&installed, claims));
    exposures.sort_by_key(|exposure| (Reverse(exposure.status), exposure.fixed.is_none()));
    exposures
}

/// The lowest version that clears each of these exposures that has a known fix.
///
/// A later branch may have flaws that the asset's does not, and the target clears those too.
pub fn target(identity: &Identity, claims: &[Cited<'_>], exposures: &[Exposure]) -> Option<String> {
    let installed = Installed::new(identity, None);
    let parse = |text: &str| Version::parse(text, installed.scheme);
    let highest_fix = |exposures: &[Exposure], above: Option<&Version>| {
        let affected = exposures.iter().filter(|exposure| exposure.status == Status::Affected);
        let fixes = affected.filter_map(|exposure| parse(exposure.fixed.as_deref()?));
        fixes.filter(|fix| above.is_none_or(|above| fix.is_above(above))).max()
    };
    // Fixes in the numbering of the version on file come first.
    let ours = installed.parsed();
    let mut target = highest_fix(exposures, ours.as_ref()).or_else(|| highest_fix(exposures, None))?;

    // A flaw that the asset has and the caller left out is one that was accepted, so it does not count.
    let mut subjects = by_subject(&installed, claims);
    let wanted: HashSet<usize> = exposures.iter().map(|exposure| exposure.decided_by).collect();
    let flaws: HashSet<&str> = exposures.iter().filter_map(|exposure| exposure.flaw.as_deref()).collect();
    subjects.retain(|(subject, claims)| {
        let is_wanted = match subject {
            Subject::Flaw(id) => flaws.contains(id),
            Subject::Document(..) => claims.iter().any(|matched| wanted.contains(&matched.index)),
        };
        is_wanted || sources::weigh(&installed, claims).is_some_and(|it| it.status == Status::NotAffected)
    });
    for _ in 0..MAX_STEPS {
        let planned = target.to_string();
        let left = weigh_all(&Installed::new(identity, Some(&planned)), &subjects);
        match highest_fix(&left, Some(&target)) {
            Some(higher) => target = higher,
            None => break,
        }
    }
    Some(target.to_string())
}

/// The claims that are about the asset, for each subject in the order in which it first comes.
fn by_subject<'a>(installed: &Installed<'_>, claims: &[Cited<'a>]) -> Vec<(Subject<'a>, Vec<Matched<'a>>)> {
    let mut likenesses: HashMap<&ProductName, Option<Likeness>> = HashMap::default();
    let mut places: HashMap<Subject<'a>, usize> = HashMap::default();
    let mut subjects: Vec<(Subject<'a>, Vec<Matched<'a>>)> = Vec::new();
    for (index, &Cited { claim, document, published }) in claims.iter().enumerate() {
        let product = &claim.product;
        let known = likenesses.entry(product).or_insert_with(|| installed.identity.likeness(product));
        let Some(likeness) = known.and_then(|it| narrow(it, installed.identity, claim)) else { continue };
        let fit = product.release.as_deref().map(|release| release::fit(installed, claim, release));
        let unnamed = claim.flaws.is_empty().then_some(Subject::Document(document, claim.event));
        for subject in claim.flaws.iter().map(|id| Subject::Flaw(id)).chain(unnamed) {
            let place = *places.entry(subject).or_insert(subjects.len());
            if place == subjects.len() {
                subjects.push((subject, Vec::new()));
            }
            subjects[place].1.push(Matched { index, claim, document, published, likeness, fit });
        }
    }
    subjects.iter_mut().for_each(|(_, claims)| claims.sort_by_key(|matched| matched.document));
    subjects
}

fn weigh_all(installed: &Installed<'_>, subjects: &[(Subject<'_>, Vec<Matched<'_>>)]) -> Vec<Exposure> {
    if subjects.len() > SUBJECTS_IN_A_PART {
        return subjects
            .par_chunks(SUBJECTS_IN_A_PART)
            .flat_map_iter(|part| weigh_all(installed, part))
            .collect();
    }
    let mut exposures: Vec<Exposure> = Vec::with_capacity(subjects.len());
    let mut last: Option<&[Matched<'_>]> = None;
    for (subject, claims) in subjects {
        // An advisory's flaws often share all their claims.
        let is_repeat =
            last.is_some_and(|last| last.iter().map(|it| it.index).eq(claims.iter().map(|it| it.index)));
        let exposure = if is_repeat { exposures.last().cloned() } else { sources::weigh(installed, claims) };
        let Some(exposure) = exposure else { continue };
        last = Some(claims);
        let flaw = match subject {
            Subject::Flaw(id) => Some((*id).to_owned()),
            Subject::Document(..) => None,
        };
        exposures.push(Exposure { flaw, ..exposure });
    }
    exposures
}
