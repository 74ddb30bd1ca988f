//! The register tile: the inner loop of every matrix product, in every precision.

use super::{Simd, Vector};
use crate::prefetch::prefetch_line;

/// The rows of a tile whose columns fill the registers.
pub(crate) const TILE_ROWS: usize = 6;

/// An operand of a tile: some lines, each with one item for every step along the summed dimension.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a, T> {
    pub items: &'a [T],
    pub line_stride: usize,
    pub step_stride: usize,
}

impl<T> Strided<'_, T> {
    /// Leaves out the first lines.
    #[inline(always)]
    pub fn skip(self, lines: usize) -> Self {
        Self { items: &self.items[lines * self.line_stride..], ..self }
    }

    /// The first item, once the last that will be read is known to exist.
    #[inline(always)]
    fn checked_start(&self, lines: usize, steps: usize) -> *const T {
        assert!((lines - 1) * self.line_stride + (steps - 1) * self.step_stride < self.items.len());
        self.items.as_ptr()
    }
}

/// Memory that later tiles will read, which this one asks for a little at each step.
#[derive(Clone, Copy)]
pub(crate) struct Prefetch {
    pub address: usize,
    pub bytes_per_step: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Operands<'a> {
    pub words: Strided<'a, u32>,
    pub vectors: Strided<'a, Vector>,
    pub steps: usize,
    pub prefetch: Option<Prefetch>,
}

/// Multiplies `ROWS` lines of words by `VECTORS` lines of vectors, and writes the sums to `output[vector][row]`.
///
/// The sums of a row begin at its `start`. `add_product` takes a sum, a vector, and a word in every lane.
#[inline(always)]
pub(crate) fn tile<const ROWS: usize, const VECTORS: usize, S: Simd>(
    simd: S,
    start: [u32; ROWS],
    Operands { words, vectors, steps, prefetch }: Operands,
    add_product: impl Fn(S, Vector, Vector, Vector) -> Vector,
    output: &mut [[Vector; ROWS]],
) {
    assert!(steps > 0);
    let (first_word, first_vector) =
        (words.checked_start(ROWS, steps), vectors.checked_start(VECTORS, steps));
    let mut sums = [[Vector::ZERO; ROWS]; VECTORS];
    for sums in &mut sums {
        for (sum, &start) in sums.iter_mut().zip(&start) {
            *sum = simd.splat_word(start);
        }
    }
    for step in 0..steps {
        if let Some(Prefetch { address, bytes_per_step }) = prefetch {
            prefetch_line(address + step * bytes_per_step);
        }
        let mut column = [Vector::ZERO; VECTORS];
        for (line, vector) in column.iter_mut().enumerate() {
            // SAFETY: `checked_start` covered every line and step.
            *vector =
                unsafe { first_vector.add(line * vectors.line_stride + step * vectors.step_stride).read() };
        }
        for row in 0..ROWS {
            // SAFETY: as above.
            let word = unsafe { first_word.add(row * words.line_stride + step * words.step_stride).read() };
            let word = simd.splat_word(word);
            for (sums, &vector) in sums.iter_mut().zip(&column) {
                sums[row] = add_product(simd, sums[row], vector, word);
            }
        }
    }
    for (output, sums) in output[..VECTORS].iter_mut().zip(&sums) {
        for (output, &sum) in output.iter_mut().zip(sums) {
            *output = sum;
        }
    }
}
