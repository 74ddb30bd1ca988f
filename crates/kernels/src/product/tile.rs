//! The register tile, written once for every instruction set and precision.

use super::{Packed, Start};
use crate::Isa;

pub(super) const TILE_ROWS: usize = 6;
/// Rows of the left operand that meet every panel while they are still in the second-level cache.
const BLOCK_ROWS: usize = 16 * TILE_ROWS;
const WIDEST_PANEL: usize = 64;

/// The columns of a panel: as many as the registers hold beside six rows.
pub(super) fn panel_width(isa: Isa) -> usize {
    match isa.0 {
        #[cfg(target_arch = "x86_64")]
        crate::isa::Kind::Avx512 { .. } => WIDEST_PANEL,
        _ => 16,
    }
}

/// One kind of multiply-add instruction.
pub(super) trait Multiplier {
    /// A register of 32-bit lanes, for which any bits are valid.
    type Vector: Copy;
    /// Whether the sums are i32 rather than f32.
    const INTEGER: bool;
    const LANES: usize = size_of::<Self::Vector>() / size_of::<u32>();

    /// Adds to each lane of `sums` the product of the word `left` with that lane of `right`.
    ///
    /// # Safety
    /// The processor must have the instruction.
    unsafe fn step(sums: Self::Vector, left: u32, right: Self::Vector) -> Self::Vector;
}

/// An encoded left operand.
pub(super) struct Left<'a> {
    pub words: &'a [u32],
    pub rows: usize,
    pub row_stride: usize,
    pub step_stride: usize,
    pub scales: &'a [f32],
}

pub(super) struct Job<'a> {
    pub left: Left<'a>,
    pub right: &'a Packed,
    pub start: Start<'a>,
    pub output: &'a mut [f32],
    pub stride: usize,
}

impl Job<'_> {
    /// # Safety
    /// The processor must have the multiplier's instruction.
    #[inline(always)]
    pub unsafe fn run<M: Multiplier>(mut self) {
        let (rows, columns, width) = (self.left.rows, self.right.columns, self.right.panel_width);
        let most_vectors = if M::LANES == 8 { 2 } else { 4 };
        assert_eq!(width, most_vectors * M::LANES);
        for block in (0..rows).step_by(BLOCK_ROWS) {
            for column in (0..columns).step_by(width) {
                for row in (block..rows.min(block + BLOCK_ROWS)).step_by(TILE_ROWS) {
                    // SAFETY: passed on from the caller.
                    unsafe {
                        match (columns - column).div_ceil(M::LANES).min(most_vectors) {
                            1 => self.any_height::<M, 1>(row, column),
                            2 => self.any_height::<M, 2>(row, column),
                            3 => self.any_height::<M, 3>(row, column),
                            _ => self.any_height::<M, 4>(row, column),
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn any_height<M: Multiplier, const VECTORS: usize>(&mut self, row: usize, column: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            match self.left.rows - row {
                1 => self.tile::<M, 1, VECTORS>(row, column),
                2 => self.tile::<M, 2, VECTORS>(row, column),
                3 => self.tile::<M, 3, VECTORS>(row, column),
                4 => self.tile::<M, 4, VECTORS>(row, column),
                5 => self.tile::<M, 5, VECTORS>(row, column),
                _ => self.tile::<M, TILE_ROWS, VECTORS>(row, column),
            }
        }
    }

    #[inline(always)]
    unsafe fn tile<M: Multiplier, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        row: usize,
        column: usize,
    ) {
        let Left { words, row_stride, step_stride, .. } = self.left;
        let (steps, width) = (self.right.steps(), self.right.panel_width);
        let left_length = (ROWS - 1) * row_stride + (steps - 1) * step_stride + 1;
        let left = words[row * row_stride..][..left_length].as_ptr();
        let right = self.right.words()[column * steps..][..steps * width].as_ptr();

        // SAFETY: any bits are a valid vector; the two slices above cover every read, since a panel is at least
        // `VECTORS` vectors wide; and the caller vouches for the instruction.
        let sums = unsafe {
            let mut sums = [[std::mem::zeroed::<M::Vector>(); VECTORS]; ROWS];
            for step in 0..steps {
                let right = right.add(step * width).cast::<[M::Vector; VECTORS]>().read_unaligned();
                for (row, sums) in sums.iter_mut().enumerate() {
                    let left = left.add(row * row_stride + step * step_stride).read();
                    for (sum, right) in sums.iter_mut().zip(right) {
                        *sum = M::step(*sum, left, right);
                    }
                }
            }
            sums
        };
        // The copy lets the loop above keep its sums in registers.
        let stored = std::hint::black_box(sums);
        let (whole, count) = (VECTORS * M::LANES, self.right.columns - column);
        for (row, sums) in (row..).zip(&stored) {
            // SAFETY: a vector is `LANES` plain 32-bit lanes.
            let sums = unsafe { std::slice::from_raw_parts(sums.as_ptr().cast::<u32>(), whole) };
            if whole <= count {
                self.store::<M>(sums, row, column);
            } else {
                self.store_edge::<M>(&sums[..count], row, column);
            }
        }
    }

    #[inline(never)]
    fn store_edge<M: Multiplier>(&mut self, sums: &[u32], row: usize, column: usize) {
        self.store::<M>(sums, row, column);
    }

    #[inline(always)]
    fn store<M: Multiplier>(&mut self, sums: &[u32], row: usize, column: usize) {
        let count = sums.len();
        let mut values = [0.0; WIDEST_PANEL];
        let values = &mut values[..count];
        if M::INTEGER {
            let row_scale = self.left.scales[row];
            let (scales, excess) =
                (&self.right.scales[column..][..count], &self.right.excess[column..][..count]);
            for lane in 0..count {
                values[lane] =
                    (sums[lane] as i32).wrapping_sub(excess[lane]) as f32 * (row_scale * scales[lane]);
            }
        } else {
            values.copy_from_slice(bytemuck::cast_slice(sums));
        }
        let output = &mut self.output[row * self.stride + column..][..count];
        match self.start {
            Start::Zero => {}
            Start::Bias(bias) => crate::add_scaled(values, &bias[column..][..count], 1.0),
            Start::Output => crate::add_scaled(values, output, 1.0),
        }
        output.copy_from_slice(values);
    }
}

/// Defines a [`Multiplier`] from its instruction.
macro_rules! multiplier {
    ($name:ident, $vector:ty, integer: $integer:literal, |$sums:ident, $left:ident, $right:ident| $step:expr) => {
        pub(super) struct $name;

        impl super::tile::Multiplier for $name {
            type Vector = $vector;
            const INTEGER: bool = $integer;

            #[inline(always)]
            #[allow(unused_unsafe, reason = "the portable multipliers need no special instruction")]
            unsafe fn step($sums: $vector, $left: u32, $right: $vector) -> $vector {
                // SAFETY: the caller vouches for the instruction.
                unsafe { $step }
            }
        }
    };
}
pub(super) use multiplier;
