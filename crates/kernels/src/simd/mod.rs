//! Vectors of 16 lanes, and the few instructions that the kernels need, for each instruction set.
//!
//! A kernel is written once, in safe code, for any [`Simd`]. The trait's own methods are plain loops over the lanes:
//! they are the portable path, and the twin that the tests hold each instruction set to.

#[cfg(target_arch = "aarch64")]
pub(crate) mod arm;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod registers;
mod tile;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use std::array::from_fn;

pub(crate) use self::tile::{Operands, Prefetch, Strided, TILE_ROWS, tile};

pub(crate) const LANES: usize = 16;

/// A cache line of 32-bit lanes. Whether they are floats or integers is up to each operation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Vector(pub [u32; LANES]);

// SAFETY: it is an array of integers, without padding.
unsafe impl bytemuck::Zeroable for Vector {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Vector {}

impl Vector {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn of(floats: [f32; LANES]) -> Self {
        bytemuck::cast(floats)
    }

    #[inline(always)]
    pub fn floats(self) -> [f32; LANES] {
        bytemuck::cast(self)
    }
}

#[inline(always)]
fn on_words(left: Vector, right: Vector, join: impl Fn(u32, u32) -> u32) -> Vector {
    Vector(from_fn(|lane| join(left.0[lane], right.0[lane])))
}

#[inline(always)]
fn on_floats(left: Vector, right: Vector, join: impl Fn(f32, f32) -> f32) -> Vector {
    on_words(left, right, |left, right| join(f32::from_bits(left), f32::from_bits(right)).to_bits())
}

/// An instruction set. A value is the proof that this processor has it.
pub(crate) trait Simd: Copy + Sync {
    /// The vectors that fit in the registers beside each row of a [`tile`].
    const TILE_VECTORS: usize = 1;
    /// How many int8 levels [`Self::dot_levels`] takes in a word. Without a product of bytes that cannot saturate,
    /// they are widened to 16 bits.
    const LEVELS_PER_WORD: usize = 2;
    /// What must be added to each level of its left operand, which VNNI takes unsigned.
    const LEVEL_OFFSET: u8 = 0;

    /// Runs `body` compiled for these instructions. Mark it, and what it calls, `#[inline(always)]`:
    /// only inlined code gets them.
    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat_word(self, word: u32) -> Vector {
        Vector([word; LANES])
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Vector {
        self.splat_word(value.to_bits())
    }

    #[inline(always)]
    fn add(self, left: Vector, right: Vector) -> Vector {
        on_floats(left, right, |left, right| left + right)
    }

    #[inline(always)]
    fn sub(self, left: Vector, right: Vector) -> Vector {
        on_floats(left, right, |left, right| left - right)
    }

    #[inline(always)]
    fn mul(self, left: Vector, right: Vector) -> Vector {
        on_floats(left, right, |left, right| left * right)
    }

    #[inline(always)]
    fn div(self, left: Vector, right: Vector) -> Vector {
        on_floats(left, right, |left, right| left / right)
    }

    /// `left × right + addend`. All but the portable path round only once.
    #[inline(always)]
    fn mul_add(self, left: Vector, right: Vector, addend: Vector) -> Vector {
        self.add(self.mul(left, right), addend)
    }

    #[inline(always)]
    fn min(self, left: Vector, right: Vector) -> Vector {
        on_floats(left, right, |left, right| if left < right { left } else { right })
    }

    #[inline(always)]
    fn max(self, left: Vector, right: Vector) -> Vector {
        on_floats(left, right, |left, right| if left > right { left } else { right })
    }

    /// Converts signed integers.
    #[inline(always)]
    fn to_floats(self, integers: Vector) -> Vector {
        Vector::of(integers.0.map(|word| word as i32 as f32))
    }

    #[inline(always)]
    fn add_words(self, left: Vector, right: Vector) -> Vector {
        on_words(left, right, u32::wrapping_add)
    }

    #[inline(always)]
    fn and(self, left: Vector, right: Vector) -> Vector {
        on_words(left, right, |left, right| left & right)
    }

    /// Each lane of `bits` must be under 32.
    #[inline(always)]
    fn shift_left(self, words: Vector, bits: Vector) -> Vector {
        on_words(words, bits, |word, bits| word << bits)
    }

    /// The low half of each word.
    #[inline(always)]
    fn narrow(self, words: Vector) -> [u16; LANES] {
        words.0.map(|word| word as u16)
    }

    /// Adds to each lane of `sums` the dot product of that lane's two 16-bit integers in `left` and in `right`.
    #[inline(always)]
    fn dot_pairs(self, sums: Vector, left: Vector, right: Vector) -> Vector {
        let dot = |left: u32, right: u32| {
            let low = i32::from(left as i16) * i32::from(right as i16);
            low.wrapping_add((left as i32 >> 16) * (right as i32 >> 16)) as u32
        };
        self.add_words(sums, on_words(left, right, dot))
    }

    /// The same for words of int8 levels.
    #[inline(always)]
    fn dot_levels(self, sums: Vector, left: Vector, right: Vector) -> Vector {
        self.dot_pairs(sums, left, right)
    }

    /// The transpose of the square whose rows are `stride` apart.
    #[inline(always)]
    fn transposed(self, rows: &[Vector], stride: usize) -> [Vector; LANES] {
        let mut columns = [Vector::ZERO; LANES];
        for row in 0..LANES {
            for (column, &word) in columns.iter_mut().zip(&rows[row * stride].0) {
                column.0[row] = word;
            }
        }
        columns
    }

    /// The polynomial at `x`.
    #[inline(always)]
    fn polynomial<const N: usize>(self, x: Vector, highest_first: [f32; N]) -> Vector {
        let mut total = self.splat(highest_first[0]);
        for &coefficient in &highest_first[1..] {
            total = self.mul_add(total, x, self.splat(coefficient));
        }
        total
    }
}

/// Any processor. The compiler vectorises what it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portable;

impl Simd for Portable {}

#[cfg(test)]
mod tests;
