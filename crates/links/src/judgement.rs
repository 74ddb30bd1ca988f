//! The result for one link.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to do about a link. Verdicts are ordered, the worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Not a web address.
    Invalid,
    /// A private address or name.
    Internal,
    /// Nothing speaks against it.
    Benign,
    /// Nothing speaks against it, but it is a shortener or a stranger's page on a shared host.
    Unknown,
    /// Look at it.
    Suspicious,
    /// Act on it.
    Phishing,
}

impl Verdict {
    /// Every verdict, the worst last.
    pub const ALL: [Self; 6] =
        [Self::Invalid, Self::Internal, Self::Benign, Self::Unknown, Self::Suspicious, Self::Phishing];

    /// The verdict as results spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Internal => "internal",
            Self::Benign => "benign",
            Self::Unknown => "unknown",
            Self::Suspicious => "suspicious",
            Self::Phishing => "phishing",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Verdict {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|verdict| verdict.as_str().eq_ignore_ascii_case(name));
        known.ok_or_else(|| format!("{name:?} is not one of {}", Self::ALL.map(Self::as_str).join(", ")))
    }
}

/// The result for one link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    /// The link as it was given.
    pub input: String,
    /// Refanged, unwrapped and normalised.
    pub url: Option<String>,
    /// The host, in ASCII.
    pub host: Option<String>,
    /// The registrable domain, or the host where that is an IP address.
    pub site: Option<String>,
    /// From 0 to 1; `None` only for `internal` and `invalid`.
    pub phishing: Option<f32>,
    /// What to do about it.
    pub verdict: Verdict,
    /// Why, in plain words. Names in them are defanged.
    pub reasons: Vec<String>,
    /// From 0 to 1, that it is an ad or a tracker; only when asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ad: Option<f32>,
    /// What the page is likely about; only when asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// The parts of the URL that moved the model, strongest first; only when asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Vec<Influence>>,
}

/// How one part of a URL moved the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Influence {
    /// A word of the URL.
    pub part: String,
    /// The log-odds of phishing with the part, less those without it.
    pub weight: f32,
}
