//! The database's format, and the way to it from each earlier one.

use std::path::Path;

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::{Error, Result};

const STEPS: [M<'static>; 5] = [
    M::up(include_str!("001-create.sql")),
    M::up(include_str!("002-privacy.sql")),
    M::up(include_str!("003-claims.sql")),
    M::up(include_str!("004-stories.sql")),
    M::up(include_str!("005-regroup.sql")),
];

/// Whether the database at `path` has an earlier format. One that is empty or has a later format is an error.
pub(super) fn is_needed(connection: &Connection, path: &Path) -> Result<bool> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    if version == 0 {
        return Err(Error::at(path)(
            "it is empty; bring back a backup with `threatsift restore`, or delete it and run `threatsift init`",
        ));
    }
    if version > STEPS.len() {
        return Err(Error::at(path)(format!(
            "its version is {version}, and this threatsift reads up to {}: upgrade threatsift",
            STEPS.len()
        )));
    }
    Ok(version < STEPS.len())
}

/// Takes all the steps that are missing, in one transaction.
pub(super) fn run(connection: &mut Connection, path: &Path) -> Result<()> {
    Migrations::from_slice(&STEPS).to_latest(connection).map_err(Error::at(path))?;
    Ok(connection.pragma_update(None, "journal_mode", "WAL")?)
}
