//! The brief: what is new, what is still open, and whether the desk can be relied on to know.

mod layout;
mod visits;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::health::source_warning;
use crate::home::Job;
use crate::store::listing::Conditions;
use crate::store::{Counter, Db, watches};
use crate::stories::read_all;
use crate::text::minute;
use crate::{Counts, Desk, Health, PlanSummary, Result, Since, State, StoredDocument, Story, StoryFilter};

const REVIEW_OFFERS: u32 = 3;
const STORIES_OF_A_WATCH: u32 = 5;

/// The stories that matter now, and whether the desk can be relied on to have them all.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Brief {
    /// When it was made.
    #[schemars(with = "String")]
    pub made: Timestamp,
    /// Whether every source is well and nothing else is amiss.
    pub healthy: bool,
    /// The state of the sources, then anything else that is amiss, in one line.
    pub status: String,
    /// Why each failing source fails, and what others passed over.
    pub problems: Vec<String>,
    /// All open stories, in each tier.
    pub counts: Counts,
    /// The stories that pass the filter, in each tier.
    pub passing: Counts,
    /// The first of those.
    pub stories: Vec<Story>,
    /// The time since which they are new or changed, if the filter asks for that.
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// Where the reader's last visit decides what is new, the first of the older stories, as far as the limit has room.
    pub earlier: Vec<Story>,
    /// What each watch has found among the stories that pass the filter.
    pub watches: Vec<WatchSection>,
    /// How much work the plan holds; `None` while a collection is changing it.
    pub plan: Option<PlanSummary>,
    /// A few documents that the filter may have got wrong.
    pub review: Vec<StoredDocument>,
    /// What the services among the sources ask to have shown.
    pub notices: Vec<&'static str>,
    /// The moment that it shows, for [`Desk::record_visit`].
    #[serde(skip)]
    pub moment: Since,
}

/// A watch's part of the brief.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WatchSection {
    /// The watch's name.
    pub name: String,
    /// How many stories it matches.
    pub count: i64,
    /// The first few.
    pub stories: Vec<Story>,
}

impl Desk {
    /// The brief, with the stories that `filter` picks.
    pub fn brief(&self, filter: &StoryFilter) -> Result<Brief> {
        let plan = (!self.home.is_running(Job::Collect)).then(|| self.plan_summary()).transpose()?;
        let (healthy, status, problems) = self.condition()?;
        let (review, notices) = (self.review(REVIEW_OFFERS)?, self.notices()?);
        self.store.read(|db| {
            let (made, conditions) = (Timestamp::now(), filter.conditions(db)?);
            let stories = read_all(db, conditions.list(db, filter.offset, filter.limit)?)?;
            let counts = Counts::open(db)?;
            let is_plain = *filter
                == StoryFilter { offset: filter.offset, limit: filter.limit, ..StoryFilter::default() };
            Ok(Brief {
                made,
                healthy,
                status,
                problems,
                counts,
                passing: if is_plain { counts } else { Counts::from_tiers(conditions.count_by_tier(db)?) },
                since: filter.since.map(|since| since.time),
                earlier: earlier(db, &conditions, filter.limit - stories.len() as u32)?,
                stories,
                watches: watch_sections(db, &conditions)?,
                plan,
                review,
                notices,
                moment: Since { time: made, change: Some(db.counter(Counter::StoryChange)?) },
            })
        })
    }

    /// Whether all is well, the line that says so or says what is not, and each source's problem.
    fn condition(&self) -> Result<(bool, String, Vec<String>)> {
        let sources = self.sources()?;
        let mut warnings = Vec::from_iter(source_warning(&sources));
        let failing = self.destinations()?.into_iter().filter(|destination| destination.problem.is_some());
        warnings.extend(failing.map(|destination| format!("Alerts to {} are failing.", destination.name)));
        let active = || sources.iter().filter(|source| source.health != Health::Paused);
        let status = match active().filter_map(|source| source.last_success).min() {
            Some(oldest) if warnings.is_empty() => {
                format!("All sources are well ({}), collected {} or later.", active().count(), minute(oldest))
            }
            _ => warnings.join(" "),
        };
        let problems =
            active().filter_map(|source| Some(format!("{}: {}", source.name, source.problem.as_ref()?)));
        Ok((warnings.is_empty(), status, problems.collect()))
    }
}

fn earlier(db: Db, new: &Conditions<State>, room: u32) -> Result<Vec<Story>> {
    if new.changed_after.is_none() {
        return Ok(Vec::new());
    }
    let old = Conditions { changed_after: None, unchanged_after: new.changed_after, ..new.clone() };
    read_all(db, old.list(db, 0, room)?)
}

fn watch_sections(db: Db, conditions: &Conditions<State>) -> Result<Vec<WatchSection>> {
    if conditions.watch.is_some() {
        return Ok(Vec::new());
    }
    let mut sections = Vec::new();
    for watch in watches::all(db)? {
        let watched = Conditions { watch: Some(watch.id), ..conditions.clone() };
        let stories = read_all(db, watched.list(db, 0, STORIES_OF_A_WATCH)?)?;
        sections.push(WatchSection { name: watch.name, count: watched.count(db)?, stories });
    }
    Ok(sections)
}
