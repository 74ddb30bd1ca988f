//! A run's whole state in one safetensors file, which is replaced in one step.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use safetensors::SafeTensors;

use super::trainer::{State, Trainer};
use crate::backbone::Backbone;
use crate::model::store::{Outgoing, Stored, write_synced};
use crate::{Error, Ranks, Result};

const STATE: &str = "state";
const TENSORS: [&str; 6] = ["parameters", "best", "moments_0", "moments_1", "gpu_moments_0", "gpu_moments_1"];

impl Trainer<'_> {
    pub(super) fn save_checkpoint(&self, path: &Path) -> Result<()> {
        let on_gpu = |optimiser| {
            self.model.backbone.gpu().map_or(Ok(Vec::new()), |encoder| encoder.moments(optimiser))
        };
        let all =
            [&self.parameters()?, &self.best, &self.moments[0], &self.moments[1], &on_gpu(0)?, &on_gpu(1)?];
        let mut tensors = Outgoing::default();
        for (name, values) in TENSORS.into_iter().zip(all) {
            tensors.add(name.into(), &[values.len()], values);
        }
        let state = serde_json::to_string(&self.state).expect("the state is plain data");
        let bytes = tensors.to_bytes((STATE, &state), path)?;
        // One name, so that killed runs leave at most one such file.
        let staged = path.with_added_extension("part");
        write_synced(&staged, &bytes).and_then(|()| fs::rename(staged, path)).map_err(Error::io(path))
    }

    /// Only the leader reads the file, so the ranks need no shared disk.
    pub(super) fn resume(&mut self, path: &Path) -> Result<()> {
        let ranks = Ranks::current();
        let bytes = ranks.leaders(match ranks.leads().then(|| fs::read(path)).transpose() {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(Error::io(path))?.unwrap_or_default(),
        });
        if bytes.is_empty() {
            return Ok(());
        }
        let damaged =
            || Error::unusable(path.display(), "this checkpoint cannot be read; delete it to start again");
        let state = read_state(&bytes).ok_or_else(damaged)?;
        if state.fingerprint != self.state.fingerprint {
            self.callbacks
                .note(&format!("{} is from other data or settings; starting again", path.display()));
            return Ok(());
        }
        self.callbacks.note(&format!("resuming from step {}", state.step));
        let [parameters, best, first_optimiser, second_optimiser, on_gpu @ ..] =
            read_tensors(&bytes).ok_or_else(damaged)?;
        self.set_parameters(&parameters)?;
        if let Backbone::Gpu(encoder) = &mut self.model.backbone {
            on_gpu
                .into_iter()
                .enumerate()
                .try_for_each(|(optimiser, values)| encoder.set_moments(optimiser, values))?;
        }
        (self.state, self.best, self.moments) = (state, best, [first_optimiser, second_optimiser]);
        Ok(())
    }
}

fn read_state(bytes: &[u8]) -> Option<State> {
    let (_, header) = SafeTensors::read_metadata(bytes).ok()?;
    serde_json::from_str(header.metadata().as_ref()?.get(STATE)?).ok()
}

fn read_tensors(bytes: &[u8]) -> Option<[Vec<f32>; 6]> {
    let stored = Stored::parse([(STATE, bytes)]).ok()?;
    let tensors: Option<Vec<Vec<f32>>> = TENSORS.iter().map(|name| stored.floats(name).ok()).collect();
    tensors?.try_into().ok()
}
