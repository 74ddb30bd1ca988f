//! What people say of stories, documents, links and assets.

use jiff::Timestamp;
use links::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::minute;

/// What an analyst says. An `id` is a story's, or that of one document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Mark {
    /// It is about security. A rejected document gets a story. Trains the filter.
    Confirmed { id: i64 },
    /// It is not about security, and leaves the brief. Trains the filter.
    NotSecurity { id: i64 },
    /// The story does not concern our assets, and its flaws leave their work. It returns if another is exposed.
    NotOurs { id: i64 },
    /// The story repeats another. If `of` names that one, it takes over the documents.
    Duplicate { id: i64, of: Option<i64> },
    /// The story is dealt with. It returns on a real change. Work in the plan stays until the inventory shows the fix.
    Handled { id: i64 },
    /// The true verdict on `url`: `phishing` or `benign`. Trains the URL model.
    Link { url: String, verdict: Verdict },
    /// The work on an asset is for `to` to do; without a name it goes back to the asset's owner.
    Assigned { asset: i64, to: Option<String> },
    /// The risk of an asset's flaws is accepted until a date. A new host or a newly exploited flaw ends that sooner.
    Accepted { asset: i64 },
    /// An asset does not have a flaw, whatever the sources say or leave open.
    NotAffected { asset: i64, flaw: String },
}

impl Mark {
    /// The kind, as results spell it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Confirmed { .. } => "confirmed",
            Self::NotSecurity { .. } => "not_security",
            Self::NotOurs { .. } => "not_ours",
            Self::Duplicate { .. } => "duplicate",
            Self::Handled { .. } => "handled",
            Self::Link { .. } => "link",
            Self::Assigned { .. } => "assigned",
            Self::Accepted { .. } => "accepted",
            Self::NotAffected { .. } => "not_affected",
        }
    }

    /// The id of the asset that it is about, if it is about one.
    pub fn asset(&self) -> Option<i64> {
        match self {
            Self::Assigned { asset, .. } | Self::Accepted { asset } | Self::NotAffected { asset, .. } => {
                Some(*asset)
            }
            _ => None,
        }
    }
}

/// A mark that has not been taken back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarkRecord {
    /// The number to undo it by.
    #[serde(rename = "mark")]
    pub number: i64,
    /// What was said.
    #[serde(flatten)]
    pub mark: Mark,
    /// The title, link or asset that it was said of.
    pub subject: String,
    /// When.
    #[schemars(with = "String")]
    pub made: Timestamp,
    /// Who said it.
    pub author: Option<String>,
    /// Why.
    pub note: Option<String>,
    /// When it stops counting.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// For `handled`, the one owner whose assets it covers.
    pub owner: Option<String>,
}

impl MarkRecord {
    /// Who did what and when, such as `ann marked it as handled at 2027-01-04 09:30 UTC`.
    pub fn describe(&self) -> String {
        let deed = match &self.mark {
            Mark::Duplicate { of: Some(original), .. } => format!("merged it into story {original}"),
            Mark::Assigned { to: Some(to), .. } => format!("assigned it to {to}"),
            Mark::Assigned { to: None, .. } => "gave it back to its owner".into(),
            Mark::Accepted { .. } => "accepted its risk".into(),
            Mark::NotAffected { flaw, .. } => format!("marked it as not affected by {flaw}"),
            Mark::Link { verdict, .. } => format!("marked it as {verdict}"),
            mark => format!("marked it as {}", mark.kind().replace('_', " ")),
        };
        format!("{} {deed} at {}", self.author.as_deref().unwrap_or("someone"), minute(self.made))
    }
}

/// To whom an asset's work is assigned, by its `marks`, which come the latest first.
pub(crate) fn assignee(marks: &[MarkRecord]) -> Option<String> {
    let mut standing =
        marks.iter().filter(|record| record.until.is_none_or(|until| until > Timestamp::now()));
    let latest = standing.find_map(|record| match &record.mark {
        Mark::Assigned { to, .. } => Some(to),
        _ => None,
    });
    latest?.clone()
}
