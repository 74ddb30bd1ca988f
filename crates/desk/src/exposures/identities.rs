//! Identifies assets. Exposures belong to an identity, which any number of assets share.

use std::collections::hash_map::Entry;

use analyzer::{Identity, identify};
use foldhash::HashMap;
use rayon::prelude::*;

use crate::Result;
use crate::store::{Db, assets};

/// The row id of each identity.
pub(crate) fn save_identities<'a>(
    db: Db,
    identities: impl IntoIterator<Item = &'a Identity>,
) -> Result<Vec<i64>> {
    let mut saved: HashMap<&Identity, i64> = HashMap::default();
    let save = |identity| match saved.entry(identity) {
        Entry::Occupied(known) => Ok(*known.get()),
        Entry::Vacant(place) => Ok(*place.insert(assets::save_identity(db, identity)?)),
    };
    identities.into_iter().map(save).collect()
}

/// For a new Analyzer, which may know more products.
pub(crate) fn identify_all(db: Db) -> Result<()> {
    assets::forget_identities(db)?;
    let rows = assets::all(db)?;
    let identities: Vec<Identity> = rows.par_iter().map(|row| identify(&row.asset)).collect();
    for (row, identity) in rows.iter().zip(save_identities(db, &identities)?) {
        assets::save(db, Some(row.id), &row.asset, identity)?;
    }
    Ok(())
}
