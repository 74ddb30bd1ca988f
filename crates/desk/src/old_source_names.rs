//! The first release built a source's name from its whole address, where a token may stand.

use std::collections::BTreeSet;

use crate::home::Home;
use crate::store::{self, Counter, Db, Store};
use crate::{Result, subscriptions};

/// Shortens such names, once, and wipes them from the database.
pub(crate) fn shorten(home: &Home, store: &Store) -> Result<()> {
    if store.read(|db| db.counter(Counter::OldSourceNames))? == 0 {
        return Ok(());
    }
    store.write(|db| rename(db, home))?;
    store.scrub()?;
    store.write(|db| db.set_counter(Counter::OldSourceNames, 0))
}

fn rename(db: Db, home: &Home) -> Result<()> {
    let (mut listed, stored) = (subscriptions::read(home)?, store::sources::all(db)?);
    let mut taken: BTreeSet<String> = stored.iter().map(|source| source.name.clone()).collect();
    // A source that was never collected is in the file alone.
    let uncollected = listed.iter().map(|source| source.name.clone()).filter(|name| !taken.contains(name));
    let names: Vec<String> = stored.iter().map(|source| source.name.clone()).chain(uncollected).collect();
    let mut is_edited = false;
    for old in names {
        let Some(short) = sources::name_without_path(&old) else { continue };
        let is_listed = |name: &str| listed.iter().any(|source| source.name == name);
        let new = subscriptions::free_name(&short, |name| taken.contains(name) || is_listed(name));
        taken.insert(new.clone());
        store::sources::rename(db, &old, &new)?;
        if let Some(source) = listed.iter_mut().find(|source| source.name == old) {
            (source.name, is_edited) = (new, true);
        }
    }
    store::sources::clear_problems(db, "its last collection failed; `threatsift collect` says why")?;
    if is_edited { subscriptions::write(home, listed) } else { Ok(()) }
}
