//! The commands that work on a desk.

mod alert;
mod asset;
mod collect;
mod export;
mod mark;
mod read;
mod retrain;
mod serve;
mod source;

use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Tier};

use crate::global::Global;
use crate::output::{self, Printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a desk: one folder with settings, sources and a database
    Init {
        /// Leave out the starter sources
        #[arg(long)]
        empty: bool,
    },
    /// Add, list and change the sources to collect
    #[command(subcommand)]
    Source(source::Command),
    /// Import, list and change the products that you run
    #[command(subcommand)]
    Asset(asset::Command),
    /// Fetch what is new, group it into stories, and send alerts
    Collect(collect::Collect),
    /// Show the stories that matter now, the most urgent first
    Brief(read::Brief),
    /// Show one story with its documents, evidence and indicators
    Story(read::Story),
    /// Search the text of every collected document
    Search(read::Search),
    /// Tell for each asset whether a CVE affects it
    Affected(read::Affected),
    /// Offer rejected and uncertain documents for marking
    Review(read::Review),
    /// Say what a story, document or link really is
    #[command(subcommand)]
    Mark(mark::Command),
    /// Train the filter or the URL model on your marks, and use it if it is no worse
    Retrain(retrain::Retrain),
    /// Write stories as JSON Lines, CSV, Atom, STIX 2.1 or a MISP feed
    Export(export::Export),
    /// List, send and test alerts to the webhooks in the settings
    #[command(subcommand)]
    Alert(alert::Command),
    /// Serve the analyst's page and the HTTP API, and collect and send alerts on a schedule
    Serve(serve::Serve),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let desk = || Desk::open(global.home.as_deref()).map(|desk| desk.with_filter(global.model.clone()));
        let printer = &mut Printer::new(global.format);
        match self {
            Self::Init { empty } => init(global, empty),
            Self::Source(command) => command.run(&desk()?, printer),
            Self::Asset(command) => command.run(&desk()?, printer),
            Self::Collect(command) => command.run(&desk()?, printer),
            Self::Brief(command) => command.run(&desk()?, printer),
            Self::Story(command) => command.run(&desk()?, printer),
            Self::Search(command) => command.run(&desk()?, printer),
            Self::Affected(command) => command.run(&desk()?, printer),
            Self::Review(command) => command.run(&desk()?, printer),
            Self::Mark(command) => command.run(&desk()?, printer),
            Self::Retrain(command) => command.run(&desk()?, printer),
            Self::Export(command) => command.run(&desk()?, global.format),
            Self::Alert(command) => command.run(&desk()?, printer),
            Self::Serve(command) => command.run(global),
        }
    }
}

fn init(global: &Global, empty: bool) -> Result<ExitCode> {
    let desk = Desk::create(global.home.as_deref())?;
    // A second `init` must not bring back a source that the user has removed.
    if !empty && desk.sources()?.is_empty() {
        desk.add_starter_sources()?;
    }
    let (home, sources) = (desk.home().display(), desk.sources()?.len());
    output::message(format_args!("The desk in {home} is ready, with {}.", counted(sources, "source")));
    let add = if sources == 0 { "source add URL, " } else { "" };
    output::message(format_args!("Next: {add}asset import FILE, collect, brief."));
    Ok(ExitCode::SUCCESS)
}

/// The value of `--tier` and `--from`.
#[derive(Clone, Copy, clap::ValueEnum)]
enum TierName {
    Exploited,
    Ours,
    #[value(alias = "possibly_ours")]
    PossiblyOurs,
    Other,
}

impl From<TierName> for Tier {
    fn from(name: TierName) -> Self {
        Tier::ALL[name as usize]
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Exit 2 for work that was done only in part.
fn exit_code(any_failed: bool) -> ExitCode {
    if any_failed { ExitCode::from(2) } else { ExitCode::SUCCESS }
}
