//! Reading stories.

use std::cmp::Reverse;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use sources::Kind;

use super::describe::from_members;
use super::refresh::assess;
use super::{State, Story, watch};
use crate::search::Query;
use crate::store::listing::{self, Conditions};
use crate::store::stories::{self, Member, Scope};
use crate::store::{self, Db};
use crate::{Desk, Error, MarkRecord, Reported, Result, StoredDocument, Tier, documents, indicators};

/// A story's detail holds this many of its documents at most.
const DETAIL_DOCUMENTS: usize = 50;

/// Which stories to list. The default is the first twenty open ones. Every filter applies before the limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoryFilter {
    /// Their state. `None` is every state, with the open stories first.
    pub state: Option<State>,
    /// Only this tier.
    pub tier: Option<Tier>,
    /// Only those that expose the asset with this id.
    pub asset: Option<i64>,
    /// Only those with a document from this source.
    pub source: Option<String>,
    /// Only those that this search finds, in one of their documents or among their flaws and assets.
    pub words: Option<String>,
    /// Only those that the watch with this name matches.
    pub watch: Option<String>,
    /// Only those that are new, or have really changed, since then.
    pub since: Option<Since>,
    /// Stories to skip.
    pub offset: u32,
    /// Stories to return at most.
    pub limit: u32,
}

impl Default for StoryFilter {
    fn default() -> Self {
        Self {
            state: Some(State::Open),
            tier: None,
            asset: None,
            source: None,
            words: None,
            watch: None,
            since: None,
            offset: 0,
            limit: 20,
        }
    }
}

/// A moment in the desk's past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Since {
    /// Its time.
    pub time: Timestamp,
    /// The number of the last change to any story then. Where it is known it decides, since a clock can be wrong.
    pub change: Option<i64>,
}

impl From<Timestamp> for Since {
    fn from(time: Timestamp) -> Self {
        Self { time, change: None }
    }
}

impl StoryFilter {
    /// The filter in the store's terms. Its search is run here, once, however often they are then used. An asset or
    /// a watch that does not exist is an error, since an empty list would read as an all-clear.
    pub(crate) fn conditions(&self, db: Db) -> Result<Conditions<State>> {
        self.asset.map(|id| store::assets::existing(db, id)).transpose()?;
        let watch = self.watch.as_ref().map(|name| watch::find(db, name)).transpose()?;
        let words = self.words.as_deref().filter(|words| !words.trim().is_empty());
        let query = words.map(Query::parse).transpose()?;
        let (changed_after, changed_since) = match self.since {
            Some(Since { change: Some(change), .. }) => (Some(change), None),
            Some(Since { time, .. }) => (None, Some(time.as_second())),
            None => (None, None),
        };
        Ok(Conditions {
            state: self.state,
            tier: self.tier.map(|tier| tier as i64),
            asset: self.asset,
            source: self.source.clone(),
            watch: watch.map(|watch| watch.id),
            among: query.map(|query| listing::search(db, &query.for_index())).transpose()?,
            changed_after,
            changed_since,
            unchanged_after: None,
        })
    }
}

/// A story with what lies behind it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StoryDetail {
    /// The story.
    #[serde(flatten)]
    pub story: Story,
    /// Its documents, 50 at most: those that decide an answer, then advisories, then the latest.
    pub reports: Vec<StoredDocument>,
    /// The indicators that they name.
    pub indicators: Vec<Reported>,
    /// For a round-up, the stories of the flaws that it names.
    pub related: Vec<Story>,
    /// Its marks, the latest first.
    pub marks: Vec<MarkRecord>,
}

/// Stories in each tier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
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

    /// The count for all tiers together.
    pub fn total(&self) -> i64 {
        self.other + self.possibly_ours + self.ours + self.exploited
    }

    pub(crate) fn from_tiers([other, possibly_ours, ours, exploited]: [i64; 4]) -> Self {
        Self { exploited, ours, possibly_ours, other }
    }

    pub(crate) fn open(db: Db) -> Result<Self> {
        stories::open_counts(db).map(Self::from_tiers)
    }
}

impl Desk {
    /// Stories in the order in which to read them.
    pub fn stories(&self, filter: &StoryFilter) -> Result<Vec<Story>> {
        self.catch_up_if_idle()?;
        self.store.read(|db| read_all(db, filter.conditions(db)?.list(db, filter.offset, filter.limit)?))
    }

    /// The ids of all stories that pass a filter, whatever its offset and limit.
    pub fn story_ids(&self, filter: &StoryFilter) -> Result<Vec<i64>> {
        self.store.read(|db| filter.conditions(db)?.list(db, 0, u32::MAX))
    }

    /// The story with this id, or the story of the document with this id. A duplicate gives its original, and a
    /// routine record what is known of its flaw.
    pub fn story(&self, id: i64) -> Result<StoryDetail> {
        self.catch_up_if_idle()?;
        let found = self.store.read(|db| match resolve(db, id)? {
            Some(id) => {
                read(db, id)?.map(|it| detail(db, it, stories::members(db, id, Scope::INSIDE)?)).transpose()
            }
            None => routine_detail(db, id),
        })?;
        found.ok_or_else(|| Error::NotFound(format!("there is no story {id}")))
    }

    /// How many stories are open in each tier.
    pub fn counts(&self) -> Result<Counts> {
        self.store.read(Counts::open)
    }
}

/// The story that an id stands for: its own or its document's, or the one that this duplicates.
pub(crate) fn resolve(db: Db, id: i64) -> Result<Option<i64>> {
    stories::holding(db, id)?.map_or(Ok(None), |story| Ok(stories::originals(db, story)?.pop()))
}

/// The documents of a story and of its duplicates.
pub(crate) fn documents(db: Db, story: i64) -> Result<Vec<i64>> {
    Ok(stories::members(db, story, Scope::INSIDE)?.iter().map(|member| member.document).collect())
}

pub(crate) fn read(db: Db, id: i64) -> Result<Option<Story>> {
    let Some(story) = stories::card::<Story>(db, id)? else { return Ok(None) };
    // Scores change daily, and a story is derived again only where that changes its rank.
    let epss = if story.roundup { None } else { stories::epss(db, &story.cves)? };
    Ok(Some(Story { epss, ..story }))
}

pub(crate) fn read_all(db: Db, ids: impl IntoIterator<Item = i64>) -> Result<Vec<Story>> {
    ids.into_iter().filter_map(|id| read(db, id).transpose()).collect()
}

fn routine_detail(db: Db, record: i64) -> Result<Option<StoryDetail>> {
    let (records, flaws) = (stories::records_beside(db, record)?, stories::subjects(db, record)?);
    let Some(mut description) = from_members(db, record, records, &flaws, Scope::INSIDE)? else {
        return Ok(None);
    };
    assess(db, &mut description)?;
    let story = Story { state: State::Routine, modified: description.story.updated, ..description.story };
    detail(db, story, description.members).map(Some)
}

fn detail(db: Db, story: Story, mut members: Vec<Member>) -> Result<StoryDetail> {
    let decides = |member: &Member| story.assets.iter().any(|answer| answer.document == member.document);
    members.sort_by_cached_key(|member| {
        Reverse((decides(member), member.kind == Kind::Advisory, member.published))
    });
    let shown: Vec<i64> = members.iter().take(DETAIL_DOCUMENTS).map(|member| member.document).collect();
    let mut related = std::collections::BTreeSet::new();
    for cve in story.cves.iter().filter(|_| story.roundup) {
        related.extend(stories::of_flaw(db, cve)?);
    }
    Ok(StoryDetail {
        reports: documents::read(db, &shown)?,
        indicators: indicators::of_story(db, story.id, Scope::INSIDE)?.live,
        related: read_all(db, related)?,
        marks: store::marks::on_story(db, story.id)?,
        story,
    })
}
