//! Where a run's model goes.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use learn::{Checkpoints, Destination, Model, Ranks, Storage, Watcher};

#[derive(clap::Args)]
pub(crate) struct Output {
    /// The folder for the model. Until it is done, the run's state is in DIR.checkpoint
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Seconds between checkpoints; the same command, run again, resumes from the last
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    checkpoint_every: u64,
}

impl Output {
    /// Checks the folder, runs `train`, and saves what it gives. Under `mpirun`, only the leader is watched, and
    /// gets the model.
    pub fn produce(
        &self,
        watcher: &mut dyn Watcher,
        train: impl FnOnce(&Checkpoints, &mut dyn Watcher) -> Result<Model>,
    ) -> Result<Option<Model>> {
        let every = Duration::from_secs(self.checkpoint_every);
        Ranks::together(|| {
            if !Ranks::current().leads() {
                return train(&Checkpoints { path: self.out.clone(), every }, &mut ()).map(|_| None);
            }
            let destination = Destination::new(&self.out)?;
            let model = train(&Checkpoints { path: destination.checkpoint(), every }, watcher)?;
            model.save(&destination, Storage::Full)?;
            watcher.note(&format!("wrote {}", self.out.display()));
            Ok(Some(model))
        })
    }
}
