//! An identity's exposures, from the claims of many documents.

use analyzer::{Cited, Claim, Exposure, Identity, Status};
use foldhash::HashSet;

/// The worst first. KEV and the news often name a whole family, such as Windows, and no version. Where a record lists
/// the members of that family which have the flaw, and ours is not among them, they raise no question.
pub(crate) fn judge(identity: &Identity, cited: &[Cited]) -> Vec<Exposure> {
    let mut exposures = analyzer::exposures(identity, cited);
    let is_vague = |exposure: &&Exposure| {
        exposure.status == Status::Unknown
            && exposure.sources.iter().all(|&at| cited[at].claim.statements.is_empty())
    };
    let vague: HashSet<&String> =
        exposures.iter().filter(is_vague).filter_map(|it| it.flaw.as_ref()).collect();
    if vague.is_empty() {
        return exposures;
    }
    let keys = identity.keys();
    let mut left_out: HashSet<String> = HashSet::default();
    // A package's record says nothing of the other ways in which its product is shipped.
    let is_exact = |claim: &&Claim| {
        claim.rank.is_record() && !claim.statements.is_empty() && claim.product.ecosystem.is_none()
    };
    for claim in cited.iter().map(|it| it.claim).filter(is_exact) {
        let flaws: Vec<&String> = claim.flaws.iter().filter(|flaw| vague.contains(flaw)).collect();
        if !flaws.is_empty() && claim.product.keys().iter().any(|key| keys.contains(key)) {
            left_out.extend(flaws.into_iter().cloned());
        }
    }
    exposures.retain(|exposure| {
        !is_vague(&exposure) || !exposure.flaw.as_ref().is_some_and(|flaw| left_out.contains(flaw))
    });
    exposures
}
