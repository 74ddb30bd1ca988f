//! Gathers a record's entries, which often repeat a product, into one claim for each.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};

use crate::Claim;

#[derive(Default)]
pub(super) struct Claims {
    claims: Vec<Claim>,
    /// The claim with each hash of a [`heading`].
    places: HashMap<u64, usize>,
}

impl Claims {
    pub fn add(&mut self, mut claim: Claim) {
        if claim.product.names.is_empty() {
            return;
        }
        let hash = self.places.hasher().hash_one(heading(&claim));
        match self.places.get(&hash).map(|&at| &mut self.claims[at]) {
            Some(known) if heading(known) == heading(&claim) => {
                known.statements.append(&mut claim.statements)
            }
            _ => {
                self.places.insert(hash, self.claims.len());
                self.claims.push(claim);
            }
        }
    }

    pub fn finish(mut self) -> Vec<Claim> {
        for claim in self.claims.iter_mut().filter(|claim| claim.statements.len() > 1) {
            let mut seen = HashSet::default();
            let is_new: Vec<bool> = claim.statements.iter().map(|statement| seen.insert(statement)).collect();
            let mut is_new = is_new.into_iter();
            claim.statements.retain(|_| is_new.next() == Some(true));
        }
        self.claims
    }
}

/// All that a record's claim holds but its statements.
fn heading(claim: &Claim) -> impl std::hash::Hash + PartialEq {
    let Claim { product, rank, otherwise, numbering, platforms, only_there, .. } = claim;
    (product, rank, otherwise, numbering, platforms, only_there)
}
