//! Matrix products in f32 and bf16.
//!
//! Both operands are encoded as 32-bit words, each holding one or two neighbours along the summed dimension. A row of
//! the result depends on its own row of the left operand alone.

mod encoding;
mod job;
mod matrix;
mod pack;

use std::cell::RefCell;

use rayon::prelude::*;

pub use self::encoding::Precision;
use self::job::Job;
pub use self::matrix::Matrix;
pub(crate) use self::pack::Packed;
use self::pack::encode_left;
use crate::Isa;
use crate::simd::{TILE_ROWS, Vector};

/// What a product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Zero,
    Bias(&'a [f32]),
    Output,
}

/// Writes `start + left × right` to `output`, whose rows are `stride` apart, on the calling thread.
pub(crate) fn multiply(left: Matrix, right: &Packed, start: Start, output: &mut [f32], stride: usize) {
    thread_local!(static SCRATCH: RefCell<Vec<Vector>> = RefCell::default());
    assert_eq!(left.columns, right.depth, "the operands' inner sizes differ");
    if left.rows == 0 {
        return;
    }
    SCRATCH.with_borrow_mut(|scratch| {
        Job { left: encode_left(left, right, scratch), rows: left.rows, right, start, output, stride }.run();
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
/// If the inner sizes differ, and for int8.
pub fn matmul(left: Matrix, right: Matrix, precision: Precision, isa: Isa) -> Vec<f32> {
    let mut output = vec![0.0; left.rows * right.columns];
    multiply_on_all_threads(left, &Packed::of(right, isa, precision), Start::Zero, &mut output);
    output
}
