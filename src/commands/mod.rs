//! The subcommands, grouped by the library that does their work.

mod assets;
mod desk;
mod filter;
mod learning;
mod links;
mod serve;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Links(links::Command),
    #[command(flatten)]
    Filter(filter::Command),
    #[command(flatten)]
    Desk(desk::Command),
    #[command(flatten)]
    Serve(serve::Command),
    #[command(flatten)]
    Learning(learning::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Assets(assets::Command),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Links(command) => command.run(global),
            Self::Filter(command) => command.run(global),
            Self::Desk(command) => command.run(global),
            Self::Serve(command) => command.run(global),
            Self::Learning(command) => command.run(global),
            Self::Completions { shell } => {
                // The generator panics on a closed pipe, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "threatsift", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Assets(command) => command.run(),
        }
    }
}
