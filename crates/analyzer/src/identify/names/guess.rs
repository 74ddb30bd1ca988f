//! What a row may be when no known name is spelt like it: those of its vendor's products that share its words.

use super::likeness::Likeness;
use super::overlap::{Row, own_words};
use super::product::{Kind, Product, Side, Term};
use super::qualifier::{Qualifiers, is_model_number};
use super::spelling::{key, words};
use super::vendor::Vendors;
use super::{catalogue, family};

const MOST_GUESSES: usize = 4;
const FEW_PRODUCTS: usize = 12;
/// A guess that scores this much less than the best, out of 2, is dropped.
const MARGIN: f32 = 0.35;

/// A known product that a row may be.
pub(crate) struct Guess {
    pub id: String,
    name: &'static str,
    likeness: Likeness,
}

impl Product {
    /// Adds the products that a row may be, unless its name is already known.
    pub fn add_guesses(&mut self, name: &str) {
        if self.ecosystem.is_some() || self.terms.iter().any(|term| self.settles(term)) {
            return;
        }
        let guesses = guesses(name, &self.vendors);
        if is_device(name)
            && !guesses.iter().any(|guess| is_device(guess.name) || guess.likeness == Likeness::Likely)
        {
            for system in family::default_systems(&self.vendors) {
                self.add_term(Term {
                    is_guess: true,
                    ..Term::new(system.id.to_owned(), Kind::Family, Likeness::Related)
                });
            }
        }
        let model = Qualifiers::of(&words(name)).model;
        for guess in guesses {
            let mut guessed = Self { vendors: self.vendors.clone(), ..Self::default() };
            guessed.add_name(guess.name, Side::Asset);
            guessed.terms.retain(|term| !term.rest.has_other_words && term.kind != Kind::Derived);
            for mut term in guessed.terms {
                term.rest.model = term.rest.model.or(model.clone().filter(|_| term.kind == Kind::Spelling));
                self.add_term(Term { fit: term.fit.min(guess.likeness), is_guess: true, ..term });
            }
            if guess.likeness == Likeness::Likely {
                self.add_id(guess.id);
            }
        }
    }

    fn settles(&self, term: &Term) -> bool {
        let is_catalogued = || catalogue::products(&term.key).any(|entry| self.vendors.is(entry.vendor));
        match term.kind {
            Kind::Family => term.fit >= Likeness::Likely,
            Kind::Spelling => !term.rest.has_other_words && term.rest.model.is_none() && is_catalogued(),
            _ => false,
        }
    }
}

/// Whether a name holds a model, and is not that of a driver or a tool for it.
fn is_device(name: &str) -> bool {
    let words = words(name);
    let has_model = name.split(' ').any(|word| {
        word.contains(char::is_uppercase) && word.matches(char::is_numeric).count() > 1 && !word.contains('.')
    });
    let qualifiers = Qualifiers::of(&words);
    (has_model || words.iter().any(|word| is_model_number(word)))
        && !qualifiers.is_add_on
        && !qualifiers.has_side_role()
}

/// The products of these vendors that are most like a name, best first.
pub(crate) fn guesses(name: &str, vendors: &Vendors) -> Vec<Guess> {
    let row = Row::new(name, vendors);
    // A distributor's own products have names with capitals, and the packages that it ships do not.
    if vendors.is_open() && !name.contains(char::is_uppercase) {
        return Vec::new();
    }
    let overlap = |name: &str| row.may_share(name).then(|| row.overlap(&own_words(name, vendors)))?;
    let well_known = family::made_by(vendors)
        .filter_map(|alias| Some((overlap(alias.spelling)?, alias.spelling, alias.family.id.to_owned())));
    let catalogued = catalogue::made_by(vendors)
        .filter_map(|entry| Some((overlap(entry.product)?, entry.product, entry.id())))
        .filter(|(_, name, _)| family::named(&key(name)).is_empty());
    let mut found: Vec<_> = well_known.chain(catalogued).collect();
    found.sort_by(|left, right| right.0.score().total_cmp(&left.0.score()));
    // Names that only overlap with the row's count where they are few, and so share more than a brand with it.
    if found.len() > MOST_GUESSES || found.iter().any(|(overlap, ..)| overlap.is_nested()) {
        found.retain(|(overlap, ..)| overlap.is_nested());
    }
    let Some((best, best_name, best_id)) = found.first() else {
        return if row.is_cryptic() { all_of_small_vendor(vendors) } else { Vec::new() };
    };
    let is_other =
        |name: &str, id: &str| id != best_id && own_words(name, vendors) != own_words(best_name, vendors);
    let has_rival =
        found.iter().any(|(other, name, id)| other.score() + 0.1 > best.score() && is_other(name, id));

    let mut guesses: Vec<Guess> = Vec::new();
    for (overlap, name, id) in found.iter().take_while(|(other, ..)| other.score() + MARGIN > best.score()) {
        let is_likely = guesses.is_empty() && overlap.is_close() && !has_rival;
        if guesses.len() < MOST_GUESSES && guesses.iter().all(|guess| guess.id != *id) {
            let likeness = if is_likely { Likeness::Likely } else { Likeness::Related };
            guesses.push(Guess { id: id.clone(), name, likeness });
        }
    }
    guesses
}

/// A name of nothing but initials and models may be any product of a vendor that has few.
fn all_of_small_vendor(vendors: &Vendors) -> Vec<Guess> {
    let guess =
        |entry: catalogue::Entry| Guess { id: entry.id(), name: entry.product, likeness: Likeness::Related };
    let all: Vec<Guess> = catalogue::made_by(vendors).take(FEW_PRODUCTS + 1).map(guess).collect();
    if all.len() > FEW_PRODUCTS || vendors.is_open() { Vec::new() } else { all }
}
