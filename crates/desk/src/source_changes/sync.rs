//! Keeps the database's sources in step with the subscriptions.
//!
//! A source stays the same while its address or its name does. Once it is removed only its address brings it back,
//! so that a new source with its name does not inherit its documents.

use std::collections::BTreeSet;

use sources::Source;

use crate::continuity::{address_hash, take_continued};
use crate::store::sources::{self as stored, StoredSource};
use crate::store::{Db, grouping};
use crate::subscriptions::{Subscription, free_name};
use crate::{Result, stories};

/// Gives the source with this name another address.
pub(super) fn readdress(db: Db, name: &str, address: &str) -> Result<()> {
    for source in stored::all(db)?.into_iter().filter(|source| source.name == name) {
        stored::reset(db, source.id)?;
        stored::save(db, &[&StoredSource { address: Some(address_hash(address)), ..source }])?;
    }
    Ok(())
}

pub(super) fn sync(db: Db, subscriptions: &[Subscription]) -> Result<()> {
    let before = stored::all(db)?;
    let after = reconcile(&before, subscriptions, stored::next_id(db)?);
    let changed: Vec<&StoredSource> = after.iter().filter(|source| !before.contains(source)).collect();
    stored::save(db, &changed)?;
    for new in changed {
        let Some(old) = before.iter().find(|old| old.id == new.id) else { continue };
        if new.removed || (old.address.is_some() && old.address != new.address) {
            stored::reset(db, new.id)?;
        }
        if new.private && !old.private {
            stories::update(db, &stored::documents(db, new.id)?, &[])?;
        } else if new.private != old.private || new.name != old.name {
            grouping::enqueue(db, &stored::documents(db, new.id)?)?;
        }
    }
    Ok(())
}

/// The stored sources as they should be.
fn reconcile(stored: &[StoredSource], subscriptions: &[Subscription], mut next_id: i64) -> Vec<StoredSource> {
    type Sameness = fn(&StoredSource, &Subscription) -> bool;
    let by_strength: [Sameness; 4] = [
        |source, wanted| !source.removed && source.address == Some(address_hash(&wanted.address)),
        |source, wanted| !source.removed && source.name == wanted.name,
        |source, wanted| source.address == Some(address_hash(&wanted.address)),
        // The first release kept no hash, and named a file or a service by its address.
        |source, wanted| source.address.is_none() && source.name == wanted.address,
    ];
    let mut unclaimed = stored.to_vec();
    let continued = take_continued(&mut unclaimed, subscriptions, &by_strength);
    let ids = continued.into_iter().map(|source| source.map(|source| source.id));
    let mut all = Vec::new();
    for (id, Subscription { name, address, options }) in ids.zip(subscriptions) {
        all.push(StoredSource {
            id: id.unwrap_or(next_id),
            name: name.clone(),
            address: Some(address_hash(address)),
            private: options.private,
            local: address.parse::<Source>().ok().is_none_or(|source| source.is_local()),
            shared: options.shared,
            removed: false,
        });
        next_id += i64::from(id.is_none());
    }
    let mut taken: BTreeSet<String> =
        all.iter().chain(&unclaimed).map(|source| source.name.clone()).collect();
    for mut source in unclaimed {
        if subscriptions.iter().any(|subscription| subscription.name == source.name) {
            source.name = free_name(&format!("{} (removed)", source.name), |name| taken.contains(name));
            taken.insert(source.name.clone());
        }
        all.push(StoredSource { removed: true, ..source });
    }
    all
}
