//! The commands that read text.

mod doc2vec;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;
use crate::input;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build a filter from your own reports, with Doc2Vec
    #[command(subcommand)]
    Doc2vec(doc2vec::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Doc2vec(command) => command.run(global),
        }
    }
}

#[derive(clap::Args)]
pub struct Texts {
    /// The texts
    #[arg(value_name = "TEXT")]
    texts: Vec<String>,
    /// Read texts from lines, CSV, TSV, xlsx or JSON Lines (column `text`); `-` is standard input
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
}

impl Texts {
    fn for_each_batch(self, handle: impl FnMut(Vec<String>) -> Result<()>) -> Result<ExitCode> {
        input::for_each_batch(self.texts, self.input.as_deref(), input::TEXT, handle)
    }
}

fn parse_threshold(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("it must be a number from 0 to 1")
}

/// An input that got no result outranks `--fail-on`.
fn exit_code(errors: usize, fail_on_is_met: bool) -> ExitCode {
    ExitCode::from(if errors > 0 { 2 } else { u8::from(fail_on_is_met) })
}
