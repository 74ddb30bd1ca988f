//! Tensor operations that candle lacks, or gets wrong.

use candle_core::{CpuStorage, CustomOp2, D, Layout, Result, Shape, Tensor};
use kernels::{Dropout, Isa, Matrix, Precision, Site};

use crate::weights::{Leaves, leaf};

/// The layer `name` applied to each row of `input`.
pub(crate) fn linear(leaves: &Leaves, name: &str, input: &Tensor) -> Result<Tensor> {
    product(input, leaves.get(&format!("{name}.weight")))?.broadcast_add(leaves.get(&format!("{name}.bias")))
}

/// `left` times the transpose of `right`. On the CPU, unlike in candle's product, a row's bits do not depend on
/// the other rows or on the number of threads.
pub(crate) fn product(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    if !left.device().is_cpu() {
        return left.contiguous()?.matmul(&right.t()?);
    }
    left.contiguous()?.apply_op2(&right.contiguous()?, Product)
}

/// Candle's takes one value at a time, which shows when scoring short inputs.
pub(super) fn tanh(input: &Tensor) -> Result<Tensor> {
    if input.track_op() || !input.device().is_cpu() {
        return input.tanh();
    }
    let mut values = flat(input)?;
    kernels::apply_tanh(&mut values);
    leaf(values, input.dims(), false)
}

struct Product;

impl CustomOp2 for Product {
    fn name(&self) -> &'static str {
        "product"
    }

    fn cpu_fwd(
        &self,
        left: &CpuStorage,
        left_layout: &Layout,
        right: &CpuStorage,
        right_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let ((rows, depth), (columns, _)) = (left_layout.shape().dims2()?, right_layout.shape().dims2()?);
        let (left, right) = (values(left, left_layout)?, values(right, right_layout)?);
        let output = multiply(Matrix::new(left, depth), Matrix::new(right, depth).t());
        Ok((CpuStorage::F32(output), (rows, columns).into()))
    }

    fn bwd(
        &self,
        left: &Tensor,
        right: &Tensor,
        _: &Tensor,
        d_output: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (columns, depth) = right.dims2()?;
        let d_output = flat(d_output)?;
        let d_output = Matrix::new(&d_output, columns);
        let d_left = multiply(d_output, Matrix::new(&flat(right)?, depth));
        let d_right = multiply(d_output.t(), Matrix::new(&flat(left)?, depth));
        Ok((Some(leaf(d_left, left.dims(), false)?), Some(leaf(d_right, right.dims(), false)?)))
    }
}

pub(super) fn multiply(left: Matrix, right: Matrix) -> Vec<f32> {
    kernels::matmul(left, right, Precision::F32, Isa::current())
}

/// The values of a contiguous tensor.
pub(super) fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    Ok(&storage.as_slice::<f32>()?[layout.start_offset()..][..layout.shape().elem_count()])
}

pub(crate) fn flat(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.flatten_all()?.to_vec1()
}

/// Over the last dimension. The maximum is detached because candle gives each of tied maxima the whole gradient.
pub(crate) fn log_softmax(logits: &Tensor) -> Result<Tensor> {
    let shifted = logits.broadcast_sub(&logits.max_keepdim(D::Minus1)?.detach())?;
    shifted.broadcast_sub(&shifted.exp()?.sum_keepdim(D::Minus1)?.log()?)
}

/// The mean cross-entropy of each row of `logits` with a row of `targets`, weighted by that row's sum.
pub(crate) fn cross_entropy(logits: &Tensor, targets: Vec<f32>) -> Result<Tensor> {
    let total: f32 = targets.iter().sum();
    (log_softmax(logits)? * Tensor::from_vec(targets, logits.dims(), logits.device())?)?.sum_all()?
        / f64::from(-total)
}

/// Over the last dimension, from operations that pass a gradient, which candle's own layer norm does not.
pub(crate) fn layer_norm(gain: &Tensor, shift: &Tensor, input: &Tensor, epsilon: f32) -> Result<Tensor> {
    let centred = input.broadcast_sub(&input.mean_keepdim(D::Minus1)?)?;
    let deviation = (centred.sqr()?.mean_keepdim(D::Minus1)? + f64::from(epsilon))?.sqrt()?;
    centred.broadcast_div(&deviation)?.broadcast_mul(gain)?.broadcast_add(shift)
}

/// Applies the fused encoder's seeded mask to a matrix with one row for each of `tokens`.
pub(crate) fn drop_out(input: &Tensor, dropout: Dropout, site: Site, tokens: &[usize]) -> Result<Tensor> {
    if dropout.hidden == 0.0 {
        return Ok(input.clone());
    }
    let mut mask = vec![1.0; input.elem_count()];
    dropout.apply_to_rows(Isa::current(), site, tokens, &mut mask);
    input * Tensor::from_vec(mask, input.dims(), input.device())?
}
