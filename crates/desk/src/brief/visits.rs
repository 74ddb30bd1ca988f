//! When each reader last looked. It is kept in files, so that reading never waits for the database.

use std::fs;
use std::path::PathBuf;

use uuid::Uuid;

use crate::home::{VISITS, write_private};
use crate::store::Counter;
use crate::{Desk, Error, Result, Since};

impl Desk {
    /// The moment of a reader's last visit; `None` before the first. The command line is the reader with no name.
    pub fn last_visit(&self, reader: &str) -> Result<Option<Since>> {
        let stored = fs::read(self.visit_file(reader)).unwrap_or_default();
        let latest = self.store.read(|db| db.counter(Counter::StoryChange))?;
        // A visit that is ahead of the database was to another desk. Showing too much is the safe side.
        Ok(serde_json::from_slice::<Since>(&stored).ok().filter(|visit| visit.change <= Some(latest)))
    }

    /// Notes that a reader has seen the desk as it was at `moment`.
    pub fn record_visit(&self, reader: &str, moment: Since) -> Result<()> {
        let (folder, path) = (self.home.path(VISITS), self.visit_file(reader));
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        write_private(&path, &serde_json::to_string(&moment).map_err(Error::at(&path))?)
    }

    fn visit_file(&self, reader: &str) -> PathBuf {
        self.home.path(VISITS).join(format!("{}.json", Uuid::new_v5(&Uuid::nil(), reader.as_bytes())))
    }
}
