//! The models that a flag can name.

use std::path::Path;

use anyhow::Result;
use learn::{Kind, Model, Precision};

/// The arithmetic of scoring.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scoring {
    Int8,
    F32,
}

impl From<Scoring> for Precision {
    fn from(scoring: Scoring) -> Self {
        match scoring {
            Scoring::Int8 => Self::Int8,
            Scoring::F32 => Self::F32,
        }
    }
}

pub fn built_in(kind: Kind, precision: Precision) -> Result<Model> {
    let _ = (kind, precision);
    anyhow::bail!("there is no built-in model; name one with --model or --base")
}

/// A folder, a built-in model (`url` or `text`), or a model on the Hugging Face hub.
pub fn open(name: &Path, precision: Precision) -> Result<Model> {
    match name.to_str().filter(|_| !name.exists()) {
        Some("url") => built_in(Kind::Url, precision),
        Some("text") => built_in(Kind::Text, precision),
        Some(name) => Ok(Model::open(learn::locate(name)?, precision)?),
        None => Ok(Model::open(name, precision)?),
    }
}
