//! urlBERT's three objectives. Each adds its gradient and returns its weighted loss.
//!
//! Perturbations are added after the embedding layer, and passes that are compared share their dropout masks.

use candle_core::backprop::GradStore;
use candle_core::{DType, Result, Tensor};
use kernels::{Batch, Dropout, Isa, Precision, Shape};
use rand::Rng;

use super::decoder::{Decoder, OnGpu};
use super::masking::Masked;
use crate::backbone::{Backbone, Tape};
use crate::heads::Outputs;
use crate::heads::ops::{cross_entropy, layer_norm, linear, product};
use crate::weights::{Leaves, Weights};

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
    pub backbone: &'a Backbone,
    pub heads: &'a Weights,
    pub precision: Precision,
    pub dropout: Dropout,
    /// The root mean square of a perturbation's components.
    pub epsilon: f32,
    /// Without it, the losses are only measured.
    pub learns: bool,
    pub tape: &'a mut Tape,
    pub backbone_gradient: &'a mut [f32],
    pub head_gradient: &'a mut [f32],
}

/// The weights of masked language modelling and of virtual adversarial training. A task of weight 0 is left out.
#[derive(Clone, Copy)]
pub(super) struct TokenWeights {
    pub mlm: f32,
    pub vat: f32,
}

/// A forward pass up to the states that the decoder reads.
struct DecoderInput {
    outputs: Outputs,
    transformed: Tensor,
}

/// The layers above the encoder, for the passes of one step.
struct Top<D> {
    leaves: Leaves,
    decoder: D,
}

impl Objectives<'_> {
    /// The losses of masked language modelling and of virtual adversarial training.
    pub fn token_losses(
        &mut self,
        masked: &Masked,
        weights: TokenWeights,
        generator: &mut impl Rng,
    ) -> Result<[f32; 2]> {
        match self.backbone.gpu() {
            Some(encoder) => {
                self.token_losses_with(&self.top(OnGpu::new(encoder)?)?, masked, weights, generator)
            }
            None => self.token_losses_with(&self.top(self.fused_decoder())?, masked, weights, generator),
        }
    }

    fn top<D>(&self, decoder: D) -> Result<Top<D>> {
        Ok(Top { leaves: self.heads.leaves(self.backbone.device(), true)?, decoder })
    }

    fn fused_decoder(&self) -> kernels::Decoder {
        let Shape { vocabulary, hidden, .. } = *self.backbone.shape();
        let embeddings = &self.backbone.host_parameters()[..vocabulary * hidden];
        kernels::Decoder::new(embeddings, hidden, self.precision, Isa::current())
    }

    fn token_losses_with<D: Decoder>(
        &mut self,
        top: &Top<D>,
        Masked { batch, targets }: &Masked,
        TokenWeights { mlm, vat }: TokenWeights,
        generator: &mut impl Rng,
    ) -> Result<[f32; 2]> {
        let (forward, clean) = self.forward(top, batch, None)?;
        let mut losses = [0.0; 2];
        if mlm > 0.0 {
            let loss = D::cross_entropy(&clean, targets, mlm)?;
            losses[0] = self.learn(top, batch, &forward, &loss)?;
        }
        if vat > 0.0 {
            let noise = self.random_perturbation(batch, generator)?;
            losses[1] = self.adversarial_loss(top, batch, &clean, &noise, vat)?;
        }
        Ok(losses)
    }

    fn adversarial_loss<D: Decoder>(
        &mut self,
        top: &Top<D>,
        batch: &Batch,
        clean: &D::Distributions,
        noise: &Tensor,
        weight: f32,
    ) -> Result<f32> {
        let adversarial = self.ascend(top, batch, clean, noise)?;
        let (forward, moved) = self.forward(top, batch, Some(&adversarial))?;
        let loss = D::divergence(moved, clean, weight)?;
        self.learn(top, batch, &forward, &loss)
    }

    /// Adds a loss's gradient, and returns its value.
    fn learn<D: Decoder>(
        &mut self,
        top: &Top<D>,
        batch: &Batch,
        forward: &DecoderInput,
        loss: &D::Loss,
    ) -> Result<f32> {
        if self.learns {
            self.backward(top, batch, forward, loss, true)?;
        }
        D::value(loss)
    }

    /// Random signs, eight from each byte. A probe as long as the final perturbation stays clear of bf16's rounding.
    fn random_perturbation(&self, batch: &Batch, generator: &mut impl Rng) -> Result<Tensor> {
        let (rows, width, device) = (batch.ids().len(), self.backbone.shape().hidden, self.backbone.device());
        let signed = |byte: u32| {
            [0, 1, 2, 3, 4, 5, 6, 7].map(|bit| [-self.epsilon, self.epsilon][byte as usize >> bit & 1])
        };
        let patterns = Tensor::from_vec((0..256).flat_map(signed).collect(), (256, 8), device)?;
        let mut bytes = vec![0_u8; (rows * width).div_ceil(8)];
        generator.fill_bytes(&mut bytes);
        // As an index, candle takes the byte 255 for padding.
        let signs = patterns.index_select(&Tensor::new(bytes, device)?.to_dtype(DType::U32)?, 0)?;
        signs.flatten_all()?.narrow(0, 0, rows * width)?.reshape((rows, width))
    }

    /// One step of ascent from `noise`: the direction in which the divergence grows fastest, at each token's radius.
    fn ascend<D: Decoder>(
        &mut self,
        top: &Top<D>,
        batch: &Batch,
        clean: &D::Distributions,
        noise: &Tensor,
    ) -> Result<Tensor> {
        let (forward, probed) = self.forward(top, batch, Some(noise))?;
        let direction = self.backward(top, batch, &forward, &D::divergence(probed, clean, 1.0)?, false)?;
        let direction = direction.to_dtype(DType::F32)?;
        let sizes = (direction.sqr()?.mean_keepdim(1)? + 1e-36)?.sqrt()?;
        direction.broadcast_div(&(sizes / f64::from(self.epsilon))?)
    }

    fn forward<D: Decoder>(
        &mut self,
        Top { leaves, decoder }: &Top<D>,
        batch: &Batch,
        perturbation: Option<&Tensor>,
    ) -> Result<(DecoderInput, D::Distributions)> {
        let outputs = self.backbone.forward(batch, self.dropout, perturbation, self.tape)?;
        let activated = linear(leaves, &format!("{TRANSFORM}.dense"), &outputs.tokens)?.gelu_erf()?;
        let norm = |part| leaves.get(&format!("{TRANSFORM}.LayerNorm.{part}"));
        let transformed =
            layer_norm(norm("weight"), norm("bias"), &activated, self.backbone.shape().epsilon)?;
        let distributions = decoder.predict(&transformed, leaves.get(DECODER_BIAS))?;
        Ok((DecoderInput { outputs, transformed }, distributions))
    }

    /// Returns the gradient of the embedding layer's output. Only a pass that `learns` adds the parameters'.
    fn backward<D: Decoder>(
        &mut self,
        top: &Top<D>,
        batch: &Batch,
        forward: &DecoderInput,
        loss: &D::Loss,
        learns: bool,
    ) -> Result<Tensor> {
        let bias = self.heads.find(DECODER_BIAS).expect("the decoder was declared").range.clone();
        let totals = learns.then(|| [&mut *self.backbone_gradient, &mut self.head_gradient[bias]]);
        let gradients =
            (&forward.transformed * top.decoder.backward(&forward.transformed, loss, totals)?)?.backward()?;
        let d_embedded = self.pass_down(batch, (&forward.outputs, &gradients), learns)?;
        if learns {
            top.leaves.add_gradients(&gradients, self.head_gradient)?;
        }
        Ok(d_embedded)
    }

    fn pass_down(
        &mut self,
        batch: &Batch,
        d_outputs: (&Outputs, &GradStore),
        learns: bool,
    ) -> Result<Tensor> {
        self.backbone.backward(batch, self.tape, d_outputs, learns.then_some(self.backbone_gradient))
    }

    /// The contrastive task: two dropout views of each sequence, each moved by FGSM, under NT-Xent.
    pub fn contrastive_loss(&mut self, batch: &Batch, weight: f32) -> Result<f32> {
        let views = two_views(batch);
        let perturbation = self.fast_gradient_sign(&views)?;
        self.contrast(&views, Some(&perturbation), weight, self.learns)?.0.to_scalar()
    }

    fn fast_gradient_sign(&mut self, views: &Batch) -> Result<Tensor> {
        let (d_embedded, epsilon) = (self.contrast(views, None, 1.0, false)?.1, f64::from(self.epsilon));
        d_embedded.ge(&d_embedded.zeros_like()?)?.to_dtype(DType::F32)?.affine(2.0 * epsilon, -epsilon)
    }

    /// The loss, and the gradient of the embedding layer's output.
    fn contrast(
        &mut self,
        views: &Batch,
        perturbation: Option<&Tensor>,
        weight: f32,
        learns: bool,
    ) -> Result<(Tensor, Tensor)> {
        let outputs = self.backbone.forward(views, self.dropout, perturbation, self.tape)?;
        let last_cls = outputs.cls.narrow(1, self.backbone.shape().layers - 1, 1)?.squeeze(1)?;
        let loss = (nt_xent(&last_cls)? * f64::from(weight))?;
        let d_embedded = self.pass_down(views, (&outputs, &loss.backward()?), learns)?;
        Ok((loss, d_embedded))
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
fn nt_xent(vectors: &Tensor) -> Result<Tensor> {
    let count = vectors.dim(0)?;
    let units = vectors.broadcast_div(&vectors.sqr()?.sum_keepdim(1)?.sqrt()?)?;
    let itself = (Tensor::eye(count, vectors.dtype(), vectors.device())? * 1e4)?;
    let partners =
        (0..count * count).map(|cell| f32::from(cell % count == (cell / count + count / 2) % count));
    cross_entropy(&((product(&units, &units)? / TEMPERATURE)? - itself)?, partners.collect())
}

#[cfg(test)]
mod tests;
