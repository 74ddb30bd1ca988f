//! The lists: stories by priority, and documents by search or for a second look.

use askama::Template;
use axum::extract::Query;
use desk::{AssetStatus, Brief, SourceStatus, State, StoredDocument, Story, StoryFilter, Tier};
use serde::Deserialize;
use url::form_urlencoded::Serializer;

use super::chart::Chart;
use super::{Page, Visit, render, show};
use crate::app::Shared;

const PAGE_STORIES: u32 = 40;
const PAGE_DOCUMENTS: u32 = 40;
const STATES: [State; 4] = [State::Open, State::Handled, State::NotOurs, State::Duplicate];

/// A form sends an unset filter as an empty string.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Filters {
    q: String,
    tier: String,
    state: String,
    asset: String,
    source: String,
    page: u16,
}

impl Filters {
    fn for_desk(&self) -> StoryFilter {
        let given = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        StoryFilter {
            // A search looks in every state.
            state: show::from_word(&self.state).or(self.q.trim().is_empty().then_some(State::Open)),
            tier: show::from_word(&self.tier),
            asset: self.asset.parse().ok(),
            source: given(&self.source),
            words: given(&self.q),
            offset: u32::from(self.page) * PAGE_STORIES,
            // One more tells whether there is another page.
            limit: PAGE_STORIES + 1,
            ..StoryFilter::default()
        }
    }

    fn address(&self) -> String {
        let Self { q, tier, state, asset, source, page } = self;
        let page = if *page > 0 { page.to_string() } else { String::new() };
        let all = [
            ("q", q),
            ("tier", tier),
            ("state", state),
            ("asset", asset),
            ("source", source),
            ("page", &page),
        ];
        let query =
            Serializer::new(String::new()).extend_pairs(all.iter().filter(|it| !it.1.is_empty())).finish();
        if query.is_empty() { "/".into() } else { format!("/?{query}") }
    }

    fn any_is_set(&self) -> bool {
        self.address() != "/"
    }

    /// Choosing the tier that is already chosen lifts the filter.
    fn toggling(&self, tier: &Tier) -> String {
        let tier = Some(show::word(tier)).filter(|tier| *tier != self.tier).unwrap_or_default();
        Self { tier, page: 0, ..self.clone() }.address()
    }

    fn turning(&self, pages: i16) -> String {
        Self { page: self.page.saturating_add_signed(pages), ..self.clone() }.address()
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox {
    visit: Visit,
    filters: Filters,
    brief: Brief,
    has_more: bool,
    sources: Vec<SourceStatus>,
    assets: Vec<AssetStatus>,
    chart: Chart,
}

impl Inbox {
    fn by_tier(&self) -> impl Iterator<Item = (Tier, &[Story])> {
        self.brief
            .stories
            .chunk_by(|one, next| one.tier == next.tier)
            .map(|stories| (stories[0].tier, stories))
    }

    fn tiles(&self) -> [(Tier, i64); 4] {
        Tier::ALL.map(|tier| (tier, self.brief.counts.of(tier)))
    }

    fn assets_to_choose(&self) -> impl Iterator<Item = &AssetStatus> {
        self.assets
            .iter()
            .filter(|it| it.affected + it.unknown > 0 || it.id.to_string() == self.filters.asset)
    }
}

pub(super) async fn stories(app: Shared, visit: Visit, Query(filters): Query<Filters>) -> Page {
    app.blocking(|app| {
        let desk = &app.desk;
        let mut brief = desk.brief(&filters.for_desk())?;
        let has_more = brief.stories.len() > PAGE_STORIES as usize;
        brief.stories.truncate(PAGE_STORIES as usize);
        let (sources, assets, chart) = (desk.sources()?, desk.assets()?, Chart::of(desk)?);
        render(&Inbox { visit, filters, brief, has_more, sources, assets, chart })
    })
    .await
}

#[derive(Template)]
#[template(path = "documents.html")]
struct Documents {
    visit: Visit,
    words: String,
    documents: Vec<StoredDocument>,
}

pub(super) async fn documents(app: Shared, visit: Visit, Query(filters): Query<Filters>) -> Page {
    app.blocking(move |app| {
        let words = filters.q.trim().to_owned();
        let documents = match words.is_empty() {
            true => app.desk.review(PAGE_DOCUMENTS)?,
            false => app.desk.search(&words, 0, PAGE_DOCUMENTS)?,
        };
        render(&Documents { visit, words, documents })
    })
    .await
}
