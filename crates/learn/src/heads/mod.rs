//! The small layers above the encoder. They run in candle, which works out their gradients.

mod convolution;
pub(crate) mod ops;
mod pooling;
mod recurrence;
#[cfg(test)]
mod tests;

use candle_core::{Result, Tensor};
use kernels::{Shape, States};

pub use self::pooling::Pooling;
use crate::model::Manifest;
use crate::spans::tag_count;
use crate::weights::{Weights, leaf};

/// The layer that tags words.
pub(crate) const TAGGER: &str = "tagger";

/// The layer that answers a task. The first has the name that `transformers` looks for.
pub(crate) fn classifier(task: usize) -> String {
    if task == 0 { "classifier".to_owned() } else { format!("classifier_{task}") }
}

/// The parameters that a model needs above its encoder, as zeros.
pub(crate) fn declare(manifest: &Manifest, shape: &Shape) -> Weights {
    let mut weights = Weights::default();
    let width = manifest.pooling.declare(shape, &mut weights);
    for (index, task) in manifest.tasks.iter().enumerate() {
        weights.declare_linear(&classifier(index), width, task.classes.len());
    }
    if !manifest.spans.is_empty() {
        weights.declare_linear(TAGGER, shape.hidden, tag_count(manifest.spans.len()));
    }
    weights
}

/// An encoder's states as leaves of candle's graph.
pub(crate) struct Outputs {
    /// Sequences × layers × width.
    pub cls: Tensor,
    /// Wanted tokens × width.
    pub tokens: Tensor,
}

impl Outputs {
    pub fn new(states: States, sequences: usize, shape: &Shape, tracked: bool) -> Result<Self> {
        let tokens = states.tokens.len() / shape.hidden;
        Ok(Self {
            cls: leaf(states.cls, &[sequences, shape.layers, shape.hidden], tracked)?,
            tokens: leaf(states.tokens, &[tokens, shape.hidden], tracked)?,
        })
    }
}
