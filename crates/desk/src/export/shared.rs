//! A story as it may leave the desk: told again, from only the documents that may.

use jiff::Timestamp;
use serde::Serialize;

use crate::store::Db;
use crate::store::stories::{Scope, is_in_scope};
use crate::{AssetAnswer, Result, Story, Tier, stories};

const WITHHELD_TITLE: &str = "A mail or local document that is not shared";
const WITHHELD_SOURCE: &str = "a source that is not shared";

/// The fields that exports and alerts give.
#[derive(Serialize)]
pub(crate) struct SharedStory<'a> {
    id: i64,
    title: &'a str,
    summary: &'a str,
    url: Option<&'a str>,
    cves: &'a [String],
    exploited: bool,
    severity: Option<f32>,
    epss: Option<f32>,
    published: Timestamp,
    updated: Timestamp,
    #[serde(flatten)]
    exposure: Option<Exposure<'a>>,
}

/// Even a tier, beside a product in the title, tells what we run.
#[derive(Serialize)]
struct Exposure<'a> {
    tier: Tier,
    assets: &'a [AssetAnswer],
    returned: Vec<String>,
}

impl<'a> SharedStory<'a> {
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
}

/// Adds to `told` what the desk's own story means for the assets, less the words of documents that must stay in.
pub(super) fn with_assets(db: Db, told: Story, own: Story) -> Result<Story> {
    let Story { tier, priority, mut assets, returned, watches, updated, modified, .. } = own;
    for AssetAnswer { finding, document, source, .. } in &mut assets {
        // Which document decides each flaw is not kept.
        finding.flaws.iter_mut().for_each(|flaw| flaw.evidence.clear());
        if !is_in_scope(db, *document, Scope::SHARED)? {
            (finding.evidence, finding.note, *source) = (String::new(), None, WITHHELD_SOURCE.into());
        }
    }
    Ok(Story { tier, priority, assets, returned, watches, updated, modified, ..told })
}

/// An alert is sent even if none of its story's documents may leave, since somebody has to look at it.
pub(crate) fn for_alert(db: Db, id: i64) -> Result<Option<Story>> {
    let Some(own) = stories::read(db, id)? else { return Ok(None) };
    let told = stories::describe(db, id, Scope::SHARED)?.map(|description| description.story);
    let told = told.unwrap_or_else(|| {
        let (cves, exploited, published) = (own.cves.clone(), own.exploited, own.published);
        Story { id, title: WITHHELD_TITLE.into(), cves, exploited, published, ..Story::default() }
    });
    with_assets(db, told, own).map(Some)
}
