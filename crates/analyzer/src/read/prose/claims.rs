//! Sorts what is said of a product by flaw and platform, so that no flaw takes another's versions.

use std::collections::{BTreeMap, BTreeSet};

use super::caveats::Caveats;
use super::events;
use super::flaws::Flaws;
use super::groups::Group;
use super::statements::Said;
use super::text::{Shape, Text};
use crate::{Claim, Event, ProductName, Role};

/// A text ties about this many pairs of a product and a flaw at most, beyond those that it names together.
const MOST_PAIRS: usize = 100_000;
/// Beyond this many claims, a product's flaws get only their own statements, which keeps a reading's size in step
/// with its text.
const MOST_CLAIMS: usize = 100;

/// All that a text says of one product.
pub(super) struct Subject<'a> {
    pub product: usize,
    pub name: &'a ProductName,
    /// The token at which it is accused of a flaw.
    pub accused_at: Option<usize>,
    /// What else befell it, and the token that tells so.
    pub event: Option<(Event, usize)>,
    pub said: Vec<Said>,
}

/// Turns what a text says of each product into claims.
pub(super) struct Writer<'a> {
    text: &'a Text<'a>,
    flaws: &'a Flaws<'a>,
    /// For each flaw, the products that are named with it in a sentence, a row or an item.
    ties: Vec<BTreeSet<usize>>,
    /// How many flaws one product is tied to at most.
    most_flaws: usize,
    is_supply_chain: bool,
    is_fix_broken: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        text: &'a Text<'a>,
        groups: &[Group],
        flaws: &'a Flaws<'a>,
        products: &BTreeSet<usize>,
        caveats: &Caveats,
    ) -> Self {
        let mut ties = vec![BTreeSet::new(); flaws.flaws.len()];
        for group in groups {
            let (beside, in_scope) = (flaws.beside(&group.tokens), flaws.scope(group.tokens.start));
            // In a list of such pairs a flaw is its own product's, though the text says no more of that.
            let is_listed = !beside.is_empty() && in_scope.len() > beside.len();
            for flaw in if is_listed { beside } else { in_scope } {
                ties[flaw]
                    .extend(group.products.iter().filter(|product| is_listed || products.contains(product)));
            }
        }
        let most_flaws = MOST_PAIRS.div_ceil(products.len().max(1)).max(20);
        let is_supply_chain = events::is_supply_chain(text);
        Self { text, flaws, ties, most_flaws, is_supply_chain, is_fix_broken: caveats.is_fix_broken }
    }

    pub fn claims(&self, Subject { product, name, accused_at, event, said }: Subject<'_>) -> Vec<Claim> {
        let place = accused_at.or(event.map(|(_, at)| at)).or(said.first().map(|said| said.tokens.start));
        let evidence = place.map_or("", |at| self.text.quote(at)).to_owned();
        let base = Claim { product: name.clone(), evidence, ..Claim::default() };
        let fixes = || said.iter().filter(|said| said.statement.role == Role::Fixed);

        // In a report of poisoned packages, versions with no fix and no CVE are among those packages.
        let is_listed =
            self.is_supply_chain && !said.is_empty() && fixes().next().is_none() && !self.is_tied(product);
        let event = event.map(|(event, _)| event).or(is_listed.then_some(Event::MaliciousRelease));
        if let Some(event @ Event::MaliciousRelease) = event {
            return vec![Claim { event, statements: events::malicious_versions(self.text, said), ..base }];
        }
        let mut claims = Vec::from_iter(event.map(|event| Claim { event, ..base.clone() }));
        if !said.is_empty() || accused_at.is_some() {
            let fix_failed = self.is_fix_broken && fixes().all(|said| said.statement.tentative);
            let mut own = self.own_flaws(product, &said);
            own.truncate(self.most_flaws);
            claims.extend(by_flaw(&Claim { fix_failed, ..base }, &said, self.flaws, &own));
        }
        claims
    }

    fn is_tied(&self, product: usize) -> bool {
        self.ties.iter().any(|tied| tied.contains(&product))
    }

    /// The flaws for which what is said of a product in general holds.
    fn own_flaws(&self, product: usize, said: &[Said]) -> Vec<usize> {
        let (all, ties) = (0..self.ties.len(), &self.ties);
        let subjects = all.clone().filter(|&flaw| self.flaws.flaws[flaw].is_subject);
        // The version in a title, as in "Flaws fixed in Foo 1.2", speaks for all that follows.
        let is_titled = said.first().is_some_and(|said| {
            self.text.block(said.tokens.start).shape == Shape::Heading(0)
                && said.statement.role == Role::Fixed
        });
        let is_own = |&flaw: &usize| is_titled || ties[flaw].contains(&product) || ties[flaw].is_empty();
        let own: Vec<usize> = subjects.clone().filter(is_own).collect();
        if !own.is_empty() || is_titled {
            own
        } else if self.is_tied(product) {
            all.filter(|&flaw| ties[flaw].contains(&product)).collect()
        } else {
            subjects.collect()
        }
    }
}

/// One claim for each set of flaws of which the same is said, on each set of platforms.
fn by_flaw(base: &Claim, said: &[Said], flaws: &Flaws<'_>, own: &[usize]) -> Vec<Claim> {
    let general: Vec<usize> = (0..said.len()).filter(|&at| said[at].flaws.is_empty()).collect();
    let mut specific: BTreeMap<usize, Vec<usize>> = own.iter().map(|&flaw| (flaw, Vec::new())).collect();
    for (at, said) in said.iter().enumerate() {
        said.flaws.iter().for_each(|&flaw| specific.entry(flaw).or_default().push(at));
    }
    let mut alike: BTreeMap<(bool, Vec<usize>), Vec<String>> = BTreeMap::new();
    if own.is_empty() && (!general.is_empty() || said.is_empty()) {
        alike.insert((true, Vec::new()), Vec::new());
    }
    for (flaw, specific) in specific {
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
