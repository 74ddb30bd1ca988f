//! How soon a document should be read.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Status;

/// The band of a [`Priority`]. `Urgent` is the greatest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// No asset of ours is exposed.
    #[default]
    Low,
    /// An asset of ours may be affected.
    Medium,
    /// An asset of ours is affected.
    High,
    /// An asset of ours is affected, and the flaw is being exploited.
    Urgent,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Urgent => "urgent",
        })
    }
}

/// A rank from exposure, then known exploitation, then severity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Priority {
    /// The band.
    pub level: Level,
    /// From 0 to 100. A higher band always has a higher score.
    pub score: u8,
    /// What the score is made of, in words. They name no asset, so they are safe to export.
    pub reasons: Vec<String>,
}

impl Priority {
    /// Ranks a document or story from its assets' statuses, known exploitation and CVSS base score.
    pub fn new(statuses: impl IntoIterator<Item = Status>, exploited: bool, severity: Option<f32>) -> Self {
        let statuses: Vec<Status> = statuses.into_iter().collect();
        let worst = statuses.iter().copied().max();
        let (level, exposure) = match worst {
            Some(Status::Affected) => (if exploited { Level::Urgent } else { Level::High }, 70),
            Some(Status::Unknown) => (Level::Medium, 35),
            Some(Status::NotAffected) | None => (Level::Low, 0),
        };
        let mut reasons = Vec::new();
        if let Some(worst) = worst {
            let count = statuses.iter().filter(|&&status| status == worst).count();
            let assets = if count == 1 { "1 asset".to_owned() } else { format!("{count} assets") };
            reasons.push(match worst {
                Status::Affected => format!("affects {assets}"),
                Status::Unknown => format!("may affect {assets}"),
                Status::NotAffected => format!("clears {assets}"),
            });
        }
        if exploited {
            reasons.push("known to be exploited".to_owned());
        }
        let severity = severity.map(|score| score.clamp(0.0, 10.0));
        reasons.extend(severity.map(|score| format!("CVSS {score:.1}")));
        // A flaw with no score yet ranks as a middling one, not as a harmless one.
        let score = exposure + if exploited { 20 } else { 0 } + severity.unwrap_or(5.0).round() as u8;
        Self { level, score, reasons }
    }
}
