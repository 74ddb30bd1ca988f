//! The subcommands, in the groups that `--help` shows.

pub mod check;
pub mod desk;
pub mod models;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Check(check::Command),
    #[command(flatten)]
    Desk(desk::Command),
    #[command(flatten)]
    Models(models::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Check(command) => command.run(global),
            Self::Desk(command) => command.run(global),
            Self::Models(command) => command.run(global),
            Self::Completions { shell } => {
                // The generator panics on a closed pipe, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::help::command(), "threatsift", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
