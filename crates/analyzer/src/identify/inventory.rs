//! The products that an organisation runs, indexed by every key that they go by.

use std::sync::OnceLock;

use foldhash::HashMap;
use rayon::prelude::*;

use super::names::product::Product;
use super::{Asset, Identity, Likeness, NameIndex, identify};
use crate::ProductName;

/// Assets, ready to be looked for. Looking costs the same however many there are.
#[derive(Debug, Default)]
pub struct Inventory {
    assets: Vec<Asset>,
    identities: Vec<Identity>,
    /// The assets of each identity.
    members: Vec<Vec<usize>>,
    /// The identity of each asset.
    places: Vec<usize>,
    /// Each product with its identities, which differ in their versions.
    products: Vec<Vec<usize>>,
    by_key: HashMap<String, Vec<usize>>,
    names: OnceLock<NameIndex>,
}

/// The indices of the items that are equal, in the order in which each first comes.
fn groups<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<Vec<usize>> {
    let (mut places, mut groups) = (HashMap::default(), Vec::<Vec<usize>>::new());
    for (index, item) in items.enumerate() {
        match *places.entry(item).or_insert(groups.len()) {
            place if place == groups.len() => groups.push(vec![index]),
            place => groups[place].push(index),
        }
    }
    groups
}

impl Inventory {
    /// Identifies and indexes assets, which keep their order.
    pub fn new(assets: Vec<Asset>) -> Self {
        let rows = groups(assets.iter().map(|asset| {
            let names = (
                &asset.product,
                &asset.vendor,
                &asset.cpe,
                &asset.purl,
                &asset.source_package,
                &asset.match_as,
            );
            (names, &asset.version, asset.version_was_number, &asset.source_version, &asset.platform)
        }));
        let mut of_rows: Vec<Identity> = rows.par_iter().map(|row| identify(&assets[row[0]])).collect();

        let (mut identities, mut members, mut places) = (Vec::new(), Vec::new(), vec![0; assets.len()]);
        for alike in groups(of_rows.iter()) {
            let mut own: Vec<usize> = alike.iter().flat_map(|&row| &rows[row]).copied().collect();
            own.sort_unstable();
            own.iter().for_each(|&asset| places[asset] = identities.len());
            identities.push(std::mem::take(&mut of_rows[alike[0]]));
            members.push(own);
        }
        let products = groups(identities.iter().map(|identity| &identity.product));
        let mut by_key: HashMap<String, Vec<usize>> = HashMap::default();
        for (place, alike) in products.iter().enumerate() {
            identities[alike[0]]
                .keys()
                .into_iter()
                .for_each(|key| by_key.entry(key).or_default().push(place));
        }
        Self { assets, identities, members, places, products, by_key, ..Self::default() }
    }

    /// The assets, in the order given.
    pub fn assets(&self) -> &[Asset] {
        &self.assets
    }

    /// The distinct identities. A fleet has many assets and few of these.
    pub fn identities(&self) -> &[Identity] {
        &self.identities
    }

    /// The indices of the assets that have the identity of this index.
    pub fn members(&self, identity: usize) -> &[usize] {
        &self.members[identity]
    }

    /// The identity of the asset of this index.
    pub fn identity_of(&self, asset: usize) -> &Identity {
        &self.identities[self.places[asset]]
    }

    /// The indices of the identities that a source's product may be, ascending, and how surely.
    pub fn matching(&self, name: &ProductName) -> Vec<(usize, Likeness)> {
        if self.assets.is_empty() {
            return Vec::new();
        }
        let theirs = Product::of_source(name);
        let mut places: Vec<usize> =
            theirs.keys().iter().filter_map(|key| self.by_key.get(key)).flatten().copied().collect();
        places.sort_unstable();
        places.dedup();
        let mut found = Vec::new();
        for alike in places.into_iter().map(|place| &self.products[place]) {
            if let Some(likeness) = self.identities[alike[0]].product.likeness(&theirs) {
                found.extend(alike.iter().map(|&identity| (identity, likeness)));
            }
        }
        found.sort_unstable();
        found
    }

    /// The names to look for in text: the built-in ones, and this inventory's others.
    pub fn names(&self) -> &NameIndex {
        self.names
            .get_or_init(|| NameIndex::new(self.products.iter().map(|alike| &self.identities[alike[0]])))
    }
}
