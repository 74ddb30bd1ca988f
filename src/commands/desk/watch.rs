//! `watch`.

use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Watch, WatchStatus};
use serde_json::json;

use crate::output::{self, Printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Follow a name with its aliases, or a search
    Add {
        /// A supplier, a threat actor, a sector; with --search, only what the watch is called
        name: String,
        /// Other names for it, in any language
        #[arg(value_name = "ALIAS")]
        aliases: Vec<String>,
        /// Another name for it, or several with commas between them
        #[arg(long, alias = "aliases", value_name = "NAME", value_delimiter = ',')]
        alias: Vec<String>,
        /// Follow what this search finds, in place of the name
        #[arg(long, value_name = "WORDS", conflicts_with_all = ["aliases", "alias"])]
        search: Option<String>,
    },
    /// Show each watch, and how many open stories it matches
    List,
    /// End a watch
    Remove {
        /// Its name
        name: String,
    },
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        match self {
            Self::Add { name, aliases, alias, search } => {
                let added = desk.add_watch(Watch { name, aliases: [aliases, alias].concat(), search })?;
                output::message(format_args!("Watching {}. Open stories that match: {}.", added.watch.name, added.stories));
            }
            Self::List => printer.print_with(&desk.watches()?, |WatchStatus { watch, stories }| {
                json!({"name": watch.name, "stories": stories, "aliases": watch.aliases.join(", "), "search": watch.search})
            })?,
            Self::Remove { name } => {
                desk.remove_watch(&name)?;
                output::message(format_args!("No longer watching {name}."));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
