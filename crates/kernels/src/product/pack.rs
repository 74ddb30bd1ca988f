//! Laying out the operands in the order in which the register tile reads them.

use bytemuck::cast_slice_mut;

use super::encoding::{Encoding, Precision};
use super::matrix::Matrix;
use crate::Isa;
use crate::isa::with_simd;
use crate::simd::{LANES, Simd, Strided, Vector};
use crate::vector::grow;

/// A right operand, cut into panels as wide as a tile. Within a panel, each step along the summed dimension is one run of vectors.
pub(crate) struct Packed {
    pub(super) isa: Isa,
    pub(super) encoding: Encoding,
    pub(super) depth: usize,
    pub(super) columns: usize,
    pub(super) vectors: Vec<Vector>,
    /// Encoded lines of the matrix, on their way to the panels.
    lines: Vec<Vector>,
}

impl Packed {
    pub fn new(isa: Isa, precision: Precision) -> Self {
        let encoding = Encoding::new(isa, precision);
        Self { isa, encoding, depth: 0, columns: 0, vectors: Vec::new(), lines: Vec::new() }
    }

    /// Whether it was made for these instructions and this precision.
    pub fn suits(&self, isa: Isa, precision: Precision) -> bool {
        self.isa == isa && self.encoding == Encoding::new(isa, precision)
    }

    pub fn of(matrix: Matrix, isa: Isa, precision: Precision) -> Self {
        let mut packed = Self::new(isa, precision);
        packed.set(matrix);
        packed
    }

    /// Widens the product to whole vectors, which are stored faster. The added columns hold no meaning.
    pub fn pad(&mut self) {
        self.columns = self.columns.next_multiple_of(LANES);
    }

    #[inline(always)]
    pub(super) fn steps(&self) -> usize {
        self.encoding.steps(self.depth)
    }

    /// Packs `matrix`, reusing the memory. Columns past its last hold stale words, whose products are never stored.
    pub fn set(&mut self, matrix: Matrix) {
        (self.depth, self.columns) = (matrix.rows, matrix.columns);
        with_simd!(self.isa, |simd| simd.run(
            #[inline(always)]
            || self.pack(simd, matrix)
        ));
    }

    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, matrix: Matrix) {
        let (steps, width, across) = (self.steps(), S::TILE_VECTORS, matrix.columns.div_ceil(LANES));
        let Self { encoding, vectors, lines, .. } = self;
        grow(vectors, across.next_multiple_of(width) * steps);
        let place = |vector: usize, step: usize| (vector / width * steps + step) * width + vector % width;
        if !matrix.transposed {
            grow(lines, across);
            for step in 0..steps {
                encode_step(matrix, *encoding, step, cast_slice_mut(lines));
                for (vector, &words) in lines[..across].iter().enumerate() {
                    vectors[place(vector, step)] = words;
                }
            }
            return;
        }
        // The stored lines run along the summed dimension, so they are turned in squares.
        let squares = steps.div_ceil(LANES);
        grow(lines, LANES * squares);
        for vector in 0..across {
            for (column, line) in
                (vector * LANES..matrix.columns).zip(lines.chunks_exact_mut(squares).take(LANES))
            {
                encoding.encode_line(matrix.line(column), cast_slice_mut(line));
            }
            for index in 0..squares {
                for (step, &words) in (index * LANES..steps).zip(&simd.transposed(&lines[index..], squares)) {
                    vectors[place(vector, step)] = words;
                }
            }
        }
    }
}

/// Encodes the one or two stored lines that make a step along the summed dimension.
#[inline(always)]
fn encode_step(matrix: Matrix, encoding: Encoding, step: usize, words: &mut [u32]) {
    let row = step * encoding.values_per_word();
    encoding.encode_across(matrix.line(row), (row + 1 < matrix.rows).then(|| matrix.line(row + 1)), words);
}

/// The words of a left operand: its own values if they need no change, or else a copy in `scratch`.
pub(super) fn encode_left<'a>(
    matrix: Matrix<'a>,
    right: &Packed,
    scratch: &'a mut Vec<Vector>,
) -> Strided<'a, u32> {
    let (encoding, steps) = (right.encoding, right.steps());
    if encoding == Encoding::F32 && !matrix.transposed {
        return Strided {
            items: bytemuck::cast_slice(matrix.values),
            line_stride: matrix.stride,
            step_stride: 1,
        };
    }
    let (lines, words_in_line) = if matrix.transposed { (steps, matrix.rows) } else { (matrix.rows, steps) };
    // An odd number of cache lines between stored lines keeps a tile's words out of each other's cache sets.
    let stride = (words_in_line.div_ceil(LANES) | 1) * LANES;
    grow(scratch, lines * stride / LANES);
    let items: &mut [u32] = cast_slice_mut(scratch);
    right.isa.run(
        #[inline(always)]
        || {
            for (line, words) in items.chunks_exact_mut(stride).take(lines).enumerate() {
                match matrix.transposed {
                    true => encode_step(matrix.t(), encoding, line, words),
                    false => encoding.encode_line(matrix.line(line), words),
                }
            }
        },
    );
    let (line_stride, step_stride) = if matrix.transposed { (1, stride) } else { (stride, 1) };
    Strided { items, line_stride, step_stride }
}
