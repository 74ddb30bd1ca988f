//! A random part of a corpus that fits in memory.

use std::path::PathBuf;

use rand::Rng;
use rand_pcg::Pcg64;

use super::read::read_inputs;
use crate::train::trainer::generator;
use crate::{Error, Kind, Result};

/// Enough to learn a vocabulary from.
const INPUTS: usize = 1_000_000;
const BYTES: usize = 128 << 20;

/// A reservoir: each input that it was offered is as likely as any other to be in it.
pub struct Sample {
    /// What it holds.
    pub inputs: Vec<String>,
    most_inputs: usize,
    free_bytes: usize,
    offered: usize,
    generator: Pcg64,
}

impl Sample {
    /// Room for enough inputs to learn a vocabulary from.
    pub fn new(seed: u64) -> Self {
        Self { free_bytes: BYTES, ..Self::of_size(INPUTS, seed) }
    }

    /// Room for this many inputs of any length.
    pub fn of_size(most_inputs: usize, seed: u64) -> Self {
        let generator = generator(seed, "sample", 0);
        Self { inputs: Vec::new(), most_inputs, free_bytes: usize::MAX, offered: 0, generator }
    }

    /// Draws from lists or tables. Without a `kind`, the first file's first lines decide. Bad rows go to `skip`.
    pub fn read(
        &mut self,
        files: &[PathBuf],
        kind: Option<Kind>,
        skip: &mut dyn FnMut(Error),
    ) -> Result<Kind> {
        read_inputs(files, kind, skip, |input| {
            self.offer(input);
            Ok(())
        })
    }

    pub(crate) fn offer(&mut self, input: String) {
        self.offered += 1;
        if self.inputs.len() < self.most_inputs && self.free_bytes > 0 {
            self.free_bytes = self.free_bytes.saturating_sub(input.len());
            self.inputs.push(input);
        } else if let Some(place) = self.inputs.get_mut(self.generator.random_range(0..self.offered)) {
            *place = input;
        }
    }
}
