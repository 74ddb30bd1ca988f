//! One product on one thread, cut into register tiles.

use super::{Packed, Start};
use crate::isa::with_simd;
use crate::simd::{LANES, Operands, Prefetch, Simd, Strided, TILE_ROWS, Vector, tile};

/// Rows of the left operand that meet every panel while they are still in the second-level cache.
const BLOCK_ROWS: usize = BLOCK_TILES * TILE_ROWS;
const BLOCK_TILES: usize = 16;

pub(super) struct Job<'a> {
    pub left: Strided<'a, u32>,
    pub rows: usize,
    pub right: &'a Packed,
    pub start: Start<'a>,
    pub output: &'a mut [f32],
    pub stride: usize,
}

/// Adds the product of two vectors to a third, which comes first.
trait AddProduct<S>: Fn(S, Vector, Vector, Vector) -> Vector + Copy {}

impl<S, F: Fn(S, Vector, Vector, Vector) -> Vector + Copy> AddProduct<S> for F {}

impl Job<'_> {
    pub fn run(self) {
        #[cfg(target_arch = "x86_64")]
        if let crate::isa::Kind::Avx512(simd, Some(bf16)) = self.right.isa.0
            && self.right.encoding == super::encoding::Encoding::Bf16Pairs
        {
            return bf16.enter(
                #[inline(always)]
                || {
                    self.all_tiles(
                        simd,
                        #[inline(always)]
                        |_, sums, left, right| bf16.dot_pairs(sums, left, right),
                    );
                },
            );
        }
        with_simd!(self.right.isa, |simd| simd.run(
            #[inline(always)]
            || self.all_tiles(
                simd,
                #[inline(always)]
                |_, sums, left, right| simd.mul_add(left, right, sums)
            )
        ));
    }

    #[inline(always)]
    fn all_tiles<S: Simd>(mut self, simd: S, add: impl AddProduct<S>) {
        let columns = self.right.columns;
        for block in (0..self.rows).step_by(BLOCK_ROWS) {
            for column in (0..columns).step_by(S::TILE_VECTORS * LANES) {
                for row in (block..self.rows.min(block + BLOCK_ROWS)).step_by(TILE_ROWS) {
                    match (columns - column).div_ceil(LANES).min(S::TILE_VECTORS) {
                        1 => self.any_height::<S, 1>(simd, add, row, column),
                        2 => self.any_height::<S, 2>(simd, add, row, column),
                        3 => self.any_height::<S, 3>(simd, add, row, column),
                        _ => self.any_height::<S, 4>(simd, add, row, column),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn any_height<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        add: impl AddProduct<S>,
        row: usize,
        column: usize,
    ) {
        // Saves compiling the tiles that this instruction set never takes.
        if const { VECTORS > S::TILE_VECTORS } {
            unreachable!();
        }
        match self.rows - row {
            1 => self.one_tile::<S, 1, VECTORS>(simd, add, row, column),
            2 => self.one_tile::<S, 2, VECTORS>(simd, add, row, column),
            3 => self.one_tile::<S, 3, VECTORS>(simd, add, row, column),
            4 => self.one_tile::<S, 4, VECTORS>(simd, add, row, column),
            5 => self.one_tile::<S, 5, VECTORS>(simd, add, row, column),
            _ => self.one_tile::<S, TILE_ROWS, VECTORS>(simd, add, row, column),
        }
    }

    #[inline(always)]
    fn one_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        add: impl AddProduct<S>,
        row: usize,
        column: usize,
    ) {
        let (steps, panels) = (self.right.steps(), &self.right.vectors);
        let vectors = Strided {
            items: &panels[column / LANES * steps..],
            line_stride: 1,
            step_stride: S::TILE_VECTORS,
        };
        // Between them, the tiles of a block ask for the next panel.
        let next = column + S::TILE_VECTORS * LANES;
        let next_panel = &panels[if next < self.right.columns { next / LANES * steps } else { 0 }..];
        let bytes_per_step = S::TILE_VECTORS * size_of::<Vector>() / BLOCK_TILES;
        let address = next_panel.as_ptr().addr() + row / TILE_ROWS % BLOCK_TILES * steps * bytes_per_step;
        let prefetch = Some(Prefetch { address, bytes_per_step });
        let mut sums = [[Vector::ZERO; ROWS]; VECTORS];
        tile::<ROWS, VECTORS, S>(
            simd,
            [0; ROWS],
            Operands { words: self.left.skip(row), vectors, steps, prefetch },
            add,
            &mut sums,
        );
        // Unless they pass through memory here, the compiler does not keep the sums in registers before.
        let sums = std::hint::black_box(&sums);
        for (sums, column) in sums.iter().zip((column..).step_by(LANES)) {
            if column + LANES > self.right.columns {
                return self.store_edge(sums, row, column);
            }
            for (row, &sum) in (row..).zip(sums) {
                let output = self.output[row * self.stride + column..].first_chunk_mut().expect("it fits");
                let start = match self.start {
                    Start::Zero => Vector::ZERO,
                    Start::Bias(bias) => Vector::of(*bias[column..].first_chunk().expect("it fits")),
                    Start::Output => Vector::of(*output),
                };
                *output = simd.add(sum, start).floats();
            }
        }
    }

    /// Stores the columns after the last whole vector.
    #[inline(never)]
    fn store_edge(&mut self, sums: &[Vector], row: usize, column: usize) {
        let count = self.right.columns - column;
        for (row, sums) in (row..).zip(sums) {
            let output = &mut self.output[row * self.stride + column..][..count];
            match self.start {
                Start::Zero => output.fill(0.0),
                Start::Bias(bias) => output.copy_from_slice(&bias[column..][..count]),
                Start::Output => {}
            }
            crate::add_scaled(output, &sums.floats(), 1.0);
        }
    }
}
