//! Neon, with its dot products.

use std::arch::aarch64::*;
use std::arch::asm;
use std::mem::transmute;

use super::registers::{by_register, proof_of_features};
use super::{Simd, Vector};

proof_of_features!(Neon, is_aarch64_feature_detected, "neon", "dotprod");

impl Simd for Neon {
    const LEVELS_PER_WORD: usize = 4;

    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        self.enter(body)
    }

    #[inline(always)]
    fn splat_word(self, word: u32) -> Vector {
        // SAFETY: `self` proves the instruction, and any bits are a vector.
        unsafe { transmute::<[uint32x4_t; 4], Vector>([vdupq_n_u32(word); 4]) }
    }

    by_register! { 4;
        fn add(left, right) = vaddq_f32;
        fn sub(left, right) = vsubq_f32;
        fn mul(left, right) = vmulq_f32;
        fn div(left, right) = vdivq_f32;
        fn mul_add(left, right, addend) = mul_add;
        fn min(left, right) = vminq_f32;
        fn max(left, right) = vmaxq_f32;
        fn to_floats(integers) = vcvtq_f32_s32;
        fn add_words(left, right) = vaddq_u32;
        fn and(left, right) = vandq_u32;
        fn shift_left(words, bits) = vshlq_u32;
        fn dot_pairs(sums, left, right) = dot_pairs;
        fn dot_levels(sums, left, right) = dot_quads;
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn mul_add(left: float32x4_t, right: float32x4_t, addend: float32x4_t) -> float32x4_t {
    vfmaq_f32(addend, left, right)
}

/// In a tile, each operand is split into its halves once, and then meets several others.
#[inline]
#[target_feature(enable = "neon")]
fn dot_pairs(sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
    let with_low = vmlal_s16(sums, vmovn_s32(left), vmovn_s32(right));
    vmlal_s16(with_low, vshrn_n_s32::<16>(left), vshrn_n_s32::<16>(right))
}

/// `vdotq_s32`, which stable Rust lacks.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn dot_quads(mut sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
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
