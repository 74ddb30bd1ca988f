//! A claim that is about the asset in hand.

use super::release::Fit;
use crate::{Claim, Identity, Likeness, Role, Statement};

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
        // In prose, "fixed in 2.1" holds for the platform that "2.0 on Windows" names.
        let holds_anywhere = |claim: &Claim| {
            let has_only_fixes = claim.statements.iter().all(|statement| statement.role == Role::Fixed);
            !claim.rank.is_record() && claim.platforms.is_empty() && has_only_fixes
        };
        let (ours, theirs) = (self.claim, other.claim);
        self.kind() == other.kind()
            && (ours.platforms == theirs.platforms || holds_anywhere(ours) || holds_anywhere(theirs))
    }

    fn kind(&self) -> impl PartialEq {
        let Claim { rank, event, otherwise, product, .. } = self.claim;
        (self.document, self.likeness, rank, event, otherwise, &product.release, &product.ecosystem)
    }
}

/// Narrows the likeness of a claim's product by the edition and the releases that the claim is for.
pub(super) fn narrow(likeness: Likeness, identity: &Identity, claim: &Claim) -> Option<Likeness> {
    // A flaw of the enterprise edition may lie in a part that the community's lacks.
    let is_community = identity.editions.iter().any(|edition| edition == "community");
    if is_community && claim.product.edition.as_deref() == Some("enterprise") {
        return Some(Likeness::Related);
    }
    Some(likeness).filter(|_| !is_for_other_lines(identity, claim))
}

/// Whether a record lists releases that are sold under their own names, such as SQL Server 2012 and 2016, and
/// passes over the asset's. One that is older than all of them may be left out only for its age.
fn is_for_other_lines(identity: &Identity, claim: &Claim) -> bool {
    let is_comparable = claim.rank.is_record() && !identity.product.is_retired;
    let Some(ours) = identity.line.last().filter(|_| is_comparable) else { return false };
    let Some(lines) = claim.statements.iter().map(line).collect::<Option<Vec<&str>>>() else { return false };
    lines.iter().all(|line| !ours.starts_with(line)) && lines.iter().any(|line| *line < ours.as_str())
}

/// The release in "2012 sp4" or "21h2".
fn line(statement: &Statement) -> Option<&str> {
    let mut ends = statement.versions.ends();
    let first = ends.next().filter(|first| ends.all(|last| last == *first))?;
    let word = first.split(' ').next()?;
    matches!(word.as_bytes(), [b'1' | b'2', b'0'..=b'9', b'0'..=b'9' | b'h', b'0'..=b'9']).then_some(word)
}
