//! How long the work on a flaw may take.

use std::fmt;

use analyzer::{Asset, Criticality};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How soon a flaw should be fixed. `Exploited` is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// Its CVSS score is below 7, or it has none.
    Routine,
    /// Its CVSS score is 7 or more.
    High,
    /// Its CVSS score is 9 or more.
    Critical,
    /// It is being exploited, or it is a malicious release.
    Exploited,
}

impl Urgency {
    pub(crate) fn of(exploited: bool, severity: Option<f32>) -> Self {
        match severity {
            _ if exploited => Self::Exploited,
            Some(9.0..) => Self::Critical,
            Some(7.0..) => Self::High,
            _ => Self::Routine,
        }
    }
}

impl fmt::Display for Urgency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["routine", "high", "critical", "exploited"][*self as usize])
    }
}

/// The table `[deadlines]` of the settings: days for each urgency, and factors for the kind of asset.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Deadlines {
    exploited: u16,
    critical: u16,
    high: u16,
    routine: u16,
    internet_facing: f32,
    critical_asset: f32,
    high_asset: f32,
    low_asset: f32,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self {
            exploited: 7,
            critical: 14,
            high: 30,
            routine: 90,
            internet_facing: 0.5,
            critical_asset: 0.5,
            high_asset: 0.75,
            low_asset: 2.0,
        }
    }
}

impl Deadlines {
    pub fn check(&self) -> Result<(), String> {
        let factors = [self.internet_facing, self.critical_asset, self.high_asset, self.low_asset];
        match factors.iter().all(|factor| (0.01..=10.0).contains(factor)) {
            true => Ok(()),
            false => Err("each factor of `[deadlines]` must be from 0.01 to 10".into()),
        }
    }

    pub fn days(&self, urgency: Urgency, asset: &Asset) -> i64 {
        let days = [self.routine, self.high, self.critical, self.exploited][urgency as usize];
        let for_criticality = match asset.criticality {
            Some(Criticality::Critical) => self.critical_asset,
            Some(Criticality::High) => self.high_asset,
            Some(Criticality::Low) => self.low_asset,
            Some(Criticality::Medium) | None => 1.0,
        };
        let for_internet = if asset.internet_facing == Some(true) { self.internet_facing } else { 1.0 };
        (f32::from(days) * for_criticality * for_internet).round() as i64
    }
}
