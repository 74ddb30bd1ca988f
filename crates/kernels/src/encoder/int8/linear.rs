//! A linear layer in int8.

use super::strips::{Levels, PANEL};
use crate::simd::{Operands, Prefetch, Simd, Strided, TILE_ROWS, Vector, tile};
use crate::{dithered, quantise};

/// How far ahead the weights are asked for. Those of a whole model fit in no core's own cache.
const PREFETCH_BYTES: usize = 1536;

/// The weights and the bias of one output.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub levels: Vec<i8>,
    /// The size of a level.
    pub scale: f32,
    pub bias: f32,
}

impl Row {
    pub fn new(simd: impl Simd, weights: &[f32], bias: f32) -> Self {
        let mut levels = vec![0; weights.len()];
        let scale = simd.run(
            #[inline(always)]
            || quantise(&dithered(weights), &mut levels),
        );
        Self { levels, scale, bias }
    }

    /// Makes the output count in units of this size.
    pub fn divide(&mut self, unit: f32) {
        self.scale /= unit;
        self.bias /= unit;
    }
}

/// The outputs that one tile computes.
#[derive(Default)]
struct Block {
    /// Takes back what the offset of the tokens' levels adds to the sums.
    starts: [u32; TILE_ROWS],
    scales: [f32; TILE_ROWS],
    biases: [f32; TILE_ROWS],
}

pub(super) struct Linear {
    steps: usize,
    blocks: Vec<Block>,
    /// For each block and each step along the inputs, a word of each row. A product reads them once, in this order.
    words: Vec<[u32; TILE_ROWS]>,
}

impl Linear {
    pub fn new<S: Simd>(simd: S, rows: &[Row]) -> Self {
        let steps = rows[0].levels.len().div_ceil(S::LEVELS_PER_WORD);
        let mut words = vec![[0; TILE_ROWS]; rows.len().div_ceil(TILE_ROWS) * steps];
        let (mut blocks, mut line) = (Vec::new(), vec![0_u32; steps]);
        for (rows, words) in rows.chunks(TILE_ROWS).zip(words.chunks_exact_mut(steps)) {
            let mut block = Block::default();
            for (index, row) in rows.iter().enumerate() {
                let sum = simd.run(
                    #[inline(always)]
                    || encode::<S>(&row.levels, &mut line),
                );
                block.starts[index] = (-sum * i32::from(S::LEVEL_OFFSET)) as u32;
                (block.scales[index], block.biases[index]) = (row.scale, row.bias);
                words.iter_mut().zip(&line).for_each(|(words, &word)| words[index] = word);
            }
            blocks.push(block);
        }
        Self { steps, blocks, words }
    }

    /// Hands `emit` each strip's outputs, a tile at a time, with the index of the strip and that of the first output.
    /// Zeros follow the last output. Mark `emit` `#[inline(always)]`.
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        input: &Levels,
        mut emit: impl FnMut(usize, usize, [Vector; TILE_ROWS]),
    ) {
        let tokens = input.words.lines(0);
        simd.run(
            #[inline(always)]
            || {
                let mut sums = [[Vector::ZERO; TILE_ROWS]; PANEL];
                let sums = &mut sums[..input.scales.len()];
                for (index, (block, words)) in
                    self.blocks.iter().zip(self.words.chunks_exact(self.steps)).enumerate()
                {
                    let weights =
                        Strided { items: words.as_flattened(), line_stride: 1, step_stride: TILE_ROWS };
                    let address = words.as_ptr().addr() + PREFETCH_BYTES;
                    let prefetch = Some(Prefetch { address, bytes_per_step: size_of::<[u32; TILE_ROWS]>() });
                    for (part, sums) in sums.chunks_mut(S::TILE_VECTORS).enumerate() {
                        let vectors = tokens.skip(part * S::TILE_VECTORS);
                        multiply(
                            simd,
                            block.starts,
                            Operands { words: weights, vectors, steps: self.steps, prefetch },
                            sums,
                        );
                    }
                    for (strip, (sums, &token_scales)) in sums.iter().zip(&input.scales).enumerate() {
                        let mut outputs = *sums;
                        for (row, output) in outputs.iter_mut().enumerate() {
                            let product = simd.mul(simd.to_floats(*output), token_scales);
                            *output = simd.mul_add(
                                product,
                                simd.splat(block.scales[row]),
                                simd.splat(block.biases[row]),
                            );
                        }
                        emit(strip, index * TILE_ROWS, outputs);
                    }
                }
            },
        );
    }
}

/// Writes the levels as words, and returns their sum.
#[inline(always)]
fn encode<S: Simd>(levels: &[i8], words: &mut [u32]) -> i32 {
    words.fill(0);
    if S::LEVELS_PER_WORD == 4 {
        bytemuck::cast_slice_mut(words)[..levels.len()].copy_from_slice(levels);
    } else {
        let halves: &mut [i16] = bytemuck::cast_slice_mut(words);
        halves.iter_mut().zip(levels).for_each(|(half, &level)| *half = level.into());
    }
    levels.iter().map(|&level| i32::from(level)).sum()
}

/// One tile, as wide as `sums`.
#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    starts: [u32; TILE_ROWS],
    operands: Operands,
    sums: &mut [[Vector; TILE_ROWS]],
) {
    match sums.len().min(S::TILE_VECTORS) {
        1 => tile::<TILE_ROWS, 1, _>(simd, starts, operands, S::dot_levels, sums),
        2 => tile::<TILE_ROWS, 2, _>(simd, starts, operands, S::dot_levels, sums),
        3 => tile::<TILE_ROWS, 3, _>(simd, starts, operands, S::dot_levels, sums),
        _ => tile::<TILE_ROWS, 4, _>(simd, starts, operands, S::dot_levels, sums),
    }
}
