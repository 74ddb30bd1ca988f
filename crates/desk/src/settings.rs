//! `settings.toml`.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::deadlines::Deadlines;
use crate::home::Home;
use crate::webhook::Destination;
use crate::{Error, Result};

pub(crate) const FILE: &str = "settings.toml";
pub(crate) const TEMPLATE: &str = include_str!("settings.toml");
const VERSION: u32 = 1;

/// The user's choices. The file that `init` writes explains each.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    /// The author that exports name.
    pub organisation: String,
    /// Minutes between two scheduled collections of a source.
    pub collect_minutes: u32,
    /// The score from which the filter keeps a document.
    pub threshold: Option<f32>,
    /// Days to keep a document; 0 is for ever.
    pub retention_days: u32,
    /// Days to keep a rejected document; 0 is as long as any other.
    pub rejected_days: u32,
    /// Whether Reddit content may train the filter.
    pub train_on_reddit: bool,
    pub(crate) deadlines: Deadlines,
    pub(crate) network: sources::Network,
    #[serde(rename = "alert")]
    pub(crate) destinations: Vec<Destination>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            organisation: "threatsift".into(),
            collect_minutes: 60,
            threshold: None,
            retention_days: 365,
            rejected_days: 30,
            train_on_reddit: false,
            deadlines: Deadlines::default(),
            network: sources::Network::default(),
            destinations: Vec::new(),
        }
    }
}

impl Settings {
    pub(crate) fn read(home: &Home) -> Result<Self> {
        let settings: Self = home.read_toml(FILE)?;
        settings.check().map_err(Error::at(&home.path(FILE)))?;
        Ok(settings)
    }

    fn check(&self) -> std::result::Result<(), String> {
        if self.version != VERSION {
            return Err(format!("its version is {}, and this threatsift reads {VERSION}", self.version));
        }
        if self.threshold.is_some_and(|threshold| !(0.0..=1.0).contains(&threshold)) {
            return Err("`threshold` must be from 0 to 1".into());
        }
        if self.collect_minutes == 0 {
            return Err("`collect_minutes` must be 1 or more".into());
        }
        self.deadlines.check()?;
        let mut names = BTreeSet::new();
        for destination in &self.destinations {
            destination.check()?;
            if !names.insert(&destination.name) {
                return Err(format!("two alerts are named {:?}", destination.name));
            }
        }
        Ok(())
    }
}
