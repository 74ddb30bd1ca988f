//! How values become the 32-bit words that the register tile multiplies.

use crate::Isa;
use crate::isa::Kind;
use crate::vector::{ROUNDER, largest};

/// The arithmetic of the large matrix products. Sums and everything else stay in f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Full precision.
    F32,
    /// Operands rounded to bf16, for training.
    Bf16,
    /// Operands in 8 bits, with a scale for each weight column and each activation row, for scoring.
    Int8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    F32,
    /// bf16 where the processor has no such product.
    RoundedF32,
    Bf16Pairs,
    /// int8 widened, because AVX2's byte product saturates.
    I16Pairs,
    /// `left_offset` is added to the left operand, which VNNI takes unsigned.
    I8Quads {
        left_offset: u8,
    },
}

impl Encoding {
    pub fn new(isa: Isa, precision: Precision) -> Self {
        match (precision, isa.0) {
            (Precision::F32, _) => Self::F32,
            (Precision::Bf16, _) if isa.has_bf16() => Self::Bf16Pairs,
            (Precision::Bf16, _) => Self::RoundedF32,
            #[cfg(target_arch = "x86_64")]
            (Precision::Int8, Kind::Avx512 { .. } | Kind::Avx2 { vnni: true }) => {
                Self::I8Quads { left_offset: 128 }
            }
            #[cfg(target_arch = "aarch64")]
            (Precision::Int8, Kind::Neon) => Self::I8Quads { left_offset: 0 },
            (Precision::Int8, _) => Self::I16Pairs,
        }
    }

    pub fn values_per_word(self) -> usize {
        match self {
            Self::F32 | Self::RoundedF32 => 1,
            Self::Bf16Pairs | Self::I16Pairs => 2,
            Self::I8Quads { .. } => 4,
        }
    }

    pub fn left_offset(self) -> u8 {
        if let Self::I8Quads { left_offset } = self { left_offset } else { 0 }
    }

    /// Encodes neighbours along the summed dimension, and returns their scale.
    #[inline(always)]
    pub fn encode_line(self, values: &[f32], offset: u8, words: &mut [u32]) -> f32 {
        if let Some(last) = words.last_mut() {
            *last = 0;
        }
        match self {
            Self::F32 => convert(values, words, f32::to_bits),
            Self::RoundedF32 => convert(values, words, |value| u32::from(bf16(value)) << 16),
            Self::Bf16Pairs => convert(values, bytemuck::cast_slice_mut(words), bf16),
            Self::I16Pairs => return scaled(values, bytemuck::cast_slice_mut(words), |level| level as i16),
            Self::I8Quads { .. } => {
                return scaled(values, bytemuck::cast_slice_mut(words), |level| {
                    (level as u8).wrapping_add(offset)
                });
            }
        }
        1.0
    }

    /// The same for a right operand.
    #[inline(always)]
    pub fn encode_weights(self, values: &[f32], words: &mut [u32]) -> f32 {
        match self {
            Self::I16Pairs | Self::I8Quads { .. } => self.encode_line(&super::dithered(values), 0, words),
            _ => self.encode_line(values, 0, words),
        }
    }

    /// Encodes one word for each position of `line`. `next` is the following line along the summed dimension.
    #[inline(always)]
    pub fn encode_across(self, line: &[f32], next: Option<&[f32]>, words: &mut [u32]) {
        match (self, next) {
            (Self::F32 | Self::RoundedF32, _) => drop(self.encode_line(line, 0, words)),
            (Self::Bf16Pairs, None) => convert(line, words, |value| u32::from(bf16(value))),
            (Self::Bf16Pairs, Some(next)) => {
                for ((word, &low), &high) in words.iter_mut().zip(line).zip(next) {
                    *word = u32::from(bf16(low)) | (u32::from(bf16(high)) << 16);
                }
            }
            _ => panic!("int8 needs operands stored along the summed dimension"),
        }
    }
}

/// Rounds to whole levels from -127 to 127, as the int8 products do, and returns the size of a level.
pub fn quantise(values: &[f32], levels: &mut [i8]) -> f32 {
    scaled(values, levels, |level| level as i8)
}

#[inline(always)]
fn scaled<T>(values: &[f32], levels: &mut [T], narrow: impl Fn(u32) -> T) -> f32 {
    let top = largest(values, f32::abs).max(1e-30);
    let per_unit = 127.0 / top;
    convert(values, levels, |value| narrow((value * per_unit + ROUNDER).to_bits()));
    top / 127.0
}

#[inline(always)]
fn convert<T>(values: &[f32], targets: &mut [T], change: impl Fn(f32) -> T) {
    for (target, &value) in targets.iter_mut().zip(values) {
        *target = change(value);
    }
}

/// Rounds to nearest, ties to even.
#[inline(always)]
fn bf16(value: f32) -> u16 {
    let bits = value.to_bits();
    (bits.wrapping_add(0x7fff + ((bits >> 16) & 1)) >> 16) as u16
}
