//! What a name stands for. An asset's name and a source's are brought into this one form, and then compared.

use serde::{Deserialize, Serialize};

use super::family::Family;
use super::likeness::Likeness;
use super::qualifier::Qualifiers;
use super::spelling::Ordinary;
use super::vendor::Vendors;
use crate::json::is_default;

/// Whose name it is. Words that go on after a product's name mean a part of it in a source ("IOS XE Web UI"),
/// and mostly another program in an inventory ("Chrome Remote Desktop").
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    #[default]
    Asset,
    Source,
}

/// A product, whatever its version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Product {
    pub terms: Vec<Term>,
    pub vendors: Vendors,
    /// The package URL type, if it is a package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecosystem: Option<String>,
    /// The ids of the known products that it was taken for, best first.
    #[serde(skip)]
    pub ids: Vec<String>,
    /// Whether it is a service, of which no version is on file.
    pub is_service: bool,
    /// Whether its release line is no longer supported, so that records no longer list it.
    pub is_retired: bool,
}

/// One key under which a product is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Term {
    pub key: String,
    pub kind: Kind,
    /// The most that a match by this key can show.
    pub fit: Likeness,
    pub ordinary: Ordinary,
    /// What the name says besides.
    pub rest: Qualifiers,
    /// Whether it is the key of a product that the name only resembles.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_guess: bool,
}

/// How a key comes from a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// The id of a well-known product.
    Family,
    /// The id of a well-known product of which this one is a part.
    Parent,
    /// An ecosystem and a package's name in it.
    Package,
    /// The name's own letters, which another vendor's product may have too.
    Spelling,
    /// A device's model, which counts only with its vendor.
    Model,
    /// The name without a first word that may be a vendor whom nobody knows.
    Unbranded,
    /// The vendor and the name's initials, or the vendor alone. Two such keys say nothing of each other.
    Derived,
}

impl Term {
    pub fn new(key: String, kind: Kind, fit: Likeness) -> Self {
        Self { key, kind, fit, ordinary: Ordinary::Rare, rest: Qualifiers::default(), is_guess: false }
    }
}

impl Product {
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.terms.iter().map(|term| term.key.clone()).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub fn add_term(&mut self, term: Term) {
        if !term.key.is_empty() && !self.terms.contains(&term) {
            self.terms.push(term);
        }
    }

    pub fn add_id(&mut self, id: String) {
        if !self.ids.contains(&id) {
            self.ids.push(id);
        }
    }

    pub fn add_family(&mut self, family: &Family, fit: Likeness, rest: &Qualifiers, side: Side) {
        self.add_id(family.id.to_owned());
        self.add_term(Term { rest: rest.clone(), ..Term::new(family.id.to_owned(), Kind::Family, fit) });
        // A flaw in the whole is one in each part, but the whole may be installed without a part.
        let (parents, fit): (Vec<&Family>, _) = match side {
            Side::Asset => (family.parents().collect(), fit),
            Side::Source if rest.has_side_role() => return,
            Side::Source => (family.wholes().collect(), fit.min(Likeness::Likely)),
        };
        for parent in parents {
            self.add_term(Term { rest: rest.clone(), ..Term::new(parent.id.to_owned(), Kind::Parent, fit) });
        }
    }
}
