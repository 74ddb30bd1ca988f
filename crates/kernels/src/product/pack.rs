//! Laying out the operands in the order in which the register tile reads them.

use super::encoding::{Encoding, Precision};
use super::matrix::Matrix;
use super::tile::Left;
use crate::Isa;
use crate::vector::LANES;

const CACHE_LINE_WORDS: usize = 16;
/// The side of the squares in which words are transposed.
const BLOCK: usize = 16;

/// A right operand, cut into panels of columns. Within a panel, each step along the summed dimension is one run of words.
pub(crate) struct Packed {
    pub(super) isa: Isa,
    pub(super) encoding: Encoding,
    pub(super) depth: usize,
    pub(super) columns: usize,
    pub(super) panel_width: usize,
    /// For int8, each column's scale, and what the left operand's offset adds to its sums.
    pub(super) scales: Vec<f32>,
    pub(super) excess: Vec<i32>,
    storage: Vec<u32>,
    line: Vec<u32>,
}

impl Packed {
    pub fn new(isa: Isa, precision: Precision) -> Self {
        Self {
            isa,
            encoding: Encoding::new(isa, precision),
            depth: 0,
            columns: 0,
            panel_width: super::tile::panel_width(isa),
            scales: Vec::new(),
            excess: Vec::new(),
            storage: Vec::new(),
            line: Vec::new(),
        }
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

    pub(super) fn steps(&self) -> usize {
        self.depth.div_ceil(self.encoding.values_per_word())
    }

    pub(super) fn words(&self) -> &[u32] {
        &self.storage[self.alignment_gap()..]
    }

    fn alignment_gap(&self) -> usize {
        self.storage.as_ptr().align_offset(CACHE_LINE_WORDS * size_of::<u32>())
    }

    /// Packs `matrix`, reusing the memory. Columns past its last hold stale words, whose products are never stored.
    pub fn set(&mut self, matrix: Matrix) {
        (self.depth, self.columns) = (matrix.rows, matrix.columns);
        let (steps, width, encoding) = (self.steps(), self.panel_width, self.encoding);
        let padded_columns = matrix.columns.next_multiple_of(width);
        grow(&mut self.storage, padded_columns * steps + CACHE_LINE_WORDS);
        grow(&mut self.scales, padded_columns);
        grow(&mut self.excess, padded_columns);
        let (isa, gap) = (self.isa, self.alignment_gap());
        let Self { storage, line, scales, excess, .. } = self;
        let words = &mut storage[gap..];
        isa.run(
            #[inline(always)]
            || {
                if !matrix.transposed {
                    return match width {
                        16 => pack_across::<16>(matrix, encoding, line, words),
                        _ => pack_across::<64>(matrix, encoding, line, words),
                    };
                }
                let padded_steps = steps.next_multiple_of(BLOCK);
                grow(line, BLOCK * padded_steps);
                for first in (0..matrix.columns).step_by(BLOCK) {
                    for (column, line) in
                        (first..matrix.columns).zip(line.chunks_exact_mut(padded_steps).take(BLOCK))
                    {
                        scales[column] = encoding.encode_weights(matrix.line(column), &mut line[..steps]);
                        if encoding.left_offset() != 0 {
                            let levels = bytemuck::cast_slice::<u32, i8>(&line[..steps])
                                .iter()
                                .map(|&level| i32::from(level));
                            excess[column] = levels.sum::<i32>() * i32::from(encoding.left_offset());
                        }
                    }
                    let panel = &mut words[first / width * width * steps + first % width..];
                    for step in (0..steps).step_by(BLOCK) {
                        let mut block = [[0; BLOCK]; BLOCK];
                        for (column, run) in block.iter_mut().enumerate() {
                            run.copy_from_slice(&line[column * padded_steps + step..][..BLOCK]);
                        }
                        for (step, run) in (step..steps).zip(&transposed(isa, block)) {
                            panel[step * width..][..BLOCK].copy_from_slice(run);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn transposed(isa: Isa, block: [[u32; BLOCK]; BLOCK]) -> [[u32; BLOCK]; BLOCK] {
    match isa.0 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: an `Isa` exists only for instructions that the processor has.
        crate::isa::Kind::Avx512 { .. } => unsafe { super::x86::transposed(block) },
        _ => std::array::from_fn(|row| std::array::from_fn(|column| block[column][row])),
    }
}

/// Packs a matrix whose stored lines run across the panels.
#[inline(always)]
fn pack_across<const WIDTH: usize>(
    matrix: Matrix,
    encoding: Encoding,
    line: &mut Vec<u32>,
    words: &mut [u32],
) {
    let steps = matrix.rows.div_ceil(encoding.values_per_word());
    let (runs, _) = words.as_chunks_mut::<WIDTH>();
    grow(line, matrix.columns.next_multiple_of(WIDTH));
    for step in 0..steps {
        encode_step(matrix, encoding, step, line);
        for (panel, run) in
            line.as_chunks::<WIDTH>().0.iter().take(matrix.columns.div_ceil(WIDTH)).enumerate()
        {
            runs[panel * steps + step] = *run;
        }
    }
}

/// Encodes the one or two stored lines that make a step along the summed dimension.
#[inline(always)]
fn encode_step(matrix: Matrix, encoding: Encoding, step: usize, words: &mut [u32]) {
    let row = step * encoding.values_per_word();
    encoding.encode_across(matrix.line(row), (row + 1 < matrix.rows).then(|| matrix.line(row + 1)), words);
}

/// Memory in which a thread encodes left operands.
#[derive(Default)]
pub(super) struct LeftScratch {
    words: Vec<u32>,
    scales: Vec<f32>,
}

impl LeftScratch {
    pub fn encode<'a>(&'a mut self, matrix: Matrix<'a>, right: &Packed) -> Left<'a> {
        let (encoding, steps, rows) = (right.encoding, right.steps(), matrix.rows);
        let by_rows = |words, row_stride, scales| Left { words, rows, row_stride, step_stride: 1, scales };
        if encoding == Encoding::F32 && !matrix.transposed {
            return by_rows(bytemuck::cast_slice(matrix.values), matrix.stride, &[]);
        }
        // An odd number of cache lines between steps keeps a tile's words out of each other's cache sets.
        let step_stride = (rows.div_ceil(CACHE_LINE_WORDS) | 1) * CACHE_LINE_WORDS;
        grow(&mut self.words, step_stride * steps);
        grow(&mut self.scales, rows);
        let Self { words, scales } = self;
        right.isa.run(
            #[inline(always)]
            || {
                if matrix.transposed {
                    for (step, words) in words.chunks_exact_mut(step_stride).take(steps).enumerate() {
                        encode_step(matrix.t(), encoding, step, words);
                    }
                    return;
                }
                for (row, (words, scale)) in
                    words.chunks_exact_mut(steps).zip(&mut scales[..rows]).enumerate()
                {
                    *scale = encoding.encode_line(matrix.line(row), encoding.left_offset(), words);
                }
            },
        );
        if matrix.transposed {
            Left { words, rows, row_stride: 1, step_stride, scales }
        } else {
            by_rows(words, steps, scales)
        }
    }
}

fn grow<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
}
