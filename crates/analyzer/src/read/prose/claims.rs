//! Sorts what is said of a product by flaw and platform, so that no flaw takes another's versions.

use std::collections::{BTreeMap, BTreeSet};

use super::flaws::Flaws;
use super::groups::Group;
use super::statements::Said;
use crate::Claim;

/// Beyond this many claims, a product's flaws get only their own statements, which keeps a reading's size in step
/// with its text.
const MOST_CLAIMS: usize = 100;

/// For each flaw, the products that are named with it in a sentence, a row or an item.
pub(super) fn ties(groups: &[Group], flaws: &Flaws<'_>, products: &BTreeSet<usize>) -> Vec<BTreeSet<usize>> {
    let mut ties = vec![BTreeSet::new(); flaws.flaws.len()];
    for group in groups {
        for flaw in flaws.scope(group.tokens.start) {
            ties[flaw].extend(group.products.iter().filter(|product| products.contains(product)));
        }
    }
    ties
}

/// The flaws for which what is said of a product in general holds.
pub(super) fn own_flaws(product: usize, ties: &[BTreeSet<usize>], flaws: &Flaws<'_>) -> Vec<usize> {
    let subjects = || (0..ties.len()).filter(|&flaw| flaws.flaws[flaw].is_subject);
    let is_tied = (0..ties.len()).any(|flaw| ties[flaw].contains(&product));
    let own: Vec<usize> =
        subjects().filter(|&flaw| ties[flaw].contains(&product) || ties[flaw].is_empty()).collect();
    match (own.is_empty(), is_tied) {
        (true, true) => (0..ties.len()).filter(|&flaw| ties[flaw].contains(&product)).collect(),
        (true, false) => subjects().collect(),
        (false, _) => own,
    }
}

/// One claim for each set of flaws of which the same is said, on each set of platforms.
pub(super) fn claims(base: &Claim, said: &[Said], flaws: &Flaws<'_>, own: &[usize]) -> Vec<Claim> {
    let general: Vec<usize> = (0..said.len()).filter(|&at| said[at].flaws.is_empty()).collect();
    let mut by_flaw: BTreeMap<usize, Vec<usize>> = own.iter().map(|&flaw| (flaw, Vec::new())).collect();
    for (at, said) in said.iter().enumerate() {
        said.flaws.iter().for_each(|&flaw| by_flaw.entry(flaw).or_default().push(at));
    }
    let mut alike: BTreeMap<(bool, Vec<usize>), Vec<String>> = BTreeMap::new();
    if own.is_empty() && (!general.is_empty() || said.is_empty()) {
        alike.insert((true, Vec::new()), Vec::new());
    }
    for (flaw, specific) in by_flaw {
        let takes_general = flaws.flaws[flaw].is_subject && alike.len() < MOST_CLAIMS || specific.is_empty();
        alike.entry((takes_general, specific)).or_default().push(flaws.flaws[flaw].id.clone());
    }
    let mut claims = Vec::new();
    for ((takes_general, specific), flaws) in alike {
        let mut by_platform: BTreeMap<&(Vec<String>, bool), Vec<_>> = BTreeMap::new();
        for &at in specific.iter().chain(general.iter().filter(|_| takes_general)) {
            by_platform.entry(&said[at].platforms).or_default().push(said[at].statement.clone());
        }
        if by_platform.is_empty() {
            claims.push(Claim { flaws: flaws.clone(), ..base.clone() });
        }
        for ((platforms, only_there), statements) in by_platform {
            let (flaws, platforms, only_there) = (flaws.clone(), platforms.clone(), *only_there);
            claims.push(Claim { flaws, platforms, only_there, statements, ..base.clone() });
        }
    }
    claims
}
