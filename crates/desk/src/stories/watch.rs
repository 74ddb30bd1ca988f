//! Watches: names and searches that a team follows, whatever its inventory holds.

use schemars::JsonSchema;
use serde::Serialize;

use super::StoryFilter;
use super::refresh::refresh;
use crate::search::Query;
use crate::store::Db;
use crate::store::alerts::{self, Topic};
use crate::store::watches::{self, StoredWatch};
use crate::{Desk, Error, Result};

/// Something to follow, such as a supplier, a threat actor or a sector.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Watch {
    /// What it is called. Unless there is a search, texts are searched for this name too.
    pub name: String,
    /// Other names to search for, in any language.
    pub aliases: Vec<String>,
    /// A search to follow in place of the names, written as for `search`.
    pub search: Option<String>,
}

impl Watch {
    fn query(&self) -> Result<Query> {
        match &self.search {
            Some(_) if !self.aliases.is_empty() => {
                Err(Error::Refused("a watch has aliases or a search, not both".into()))
            }
            Some(search) => Query::parse(search),
            None => Query::any_of([&self.name].into_iter().chain(&self.aliases)),
        }
    }
}

impl From<StoredWatch> for Watch {
    fn from(StoredWatch { name, aliases, search, .. }: StoredWatch) -> Self {
        Self { name, aliases, search }
    }
}

/// A watch, and how much it has found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WatchStatus {
    /// The watch.
    #[serde(flatten)]
    pub watch: Watch,
    /// The open stories that it matches.
    pub stories: i64,
}

impl Desk {
    /// Adds a watch. It matches the stories that are stored, but only later ones cause alerts.
    pub fn add_watch(&self, mut watch: Watch) -> Result<WatchStatus> {
        watch.name = watch.name.trim().to_owned();
        let query = watch.query()?;
        if watch.name.is_empty() || query.is_empty() {
            return Err(Error::Refused("a watch needs a name, and a word to look for".into()));
        }
        self.store.write(|db| {
            if find(db, &watch.name).is_ok() {
                return Err(Error::Refused(format!(
                    "there is a watch named {:?}: remove it first",
                    watch.name
                )));
            }
            let id = watches::insert(db, &watch.name, &watch.aliases, watch.search.as_deref())?;
            watches::match_all(db, id, &query.for_index())?;
            refresh(db, watches::stories(db, id)?)?;
            alerts::discard(db, &Topic::Watch(watch.name.to_lowercase()))?;
            status(db, watch)
        })
    }

    /// Every watch, in the order in which they were added.
    pub fn watches(&self) -> Result<Vec<WatchStatus>> {
        self.store.read(|db| watches::all(db)?.into_iter().map(|watch| status(db, watch.into())).collect())
    }

    /// Ends a watch, and drops its alerts that still wait.
    pub fn remove_watch(&self, name: &str) -> Result<()> {
        self.store.write(|db| {
            let id = find(db, name)?.id;
            let stories = watches::stories(db, id)?;
            watches::delete(db, id)?;
            alerts::discard(db, &Topic::Watch(name.trim().to_lowercase()))?;
            refresh(db, stories)
        })
    }
}

/// The watch with this name, in any letter case.
pub(super) fn find(db: Db, name: &str) -> Result<StoredWatch> {
    let found =
        watches::all(db)?.into_iter().find(|watch| watch.name.to_lowercase() == name.trim().to_lowercase());
    found.ok_or_else(|| Error::NotFound("no watch has that name; `threatsift watch list` shows them".into()))
}

fn status(db: Db, watch: Watch) -> Result<WatchStatus> {
    let stories = StoryFilter { watch: Some(watch.name.clone()), ..StoryFilter::default() }
        .conditions(db)?
        .count(db)?;
    Ok(WatchStatus { watch, stories })
}

/// Notes which watches match each of `documents`.
pub(super) fn match_documents(db: Db, documents: &[i64]) -> Result<()> {
    for stored in watches::all(db)?.into_iter().filter(|_| !documents.is_empty()) {
        let id = stored.id;
        watches::match_among(db, id, &Watch::from(stored).query()?.for_index(), documents)?;
    }
    Ok(())
}
