//! Copying a base model's encoder into one that may be smaller.

use kernels::{Shape, dot};

use crate::backbone::{self, WORD_EMBEDDINGS};
use crate::weights::Weights;
use crate::{Model, Result};

const UP: &str = "intermediate.dense.weight";
const UP_BIAS: &str = "intermediate.dense.bias";

/// Fills `weights`, which have `shape`. `pieces` gives the base's id of each word piece, if they differ.
pub(super) fn copy_encoder(
    base: &Model,
    pieces: Option<&[usize]>,
    shape: &Shape,
    weights: &mut Weights,
) -> Result<()> {
    let mut source = Weights {
        tensors: backbone::tensors(base.shape()),
        values: base.backbone.parameters()?.into_owned(),
    };
    for own in weights.tensors.clone() {
        let (target, theirs) = (weights.values_mut(&own.name), source.values_mut(&own.name));
        target.copy_from_slice(&theirs[..target.len()]);
    }
    let width = shape.hidden;
    if let Some(pieces) = pieces {
        pick(weights.values_mut(WORD_EMBEDDINGS), source.values_mut(WORD_EMBEDDINGS), pieces, width);
    }
    let (all, kept) = (base.shape().intermediate, shape.intermediate);
    for layer in (0..shape.layers).filter(|_| kept < all) {
        let [up, up_bias, down] =
            [UP, UP_BIAS, "output.dense.weight"].map(|name| format!("encoder.layer.{layer}.{name}"));
        let [inputs, biases, outputs] = [&up, &up_bias, &down].map(|name| source.values_mut(name).to_vec());
        let strength = |unit: usize| {
            let row = &inputs[unit * width..][..width];
            dot(row, row) * outputs[unit..].iter().step_by(all).map(|weight| weight * weight).sum::<f32>()
        };
        let mut ranked: Vec<(f32, usize)> = (0..all).map(|unit| (strength(unit), unit)).collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        let units: Vec<usize> = ranked[..kept].iter().map(|&(_, unit)| unit).collect();
        pick(weights.values_mut(&up), &inputs, &units, width);
        pick(weights.values_mut(&up_bias), &biases, &units, 1);
        for (target, row) in weights.values_mut(&down).chunks_exact_mut(kept).zip(outputs.chunks_exact(all)) {
            pick(target, row, &units, 1);
        }
    }
    Ok(())
}

fn pick(target: &mut [f32], source: &[f32], rows: &[usize], width: usize) {
    for (target, row) in target.chunks_exact_mut(width).zip(rows) {
        target.copy_from_slice(&source[row * width..][..width]);
    }
}
