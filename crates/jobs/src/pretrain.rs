//! `pretrain`.

use std::path::PathBuf;

use anyhow::Result;
use learn::{Callbacks, Kind, Precision, Pretraining};
use serde::{Deserialize, Serialize};

use crate::models;
use crate::output::Output;

/// Pre-train an encoder on unlabelled URLs or text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pretrain {
    /// Lists or tables of any size. They are shuffled through the temporary folder (TMPDIR), which needs room for them.
    pub data: Vec<PathBuf>,
    /// Other rows, of which a thousand are measured twenty times in the run.
    pub valid: Vec<PathBuf>,
    /// Where the model goes.
    #[serde(flatten)]
    pub output: Output,
    /// A model to go on from: a folder, a Hugging Face name, `url-encoder`, `url` or `text`. By default, random weights.
    pub base: Option<PathBuf>,
    /// What the inputs are. By default, what they look like.
    pub column: Option<Kind>,
    /// How to pre-train.
    #[serde(flatten)]
    pub pretraining: Pretraining,
}

impl Pretrain {
    /// Writes the encoder.
    pub fn run(self, callbacks: &mut dyn Callbacks) -> Result<()> {
        self.pretraining.check()?;
        self.output.produce(callbacks, |checkpoints, callbacks| {
            let base = self
                .base
                .filter(|name| name != "none")
                .map(|name| models::open(&name, Precision::Int8))
                .transpose()?;
            Ok(self.pretraining.run(
                [&self.data, &self.valid],
                self.column,
                base.as_ref(),
                Some(checkpoints),
                callbacks,
            )?)
        })?;
        Ok(())
    }
}
