//! The output layer of masked language modelling, which shares the word embeddings. Its matrices are too large
//! for candle's graph, so its gradients are worked out by hand: fused on the CPU, and in tensors on a GPU.

use candle_core::{D, DType, Result, Tensor};

use crate::gpu;
use crate::heads::ops::{flat, log_softmax};
use crate::weights::leaf;

pub(super) trait Decoder {
    /// One over the vocabulary, for each state.
    type Distributions;
    /// A mean over the states, with its gradient.
    type Loss;

    fn predict(&self, states: &Tensor, bias: &Tensor) -> Result<Self::Distributions>;
    fn cross_entropy(own: &Self::Distributions, targets: &[u32], weight: f32) -> Result<Self::Loss>;
    /// `weight` times KL(`fixed` ‖ `own`).
    fn divergence(own: Self::Distributions, fixed: &Self::Distributions, weight: f32) -> Result<Self::Loss>;
    fn value(loss: &Self::Loss) -> Result<f32>;
    /// The gradient of the states. With `totals`, those of the backbone's host parameters and of the bias are added up.
    fn backward(&self, states: &Tensor, loss: &Self::Loss, totals: Option<[&mut [f32]; 2]>)
    -> Result<Tensor>;
}

impl Decoder for kernels::Decoder {
    type Distributions = kernels::Distributions;
    type Loss = kernels::Loss;

    fn predict(&self, states: &Tensor, bias: &Tensor) -> Result<Self::Distributions> {
        Ok(self.predict(&flat(states)?, &flat(bias)?))
    }

    fn cross_entropy(own: &Self::Distributions, targets: &[u32], weight: f32) -> Result<Self::Loss> {
        Ok(own.cross_entropy(targets, weight))
    }

    fn divergence(own: Self::Distributions, fixed: &Self::Distributions, weight: f32) -> Result<Self::Loss> {
        Ok(own.divergence_from(fixed, weight))
    }

    fn value(loss: &Self::Loss) -> Result<f32> {
        Ok(loss.value)
    }

    fn backward(
        &self,
        states: &Tensor,
        loss: &Self::Loss,
        totals: Option<[&mut [f32]; 2]>,
    ) -> Result<Tensor> {
        let width = states.dim(1)?;
        let totals = totals.map(|[backbone, bias]| (&mut backbone[..bias.len() * width], bias));
        leaf(self.backward(&flat(states)?, loss, totals), states.dims(), false)
    }
}

pub(super) struct OnGpu<'a> {
    encoder: &'a gpu::Encoder,
    embeddings: Tensor,
}

pub(super) struct GpuLoss {
    value: Tensor,
    d_logits: Tensor,
    /// Both are still to be multiplied by this.
    share: f64,
}

impl<'a> OnGpu<'a> {
    pub fn new(encoder: &'a gpu::Encoder) -> Result<Self> {
        let (pieces, width) = (encoder.shape.vocabulary, encoder.shape.hidden);
        let embeddings = encoder.parameters().narrow(0, 0, pieces * width)?.reshape((pieces, width))?;
        Ok(Self { encoder, embeddings: embeddings.to_dtype(encoder.products)? })
    }

    fn product(&self, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        let kind = self.encoder.products;
        left.to_dtype(kind)?.matmul(&right.to_dtype(kind)?)?.to_dtype(DType::F32)
    }
}

impl Decoder for OnGpu<'_> {
    /// Logarithms.
    type Distributions = Tensor;
    type Loss = GpuLoss;

    fn predict(&self, states: &Tensor, bias: &Tensor) -> Result<Tensor> {
        log_softmax(&self.product(&states.detach(), &self.embeddings.t()?)?.broadcast_add(&bias.detach())?)
    }

    fn cross_entropy(own: &Tensor, targets: &[u32], weight: f32) -> Result<GpuLoss> {
        let places = Tensor::from_slice(targets, (targets.len(), 1), own.device())?;
        let (right, d_logits) = (own.gather(&places, D::Minus1)?, own.exp()?);
        d_logits.scatter_add_set(&places, &right.affine(0.0, -1.0)?, D::Minus1)?;
        Ok(GpuLoss {
            value: right.sum_all()?.neg()?,
            d_logits,
            share: f64::from(weight) / targets.len() as f64,
        })
    }

    fn divergence(own: Tensor, fixed: &Tensor, weight: f32) -> Result<GpuLoss> {
        let probabilities = fixed.exp()?;
        Ok(GpuLoss {
            // Row by row first: candle gives each sum to one block of threads.
            value: ((fixed - &own)? * &probabilities)?.sum(D::Minus1)?.sum_all()?,
            d_logits: (own.exp()? - probabilities)?,
            share: f64::from(weight) / own.dim(0)? as f64,
        })
    }

    fn value(loss: &GpuLoss) -> Result<f32> {
        Ok(loss.value.to_scalar::<f32>()? * loss.share as f32)
    }

    fn backward(&self, states: &Tensor, loss: &GpuLoss, totals: Option<[&mut [f32]; 2]>) -> Result<Tensor> {
        let d_logits = loss.d_logits.to_dtype(self.encoder.products)?;
        if let Some([_, bias]) = totals {
            self.encoder.add_to_gradient(&(self.product(&d_logits.t()?, &states.detach())? * loss.share)?)?;
            let ones = Tensor::ones((1, states.dim(0)?), d_logits.dtype(), d_logits.device())?;
            kernels::add_scaled(bias, &flat(&self.product(&ones, &d_logits)?)?, loss.share as f32);
        }
        self.product(&d_logits, &self.embeddings)? * loss.share
    }
}
