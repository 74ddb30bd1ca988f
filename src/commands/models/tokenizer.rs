//! `tokenizer`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use learn::{Callbacks, Kind, Sample};

use super::progress::Reporter;
use crate::choices;
use crate::output;

/// Learn a WordPiece vocabulary from URLs or text
#[derive(clap::Args)]
pub struct Tokenizer {
    /// Lists or tables of any size; a random million rows or so are used
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    data: Vec<PathBuf>,
    /// The folder for tokenizer.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The most word pieces
    #[arg(long, value_name = "N", default_value_t = 8192, alias = "vocab-size")]
    vocabulary: usize,
    /// What the inputs are [default: what they look like]
    #[arg(long, value_parser = choices::kind())]
    column: Option<Kind>,
}

impl Tokenizer {
    pub fn run(self) -> Result<()> {
        let out = self.out.display();
        ensure!(
            !self.out.join("config.json").exists(),
            "{out} holds a model, which needs its own tokenizer; name another folder"
        );
        let mut sample = Sample::new(0);
        let kind = sample.read(&self.data, self.column, &mut |row| Reporter::default().skipped(row))?;
        let tokenizer = learn::Tokenizer::train(sample.inputs, kind, self.vocabulary)?;
        tokenizer.save(&self.out, kind)?;
        output::message(format_args!("wrote {} word pieces to {out}", tokenizer.pieces().len()));
        Ok(())
    }
}
