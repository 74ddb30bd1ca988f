//! A story as it may leave the desk.

use jiff::Timestamp;
use links::IndicatorKind;
use serde::Serialize;

use crate::{AssetAnswer, Story, Tier};

/// What is public about a story, and what it means for our assets only where that was asked for.
#[derive(Serialize)]
pub(crate) struct Outward<'a> {
    pub id: i64,
    pub title: &'a str,
    pub summary: &'a str,
    pub url: Option<&'a str>,
    pub cves: &'a [String],
    pub exploited: bool,
    pub severity: Option<f32>,
    pub epss: Option<f32>,
    pub published: Timestamp,
    pub updated: Timestamp,
    #[serde(flatten)]
    pub exposure: Option<Exposure<'a>>,
}

/// Even a tier, beside a product in the title, tells what we run.
#[derive(Serialize)]
pub(crate) struct Exposure<'a> {
    pub tier: Tier,
    pub assets: &'a [AssetAnswer],
    pub returned: Vec<String>,
}

impl<'a> Outward<'a> {
    pub fn new(story: &'a Story, name_assets: bool) -> Self {
        let returned = story.returned.iter().map(ToString::to_string).collect();
        Self {
            id: story.id,
            title: &story.title,
            summary: &story.summary,
            url: story.url.as_deref(),
            cves: &story.cves,
            exploited: story.exploited,
            severity: story.severity,
            epss: story.epss,
            published: story.published,
            updated: story.updated,
            exposure: name_assets.then_some(Exposure { tier: story.tier, assets: &story.assets, returned }),
        }
    }

    /// The CVEs, exploitation and scores, in a few words each.
    pub fn tags(&self) -> Vec<String> {
        let mut tags = first_few(self.cves, 3, "CVEs");
        tags.extend(self.exploited.then(|| "exploited".into()));
        tags.extend(self.severity.map(|score| format!("CVSS {score:.1}")));
        tags.extend(self.epss.map(|probability| format!("EPSS {:.1}%", probability * 100.0)));
        tags
    }

    /// Why it returned and what it means for each asset, a line each; nothing unless assets are named.
    pub fn exposure_lines(&self, most: usize) -> Vec<String> {
        let Some(Exposure { assets, returned, .. }) = &self.exposure else { return Vec::new() };
        let returned =
            first_few(returned, most, "changes").into_iter().map(|change| format!("Returned: {change}"));
        returned.chain(first_few(assets, most, "assets")).collect()
    }

    /// The summary, tags and exposure as paragraphs of plain text.
    pub fn description(&self) -> String {
        let parts =
            [defuse(self.summary), self.tags().join(", "), self.exposure_lines(usize::MAX).join("\n")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}

/// The first `most` items, then a count of the others.
pub(crate) fn first_few(items: &[impl ToString], most: usize, plural: &str) -> Vec<String> {
    let shown = if items.len() <= most.saturating_add(1) { items.len() } else { most };
    let more = (shown < items.len()).then(|| format!("and {} more {plural}", items.len() - shown));
    items[..shown].iter().map(ToString::to_string).chain(more).collect()
}

/// A stranger's line, with its URLs defanged and nothing in it that steers a terminal.
pub fn defuse(text: &str) -> String {
    let (mut defused, mut at) = (String::new(), 0);
    for found in links::find_indicators(text) {
        if found.kind == IndicatorKind::Url && !found.defanged && found.range.start >= at {
            defused.extend([&text[at..found.range.start], &links::defang(&text[found.range.clone()])]);
            at = found.range.end;
        }
    }
    tables::printable(&(defused + &text[at..])).into_owned()
}
