//! The commands that work on a desk.

mod affected;
mod alert;
mod asset;
mod author;
mod backup;
mod brief;
mod collect;
mod export;
mod mark;
mod plan;
mod read;
mod retrain;
mod serve;
mod source;
mod user;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Tier};

use crate::global::Global;
use crate::output::{self, Printer, counted};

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
    Asset(asset::Command),
    /// Fetch what is new, group it into stories, and send alerts
    Collect(collect::Collect),
    /// Show what is new, and the stories that matter now, the most urgent first
    Brief(brief::Brief),
    /// Show what to patch, by whom and by when: one line for each asset that needs work
    Plan(plan::Command),
    /// Show one story with its documents, evidence and indicators
    Story(read::Story),
    /// Search the text of every collected document
    Search(read::Search),
    /// Follow a supplier, a threat actor or a search, in the brief and with alerts
    #[command(subcommand)]
    Watch(watch::Command),
    /// Tell for each asset whether a CVE affects it
    Affected(affected::Affected),
    /// Offer rejected and uncertain documents for marking
    Review(read::Review),
    /// Record a decision on a story, a document, a link or the work on an asset
    Mark(mark::Command),
    /// Train the filter or the URL model on your marks, and use it if it is no worse
    Retrain(retrain::Retrain),
    /// Write stories as JSON Lines, CSV, Atom, STIX 2.1 or a MISP feed
    Export(export::Export),
    /// List, send and test alerts to the webhooks in the settings
    #[command(subcommand)]
    Alert(alert::Command),
    /// Add, list and remove the people who sign in to the page
    #[command(subcommand)]
    User(user::Command),
    /// Write the whole desk to one file, also while a server is running
    Backup(backup::Backup),
    /// Bring back the desk that a backup holds
    Restore(backup::Restore),
    /// Serve the analyst's page and the HTTP API, and collect and send alerts on a schedule
    Serve(serve::Serve),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let desk = || open(global);
        let printer = &mut Printer::new(global.format);
        match self {
            Self::Init { empty } => init(global, empty),
            Self::Source(command) => command.run(&desk()?, printer),
            Self::Asset(command) => command.run(&desk()?, printer),
            Self::Collect(command) => command.run(&desk()?, printer),
            Self::Brief(command) => command.run(&desk()?, printer),
            Self::Plan(command) => command.run(&desk()?, printer),
            Self::User(command) => command.run(&desk()?, printer, global.format.is_some()),
            Self::Story(command) => command.run(&desk()?, printer),
            Self::Search(command) => command.run(&desk()?, printer),
            Self::Affected(command) => command.run(&desk()?, printer),
            Self::Review(command) => command.run(&desk()?, printer),
            Self::Mark(command) => command.run(&desk()?, printer),
            Self::Retrain(command) => command.run(&desk()?, printer),
            Self::Export(command) => command.run(&desk()?, global.format),
            Self::Alert(command) => command.run(&desk()?, printer),
            Self::Watch(command) => command.run(&desk()?, printer),
            Self::Backup(command) => command.run(&desk()?),
            Self::Restore(command) => command.run(global.home.as_deref()),
            Self::Serve(command) => command.run(global),
        }
    }
}

fn open(global: &Global) -> Result<Desk> {
    let desk = Desk::open(global.home.as_deref())?.with_filter(global.model.clone());
    if desk.needs_upgrade()? {
        output::message(
            "This version reads documents differently, and will read the stored ones again, once.",
        );
    }
    Ok(desk)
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

/// Exit 2 for work that was done only in part.
fn exit_code(any_failed: bool) -> ExitCode {
    if any_failed { ExitCode::from(2) } else { ExitCode::SUCCESS }
}
