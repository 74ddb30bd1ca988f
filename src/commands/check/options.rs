//! The options that the checking commands share.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use links::{Judge, List, Verdict};

use scan::Config;

use crate::global::Global;
use crate::input;

#[derive(clap::Args)]
#[command(next_help_heading = "Your own lists")]
pub struct JudgeOptions {
    /// A file of domains and URLs that are always benign
    #[arg(long, value_name = "FILE")]
    allow_list: Vec<PathBuf>,

    /// A file of domains and URLs that are always phishing
    #[arg(long, value_name = "FILE")]
    block_list: Vec<PathBuf>,

    /// A file of well-known sites that the model should judge like any other
    #[arg(long, value_name = "FILE")]
    distrust_list: Vec<PathBuf>,

    /// A domain of yours, whose look-alikes are suspicious
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',', alias = "own-domains")]
    own_domain: Vec<String>,
}

impl JudgeOptions {
    /// The judge of a command whose `--model` is a URL model.
    pub fn open(&self, global: &Global) -> Result<Judge> {
        let mut config = global.scan_config()?;
        self.add_to(&mut config, global.model.as_deref());
        Ok(config.judge()?)
    }

    pub fn add_to(&self, config: &mut Config, model: Option<&Path>) {
        if let Some(model) = model {
            config.url_model = Some(model.into());
        }
        for (list, files) in [
            (List::Allow, &self.allow_list),
            (List::Block, &self.block_list),
            (List::Distrust, &self.distrust_list),
        ] {
            config.list_files.extend(files.iter().map(|file| (list, file.clone())));
        }
        config.list_entries.extend(self.own_domain.iter().map(|domain| (List::Own, domain.clone())));
    }
}

#[derive(clap::Args)]
pub struct FilterOptions {
    /// Keep texts from this `security` score: lower misses less, higher shows less noise [default: your desk's, or 0.5]
    #[arg(long, value_name = "SCORE", value_parser = input::score)]
    threshold: Option<f32>,
}

impl FilterOptions {
    /// The desk's settings, with `--model` and `--threshold` in place of its own.
    pub fn config(&self, global: &Global) -> Result<Config> {
        let config = global.scan_config()?;
        Ok(Config {
            filter: global.model.clone().or(config.filter),
            threshold: self.threshold.or(config.threshold),
            ..config
        })
    }
}

#[derive(clap::Args)]
pub struct FailOn {
    /// Exit with 1 if any verdict is this one or worse
    #[arg(long, value_name = "VERDICT", value_parser = alarm())]
    fail_on: Option<Verdict>,

    #[arg(skip)]
    is_met: bool,
}

impl FailOn {
    pub fn note(&mut self, verdict: Verdict) {
        self.is_met |= self.fail_on.is_some_and(|least| verdict >= least);
    }

    /// Whether there is a gate, and nothing so far has failed it.
    pub fn would_pass(&self) -> bool {
        self.fail_on.is_some() && !self.is_met
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.is_met))
    }
}

/// Parses a verdict that one might act on.
pub fn alarm() -> impl TypedValueParser<Value = Verdict> {
    PossibleValuesParser::new(["phishing", "suspicious", "unknown"]).try_map(|name| name.parse::<Verdict>())
}
