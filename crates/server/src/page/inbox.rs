//! The inbox: stories by priority, and which of them are new to the reader.

use std::collections::HashSet;

use askama::Template;
use axum::Form;
use axum::extract::Query;
use axum::response::Redirect;
use desk::{AssetStatus, Brief, Desk, Since, SourceStatus, State, Story, StoryFilter, Tier};
use jiff::Timestamp;
use serde::Deserialize;

use super::chart::Chart;
use super::pager::{Pager, Paging};
use super::visit::local;
use super::{Page, Sender, Visit, last_visit, render, show};
use crate::app::Shared;
use crate::error::HttpResult;

const STATES: [State; 4] = [State::Open, State::Handled, State::NotOurs, State::Duplicate];
/// The list of assets to filter by holds the most exposed. Each asset's own page leads here too.
const ASSETS_TO_CHOOSE: usize = 200;

/// A form sends an unset filter as an empty string.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub(super) struct Filters {
    q: String,
    tier: String,
    state: String,
    asset: String,
    source: String,
    watch: String,
    new: String,
}

impl Filters {
    fn for_desk(&self) -> StoryFilter {
        StoryFilter {
            state: show::from_word(&self.state)
                .or((!self.is_search() && self.state != "all").then_some(State::Open)),
            tier: show::from_word(&self.tier),
            asset: self.asset.parse().ok(),
            source: show::filled(&self.source),
            words: show::filled(&self.q),
            watch: show::filled(&self.watch),
            ..StoryFilter::default()
        }
    }

    /// Whoever looks for words or an asset wants closed stories too, unless they choose a state.
    fn is_search(&self) -> bool {
        !self.q.trim().is_empty() || !self.asset.is_empty()
    }

    fn hides_news(&self) -> bool {
        *self != Self { new: self.new.clone(), ..Self::default() }
    }

    fn any_is_set(&self) -> bool {
        *self != Self::default()
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox {
    visit: Visit,
    filters: Filters,
    brief: Brief,
    pager: Pager,
    news: Option<News>,
    sources: Vec<SourceStatus>,
    has_assets: bool,
    assets: Vec<AssetStatus>,
    chart: Chart,
}

/// The stories that are new or changed since the reader's last visit.
struct News {
    since: Timestamp,
    ids: HashSet<i64>,
}

impl News {
    fn find(desk: &Desk, filter: &StoryFilter, since: Since) -> desk::Result<Self> {
        let ids = desk.story_ids(&StoryFilter { since: Some(since), ..filter.clone() })?;
        Ok(Self { since: since.time, ids: ids.into_iter().collect() })
    }
}

impl Inbox {
    fn sections(&self) -> impl Iterator<Item = (String, &[Story])> {
        let heading = |story: &Story| match story.state {
            State::Open => story.tier.to_string(),
            _ => "Closed".to_owned(),
        };
        let sections = self.brief.stories.chunk_by(move |one, next| heading(one) == heading(next));
        sections.map(move |stories| (heading(&stories[0]), stories))
    }

    /// Each tier's count, and the address that chooses it or lifts that choice.
    fn tiles(&self) -> [(Tier, i64, String); 4] {
        Tier::ALL.map(|tier| {
            let choice = Some(show::word(&tier)).filter(|word| *word != self.filters.tier);
            (tier, self.brief.counts.of(tier), self.visit.with("tier", choice.unwrap_or_default()))
        })
    }

    fn is_new(&self, story: &Story) -> bool {
        self.news.as_ref().is_some_and(|news| news.ids.contains(&story.id))
    }
}

pub(super) async fn stories(
    app: Shared,
    visit: Visit,
    paging: Paging<40>,
    Query(filters): Query<Filters>,
) -> Page {
    app.blocking(move |app| {
        let desk = &app.desk;
        let since = last_visit::before_this_one(desk, visit.name())?;
        let filter = StoryFilter {
            since: since.filter(|_| !filters.new.is_empty()),
            offset: paging.offset(),
            limit: paging.limit(),
            ..filters.for_desk()
        };
        let brief = desk.brief(&filter)?;
        last_visit::note_look(desk, visit.name(), brief.moment)?;
        let pager = paging.pager(&visit, brief.passing.total() as usize);
        let news = since.map(|since| News::find(desk, &filter, since)).transpose()?;

        let assets = desk.assets()?;
        let (has_assets, assets) = (!assets.is_empty(), to_choose_from(assets, filter.asset));
        let (sources, chart) = (desk.sources()?, Chart::of(desk)?);
        render(&Inbox { visit, filters, brief, pager, news, sources, has_assets, assets, chart })
    })
    .await
}

fn to_choose_from(mut assets: Vec<AssetStatus>, chosen: Option<i64>) -> Vec<AssetStatus> {
    assets.retain(|it| it.affected + it.unknown > 0 || Some(it.id) == chosen);
    assets.sort_by_key(|it| std::cmp::Reverse((Some(it.id) == chosen, it.affected, it.unknown)));
    assets.truncate(ASSETS_TO_CHOOSE);
    assets.sort_by_cached_key(|it| it.asset.product.to_lowercase());
    assets
}

/// The moment that the page showed, so that what has come since stays new.
#[derive(Deserialize)]
pub(super) struct Seen {
    time: Timestamp,
    change: i64,
    back: String,
}

pub(super) async fn mark_seen(app: Shared, reader: Sender, Form(seen): Form<Seen>) -> HttpResult<Redirect> {
    let moment = Since { time: seen.time, change: Some(seen.change) };
    app.blocking(move |app| Ok(app.desk.record_visit(reader.name(), moment)?)).await?;
    Ok(Redirect::to(local(&seen.back)))
}
