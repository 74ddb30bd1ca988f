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
    let (mut for_relatives, mut for_us) = (HashSet::default(), HashSet::default());
    let is_exact = |claim: &&Claim| claim.rank.is_record() && !claim.statements.is_empty();
    for claim in cited.iter().map(|it| it.claim).filter(is_exact) {
        let flaws: Vec<&String> = claim.flaws.iter().filter(|flaw| vague.contains(flaw)).collect();
        if !flaws.is_empty() && claim.product.keys().iter().any(|key| keys.contains(key)) {
            let listed =
                if identity.likeness(&claim.product).is_some() { &mut for_us } else { &mut for_relatives };
            listed.extend(flaws);
        }
    }
    let is_left_out = |flaw: &String| for_relatives.contains(flaw) && !for_us.contains(flaw);
    exposures.retain(|exposure| !exposure.flaw.as_ref().is_some_and(is_left_out));
    exposures
}
