//! The commands that read text.

mod card;
mod doc2vec;
mod glimpse;
mod heat_map;
mod report;
mod scan;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use ::scan::Filter;
use anyhow::Result;
use desk::Target;

use crate::global::Global;
use crate::input;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Tell whether each text is about security
    Text(text::Text),

    /// Sort documents into security and other, check them against your products, and judge their links
    Scan(scan::Scan),

    /// Draw a heat map of how alike a model finds some texts
    Similarity(heat_map::HeatMap),

    /// Build a filter from your own reports, with Doc2Vec
    #[command(subcommand)]
    Doc2vec(doc2vec::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Text(command) => command.run(global),
            Self::Scan(command) => command.run(global),
            Self::Similarity(command) => command.run(global),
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

#[derive(clap::Args)]
struct FilterOptions {
    /// Keep texts from this `security` score: lower misses less, higher shows less noise [default: 0.5]
    #[arg(long, value_name = "SCORE", value_parser = parse_threshold)]
    threshold: Option<f32>,
}

impl FilterOptions {
    /// `--model`; else the filter that `retrain` promoted; else the built-in one.
    fn open(&self, global: &Global) -> Result<Filter> {
        let (mut folder, mut threshold) = (global.model.clone(), self.threshold);
        if folder.is_none()
            && let Some(desk) = global.desk()?
        {
            folder = desk.model_folder(Target::Filter)?;
            threshold = threshold.or(desk.settings().threshold);
        }
        let filter = Filter::open(folder.as_deref())?;
        let threshold = threshold.unwrap_or(filter.threshold());
        Ok(filter.with_threshold(threshold))
    }
}

fn parse_threshold(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("it must be a number from 0 to 1")
}

/// An input that got no result outranks `--fail-on`.
fn exit_code(errors: usize, fail_on_is_met: bool) -> ExitCode {
    ExitCode::from(if errors > 0 { 2 } else { u8::from(fail_on_is_met) })
}
