//! The masked language model's output layer, which shares the word embeddings, with its two losses.

use rayon::prelude::*;

use crate::product::{Packed, Start, multiply_on_all_threads};
use crate::vector::{add_scaled, exp, largest, sum, sum_pairs};
use crate::{Isa, Matrix, Precision};

/// The entries of the bias whose gradient one task sums.
const BIAS_SHARE: usize = 2048;

/// The word embeddings, packed for the products of one training step.
pub struct Decoder {
    isa: Isa,
    precision: Precision,
    width: usize,
    forward: Packed,
    backward: Packed,
}

/// A distribution over the vocabulary for each state.
pub struct Distributions {
    isa: Isa,
    vocabulary: usize,
    logarithms: Vec<f32>,
    probabilities: Vec<f32>,
}

/// A loss, averaged over the states, and its gradient with respect to the logits.
pub struct Loss {
    /// The loss.
    pub value: f32,
    d_logits: Vec<f32>,
}

impl Decoder {
    /// `embeddings` is vocabulary × `width`.
    pub fn new(embeddings: &[f32], width: usize, precision: Precision, isa: Isa) -> Self {
        let embeddings = Matrix::new(embeddings, width);
        let (forward, backward) = rayon::join(
            || Packed::of(embeddings.t(), isa, precision),
            || Packed::of(embeddings, isa, precision),
        );
        Self { isa, precision, width, forward, backward }
    }

    /// The softmax of each state's logits.
    pub fn predict(&self, states: &[f32], bias: &[f32]) -> Distributions {
        let (isa, vocabulary) = (self.isa, bias.len());
        let mut logarithms = vec![0.0; states.len() / self.width * vocabulary];
        multiply_on_all_threads(
            Matrix::new(states, self.width),
            &self.forward,
            Start::Bias(bias),
            &mut logarithms,
        );
        let mut probabilities = vec![0.0; logarithms.len()];
        let rows = logarithms.par_chunks_mut(vocabulary).zip(probabilities.par_chunks_mut(vocabulary));
        rows.for_each(|(logits, shares)| {
            isa.run(
                #[inline(always)]
                || {
                    let top = largest(logits, |logit| logit);
                    shares.iter_mut().zip(&*logits).for_each(|(share, logit)| *share = exp(logit - top));
                    let total = sum(shares);
                    let (shift, scale) = (top + total.ln(), 1.0 / total);
                    for (share, logit) in shares.iter_mut().zip(logits) {
                        (*share, *logit) = (*share * scale, *logit - shift);
                    }
                },
            );
        });
        Distributions { isa, vocabulary, logarithms, probabilities }
    }

    /// The gradient of the states. Those of the embeddings and the bias are added to `parameters`, if given.
    pub fn backward(
        &self,
        states: &[f32],
        loss: &Loss,
        parameters: Option<(&mut [f32], &mut [f32])>,
    ) -> Vec<f32> {
        let vocabulary = loss.d_logits.len() / (states.len() / self.width);
        let d_logits = Matrix::new(&loss.d_logits, vocabulary);
        if let Some((d_embeddings, d_bias)) = parameters {
            let states = Packed::of(Matrix::new(states, self.width), self.isa, self.precision);
            multiply_on_all_threads(d_logits.t(), &states, Start::Output, d_embeddings);
            d_bias.par_chunks_mut(BIAS_SHARE).enumerate().for_each(|(share, d_bias)| {
                for row in loss.d_logits.chunks_exact(vocabulary) {
                    add_scaled(d_bias, &row[share * BIAS_SHARE..], 1.0);
                }
            });
        }
        let mut d_states = vec![0.0; states.len()];
        multiply_on_all_threads(d_logits, &self.backward, Start::Zero, &mut d_states);
        d_states
    }
}

impl Distributions {
    /// `weight` times the cross-entropy with one right word piece for each state.
    pub fn cross_entropy(&self, targets: &[u32], weight: f32) -> Loss {
        let share = weight / targets.len() as f32;
        let mut loss = Loss {
            value: 0.0,
            d_logits: self.probabilities.par_iter().map(|probability| probability * share).collect(),
        };
        for (row, &target) in targets.iter().enumerate() {
            let at = row * self.vocabulary + target as usize;
            loss.value -= self.logarithms[at] * share;
            loss.d_logits[at] -= share;
        }
        loss
    }

    /// `weight` times KL(`fixed` ‖ these).
    pub fn divergence_from(self, fixed: &Self, weight: f32) -> Loss {
        let Self { isa, vocabulary, mut logarithms, probabilities: mut d_logits } = self;
        let share = weight / (d_logits.len() / vocabulary) as f32;
        let own = logarithms.par_chunks_mut(vocabulary).zip(d_logits.par_chunks_mut(vocabulary));
        let fixed = fixed.logarithms.par_chunks(vocabulary).zip(fixed.probabilities.par_chunks(vocabulary));
        let losses = own.zip(fixed).map(|((logarithms, d_logits), (fixed_logarithms, fixed))| {
            isa.run(
                #[inline(always)]
                || {
                    d_logits
                        .iter_mut()
                        .zip(fixed)
                        .for_each(|(d_logit, fixed)| *d_logit = (*d_logit - fixed) * share);
                    add_scaled(logarithms, fixed_logarithms, -1.0);
                    -share * sum_pairs(fixed, logarithms, |probability, gap| probability * gap)
                },
            )
        });
        Loss { value: losses.collect::<Vec<f32>>().iter().sum(), d_logits }
    }
}
