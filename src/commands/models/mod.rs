//! The commands that make, measure and inspect models.

mod calibrate;
mod classify;
mod doc2vec;
mod embed;
mod flags;
mod measure;
mod model;
mod progress;
mod similarity;
mod tokenizer;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::progress::Reporter;
use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    Train(Box<flags::Train>),
    Distill(Box<flags::Distill>),
    Pretrain(Box<flags::Pretrain>),
    Tokenizer(tokenizer::Tokenizer),
    Eval(flags::Eval),
    Calibrate(calibrate::Calibrate),
    Classify(classify::Classify),
    Embed(embed::Embed),
    /// Draw a heat map of how alike a model finds some texts
    Similarity(similarity::HeatMap),
    /// Build a filter from your own reports, with Doc2Vec
    #[command(subcommand)]
    Doc2vec(doc2vec::Command),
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
            Self::Similarity(command) => return command.run(global),
            Self::Doc2vec(command) => return command.run(global),
            Self::Eval(command) => {
                let reporter = &mut Reporter::default();
                let job = jobs::Eval { model: global.model.clone(), ..command.into() };
                measure::print(&job.run(reporter)?, global)?;
                return Ok(if reporter.has_skipped_rows { ExitCode::from(2) } else { ExitCode::SUCCESS });
            }
            Self::Train(flags) => train(|reporter| jobs::Train::from(*flags).run(reporter), global),
            Self::Distill(flags) => train(|reporter| jobs::Distill::from(*flags).run(reporter), global),
            Self::Pretrain(flags) => jobs::Pretrain::from(*flags).run(&mut Reporter::default()),
            Self::Calibrate(command) => command.run(global),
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
