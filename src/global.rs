//! The options that every command takes.

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use desk::Desk;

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
    #[arg(long, global = true, default_value = "cpu", ignore_case = true)]
    pub device: learn::Device,

    /// A model folder to use in place of the built-in model
    #[arg(long, global = true, value_name = "DIR")]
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

    pub fn start_processors(&self) -> Result<()> {
        kernels::Isa::requested()?;
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
        }
        Ok(self.device.choose()?)
    }
}
