//! Copies of the whole database, made and put back while other processes use it.

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::backup::Backup;

use super::Store;
use crate::{Error, Result};

const PAUSE_WHEN_BUSY: Duration = Duration::from_millis(50);

impl Store {
    /// Writes one snapshot to a new file.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        copy(&self.connect()?, &mut Connection::open(path)?)
    }

    /// Makes a database that nobody else has open fit to replace `other`, whose log takes pages of one size only.
    pub fn fit_pages_to(&self, other: &Self) -> Result<()> {
        let page_size = |store: &Self| store.read(|db| db.value::<u32>("PRAGMA page_size", []));
        let wanted = page_size(other)?;
        if page_size(self)? != wanted {
            self.close_idle();
            let connection = self.connect()?;
            connection.pragma_update(None, "journal_mode", "DELETE")?;
            connection.pragma_update(None, "page_size", wanted)?;
            connection.execute_batch("PRAGMA temp_store = FILE; VACUUM;")?;
        }
        Ok(())
    }

    /// Takes the content of `other` in one transaction, which other connections see as any other.
    pub fn replace_with(&self, other: &Self) -> Result<()> {
        copy(&other.connect()?, &mut self.connect()?)
    }

    pub fn check(&self) -> Result<()> {
        let verdict: Option<String> = self.read(|db| db.value("PRAGMA quick_check(1)", []))?;
        verdict.filter(|verdict| verdict != "ok").map_or(Ok(()), |damage| Err(Error::at(&self.path)(damage)))
    }

    /// Rewrites the files, so that no deleted text lingers in their free pages.
    pub fn scrub(&self) -> Result<()> {
        Ok(self
            .connect()?
            .execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?)
    }
}

fn copy(from: &Connection, to: &mut Connection) -> Result<()> {
    Ok(Backup::new(from, to)?.run_to_completion(i32::MAX, PAUSE_WHEN_BUSY, None)?)
}
