//! How values become the 32-bit words that the register tile multiplies.

use crate::Isa;

/// The arithmetic of the large matrix products. Sums and norms stay in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Full precision.
    F32,
    /// Operands rounded to bf16, for training.
    Bf16,
    /// Operands in 8 bits, with a scale for each output's weights and for each token, and attention in 16 bits.
    /// Only an encoder that scores has it.
    Int8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    F32,
    /// bf16 where the processor has no such product.
    RoundedF32,
    Bf16Pairs,
}

impl Encoding {
    pub fn new(isa: Isa, precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32,
            Precision::Bf16 if isa.has_bf16() => Self::Bf16Pairs,
            Precision::Bf16 => Self::RoundedF32,
            Precision::Int8 => panic!("int8 is only for an encoder that scores"),
        }
    }

    pub fn values_per_word(self) -> usize {
        if self == Self::Bf16Pairs { 2 } else { 1 }
    }

    /// The words that hold a line of this length.
    #[inline(always)]
    pub fn steps(self, length: usize) -> usize {
        if self == Self::Bf16Pairs { length.div_ceil(2) } else { length }
    }

    /// Encodes neighbours along the summed dimension.
    #[inline(always)]
    pub fn encode_line(self, values: &[f32], words: &mut [u32]) {
        match self {
            Self::F32 => convert(values, words, f32::to_bits),
            Self::RoundedF32 => convert(values, words, |value| u32::from(bf16(value)) << 16),
            Self::Bf16Pairs => {
                words[self.steps(values.len()) - 1] = 0;
                convert(values, bytemuck::cast_slice_mut(words), bf16);
            }
        }
    }

    /// Encodes one word for each position of `line`. `next` is the following line along the summed dimension.
    #[inline(always)]
    pub fn encode_across(self, line: &[f32], next: Option<&[f32]>, words: &mut [u32]) {
        match (self, next) {
            (Self::F32 | Self::RoundedF32, _) => self.encode_line(line, words),
            (Self::Bf16Pairs, None) => convert(line, words, |value| u32::from(bf16(value))),
            (Self::Bf16Pairs, Some(next)) => {
                for ((word, &low), &high) in words.iter_mut().zip(line).zip(next) {
                    *word = u32::from(bf16(low)) | (u32::from(bf16(high)) << 16);
                }
            }
        }
    }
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
