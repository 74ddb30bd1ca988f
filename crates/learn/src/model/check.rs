//! Holding a GPU's encoder to the CPU's.

use candle_core::{DType, Tensor};
use kernels::{Batch, Dropout, Encoder, Isa, Precision};
use rand::Rng;

use super::Model;
use crate::backbone::{Backbone, Tape};
use crate::heads::ops::flat;
use crate::train::trainer::generator;
use crate::{Error, Result};

/// Lengths on both sides of every size of tile.
const LENGTHS: [usize; 12] = [7, 2, 83, 16, 17, 33, 128, 65, 49, 31, 256, 3];
const DROPOUT: Dropout = Dropout { hidden: 0.1, attention: 0.1, seed: 5 };

/// How far one result of a GPU lies from the CPU's in f32.
#[derive(Debug, serde::Serialize)]
pub struct Gap {
    /// What was compared.
    pub of: String,
    /// The length of the difference, as a share of the CPU's result's.
    pub error: f32,
    /// The same for the CPU's own bf16, to show what rounding alone does to this model.
    pub cpu_bf16_error: f32,
}

impl Gap {
    /// Whether rounding explains it.
    pub fn is_acceptable(&self) -> bool {
        self.error < 0.02 + 4.0 * self.cpu_bf16_error
    }
}

impl Model {
    /// Takes a random batch forward and back, with dropout, on the chosen GPU and on the CPU. Of the parameters'
    /// gradients, each kind of tensor is one result.
    pub fn compare_with_cpu(&self) -> Result<Vec<Gap>> {
        if self.backbone.gpu().is_none() {
            return Err(Error::Settings("there is no GPU to check; name one with --device".into()));
        }
        let on_cpu = |precision| {
            let parameters = self.backbone.parameters()?.into_owned();
            let encoder = Encoder::for_training(*self.shape(), parameters, precision, Isa::current());
            results(&Backbone::Cpu(encoder.into()))
        };
        let (exact, rounded, actual) =
            (on_cpu(Precision::F32)?, on_cpu(Precision::Bf16)?, results(&self.backbone)?);
        let gaps =
            exact.into_iter().zip(rounded).zip(actual).map(|(((of, exact), (_, rounded)), (_, actual))| {
                Gap { of, error: error(&actual, &exact), cpu_bf16_error: error(&rounded, &exact) }
            });
        Ok(gaps.collect())
    }
}

fn error(actual: &[f32], expected: &[f32]) -> f32 {
    let mut difference = actual.to_vec();
    kernels::add_scaled(&mut difference, expected, -1.0);
    (kernels::squared_norm(&difference) / kernels::squared_norm(expected)).sqrt() as f32
}

fn results(backbone: &Backbone) -> candle_core::Result<Vec<(String, Vec<f32>)>> {
    let (shape, mut generator, mut batch) = (backbone.shape(), generator(0, "check", 0), Batch::default());
    for length in LENGTHS.map(|length| length.min(shape.positions)) {
        let ids: Vec<u32> = (0..length).map(|_| generator.random_range(0..shape.vocabulary as u32)).collect();
        batch.push(&ids, (0..length).filter(|_| length != 16 && generator.random_bool(0.3)));
    }
    let mut noise = |size: &[usize]| {
        let values = (0..size.iter().product()).map(|_| generator.random_range(-0.1_f32..0.1));
        Tensor::from_vec(values.collect(), size, backbone.device())
    };
    let (tape, perturbation) = (&mut Tape::default(), noise(&[batch.ids().len(), shape.hidden])?);
    let outputs = backbone.forward(&batch, DROPOUT, Some(&perturbation), tape)?;
    let mut weigh = |states: &Tensor| (states * noise(states.dims())?)?.sum_all();
    let gradients = (weigh(&outputs.cls)? + weigh(&outputs.tokens)?)?.backward()?;
    let mut gradient = vec![0.0; backbone.host_parameters().len()];
    let mut backward =
        |total| flat(&backbone.backward(&batch, tape, (&outputs, &gradients), total)?.to_dtype(DType::F32)?);
    let mut results = vec![
        ("scoring".to_owned(), flat(&backbone.encode(&batch)?.tokens)?),
        ("[CLS] states".to_owned(), flat(&outputs.cls)?),
        ("token states".to_owned(), flat(&outputs.tokens)?),
        ("gradient of the input".to_owned(), backward(None)?),
        ("gradient of the input, while learning".to_owned(), backward(Some(&mut gradient))?),
    ];
    let gradient = backbone.gpu().map_or(Ok(gradient), |encoder| flat(encoder.gradient()?))?;
    // A key's bias cannot change a softmax, so its gradient is rounding alone.
    for tensor in shape.tensors().into_iter().filter(|tensor| !tensor.name.ends_with("key.bias")) {
        let kind =
            tensor.name.trim_start_matches("encoder.layer.").trim_start_matches(|c: char| !c.is_alphabetic());
        let name = format!("gradient of {kind}");
        match results.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) => values.extend(&gradient[tensor.range]),
            None => results.push((name, gradient[tensor.range].to_vec())),
        }
    }
    Ok(results)
}

#[cfg(test)]
mod tests;
