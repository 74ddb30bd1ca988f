//! One story of an export.

use jiff::Timestamp;
use links::IndicatorKind;
use sources::Kind;

use super::{Export, shared};
use crate::store::Db;
use crate::{Reported, Result, Story, indicators, stories, web_address};

const MOST_ARTICLES: usize = 100;

#[derive(Default)]
pub(super) struct Entry {
    /// It has assets only if the export names them.
    pub story: Story,
    /// When it was first exported.
    pub created: Timestamp,
    pub articles: Vec<String>,
    pub indicators: Vec<Indicator>,
    /// Whether nothing is left of it but its retractions.
    pub is_withdrawn: bool,
}

#[derive(Debug)]
pub(super) struct Indicator {
    pub kind: IndicatorKind,
    pub value: String,
    /// The id and title of the report that names it, if one still does.
    pub report: Option<(i64, String)>,
    pub confirmed: bool,
    pub is_retracted: bool,
    /// How often it has come back after a retraction.
    pub generation: i64,
}

impl Indicator {
    fn new(Reported { kind, value, document, title, confirmed, .. }: Reported, is_retracted: bool) -> Self {
        let (report, confirmed) = (Some((document, title)), confirmed && !is_retracted);
        Self { kind, value, report, confirmed, is_retracted, generation: 0 }
    }

    /// What its id is made from. A revoked id can never be used again.
    pub fn identity(&self) -> String {
        match self.generation {
            0 => self.value.clone(),
            generation => format!("{} {generation}", self.value),
        }
    }
}

impl Entry {
    /// `None` if the story has nothing that may leave, or exists only because of the inventory.
    pub fn read(db: Db, id: i64, export: &Export) -> Result<Option<Self>> {
        let scope = export.scope();
        let Some(told) = stories::describe(db, id, scope)? else { return Ok(None) };
        let is_public_news = !told.has_only(Kind::Advisory) || told.story.exploited || told.story.confirmed;
        if !is_public_news && !export.shows_inventory() {
            return Ok(None);
        }
        let mut seen = foldhash::HashSet::default();
        let addresses = told.members.iter().filter_map(|member| web_address(member.url.as_deref()?));
        let articles = addresses.filter(|address| seen.insert(address.clone())).take(MOST_ARTICLES).collect();
        let story = match stories::read(db, id)?.filter(|_| export.filter.name_assets) {
            Some(own) => shared::with_assets(db, told.story, own)?,
            None => told.story,
        };
        let named = indicators::of_story(db, id, scope)?;
        let live = named.live.into_iter().map(|reported| Indicator::new(reported, false));
        let indicators =
            live.chain(named.benign.into_iter().map(|reported| Indicator::new(reported, true))).collect();
        Ok(Some(Self { story, articles, indicators, ..Self::default() }))
    }

    pub fn live_indicators(&self) -> impl Iterator<Item = &Indicator> {
        self.indicators.iter().filter(|indicator| !indicator.is_retracted)
    }

    pub fn title(&self) -> &str {
        if self.story.title.is_empty() { "Untitled" } else { &self.story.title }
    }
}
