//! The options that every command takes.

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use desk::Desk;

use crate::choices;
use crate::output::Format;

/// The options that every command takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// How to print results [default: a table on a terminal, JSON Lines in a pipe]
    #[arg(long, global = true, ignore_case = true)]
    pub format: Option<Format>,

    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Where models run
    #[arg(long, global = true, default_value = "cpu", ignore_case = true, hide = true)]
    #[arg(value_parser = choices::device())]
    pub device: learn::Device,

    /// A model folder to use in place of the built-in model
    #[arg(long, global = true, value_name = "DIR", hide = true)]
    pub model: Option<PathBuf>,

    /// The folder that holds the settings, the database and your own models
    #[arg(long, global = true, value_name = "DIR", env = "THREATSIFT_HOME")]
    pub home: Option<PathBuf>,

    #[arg(skip)]
    desk: OnceCell<Option<Desk>>,
}

impl Global {
    /// The desk, for a command that works without one too.
    pub fn desk(&self) -> Result<Option<&Desk>> {
        let found = match self.desk.get() {
            Some(found) => found,
            None => Desk::find(self.home.as_deref()).map(|found| self.desk.get_or_init(|| found))?,
        };
        Ok(found.as_ref())
    }

    /// The desk's models, threshold, lists and marks. A `--home` with no desk may still hold lists.
    pub fn scan_config(&self) -> Result<scan::Config> {
        let of_desk = Desk::read_scan_config(self.home.as_deref())?;
        Ok(of_desk
            .unwrap_or_else(|| scan::Config { lists_folder: self.home.clone(), ..scan::Config::default() }))
    }

    pub fn start_processors(&self) -> Result<()> {
        kernels::Isa::requested()?;
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
        }
        Ok(self.device.choose()?)
    }
}
