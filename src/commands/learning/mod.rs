//! The commands that make, measure and inspect models.

mod classify;
mod embed;
mod eval;
mod measure;
mod model;
mod models;
mod pretrain;
mod progress;
mod tokenizer;
mod train;

use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    Train(Box<train::Train>),
    Distill(Box<train::Distill>),
    Pretrain(Box<pretrain::Pretrain>),
    Tokenizer(tokenizer::Tokenizer),
    Eval(eval::Eval),
    Classify(classify::Classify),
    Embed(embed::Embed),
    /// Export, describe or check a model
    #[command(subcommand)]
    Model(model::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Classify(command) => return command.run(global),
            Self::Embed(command) => return command.run(global),
            Self::Eval(command) => return command.run(global),
            Self::Train(command) => command.run(None, global),
            Self::Distill(command) => command.run(global),
            Self::Pretrain(command) => command.run(),
            Self::Tokenizer(command) => command.run(),
            Self::Model(command) => command.run(global),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report_bad_row(error: learn::Error) {
    output::message(format_args!("skipped {error}"));
}
