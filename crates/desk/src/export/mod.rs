//! Stories for other tools.

mod atom;
mod entry;
mod ledger;
mod misp;
pub(crate) mod shared;
mod stix;

use std::io::Write;
use std::path::Path;

use entry::Entry;
use serde::Serialize;
use shared::SharedStory;
use uuid::Uuid;

use crate::store::stories::Scope;
use crate::store::{Counter, DAY, Db, exports, now};
use crate::{Desk, Result, Tier};

/// Stories held in memory at a time. No transaction stays open while they are written out.
const BATCH: usize = 200;

/// Which stories to export, and how much to say of them. Duplicates are always left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExportFilter {
    /// Only stories with news in this many days.
    pub days: Option<u32>,
    /// Only this tier and those above. The choice itself tells a reader something of the inventory.
    pub from: Option<Tier>,
    /// Only the latest so many.
    pub limit: Option<u32>,
    /// Whether to say what each story means for our assets.
    pub name_assets: bool,
}

/// Writes stories as it reads them, the latest first: an order that says nothing of the inventory. Each way to
/// write them returns their number.
pub struct Export<'a> {
    desk: &'a Desk,
    filter: ExportFilter,
    /// Makes ids that are the same in every export from this desk, and differ from another desk's.
    namespace: Uuid,
    /// The time from which news counts.
    since: i64,
    /// The time from which retention keeps every text.
    retained_since: i64,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    story: SharedStory<'a>,
    articles: &'a [String],
    indicators: Vec<&'a str>,
}

impl Desk {
    /// Prepares an export.
    pub fn export(&self, filter: ExportFilter) -> Result<Export<'_>> {
        self.catch_up_if_idle()?;
        // `sources.toml` may have been edited by hand, to keep a source in.
        let identity =
            self.store.write(|db| self.sync_sources(db).and_then(|_| db.counter(Counter::Identity)))?;
        let days_ago = |days: u32| now() - i64::from(days) * DAY;
        Ok(Export {
            desk: self,
            filter,
            namespace: Uuid::new_v5(&Uuid::NAMESPACE_OID, &identity.to_be_bytes()),
            since: filter.days.map_or(0, days_ago),
            retained_since: Some(self.settings.retention_days).filter(|&days| days > 0).map_or(0, days_ago),
        })
    }
}

impl Export<'_> {
    /// Writes a row for each story. In CSV, no cell is a formula.
    pub fn rows(&self, format: tables::Format, out: impl Write) -> Result<usize> {
        let mut writer = tables::Writer::new(out, format);
        self.each_batch(false, |entries| {
            Ok(writer.write(entries.iter().map(|entry| Row {
                story: SharedStory::new(&entry.story, self.filter.name_assets),
                articles: &entry.articles,
                indicators: entry.live_indicators().map(|indicator| indicator.value.as_str()).collect(),
            }))?)
        })
    }

    /// Writes an Atom feed.
    pub fn atom(&self, out: impl Write) -> Result<usize> {
        atom::write(self, out)
    }

    /// Writes a STIX 2.1 bundle, which also revokes the indicators that have been withdrawn.
    pub fn stix(&self, out: impl Write) -> Result<usize> {
        stix::write(self, out)
    }

    /// Writes a MISP feed into `folder`, which also deletes the indicators that have been withdrawn.
    pub fn misp(&self, folder: &Path) -> Result<usize> {
        misp::write(self, folder)
    }

    /// Whether the user has chosen to let the export depend on the inventory.
    fn shows_inventory(&self) -> bool {
        self.filter.name_assets || self.filter.from.is_some_and(|tier| tier > Tier::Other)
    }

    /// Texts that outlive retention, or that the filter rejected, are there because of the inventory.
    fn scope(&self) -> Scope {
        if self.shows_inventory() {
            return Scope::SHARED;
        }
        Scope { seen_since: self.retained_since, rejected: false, ..Scope::SHARED }
    }

    /// With `keeps_ledger`, entries carry the times and retractions that STIX and MISP need, and other stories
    /// follow if they have something to retract.
    fn each_batch(&self, keeps_ledger: bool, mut write: impl FnMut(&[Entry]) -> Result<()>) -> Result<usize> {
        let store = &self.desk.store;
        let tier = self.filter.from.map_or(0, |tier| tier as i64);
        let ids = store.read(|db| exports::stories(db, self.filter.name_assets, self.since, tier))?;
        let limit = self.filter.limit.map_or(usize::MAX, |limit| limit as usize);
        let mut written = foldhash::HashSet::default();
        for batch in ids.chunks(BATCH) {
            let room = limit - written.len();
            if room == 0 {
                break;
            }
            let read = |db: Db| -> Result<Vec<Entry>> {
                let entries = batch.iter().filter_map(|&id| Entry::read(db, id, self).transpose());
                let entries = entries.filter(|entry| {
                    !entry.as_ref().is_ok_and(|it| it.story.updated.as_second() < self.since)
                });
                let note = |entry| if keeps_ledger { ledger::note(db, entry?, self) } else { entry };
                entries.take(room).map(note).collect()
            };
            let entries = if keeps_ledger { store.write(read) } else { store.read(read) }?;
            written.extend(entries.iter().map(|entry| entry.story.id));
            write(&entries)?;
        }
        if keeps_ledger {
            let mut others = store.read(exports::stories_with_indicators)?;
            others.retain(|story| !written.contains(story));
            for batch in others.chunks(BATCH) {
                let retractions = |db: Db| {
                    batch.iter().filter_map(|&id| ledger::retractions(db, id, self).transpose()).collect()
                };
                write(&store.write::<Vec<Entry>>(retractions)?)?;
            }
        }
        Ok(written.len())
    }

    fn organisation(&self) -> &str {
        &self.desk.settings.organisation
    }

    fn uuid(&self, name: &str) -> Uuid {
        Uuid::new_v5(&self.namespace, name.as_bytes())
    }

    fn story_uuid(&self, entry: &Entry) -> Uuid {
        self.uuid(&format!("story {}", entry.story.id))
    }
}
