//! `threatsift url-data`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;
use crate::output::Printer;

#[derive(clap::Args)]
pub struct Args {
    /// The data folder, which holds urls/ and lists/
    #[arg(long, value_name = "DIR")]
    from: PathBuf,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        Printer::new(global.format).print(&links::prepare_training_data(&self.from, &self.out)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
