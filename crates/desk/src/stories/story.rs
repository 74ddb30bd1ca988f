//! A story as it is shown.

use std::collections::BTreeSet;

use analyzer::Priority;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::{Fact, exposed};
use crate::text::{defuse, first_few};
use crate::{AssetAnswer, Tier};

/// Whether a story wants attention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It does.
    #[default]
    Open,
    /// It was marked as handled, and nothing real has changed since.
    Handled,
    /// It was marked as not ours, and no further asset is exposed since.
    NotOurs,
    /// It was marked as a duplicate.
    Duplicate,
    /// It has only records that are no news. What they mean for an asset is in the plan.
    Routine,
}

/// One event, from all the documents about it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Story {
    /// The number to mark it by, which is also its first document's.
    pub id: i64,
    /// Its place in the order.
    pub tier: Tier,
    /// Whether it wants attention.
    pub state: State,
    /// What happened.
    pub title: String,
    /// How its leading document goes on.
    pub summary: String,
    /// Where that document is on the web; always `http` or `https`.
    pub url: Option<String>,
    /// The CVE or advisory that it is mainly about.
    pub flaw: Option<String>,
    /// The CVEs that it is about, or that a round-up names; 100 at most.
    pub cves: Vec<String>,
    /// Those of its flaws that are in CISA's catalogue of Known Exploited Vulnerabilities.
    pub listed: Vec<String>,
    /// Whether one of its flaws is known to be exploited.
    pub exploited: bool,
    /// Whether it is a round-up of several events.
    pub roundup: bool,
    /// The highest CVSS base score given.
    pub severity: Option<f32>,
    /// EPSS: the probability of exploitation in the next 30 days. Missing is not zero.
    pub epss: Option<f32>,
    /// Its rank from exposure, exploitation and severity, with reasons that name no asset.
    pub priority: Priority,
    /// The answer for each asset that it concerns, the worst first.
    pub assets: Vec<AssetAnswer>,
    /// What has changed since it was closed, if that brought it back.
    pub returned: Vec<Fact>,
    /// The names of the watches that it matches.
    pub watches: Vec<String>,
    /// Whether an analyst has confirmed it.
    pub confirmed: bool,
    /// The names of the sources that report it.
    pub sources: Vec<String>,
    /// How many documents it has.
    pub documents: usize,
    /// When its earliest document was published.
    #[schemars(with = "String")]
    pub published: Timestamp,
    /// When its latest was, or when it returned.
    #[schemars(with = "String")]
    pub updated: Timestamp,
    /// When anything in it last changed.
    #[schemars(with = "String")]
    pub modified: Timestamp,
    /// Changes with its state, its facts and the stories merged into it, but not with one more article.
    pub revision: String,
}

impl Story {
    /// The owners of the assets that it exposes.
    pub fn owners(&self) -> BTreeSet<&str> {
        exposed(self).filter_map(|answer| answer.finding.owner.as_deref()).collect()
    }

    /// The CVEs, exploitation and scores, in a few words each.
    pub(crate) fn tags(&self) -> Vec<String> {
        let mut tags = Vec::from_iter(self.roundup.then(|| "round-up".into()));
        tags.extend(first_few(&self.cves, 3, "CVEs"));
        tags.extend(self.exploited.then(|| "exploited".into()));
        tags.extend((!self.listed.is_empty()).then(|| "in KEV".into()));
        tags.extend(self.severity.map(|score| format!("CVSS {score:.1}")));
        tags.extend(self.epss.map(|probability| format!("EPSS {:.1}%", probability * 100.0)));
        tags
    }

    /// Why it returned and what it means for each asset, a line each.
    pub(crate) fn exposure_lines(&self, most: usize) -> Vec<String> {
        let returned = first_few(&self.returned, most, "changes");
        let returned = returned.into_iter().map(|change| format!("Returned: {change}"));
        returned.chain(first_few(&self.assets, most, "assets")).collect()
    }

    /// The summary, tags and exposure as paragraphs of plain text.
    pub(crate) fn description(&self) -> String {
        let parts =
            [defuse(&self.summary), self.tags().join(", "), self.exposure_lines(usize::MAX).join("\n")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}
