//! Matrix products in f32, bf16 and int8.
//!
//! Both operands are encoded as 32-bit words, each holding one, two or four neighbours along the summed
//! dimension, so that one register tile serves every precision. A row of the result depends on its own row of the
//! left operand alone.

#[cfg(target_arch = "aarch64")]
mod arm;
mod dither;
mod encoding;
mod matrix;
mod pack;
mod portable;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::cell::RefCell;

use rayon::prelude::*;

pub use self::dither::dithered;
use self::encoding::Encoding;
pub use self::encoding::{Precision, quantise};
pub use self::matrix::Matrix;
use self::pack::LeftScratch;
pub(crate) use self::pack::Packed;
use self::tile::{Job, TILE_ROWS};
use crate::Isa;
use crate::isa::Kind;

/// What a product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Zero,
    Bias(&'a [f32]),
    Output,
}

/// Writes `start + left × right` to `output`, whose rows are `stride` apart, on the calling thread.
pub(crate) fn multiply(left: Matrix, right: &Packed, start: Start, output: &mut [f32], stride: usize) {
    thread_local!(static SCRATCH: RefCell<LeftScratch> = RefCell::default());
    assert_eq!(left.columns, right.depth, "the operands' inner sizes differ");
    if left.rows == 0 {
        return;
    }
    SCRATCH.with_borrow_mut(|scratch| {
        let job = Job { left: scratch.encode(left, right), right, start, output, stride };
        // SAFETY: an `Isa` exists only for instructions that the processor has, and each multiplier
        // is paired with the instruction set that it needs.
        unsafe {
            match (right.isa.0, right.encoding) {
                (Kind::Portable, Encoding::I16Pairs) => job.run::<portable::I16>(),
                (Kind::Portable, _) => job.run::<portable::F32>(),
                #[cfg(target_arch = "x86_64")]
                (Kind::Avx2 { .. }, encoding) => x86::run_avx2(job, encoding),
                #[cfg(target_arch = "x86_64")]
                (Kind::Avx512 { .. }, encoding) => x86::run_avx512(job, encoding),
                #[cfg(target_arch = "aarch64")]
                (Kind::Neon, encoding) => arm::run(job, encoding),
            }
        }
    });
}

/// Writes `start + left × right` to `output`, row by row.
pub(crate) fn multiply_on_all_threads(left: Matrix, right: &Packed, start: Start, output: &mut [f32]) {
    const MOST_ROWS_PER_TASK: usize = 96;
    if output.is_empty() || left.columns == 0 {
        return;
    }
    let task_rows = left
        .rows
        .div_ceil(left.rows.div_ceil(MOST_ROWS_PER_TASK).next_multiple_of(2))
        .next_multiple_of(TILE_ROWS);
    output.par_chunks_mut(task_rows * right.columns).enumerate().for_each(|(task, output)| {
        let first = task * task_rows;
        multiply(left.rows(first..first + output.len() / right.columns), right, start, output, right.columns);
    });
}

/// `left × right`, row by row, on all threads.
///
/// # Panics
/// If the inner sizes differ, or for int8 unless `left` and the transpose of `right` are stored row by row.
pub fn matmul(left: Matrix, right: Matrix, precision: Precision, isa: Isa) -> Vec<f32> {
    let mut output = vec![0.0; left.rows * right.columns];
    multiply_on_all_threads(left, &Packed::of(right, isa, precision), Start::Zero, &mut output);
    output
}
