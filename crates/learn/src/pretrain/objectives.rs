//! urlBERT's three objectives. Each adds its gradient and returns its weighted loss.
//!
//! Perturbations are added after the embedding layer, and passes that are compared share their dropout masks.

use candle_core::{D, Tensor};
use kernels::{
    Batch, Decoder, Distributions, Dropout, Encoder, Isa, Loss, Pass, Precision, Shape, States, Tape,
};
use rand::Rng;

use super::masking::Masked;
use crate::Result;
use crate::heads::Outputs;
use crate::heads::ops::{cross_entropy, flat, layer_norm, linear, product};
use crate::weights::{Leaves, Weights, leaf};

pub(crate) const DECODER_BIAS: &str = "cls.predictions.bias";
const TRANSFORM: &str = "cls.predictions.transform";
const TEMPERATURE: f64 = 0.1;

/// The layers between the encoder and the tied decoder, under the names of `BertForMaskedLM`.
pub(crate) fn declare_decoder(shape: &Shape, weights: &mut Weights) {
    weights.declare_linear(&format!("{TRANSFORM}.dense"), shape.hidden, shape.hidden);
    weights.declare(format!("{TRANSFORM}.LayerNorm.weight"), &[shape.hidden]);
    weights.declare(format!("{TRANSFORM}.LayerNorm.bias"), &[shape.hidden]);
    weights.declare(DECODER_BIAS, &[shape.vocabulary]);
}

/// The network, and where its gradients go.
pub(super) struct Objectives<'a> {
    pub encoder: &'a Encoder,
    pub heads: &'a Weights,
    pub precision: Precision,
    pub dropout: Dropout,
    /// The root mean square of a perturbation's components.
    pub epsilon: f32,
    pub tape: &'a mut Tape,
    pub encoder_gradient: &'a mut [f32],
    pub head_gradient: &'a mut [f32],
}

/// A forward pass up to the distributions of the masked tokens.
struct Guess {
    leaves: Leaves,
    outputs: Outputs,
    transformed: Tensor,
    states: Vec<f32>,
}

impl Objectives<'_> {
    /// Masked language modelling and, with a weight, virtual adversarial training.
    pub fn token_losses(
        &mut self,
        masked: &Masked,
        mlm: bool,
        vat: Option<f32>,
        generator: &mut impl Rng,
    ) -> Result<f32> {
        let (batch, decoder) = (&masked.batch, self.decoder());
        let (guess, clean) = self.guess(&decoder, batch, None)?;
        let mut total = 0.0;
        if mlm {
            let loss = clean.cross_entropy(&masked.targets);
            self.backward(&decoder, batch, &guess, &loss, true)?;
            total += loss.value;
        }
        if let Some(weight) = vat {
            let noise = self.random_perturbation(batch, generator);
            total += self.adversarial_loss(&decoder, batch, &clean, &noise, weight)?;
        }
        Ok(total)
    }

    fn adversarial_loss(
        &mut self,
        decoder: &Decoder,
        batch: &Batch,
        clean: &Distributions,
        noise: &[f32],
        weight: f32,
    ) -> Result<f32> {
        let adversarial = self.ascend(decoder, batch, clean, noise)?;
        let (guess, moved) = self.guess(decoder, batch, Some(&adversarial))?;
        let loss = moved.divergence_from(clean, weight);
        self.backward(decoder, batch, &guess, &loss, true)?;
        Ok(loss.value)
    }

    fn decoder(&self) -> Decoder {
        let Shape { vocabulary, hidden, .. } = *self.encoder.shape();
        Decoder::new(
            &self.encoder.parameters()[..vocabulary * hidden],
            hidden,
            self.precision,
            Isa::current(),
        )
    }

    /// Random signs. A probe as long as the final perturbation stays clear of bf16's rounding.
    fn random_perturbation(&self, batch: &Batch, generator: &mut impl Rng) -> Vec<f32> {
        let mut noise = vec![0.0; batch.ids().len() * self.encoder.shape().hidden];
        for run in noise.chunks_mut(64) {
            let signs: u64 = generator.random();
            (0..).zip(run).for_each(|(bit, value)| {
                *value = if signs >> bit & 1 == 1 { self.epsilon } else { -self.epsilon }
            });
        }
        noise
    }

    /// One step of ascent from `noise`: the direction in which the divergence grows fastest, at each token's radius.
    fn ascend(
        &mut self,
        decoder: &Decoder,
        batch: &Batch,
        clean: &Distributions,
        noise: &[f32],
    ) -> Result<Vec<f32>> {
        let (guess, probed) = self.guess(decoder, batch, Some(noise))?;
        let mut direction =
            self.backward(decoder, batch, &guess, &probed.divergence_from(clean, 1.0), false)?;
        let width = self.encoder.shape().hidden;
        for token in direction.chunks_exact_mut(width) {
            let scale =
                self.epsilon * (width as f32 / kernels::dot(token, token).max(1e-36)).sqrt().min(1e18);
            token.iter_mut().for_each(|value| *value *= scale);
        }
        Ok(direction)
    }

    fn guess(
        &mut self,
        decoder: &Decoder,
        batch: &Batch,
        perturbation: Option<&[f32]>,
    ) -> Result<(Guess, Distributions)> {
        let (leaves, outputs) = (self.heads.leaves(true)?, self.forward(batch, perturbation)?);
        let activated = linear(&leaves, &format!("{TRANSFORM}.dense"), &outputs.tokens)?.gelu_erf()?;
        let norm = |part| leaves.get(&format!("{TRANSFORM}.LayerNorm.{part}"));
        let transformed = layer_norm(norm("weight"), norm("bias"), &activated, self.encoder.shape().epsilon)?;
        let states = flat(&transformed)?;
        let distributions = decoder.predict(&states, &flat(leaves.get(DECODER_BIAS))?);
        Ok((Guess { leaves, outputs, transformed, states }, distributions))
    }

    fn forward(&mut self, batch: &Batch, perturbation: Option<&[f32]>) -> Result<Outputs> {
        let states = self.encoder.forward(batch, Pass { dropout: self.dropout, perturbation }, self.tape);
        Ok(Outputs::new(states, batch.sequences(), self.encoder.shape(), true)?)
    }

    /// Returns the gradient of the embedding layer's output. Only a pass that `learns` adds the parameters'.
    fn backward(
        &mut self,
        decoder: &Decoder,
        batch: &Batch,
        guess: &Guess,
        loss: &Loss,
        learns: bool,
    ) -> Result<Vec<f32>> {
        let Shape { vocabulary, hidden, .. } = *self.encoder.shape();
        let bias = self.heads.find(DECODER_BIAS).expect("the decoder was declared").range.clone();
        let tied = learns
            .then(|| (&mut self.encoder_gradient[..vocabulary * hidden], &mut self.head_gradient[bias]));
        let slope = leaf(decoder.backward(&guess.states, loss, tied), guess.transformed.dims(), false)?;
        let gradients = (&guess.transformed * slope)?.backward()?;
        if learns {
            guess.leaves.add_gradients(&gradients, self.head_gradient)?;
        }
        Ok(self.pass_down(batch, &guess.outputs.gradient(&gradients)?, learns))
    }

    fn pass_down(&mut self, batch: &Batch, d_states: &States, learns: bool) -> Vec<f32> {
        self.encoder.backward(batch, self.tape, d_states, learns.then_some(self.encoder_gradient))
    }

    /// The contrastive task: two dropout views of each sequence, each moved by FGSM, under NT-Xent.
    pub fn contrastive_loss(&mut self, batch: &Batch, weight: f32) -> Result<f32> {
        let views = two_views(batch);
        let perturbation = self.fast_gradient_sign(&views)?;
        Ok(self.contrast(&views, Some(&perturbation), weight, true)?.0)
    }

    fn fast_gradient_sign(&mut self, views: &Batch) -> Result<Vec<f32>> {
        let (_, slopes) = self.contrast(views, None, 1.0, false)?;
        Ok(slopes.into_iter().map(|slope| self.epsilon.copysign(slope)).collect())
    }

    fn contrast(
        &mut self,
        views: &Batch,
        perturbation: Option<&[f32]>,
        weight: f32,
        learns: bool,
    ) -> Result<(f32, Vec<f32>)> {
        let outputs = self.forward(views, perturbation)?;
        let last_cls = outputs.cls.narrow(1, self.encoder.shape().layers - 1, 1)?.squeeze(1)?;
        let loss = (nt_xent(&last_cls)? * f64::from(weight))?;
        let d_states = outputs.gradient(&loss.backward()?)?;
        Ok((loss.to_scalar()?, self.pass_down(views, &d_states, learns)))
    }
}

/// The sequences twice over. Masks depend on a token's place in its batch, so the two halves get different ones.
fn two_views(batch: &Batch) -> Batch {
    let mut views = Batch::default();
    (0..2 * batch.sequences())
        .for_each(|view| views.push(&batch.ids()[batch.tokens_of(view % batch.sequences())], []));
    views
}

/// Each row must pick its partner in the other half from among all other rows, by cosine similarity.
fn nt_xent(vectors: &Tensor) -> candle_core::Result<Tensor> {
    let count = vectors.dim(0)?;
    let units = vectors.broadcast_div(&vectors.sqr()?.sum_keepdim(D::Minus1)?.sqrt()?)?;
    let itself = (Tensor::eye(count, vectors.dtype(), vectors.device())? * 1e4)?;
    let partners =
        (0..count * count).map(|cell| f32::from(cell % count == (cell / count + count / 2) % count));
    cross_entropy(&((product(&units, &units)? / TEMPERATURE)? - itself)?, partners.collect())
}

#[cfg(test)]
mod tests;
