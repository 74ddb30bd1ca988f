//! Where a run's model goes.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use learn::{Callbacks, Checkpoints, Destination, Model, Ranks, Storage};

/// Where a run's model goes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// The folder for the model. Until it is done, the run's state is in DIR.checkpoint.
    pub out: PathBuf,
    /// Seconds between checkpoints; the same command, run again, resumes from the last.
    pub checkpoint_every: u64,
}

impl Default for Output {
    fn default() -> Self {
        Self { out: PathBuf::new(), checkpoint_every: 60 }
    }
}

impl Output {
    /// Checks the folder, runs `train`, and saves what it gives. Under `mpirun`, only the leader gets callbacks, and
    /// gets the model.
    pub(crate) fn produce(
        &self,
        callbacks: &mut dyn Callbacks,
        train: impl FnOnce(&Checkpoints, &mut dyn Callbacks) -> Result<Model>,
    ) -> Result<Option<Model>> {
        let every = Duration::from_secs(self.checkpoint_every);
        Ranks::together(|| {
            if !Ranks::current().leads() {
                return train(&Checkpoints { path: self.out.clone(), every }, &mut ()).map(|_| None);
            }
            let destination = Destination::new(&self.out)?;
            let model = train(&Checkpoints { path: destination.checkpoint(), every }, callbacks)?;
            model.save(&destination, Storage::Full)?;
            callbacks.note(&format!("wrote {}", self.out.display()));
            Ok(Some(model))
        })
    }
}
