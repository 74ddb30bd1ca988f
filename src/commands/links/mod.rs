use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _global: &Global) -> Result<ExitCode> {
        match self {}
    }
}
