//! The Neon multipliers.

use std::arch::aarch64::*;
use std::arch::asm;

use super::encoding::Encoding;
use super::tile::{Job, multiplier};
use crate::isa::with_neon;

multiplier!(NeonF32, float32x4_t, integer: false, |sums, left, right| vfmaq_n_f32(sums, right, f32::from_bits(left)));

multiplier!(NeonI8, int32x4_t, integer: true, |sums, left, right| signed_dot(sums, vdupq_n_s32(left as i32), right));

/// `vdotq_s32`, which stable Rust lacks.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn signed_dot(mut sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction touches only its three registers.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums, in(vreg) left, in(vreg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// # Safety
/// The processor must have Neon's dot product extension.
pub(super) unsafe fn run(job: Job, encoding: Encoding) {
    // SAFETY: passed on from the caller.
    unsafe {
        with_neon(
            #[inline(always)]
            || match encoding {
                Encoding::I8Quads { .. } => job.run::<NeonI8>(),
                _ => job.run::<NeonF32>(),
            },
        );
    }
}
