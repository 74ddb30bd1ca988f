//! The options that the commands for links share.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use links::{Judge, List, Verdict};

use crate::global::Global;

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
    pub fn open(&self, global: &Global) -> Result<Judge> {
        self.open_model(global.model.as_deref(), global)
    }

    /// A desk adds its retrained model, its lists and its marks on links.
    pub fn open_model(&self, model: Option<&Path>, global: &Global) -> Result<Judge> {
        let home = global.home.as_deref();
        let mut judge = match global.desk()? {
            Some(desk) => desk.judge(model)?,
            None => {
                let mut judge = Judge::open(model)?;
                home.map_or(Ok(()), |home| judge.add_folder(home))?;
                judge
            }
        };
        for (list, files) in [
            (List::Allow, &self.allow_list),
            (List::Block, &self.block_list),
            (List::Distrust, &self.distrust_list),
        ] {
            files.iter().try_for_each(|file| judge.add_file(list, file))?;
        }
        for domain in &self.own_domain {
            judge.add(List::Own, domain).with_context(|| format!("--own-domain {domain:?}"))?;
        }
        Ok(judge)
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

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.is_met))
    }
}

/// Parses a verdict that one might act on.
pub fn alarm() -> impl TypedValueParser<Value = Verdict> {
    PossibleValuesParser::new(["phishing", "suspicious", "unknown"]).try_map(|name| name.parse::<Verdict>())
}
