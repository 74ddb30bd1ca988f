//! The commands that make, measure and inspect models.

mod classify;
mod embed;
mod measure;
mod model;
mod progress;
mod tokenizer;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::progress::Reporter;
use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    Train(Box<jobs::Train>),
    Distill(Box<jobs::Distill>),
    Pretrain(Box<jobs::Pretrain>),
    Tokenizer(tokenizer::Tokenizer),
    Eval(jobs::Eval),
    Classify(classify::Classify),
    Embed(embed::Embed),
    /// Export, describe or check a model
    #[command(subcommand)]
    Model(model::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let trains = matches!(self, Self::Train(_) | Self::Distill(_) | Self::Pretrain(_));
        ensure!(!trains || global.model.is_none(), "to start from a model, name it with --base, not --model");
        match self {
            Self::Classify(command) => return command.run(global),
            Self::Embed(command) => return command.run(global),
            Self::Eval(command) => {
                let reporter = &mut Reporter::default();
                measure::print(&command.run(global.model.as_ref(), reporter)?, global)?;
                return Ok(if reporter.has_skipped_rows { ExitCode::from(2) } else { ExitCode::SUCCESS });
            }
            Self::Train(command) => train(|reporter| command.run(reporter), global),
            Self::Distill(command) => train(|reporter| command.run(reporter), global),
            Self::Pretrain(command) => command.run(&mut Reporter::default()),
            Self::Tokenizer(command) => command.run(),
            Self::Model(command) => command.run(global),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn train(run: impl FnOnce(&mut Reporter) -> Result<Vec<jobs::Measured>>, global: &Global) -> Result<()> {
    // The bar goes with the reporter, before the figures come.
    let measured = run(&mut Reporter::default())?;
    measure::print(&measured, global)
}
