//! `pretrain`.

use std::path::PathBuf;

use anyhow::Result;
use learn::{Kind, Precision, Pretraining, Watcher};

use crate::models;
use crate::output::Output;

/// Pre-train an encoder on unlabelled URLs or text
#[derive(clap::Args)]
pub struct Pretrain {
    /// Lists or tables of any size. They are shuffled through the temporary folder (TMPDIR), which needs room for them
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// A model to go on from: a folder, a Hugging Face name, `url-encoder`, `url` or `text` [default: random weights]
    #[arg(long, value_name = "DIR|HUB_ID")]
    base: Option<PathBuf>,
    /// What the inputs are [default: what they look like]
    #[arg(long)]
    column: Option<Kind>,
    #[command(flatten)]
    pretraining: Pretraining,
}

impl Pretrain {
    /// Writes the encoder.
    pub fn run(self, watcher: &mut dyn Watcher) -> Result<()> {
        self.output.produce(watcher, |checkpoints, watcher| {
            let base = self
                .base
                .filter(|name| name != "none")
                .map(|name| models::open(&name, Precision::Int8))
                .transpose()?;
            Ok(self.pretraining.run(&self.data, self.column, base.as_ref(), Some(checkpoints), watcher)?)
        })?;
        Ok(())
    }
}
