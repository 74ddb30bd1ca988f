//! A 1-D convolution with its maximum over each sequence, as one operation. Only the winning position has a
//! gradient, so the backward pass costs a small part of the forward one.

use std::ops::Range;
use std::sync::OnceLock;

use candle_core::{CpuStorage, CustomOp2, Layout, Result, Shape, Tensor};
use kernels::{Isa, Matrix, add_scaled};

use super::ops::{flat, multiply, product, values};
use crate::weights::leaf;

/// For each sequence and filter, the largest response. `filters` is taps × filters × width, and `sequences`
/// are runs of the rows of `tokens`. A sequence shorter than a filter is padded with zeros.
pub(super) fn strongest_response(
    tokens: &Tensor,
    filters: &Tensor,
    sequences: &[Range<usize>],
) -> Result<Tensor> {
    if !tokens.device().is_cpu() {
        return in_tensors(tokens, filters, sequences);
    }
    tokens
        .contiguous()?
        .apply_op2(filters, Convolution { sequences: sequences.to_vec(), winners: OnceLock::new() })
}

/// The same on any device.
pub(super) fn in_tensors(tokens: &Tensor, filters: &Tensor, sequences: &[Range<usize>]) -> Result<Tensor> {
    let ((taps, count, _), zeros) = (filters.dims3()?, tokens.dim(0)?);
    let last_start = |rows: &Range<usize>| rows.start + rows.len().saturating_sub(taps);
    let places = sequences.iter().map(|rows| last_start(rows) - rows.start + 1).max().unwrap_or(0);
    // Spare places repeat a sequence's last.
    let starts = sequences.iter().flat_map(|rows| (rows.start..).take(places).map(move |at| (at, rows)));
    let rows = starts.flat_map(|(start, rows)| {
        (start.min(last_start(rows))..).take(taps).map(|row| if row < rows.end { row } else { zeros } as u32)
    });
    let rows = Tensor::from_iter(rows, tokens.device())?;
    let windows =
        tokens.pad_with_zeros(0, 0, 1)?.index_select(&rows, 0)?.reshape((sequences.len() * places, ()))?;
    let responses = product(&windows, &filters.transpose(0, 1)?.reshape((count, ()))?)?;
    let responses = responses.reshape((sequences.len(), places, count))?;
    responses.gather(&responses.argmax_keepdim(1)?.detach(), 1)?.squeeze(1)
}

struct Convolution {
    sequences: Vec<Range<usize>>,
    /// The row at which each response starts.
    winners: OnceLock<Vec<u32>>,
}

impl CustomOp2 for Convolution {
    fn name(&self) -> &'static str {
        "convolution"
    }

    fn cpu_fwd(
        &self,
        tokens: &CpuStorage,
        token_layout: &Layout,
        filters: &CpuStorage,
        filter_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (taps, count, width) = filter_layout.shape().dims3()?;
        let (tokens, filters) = (values(tokens, token_layout)?, values(filters, filter_layout)?);
        let parts = multiply(Matrix::new(tokens, width), Matrix::new(filters, width).t());
        let mut best = vec![f32::NEG_INFINITY; self.sequences.len() * count];
        let (mut winners, mut response) = (vec![0; best.len()], vec![0.0; count]);
        let outputs = best.chunks_exact_mut(count).zip(winners.chunks_exact_mut(count));
        Isa::current().run(
            #[inline(always)]
            || {
                for (rows, (best, winners)) in self.sequences.iter().zip(outputs) {
                    for start in rows.start..=rows.start + rows.len().saturating_sub(taps) {
                        response.fill(0.0);
                        for (tap, row) in (start..rows.end).take(taps).enumerate() {
                            add_scaled(&mut response, &parts[(row * taps + tap) * count..][..count], 1.0);
                        }
                        for ((best, winner), &response) in best.iter_mut().zip(&mut *winners).zip(&response) {
                            (*best, *winner) =
                                if response > *best { (response, start as u32) } else { (*best, *winner) };
                        }
                    }
                }
            },
        );
        self.winners.get_or_init(|| winners);
        Ok((CpuStorage::F32(best), (self.sequences.len(), count).into()))
    }

    fn bwd(
        &self,
        tokens: &Tensor,
        filters: &Tensor,
        _: &Tensor,
        d_output: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (taps, count, width) = filters.dims3()?;
        let (winners, d_output) = (self.winners.get().expect("the forward pass came first"), flat(d_output)?);
        // Both gradients pair a token's row with a filter's row: each is the other operand's row times the output's gradient.
        let gather = |source: &[f32], length: usize, into_tokens: bool| {
            let mut total = vec![0.0; length];
            Isa::current().run(
                #[inline(always)]
                || {
                    for (index, (&winner, &d_output)) in winners.iter().zip(&d_output).enumerate() {
                        let reach = if d_output == 0.0 { 0 } else { taps };
                        for (tap, row) in
                            (winner as usize..self.sequences[index / count].end).take(reach).enumerate()
                        {
                            let filter = tap * count + index % count;
                            let (to, from) = if into_tokens { (row, filter) } else { (filter, row) };
                            add_scaled(
                                &mut total[to * width..][..width],
                                &source[from * width..][..width],
                                d_output,
                            );
                        }
                    }
                },
            );
            total
        };
        let (token_values, filter_values) = (flat(tokens)?, flat(filters)?);
        let (d_tokens, d_filters) = rayon::join(
            || gather(&filter_values, token_values.len(), true),
            || gather(&token_values, filter_values.len(), false),
        );
        Ok((Some(leaf(d_tokens, tokens.dims(), false)?), Some(leaf(d_filters, filters.dims(), false)?)))
    }
}
