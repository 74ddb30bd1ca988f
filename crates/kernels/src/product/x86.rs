//! The AVX2 and AVX-512 multipliers.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::encoding::Encoding;
use super::tile::{Job, multiplier};
use crate::isa::{with_avx_vnni, with_avx2, with_avx512, with_avx512_bf16};

multiplier!(Avx2F32, __m256, integer: false, |sums, left, right| {
    _mm256_fmadd_ps(_mm256_set1_ps(f32::from_bits(left)), right, sums)
});

multiplier!(Avx2I16, __m256i, integer: true, |sums, left, right| {
    _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_set1_epi32(left as i32), right))
});

multiplier!(AvxVnniI8, __m256i, integer: true, |sums, left, right| {
    _mm256_dpbusd_avx_epi32(sums, _mm256_set1_epi32(left as i32), right)
});

multiplier!(Avx512F32, __m512, integer: false, |sums, left, right| {
    _mm512_fmadd_ps(_mm512_set1_ps(f32::from_bits(left)), right, sums)
});

multiplier!(Avx512Bf16, __m512, integer: false, |sums, left, right| {
    let left = transmute::<__m512i, __m512bh>(_mm512_set1_epi32(left as i32));
    _mm512_dpbf16_ps(sums, left, transmute::<__m512, __m512bh>(right))
});

multiplier!(Avx512I8, __m512i, integer: true, |sums, left, right| {
    _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(left as i32), right)
});

macro_rules! run {
    ($entry_point:ident, $multiplier:ty, $job:ident) => {
        $entry_point(
            #[inline(always)]
            || $job.run::<$multiplier>(),
        )
    };
}

/// # Safety
/// The processor must have AVX2 and FMA, and AVX-VNNI if the encoding is of bytes.
pub(super) unsafe fn run_avx2(job: Job, encoding: Encoding) {
    // SAFETY: passed on from the caller.
    unsafe {
        match encoding {
            Encoding::I8Quads { .. } => run!(with_avx_vnni, AvxVnniI8, job),
            Encoding::I16Pairs => run!(with_avx2, Avx2I16, job),
            _ => run!(with_avx2, Avx2F32, job),
        }
    }
}

/// # Safety
/// The processor must have AVX-512 with VNNI, and its bf16 extension if that is the encoding.
pub(super) unsafe fn run_avx512(job: Job, encoding: Encoding) {
    // SAFETY: passed on from the caller.
    unsafe {
        match encoding {
            Encoding::I8Quads { .. } => run!(with_avx512, Avx512I8, job),
            Encoding::Bf16Pairs => run!(with_avx512_bf16, Avx512Bf16, job),
            _ => run!(with_avx512, Avx512F32, job),
        }
    }
}

/// Four perfect shuffles of the rows transpose a square of 16.
///
/// # Safety
/// The processor must have AVX-512.
#[inline(always)]
pub(super) unsafe fn transposed(block: [[u32; 16]; 16]) -> [[u32; 16]; 16] {
    // SAFETY: any bits are valid in both types, and the caller vouches for the instructions.
    unsafe {
        let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        let halves = [low, _mm512_add_epi32(low, _mm512_set1_epi32(8))];
        let mut rows = transmute::<[[u32; 16]; 16], [__m512i; 16]>(block);
        for _ in 0..4 {
            let before = rows;
            for (index, row) in rows.iter_mut().enumerate() {
                *row = _mm512_permutex2var_epi32(before[index / 2], halves[index % 2], before[index / 2 + 8]);
            }
        }
        transmute::<[__m512i; 16], [[u32; 16]; 16]>(rows)
    }
}
