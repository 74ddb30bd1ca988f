//! AVX2, AVX-VNNI and AVX-512.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::registers::{by_register, proof_of_features};
use super::{LANES, Simd, Vector};

proof_of_features!(Avx2, is_x86_feature_detected, "avx2", "fma");
proof_of_features!(AvxVnni, is_x86_feature_detected, "avx2", "fma", "avxvnni");
proof_of_features!(
    Avx512,
    is_x86_feature_detected,
    "avx512f",
    "avx512bw",
    "avx512dq",
    "avx512vl",
    "avx512vnni"
);
proof_of_features!(
    Bf16,
    is_x86_feature_detected,
    "avx512f",
    "avx512bw",
    "avx512dq",
    "avx512vl",
    "avx512vnni",
    "avx512bf16"
);

/// What AVX2 and AVX-VNNI have in common.
macro_rules! avx2_methods {
    () => {
        #[inline(always)]
        fn run<R>(self, body: impl FnOnce() -> R) -> R {
            self.enter(body)
        }

        #[inline(always)]
        fn splat_word(self, word: u32) -> Vector {
            // SAFETY: `self` proves the instruction, and any bits are a vector.
            unsafe { transmute::<[__m256i; 2], Vector>([_mm256_set1_epi32(word as i32); 2]) }
        }

        by_register! { 2;
            fn add(left, right) = _mm256_add_ps;
            fn sub(left, right) = _mm256_sub_ps;
            fn mul(left, right) = _mm256_mul_ps;
            fn div(left, right) = _mm256_div_ps;
            fn mul_add(left, right, addend) = _mm256_fmadd_ps;
            fn min(left, right) = _mm256_min_ps;
            fn max(left, right) = _mm256_max_ps;
            fn to_floats(integers) = _mm256_cvtepi32_ps;
            fn add_words(left, right) = _mm256_add_epi32;
            fn and(left, right) = _mm256_and_si256;
            fn shift_left(words, bits) = _mm256_sllv_epi32;
        }
    };
}

impl Simd for Avx2 {
    avx2_methods!();
    by_register! { 2;
        fn dot_pairs(sums, left, right) = add_dot_pairs;
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn add_dot_pairs(sums: __m256i, left: __m256i, right: __m256i) -> __m256i {
    _mm256_add_epi32(sums, _mm256_madd_epi16(left, right))
}

impl Simd for AvxVnni {
    const LEVELS_PER_WORD: usize = 4;
    const LEVEL_OFFSET: u8 = 128;

    avx2_methods!();
    by_register! { 2;
        fn dot_pairs(sums, left, right) = _mm256_dpwssd_avx_epi32;
        fn dot_levels(sums, unsigned, signed) = _mm256_dpbusd_avx_epi32;
    }
}

impl Simd for Avx512 {
    const TILE_VECTORS: usize = 4;
    const LEVELS_PER_WORD: usize = 4;
    const LEVEL_OFFSET: u8 = 128;

    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        self.enter(body)
    }

    #[inline(always)]
    fn splat_word(self, word: u32) -> Vector {
        // SAFETY: `self` proves the instruction, and any bits are a vector.
        unsafe { transmute::<__m512i, Vector>(_mm512_set1_epi32(word as i32)) }
    }

    by_register! { 1;
        fn add(left, right) = _mm512_add_ps;
        fn sub(left, right) = _mm512_sub_ps;
        fn mul(left, right) = _mm512_mul_ps;
        fn div(left, right) = _mm512_div_ps;
        fn mul_add(left, right, addend) = _mm512_fmadd_ps;
        fn min(left, right) = _mm512_min_ps;
        fn max(left, right) = _mm512_max_ps;
        fn to_floats(integers) = _mm512_cvtepi32_ps;
        fn add_words(left, right) = _mm512_add_epi32;
        fn and(left, right) = _mm512_and_si512;
        fn shift_left(words, bits) = _mm512_sllv_epi32;
        fn dot_pairs(sums, left, right) = _mm512_dpwssd_epi32;
        fn dot_levels(sums, unsigned, signed) = _mm512_dpbusd_epi32;
    }

    #[inline(always)]
    fn narrow(self, words: Vector) -> [u16; LANES] {
        // SAFETY: `self` proves the instruction, and any bits are valid in all these types.
        unsafe {
            transmute::<__m256i, [u16; LANES]>(_mm512_cvtepi32_epi16(transmute::<Vector, __m512i>(words)))
        }
    }

    /// Four perfect shuffles of the rows transpose a square of 16.
    #[inline(always)]
    fn transposed(self, rows: &[Vector], stride: usize) -> [Vector; LANES] {
        let square: [Vector; LANES] = std::array::from_fn(|row| rows[row * stride]);
        // SAFETY: `self` proves the instructions, and any bits are valid in both types.
        unsafe {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let halves = [low, _mm512_add_epi32(low, _mm512_set1_epi32(8))];
            let mut rows = transmute::<[Vector; LANES], [__m512i; LANES]>(square);
            for _ in 0..4 {
                let before = rows;
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = _mm512_permutex2var_epi32(
                        before[index / 2],
                        halves[index % 2],
                        before[index / 2 + 8],
                    );
                }
            }
            transmute::<[__m512i; LANES], [Vector; LANES]>(rows)
        }
    }
}

impl Bf16 {
    by_register! { 1;
        pub fn dot_pairs(sums, left, right) = _mm512_dpbf16_ps;
    }
}
