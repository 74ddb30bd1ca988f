//! The fused encoder on an NVIDIA GPU: cuBLAS for the products, and our own kernels for all that lies between them.
//! Tensors are candle's, so that heads and losses are written once for every device.

mod backward;
mod forward;
mod launch;

use std::ops::Range;

use candle_core::{DType, Device, Result, Tensor};

pub use self::forward::Tape;
pub use self::launch::open;
use self::launch::{Gpu, Grid};
use crate::encoder::Layout;
use crate::{AdamW, Shape};

/// The warps that sum a gradient's squares.
const NORM_WARPS: usize = 4096;

/// A BERT encoder with its embeddings, in bf16 over f32 master weights.
pub struct Encoder {
    gpu: Gpu,
    shape: Shape,
    layout: Layout,
    parameters: Tensor,
    rounded: Tensor,
}

impl Encoder {
    /// Whether the kernels take this device and shape: every usual BERT up to BERT-large.
    pub fn takes(device: &Device, shape: &Shape) -> bool {
        device.is_cuda()
            && [32, 64].map(|width| width * shape.heads).contains(&shape.hidden)
            && shape.hidden <= 1024
            && shape.intermediate.is_multiple_of(8)
    }

    /// Shares `parameters`, which are flat and f32. Only [`Self::update`] may change them from now on.
    pub fn new(shape: Shape, parameters: &Tensor) -> Result<Self> {
        assert!(Self::takes(parameters.device(), &shape));
        let gpu = Gpu::new(parameters.device())?;
        let parameters = gpu.flat(parameters, shape.parameter_count())?;
        let rounded = parameters.to_dtype(DType::BF16)?;
        Ok(Self { gpu, shape, layout: shape.layout(), parameters, rounded })
    }

    /// The sum of a gradient's squares.
    pub fn squared_norm(&self, gradient: &Tensor) -> Result<f64> {
        let (count, totals) = (self.parameters.elem_count(), self.gpu.buffer(&[NORM_WARPS], DType::F32)?);
        // SAFETY: `flat` checked the count, and there is a total for each warp.
        unsafe {
            self.gpu.launch(
                "sum_squares",
                Grid::warps(NORM_WARPS),
                &[&count, &self.gpu.flat(gradient, count)?, &totals],
            )
        }?;
        Ok(totals.to_vec1::<f32>()?.into_iter().map(f64::from).sum())
    }

    /// Updates the parameters and `moments` (the first, then the second), and zeroes the gradient.
    pub fn update(&mut self, adamw: &AdamW, gradient: &Tensor, moments: &Tensor) -> Result<()> {
        let count = self.parameters.elem_count();
        let [shrink, step_size, correction] = adamw.factors();
        // SAFETY: `flat` checked the gradient and the moments against the count of the parameters.
        unsafe {
            self.gpu.launch(
                "adamw",
                Grid::cells(count),
                &[
                    &count,
                    &self.parameters,
                    &self.rounded,
                    &self.gpu.flat(gradient, count)?,
                    &self.gpu.flat(moments, 2 * count)?,
                    &adamw.gradient_scale,
                    &AdamW::FIRST_DECAY,
                    &AdamW::SECOND_DECAY,
                    &shrink,
                    &step_size,
                    &correction,
                    &AdamW::EPSILON,
                ],
            )
        }
    }
}

fn part(flat: &Tensor, range: &Range<usize>) -> Result<Tensor> {
    flat.narrow(0, range.start, range.len())
}
