//! The brief for a terminal, as Markdown and as a web page.

use askama::Template;
use tables::printable;

use super::{Brief, WatchSection};
use crate::text::{day, defuse, first_few, markdown, minute};
use crate::{Counts, PlanSummary, StoredDocument, Story, Tier};

const ASSET_LINES: usize = 4;
const PROBLEM_LINES: usize = 5;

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
    /// What the first sections hold, or why there are none.
    opening: Option<String>,
    sections: Vec<Section>,
    /// All that is open, in a sentence.
    totals: String,
    /// The state of the plan, in a sentence.
    work: Option<String>,
    earlier: Vec<Line>,
    review: Vec<Line>,
    notices: Vec<&'static str>,
}

struct Section {
    /// For its colour.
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

/// A story or document in one line.
struct Line {
    id: i64,
    title: String,
    remark: String,
}

impl Layout {
    fn new(brief: &Brief) -> Self {
        let tiers = brief.stories.chunk_by(|a, b| a.tier == b.tier).map(|stories| {
            let tier = stories[0].tier;
            Section::new(tier, &tier.to_string(), stories, brief.passing.of(tier))
        });
        let watches = brief.watches.iter().filter(|watch| watch.count > 0).map(
            |WatchSection { name, count, stories }| {
                Section::new(Tier::Other, &format!("Watch: {}", printable(name)), stories, *count)
            },
        );
        let earlier = brief.earlier.iter().map(|story| Line {
            id: story.id,
            title: defuse(&story.title),
            remark: story.tier.to_string().to_lowercase(),
        });
        let offers = brief.review.iter().map(|StoredDocument { id, headline, scan, .. }| {
            let fate = if scan.relevance.relevant { "kept" } else { "rejected" };
            Line {
                id: *id,
                title: defuse(headline),
                remark: format!("{fate} at {:.2}", scan.relevance.security),
            }
        });
        let opening = match (brief.since.map(minute), in_words(&brief.passing)) {
            (Some(since), Some(new)) => Some(format!("New or changed since {since}: {new}.")),
            (Some(since), None) => Some(format!("Nothing is new or changed since {since}.")),
            (None, _) => brief.stories.is_empty().then(|| "No story to show.".into()),
        };
        Self {
            made: minute(brief.made),
            healthy: brief.healthy,
            status: printable(&brief.status).into(),
            problems: lines(first_few(&brief.problems, PROBLEM_LINES, "in `threatsift source list`")),
            opening,
            sections: tiers.chain(watches).collect(),
            totals: in_words(&brief.counts)
                .map_or("No story is open.".into(), |open| format!("Open in all: {open}.")),
            work: brief.plan.as_ref().filter(|plan| plan.assets + plan.questions > 0).map(work),
            earlier: earlier.collect(),
            review: offers.collect(),
            notices: brief.notices.clone(),
        }
    }
}

fn work(PlanSummary { assets, exploited, overdue, questions, .. }: &PlanSummary) -> String {
    format!(
        "Assets that need work: {assets} ({exploited} exploited, {overdue} overdue), and {questions} more with open \
         questions. `threatsift plan` lists them."
    )
}

/// Such as `2 ours, 40 other security news`; `None` for no story.
fn in_words(counts: &Counts) -> Option<String> {
    let filled = Tier::ALL.into_iter().filter(|tier| counts.of(*tier) > 0);
    let each = filled.map(|tier| format!("{} {}", counts.of(tier), tier.to_string().to_lowercase()));
    each.reduce(|all, one| format!("{all}, {one}"))
}

impl Section {
    fn new(tier: Tier, name: &str, stories: &[Story], all: i64) -> Self {
        let of_all = if all > stories.len() as i64 { format!(" of {all}") } else { String::new() };
        Self {
            tier,
            heading: format!("{name} ({}{of_all})", stories.len()),
            items: stories.iter().map(Item::new).collect(),
        }
    }
}

impl Item {
    fn new(story: &Story) -> Self {
        let mut byline = story.tags();
        byline.push(first_few(&story.sources, 3, "sources").join(", "));
        byline.push(day(story.updated));
        Self {
            id: story.id,
            title: defuse(&story.title),
            url: story.url.clone(),
            summary: defuse(&story.summary),
            byline: printable(&byline.join(" · ")).into(),
            exposure: lines(story.exposure_lines(ASSET_LINES)),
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
        markdown(text)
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
