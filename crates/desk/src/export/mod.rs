//! Stories for other tools.

mod atom;
mod misp;
mod stix;

use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;

use crate::outward::Outward;
use crate::store::{Counter, DAY, Db, Time, now};
use crate::stories::{self, FAMILY};
use crate::{Desk, Reported, Result, Story, Tier, indicators};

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

/// Stories ready to be written, the latest first: an order that says nothing of the inventory.
pub struct Export {
    organisation: String,
    /// Makes ids that are the same in every export from this desk, and differ from another desk's.
    namespace: Uuid,
    name_assets: bool,
    entries: Vec<Entry>,
}

struct Entry {
    story: Story,
    /// When its first document was collected.
    created: Timestamp,
    articles: Vec<String>,
    indicators: Vec<Reported>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    story: Outward<'a>,
    articles: &'a [String],
    indicators: Vec<&'a str>,
}

impl Desk {
    /// Gathers stories for export.
    pub fn export(&self, filter: ExportFilter) -> Result<Export> {
        let since = filter.days.map_or(0, |days| now() - i64::from(days) * DAY);
        let time = if filter.name_assets { "updated" } else { "news" };
        let sql = format!(
            "SELECT id FROM stories WHERE {time} >= ? AND +tier >= ? AND state NOT IN ('empty', 'duplicate')
             ORDER BY {time} DESC, id DESC LIMIT ?"
        );
        let values = (since, filter.from.map_or(0, |tier| tier as i64), filter.limit.map_or(-1, i64::from));
        self.store.read(|db| {
            let entries = db
                .values(&sql, values)?
                .into_iter()
                .filter_map(|id| Entry::read(db, id, filter.name_assets).transpose());
            Ok(Export {
                organisation: self.settings.organisation.clone(),
                namespace: Uuid::new_v5(&Uuid::NAMESPACE_OID, &db.counter(Counter::Identity)?.to_be_bytes()),
                name_assets: filter.name_assets,
                entries: entries.collect::<Result<_>>()?,
            })
        })
    }
}

impl Entry {
    fn read(db: Db, id: i64, name_assets: bool) -> Result<Option<Self>> {
        let Some(mut story) = stories::read(db, id)? else { return Ok(None) };
        let sql = format!(
            "{FAMILY} SELECT url FROM family CROSS JOIN documents USING (story) WHERE shown AND url IS NOT NULL
             GROUP BY url ORDER BY min(id) LIMIT 100"
        );
        let articles =
            db.values::<String>(&sql, [id])?.iter().filter_map(|url| stories::web_address(url)).collect();
        let times =
            db.row("SELECT created, news, revised FROM stories WHERE id = ?", [id], |row| row.try_into())?;
        let Some((Time(created), Time(news), Time(revised))) = times else { return Ok(None) };
        if !name_assets {
            // The story's own times would tell which stories a change of the inventory has touched.
            (story.updated, story.modified) = (news, revised);
        }
        let created = created.min(story.modified);
        Ok(Some(Self { story, created, articles, indicators: indicators::of_story(db, id)? }))
    }
}

impl Export {
    /// How many stories there are.
    pub fn stories(&self) -> usize {
        self.entries.len()
    }

    /// Writes a row for each story. In CSV, no cell is a formula.
    pub fn rows(&self, format: tables::Format, out: impl Write) -> io::Result<()> {
        let mut writer = tables::Writer::new(out, format);
        self.entries.chunks(1000).try_for_each(|entries| {
            writer.write(entries.iter().map(|entry| Row {
                story: self.outward(entry),
                articles: &entry.articles,
                indicators: entry.indicators.iter().map(|reported| reported.value.as_str()).collect(),
            }))
        })
    }

    /// Writes an Atom feed.
    pub fn atom(&self, out: impl Write) -> io::Result<()> {
        atom::write(self, out)
    }

    /// Writes a STIX 2.1 bundle.
    pub fn stix(&self, out: impl Write) -> io::Result<()> {
        stix::write(self, out)
    }

    /// Writes a MISP feed into `folder`.
    pub fn misp(&self, folder: &Path) -> Result<()> {
        misp::write(self, folder)
    }

    fn outward<'a>(&self, entry: &'a Entry) -> Outward<'a> {
        Outward::new(&entry.story, self.name_assets)
    }

    fn uuid(&self, name: &str) -> Uuid {
        Uuid::new_v5(&self.namespace, name.as_bytes())
    }

    fn story_uuid(&self, entry: &Entry) -> Uuid {
        self.uuid(&format!("story {}", entry.story.id))
    }
}
