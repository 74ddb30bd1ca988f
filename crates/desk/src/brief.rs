//! The morning brief, for a terminal, as Markdown and as a web page.

use askama::Template;
use jiff::Timestamp;
use serde::Serialize;
use tables::printable;

use crate::health::source_warning;
use crate::outward::{Outward, defuse, first_few};
use crate::store::Counter;
use crate::{Counts, Desk, Health, Result, StoredDocument, Story, StoryFilter, Tier};

const REVIEW_OFFERS: u32 = 3;
const ASSET_LINES: usize = 4;
const PROBLEM_LINES: usize = 5;

/// The stories that matter now, and whether the desk can be relied on to have them all.
#[derive(Clone, Debug, Serialize)]
pub struct Brief {
    /// When it was made.
    pub made: Timestamp,
    /// Whether every source is well and nothing else is amiss.
    pub healthy: bool,
    /// The state of the sources, then anything else that is amiss, in one line.
    pub status: String,
    /// Why each failing source fails, and what others passed over.
    pub problems: Vec<String>,
    /// All open stories, in each tier.
    pub counts: Counts,
    /// The first of them.
    pub stories: Vec<Story>,
    /// A few documents that the filter may have got wrong.
    pub review: Vec<StoredDocument>,
    /// What the services among the sources ask to have shown.
    pub notices: Vec<&'static str>,
}

impl Desk {
    /// The brief, with the stories that `filter` picks.
    pub fn brief(&self, filter: &StoryFilter) -> Result<Brief> {
        let sources = self.sources()?;
        let mut warnings = Vec::from_iter(source_warning(&sources));
        let failing = self.destinations()?.into_iter().filter(|destination| destination.problem.is_some());
        warnings.extend(failing.map(|destination| format!("Alerts to {} are failing.", destination.name)));
        if self.store.read(|db| db.counter(Counter::Unchecked))? > 0 {
            warnings.push(
                "History is not yet checked against the new inventory; `collect` finishes that.".into(),
            );
        }
        let active = || sources.iter().filter(|source| source.health != Health::Paused);
        let status = match active().filter_map(|source| source.last_success).min() {
            Some(oldest) if warnings.is_empty() => {
                format!("All sources are well ({}), collected {} or later.", active().count(), minute(oldest))
            }
            _ => warnings.join(" "),
        };
        let problems =
            active().filter_map(|source| Some(format!("{}: {}", source.name, source.problem.as_ref()?)));
        Ok(Brief {
            made: Timestamp::now(),
            healthy: warnings.is_empty(),
            status,
            problems: problems.collect(),
            counts: self.counts()?,
            stories: self.stories(filter)?,
            review: self.review(REVIEW_OFFERS)?,
            notices: self.notices()?,
        })
    }
}

fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

impl Brief {
    /// For a terminal.
    pub fn text(&self) -> String {
        Text { brief: &Layout::new(self) }.to_string()
    }

    /// As Markdown, in which nothing from a feed is markup.
    pub fn markdown(&self) -> String {
        Markdown { brief: &Layout::new(self) }.to_string()
    }

    /// As one web page, with no script and nothing to fetch.
    pub fn html(&self) -> String {
        Html { brief: &Layout::new(self) }.to_string()
    }
}

/// What all three forms show, as lines of printable text.
struct Layout {
    made: String,
    healthy: bool,
    status: String,
    problems: Vec<String>,
    sections: Vec<Section>,
    review: Vec<Offer>,
    notices: Vec<&'static str>,
}

struct Section {
    tier: Tier,
    heading: String,
    items: Vec<Item>,
}

struct Item {
    id: i64,
    title: String,
    url: Option<String>,
    summary: String,
    byline: String,
    exposure: Vec<String>,
}

struct Offer {
    id: i64,
    title: String,
    verdict: String,
}

impl Layout {
    fn new(brief: &Brief) -> Self {
        let sections = brief.stories.chunk_by(|a, b| a.tier == b.tier).map(|stories| {
            let tier = stories[0].tier;
            let heading = match brief.counts.of(tier) {
                open if stories[0].state == crate::State::Open && open > stories.len() as i64 => {
                    format!("{tier} ({} of {open})", stories.len())
                }
                _ => format!("{tier} ({})", stories.len()),
            };
            Section { tier, heading, items: stories.iter().map(Item::new).collect() }
        });
        let offers = brief.review.iter().map(|StoredDocument { id, headline, scan, .. }| {
            let fate = if scan.relevance.relevant { "kept" } else { "rejected" };
            Offer {
                id: *id,
                title: defuse(headline),
                verdict: format!("{fate} at {:.2}", scan.relevance.security),
            }
        });
        Self {
            made: minute(brief.made),
            healthy: brief.healthy,
            status: printable(&brief.status).into(),
            problems: lines(first_few(&brief.problems, PROBLEM_LINES, "in `threatsift source list`")),
            sections: sections.collect(),
            review: offers.collect(),
            notices: brief.notices.clone(),
        }
    }
}

impl Item {
    fn new(story: &Story) -> Self {
        let outward = Outward::new(story, true);
        let mut byline = outward.tags();
        byline.push(first_few(&story.sources, 3, "sources").join(", "));
        byline.push(story.updated.strftime("%Y-%m-%d").to_string());
        Self {
            id: story.id,
            title: defuse(&story.title),
            url: story.url.clone(),
            summary: defuse(&story.summary),
            byline: printable(&byline.join(" · ")).into(),
            exposure: lines(outward.exposure_lines(ASSET_LINES)),
        }
    }
}

fn lines(raw: Vec<String>) -> Vec<String> {
    raw.iter().map(|line| printable(line).into()).collect()
}

#[derive(Template)]
#[template(path = "brief.txt")]
struct Text<'a> {
    brief: &'a Layout,
}

#[derive(Template)]
#[template(path = "brief.md", escape = "none")]
struct Markdown<'a> {
    brief: &'a Layout,
}

impl Markdown<'_> {
    fn text(text: &str) -> String {
        let escape = |c| r"\`*_[]<>|&~!#$@".contains(c).then_some('\\');
        text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
    }

    /// A parsed URL has no space or angle bracket left, but its query can hold a backslash.
    fn address(url: &str) -> String {
        url.replace('\\', "%5C")
    }
}

#[derive(Template)]
#[template(path = "brief.html")]
struct Html<'a> {
    brief: &'a Layout,
}
