//! The answer for one asset, from one source or from several.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::read::range::Ruling;

/// Whether a vulnerability reaches an asset. The order is by urgency: `Affected` is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The source proves that it does not.
    NotAffected,
    /// The source concerns the product, but does not settle this version.
    Unknown,
    /// The source says that it does.
    Affected,
}

impl Status {
    /// The name used in results: `affected`, `not_affected` or `unknown`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotAffected => "not_affected",
            Self::Unknown => "unknown",
            Self::Affected => "affected",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// What one document says about one asset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The product, as the inventory spells it.
    pub product: String,
    /// The version on file.
    pub version: Option<String>,
    /// The answer.
    pub status: Status,
    /// The sentence or range that decided it.
    pub evidence: String,
    /// The version to move to, when the source gives one.
    pub fixed: Option<String>,
    /// Why the evidence does not settle it, or how the parts of the source disagree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The vendor on file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<String>,
    /// The owner on file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The asset's index in [`Inventory::assets`](crate::Inventory::assets). It is not serialised.
    #[serde(skip)]
    pub asset: usize,
}

/// What several sources say about one asset and one vulnerability.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consensus {
    /// The finding that decides.
    #[serde(flatten)]
    pub finding: Finding,
    /// Its index among the findings given.
    pub decided_by: usize,
    /// The indices of the findings that say `not_affected` where the answer is `affected`.
    pub dissent: Vec<usize>,
}

impl Consensus {
    /// Combines findings about one asset: `affected` wins, then proof of `not_affected`, then `unknown`.
    ///
    /// Give it one vulnerability at a time, since a fix for one says nothing of another. A forum or social
    /// post never clears an asset, because its own finding is never `not_affected`.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<Self> {
        let findings: Vec<&Finding> = findings.into_iter().collect();
        let having = |status| {
            findings.iter().enumerate().filter(move |(_, finding)| finding.status == status).map(|(at, _)| at)
        };
        let decided_by = [Status::Affected, Status::NotAffected, Status::Unknown]
            .into_iter()
            .find_map(|status| having(status).min_by_key(|&at| findings[at].fixed.is_none()))?;
        let finding = findings[decided_by].clone();
        let dissent = having(Status::NotAffected).filter(|_| finding.status == Status::Affected).collect();
        Some(Self { finding, decided_by, dissent })
    }
}

pub(crate) const SILENT: &str = "the source does not speak of this version";

/// A finding before it is tied to an asset.
#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    pub status: Status,
    pub evidence: String,
    pub fixed: Option<String>,
    pub note: Option<String>,
}

impl Verdict {
    pub fn new(status: Status, evidence: impl Into<String>) -> Self {
        Self { status, evidence: evidence.into(), fixed: None, note: None }
    }

    pub fn unknown(evidence: &str, why: &str) -> Self {
        Self::new(Status::Unknown, evidence).doubted(why)
    }

    /// `evidence` gives the words for a claim, by its index.
    pub fn of(ruling: Ruling, evidence: impl Fn(usize) -> String) -> Option<Self> {
        Some(match ruling {
            Ruling::Affected { claim, fixed } => {
                Self { fixed, ..Self::new(Status::Affected, evidence(claim)) }
            }
            Ruling::Clear { claim } => Self::new(Status::NotAffected, evidence(claim)),
            Ruling::Doubt { claim, why } => Self::unknown(&evidence(claim), why),
            Ruling::Silent => return None,
        })
    }

    /// The most urgent of some verdicts: the first such that gives a fix, or else the first.
    pub fn worst(verdicts: impl IntoIterator<Item = Self>) -> Option<Self> {
        verdicts.into_iter().min_by_key(|verdict| (Reverse(verdict.status), verdict.fixed.is_none()))
    }

    /// The same evidence, no longer taken as an answer.
    pub fn doubted(self, why: impl Into<String>) -> Self {
        Self { status: Status::Unknown, note: Some(why.into()), ..self }
    }
}
