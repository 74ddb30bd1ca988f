//! A run's whole state in one safetensors file, which is replaced in one step.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use safetensors::SafeTensors;

use super::trainer::{State, Trainer};
use crate::model::store::{Outgoing, Stored, write_synced};
use crate::{Error, Result};

const STATE: &str = "state";
const TENSORS: [&str; 4] = ["parameters", "best", "moments_0", "moments_1"];

impl Trainer<'_> {
    pub(super) fn save_checkpoint(&self, path: &Path) -> Result<()> {
        let (parameters, mut tensors) = (self.parameters(), Outgoing::default());
        for (name, values) in
            TENSORS.into_iter().zip([&parameters, &self.best, &self.moments[0], &self.moments[1]])
        {
            tensors.add(name.into(), &[values.len()], values);
        }
        let state = serde_json::to_string(&self.state).expect("the state is plain data");
        let bytes = tensors.to_bytes((STATE, &state), path)?;
        // One name, so that killed runs leave at most one such file.
        let staged = path.with_added_extension("part");
        write_synced(&staged, &bytes).and_then(|()| fs::rename(staged, path)).map_err(Error::io(path))
    }

    pub(super) fn resume(&mut self, path: &Path) -> Result<()> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            other => other.map_err(Error::io(path))?,
        };
        let Some((state, tensors)) = parse(&bytes) else {
            return Err(Error::unusable(
                path.display(),
                "this checkpoint cannot be read; delete it to start again",
            ));
        };
        if state.fingerprint != self.state.fingerprint {
            self.watcher.note(&format!("{} is from other data or settings; starting again", path.display()));
            return Ok(());
        }
        self.watcher.note(&format!("resuming from step {}", state.step));
        let [parameters, best, first_optimiser, second_optimiser] = tensors;
        self.set_parameters(&parameters);
        (self.state, self.best, self.moments) = (state, best, [first_optimiser, second_optimiser]);
        Ok(())
    }
}

fn parse(bytes: &[u8]) -> Option<(State, [Vec<f32>; 4])> {
    let (_, header) = SafeTensors::read_metadata(bytes).ok()?;
    let state = serde_json::from_str(header.metadata().as_ref()?.get(STATE)?).ok()?;
    let stored = Stored::parse([(STATE, bytes)]).ok()?;
    let tensors: Option<Vec<Vec<f32>>> = TENSORS.iter().map(|name| stored.floats(name).ok()).collect();
    Some((state, tensors?.try_into().ok()?))
}
