//! Identifies assets. Exposures belong to an identity, which any number of assets share.

use analyzer::{Asset, Identity, identify};
use foldhash::HashMap;
use rayon::prelude::*;

use crate::Result;
use crate::store::{Db, assets};

/// The row id of each asset's identity.
pub(crate) fn save_identities(db: Db, assets: Vec<&Asset>) -> Result<Vec<i64>> {
    let identities: Vec<Identity> = assets.into_par_iter().map(identify).collect();
    let mut ids: HashMap<&Identity, i64> = HashMap::default();
    for identity in &identities {
        if !ids.contains_key(identity) {
            ids.insert(identity, assets::save_identity(db, identity)?);
        }
    }
    Ok(identities.iter().map(|identity| ids[identity]).collect())
}

/// For a new Analyzer, which may know more products.
pub(crate) fn identify_all(db: Db) -> Result<()> {
    assets::forget_identities(db)?;
    let rows = assets::all(db)?;
    let identities = save_identities(db, rows.iter().map(|row| &row.asset).collect())?;
    rows.iter()
        .zip(identities)
        .try_for_each(|(row, identity)| assets::save(db, Some(row.id), &row.asset, identity).map(drop))
}
