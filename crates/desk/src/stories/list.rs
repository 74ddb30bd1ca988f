//! Reading stories.

use rusqlite::named_params;
use serde::Serialize;

use super::{FAMILY, State, Story, Tier};
use crate::store::{Db, Json, Word};
use crate::{
    Desk, Error, MarkRecord, Reported, Result, StoredDocument, decisions, documents, indicators, search,
};

/// A story's detail holds this many of its documents at most.
const DETAIL_DOCUMENTS: i64 = 50;

/// Which stories to list. The default is the first twenty open ones.
#[derive(Clone, Debug)]
pub struct StoryFilter {
    /// Their state.
    pub state: State,
    /// Only this tier.
    pub tier: Option<Tier>,
    /// Only open stories that expose the asset with this id.
    pub asset: Option<i64>,
    /// Only those among this source's latest 5,000 documents.
    pub source: Option<String>,
    /// Only those among the latest 1,000 documents that [`Desk::search`] finds.
    pub words: Option<String>,
    /// Stories to skip.
    pub offset: u32,
    /// Stories to return at most.
    pub limit: u32,
}

impl Default for StoryFilter {
    fn default() -> Self {
        Self { state: State::Open, tier: None, asset: None, source: None, words: None, offset: 0, limit: 20 }
    }
}

/// A story with what lies behind it.
#[derive(Clone, Debug, Serialize)]
pub struct StoryDetail {
    /// The story.
    #[serde(flatten)]
    pub story: Story,
    /// Its documents, 50 at most: those that decide an answer, then advisories, then the latest.
    pub reports: Vec<StoredDocument>,
    /// The indicators that they name.
    pub indicators: Vec<Reported>,
    /// Its marks, the latest first.
    pub marks: Vec<MarkRecord>,
}

/// Open stories in each tier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Exploited and ours.
    pub exploited: i64,
    /// Ours.
    pub ours: i64,
    /// Possibly ours.
    pub possibly_ours: i64,
    /// The rest.
    pub other: i64,
}

impl Counts {
    /// The count for one tier.
    pub fn of(&self, tier: Tier) -> i64 {
        [self.other, self.possibly_ours, self.ours, self.exploited][tier as usize]
    }
}

impl Desk {
    /// Stories in the order in which to read them.
    pub fn stories(&self, filter: &StoryFilter) -> Result<Vec<Story>> {
        self.store.read(|db| {
            let among = candidates(db, filter)?;
            let from = match among {
                Some(_) => "(SELECT DISTINCT value FROM json_each(:among)) CROSS JOIN stories ON id = value WHERE",
                None => "stories WHERE :among IS NULL AND",
            };
            let sql = format!(
                "SELECT id FROM {from} state = :state AND tier BETWEEN coalesce(:tier, 0) AND coalesce(:tier, 3)
                 ORDER BY tier DESC, rank DESC, id DESC LIMIT :limit OFFSET :offset"
            );
            let values = named_params! {
                ":among": among.map(Json), ":state": Word(filter.state), ":tier": filter.tier.map(|tier| tier as i64),
                ":limit": filter.limit, ":offset": filter.offset,
            };
            db.values(&sql, values)?.into_iter().filter_map(|id| read(db, id).transpose()).collect()
        })
    }

    /// The story with this id, or the story of the document with this id. A duplicate gives its original.
    pub fn story(&self, id: i64) -> Result<StoryDetail> {
        let found = self.store.read(|db| super::resolve(db, id)?.map_or(Ok(None), |id| detail(db, id)))?;
        found.ok_or_else(|| Error::NotFound(format!("there is no story {id}")))
    }

    /// How many stories are open in each tier.
    pub fn counts(&self) -> Result<Counts> {
        let tallies: Vec<i64> =
            self.store.read(|db| db.values("SELECT stories FROM tallies ORDER BY tier", []))?;
        let [other, possibly_ours, ours, exploited] = tallies.try_into().unwrap_or_default();
        Ok(Counts { exploited, ours, possibly_ours, other })
    }
}

/// The ids that pass the filters for which the order has no index; `None` if there is no such filter.
fn candidates(db: Db, filter: &StoryFilter) -> Result<Option<Vec<i64>>> {
    let mut sets: Vec<Vec<i64>> = Vec::new();
    if let Some(asset) = filter.asset {
        sets.push(db.values("SELECT story FROM exposures WHERE asset = ?", [asset])?);
    }
    if let Some(source) = &filter.source {
        let sql = "SELECT story FROM documents WHERE story IS NOT NULL AND id IN (
                       SELECT id FROM documents WHERE source = (SELECT id FROM sources WHERE name = ?)
                       ORDER BY id DESC LIMIT 5000)";
        sets.push(db.values(sql, [source])?);
    }
    if let Some(words) = filter.words.as_ref().filter(|words| !words.trim().is_empty()) {
        sets.push(search::matches(db, words, 0)?.into_iter().filter_map(|found| found.story).collect());
    }
    Ok(sets.into_iter().reduce(|mut all, mut set| {
        set.sort_unstable();
        all.retain(|id| set.binary_search(id).is_ok());
        all
    }))
}

pub(crate) fn read(db: Db, id: i64) -> Result<Option<Story>> {
    let sql = "SELECT card, probability FROM stories LEFT JOIN epss ON cve = flaw WHERE id = ? AND card IS NOT NULL";
    db.row(sql, [id], |row| Ok(Story { epss: row.get(1)?, ..row.get::<_, Json<Story>>(0)?.0 }))
}

fn detail(db: Db, id: i64) -> Result<Option<StoryDetail>> {
    let Some(story) = read(db, id)? else { return Ok(None) };
    let deciding: Vec<i64> = story.assets.iter().map(|answer| answer.document).collect();
    let sql = format!(
        "{FAMILY} SELECT id FROM family CROSS JOIN documents USING (story) WHERE shown
         ORDER BY id NOT IN (SELECT value FROM json_each(?2)), kind != 'advisory', published DESC LIMIT ?3"
    );
    let reports = documents::read(db, &db.values(&sql, (id, Json(deciding), DETAIL_DOCUMENTS))?)?;
    let indicators = indicators::of_story(db, id)?;
    Ok(Some(StoryDetail { story, reports, indicators, marks: decisions::on_story(db, id)? }))
}
