//! What one source's statements mean for one version.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether a vulnerability reaches an asset. The order is by urgency: `Affected` is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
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

pub(super) const SILENT: &str = "the source does not speak of this version";
pub(super) const TOO_COARSE: &str = "the version on file or the range is not exact enough to tell";

/// How firmly a source answers. Among sources of one rank, the greatest decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ground {
    /// It names the product, and says nothing that bears on this version.
    Silent,
    /// It may mean this version.
    Doubt,
    /// The version lies outside what it calls affected.
    Outside,
    /// The version is later than the last that it calls affected.
    Past,
    /// The version has the fix that it names, or it says that the version is not affected.
    Fixed,
    Affected,
}

/// An answer, and the words that it rests on.
#[derive(Clone, Debug)]
pub(super) struct Verdict {
    pub ground: Ground,
    /// The index of the deciding statement, if one decides.
    pub statement: Option<usize>,
    pub fixed: Option<String>,
    pub note: Option<String>,
}

impl Verdict {
    pub fn new(ground: Ground, statement: Option<usize>) -> Self {
        Self { ground, statement, fixed: None, note: None }
    }

    pub fn silent(why: &str) -> Self {
        Self { note: Some(why.to_owned()), ..Self::new(Ground::Silent, None) }
    }

    pub fn doubt(statement: usize, why: &str) -> Self {
        Self::new(Ground::Doubt, Some(statement)).doubted(why)
    }

    /// The same evidence, no longer taken as an answer.
    pub fn doubted(self, why: impl Into<String>) -> Self {
        Self { ground: self.ground.min(Ground::Doubt), note: Some(why.into()), ..self }
    }

    pub fn status(&self) -> Status {
        match self.ground {
            Ground::Silent | Ground::Doubt => Status::Unknown,
            Ground::Outside | Ground::Past | Ground::Fixed => Status::NotAffected,
            Ground::Affected => Status::Affected,
        }
    }

    pub fn clears(&self) -> bool {
        self.status() == Status::NotAffected
    }

    pub fn is_definite(&self) -> bool {
        self.status() != Status::Unknown
    }
}
