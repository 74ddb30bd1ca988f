//! Matrix products in f32, bf16 and int8.
//!
//! Both operands are encoded as 32-bit words, each holding one, two or four neighbours along the summed
//! dimension, so that one register tile serves every precision. A row of the result depends on its own row of the
//! left operand alone.

#[cfg(target_arch = "aarch64")]
mod arm;
mod encoding;
mod matrix;
mod pack;
mod portable;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::cell::RefCell;

use rayon::prelude::*;

use self::encoding::Encoding;
pub use self::encoding::{Precision, quantise};
pub use self::matrix::Matrix;
use self::pack::LeftScratch;
pub(crate) use self::pack::Packed;
use self::tile::Job;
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
                (Kind::Avx2, encoding) => x86::run_avx2(job, encoding),
                #[cfg(target_arch = "x86_64")]
                (Kind::Avx512 { .. }, encoding) => x86::run_avx512(job, encoding),
                #[cfg(target_arch = "aarch64")]
                (Kind::Neon, encoding) => arm::run(job, encoding),
            }
        }
    });
}

/// `left × right`, row by row, on all threads.
///
/// # Panics
/// If the inner sizes differ, or for int8 unless `left` and the transpose of `right` are stored row by row.
pub fn matmul(left: Matrix, right: Matrix, precision: Precision, isa: Isa) -> Vec<f32> {
    const ROWS_PER_TASK: usize = 96;
    let mut packed = Packed::new(isa, precision);
    packed.set(right);
    let mut output = vec![0.0; left.rows * right.columns];
    if !output.is_empty() && left.columns > 0 {
        output.par_chunks_mut(ROWS_PER_TASK * right.columns).enumerate().for_each(|(task, output)| {
            let first = task * ROWS_PER_TASK;
            let rows = first..first + output.len() / right.columns;
            multiply(left.rows(rows), &packed, Start::Zero, output, right.columns);
        });
    }
    output
}
