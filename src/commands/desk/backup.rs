//! `backup` and `restore`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use desk::Desk;

use crate::output::{self, counted};

#[derive(clap::Args)]
pub struct Backup {
    /// The zip file to write; it holds the desk's secrets and inventory, and only you can read it
    file: PathBuf,
}

impl Backup {
    pub fn run(self, desk: &Desk) -> Result<ExitCode> {
        let files = counted(desk.backup(&self.file)?, "file");
        output::message(format_args!("Backed up {files} to {}.", self.file.display()));
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Restore {
    /// A file that `backup` wrote
    file: PathBuf,
}

impl Restore {
    pub fn run(self, home: Option<&Path>) -> Result<ExitCode> {
        let on_wait = || output::message("Waiting for a collection or a retraining to end.");
        let replaced = Desk::restore(home, &self.file, on_wait)?;
        output::message(format_args!("Restored the desk from {}.", self.file.display()));
        if let Some(replaced) = replaced {
            output::message(format_args!("The desk that it replaces is in {}.", replaced.display()));
            output::message(
                "A running server shows it now, and takes its settings and token at its next start.",
            );
        }
        Ok(ExitCode::SUCCESS)
    }
}
