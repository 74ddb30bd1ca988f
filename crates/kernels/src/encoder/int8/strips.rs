//! Activations with one token in each lane, and the work on them that needs no weights matrix.

use std::ops::Range;

use crate::rounding::{TINY, TOP_LEVEL};
use crate::simd::{LANES, Simd, Strided, TILE_ROWS, Vector};
use crate::vector::{ROUNDER, grow};

/// The strips that go through a layer together: as many as the widest tile takes.
pub(super) const PANEL: usize = 4;
const WITHOUT_SIGN: u32 = u32::MAX >> 1;

/// Strips of 16 tokens, each with one vector for every feature.
#[derive(Default)]
pub(super) struct Strips {
    pub vectors: Vec<Vector>,
    /// The distance between strips. It leaves room for whole tiles and whole words after the last feature.
    pub stride: usize,
}

impl Strips {
    /// Makes room. What was there stays, with no meaning.
    pub fn reshape(&mut self, strips: usize, features: usize) {
        self.stride = features + TILE_ROWS;
        grow(&mut self.vectors, strips * self.stride);
    }

    #[inline(always)]
    pub fn strip(&self, index: usize) -> &[Vector] {
        &self.vectors[index * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn strip_mut(&mut self, index: usize) -> &mut [Vector] {
        &mut self.vectors[index * self.stride..][..self.stride]
    }

    /// The strips as an operand of a tile, from the feature `first` on.
    #[inline(always)]
    pub fn lines(&self, first: usize) -> Strided<'_, Vector> {
        Strided { items: &self.vectors[first..], line_stride: self.stride, step_stride: 1 }
    }

    /// The `N` features from `first` on.
    #[inline(always)]
    pub fn features_mut<const N: usize>(&mut self, strip: usize, first: usize) -> &mut [Vector; N] {
        self.vectors[strip * self.stride + first..].first_chunk_mut().expect("there is room for whole tiles")
    }

    /// The first `width` features of one token.
    pub fn token(&self, token: usize, width: usize) -> impl Iterator<Item = f32> {
        self.strip(token / LANES)[..width].iter().map(move |vector| f32::from_bits(vector.0[token % LANES]))
    }
}

/// A panel of activations in int8, ready for a product.
#[derive(Default)]
pub(super) struct Levels {
    pub words: Strips,
    /// For each strip, the size of each token's level.
    pub scales: Vec<Vector>,
}

impl Levels {
    /// Rounds the first `width` features of each of `strips`.
    pub fn set<S: Simd>(&mut self, simd: S, source: &Strips, strips: Range<usize>, width: usize) {
        let steps = width.div_ceil(S::LEVELS_PER_WORD);
        self.words.reshape(strips.len(), steps);
        self.scales.clear();
        simd.run(
            #[inline(always)]
            || {
                for (index, strip) in strips.enumerate() {
                    let features = source.strip(strip);
                    let tops = largest_of(
                        simd,
                        &features[..width],
                        #[inline(always)]
                        |value| simd.and(value, simd.splat_word(WITHOUT_SIGN)),
                    );
                    let tops = simd.max(tops, simd.splat(TINY));
                    self.scales.push(simd.mul(tops, simd.splat(1.0 / TOP_LEVEL)));
                    let per_unit = simd.div(simd.splat(TOP_LEVEL), tops);
                    // What lies after the last feature fills up the last word, and meets weights of zero.
                    let groups = features.chunks_exact(S::LEVELS_PER_WORD);
                    for (word, group) in self.words.strip_mut(index)[..steps].iter_mut().zip(groups) {
                        *word = round_into_word(simd, group, per_unit, S::LEVEL_OFFSET);
                    }
                }
            },
        );
    }
}

/// Rounds `per_unit` times each of two or four values, adds `offset`, and packs the results into one word, lane by lane.
#[inline(always)]
pub(super) fn round_into_word(simd: impl Simd, values: &[Vector], per_unit: Vector, offset: u8) -> Vector {
    let bits = u32::BITS / values.len() as u32;
    let mut word = Vector::ZERO;
    for &value in values.iter().rev() {
        let rounded = simd.mul_add(value, per_unit, simd.splat(ROUNDER + f32::from(offset)));
        let level = simd.and(rounded, simd.splat_word((1 << bits) - 1));
        word = simd.add_words(simd.shift_left(word, simd.splat_word(bits)), level);
    }
    word
}

/// Folds the values into four totals in turn, so that no step waits for the one before.
#[inline(always)]
fn fold(values: &[Vector], start: Vector, step: impl Fn(Vector, Vector) -> Vector) -> [Vector; 4] {
    let (groups, rest) = values.as_chunks::<4>();
    let mut totals = [start; 4];
    for group in groups {
        for (total, &value) in totals.iter_mut().zip(group) {
            *total = step(*total, value);
        }
    }
    for &value in rest {
        totals[0] = step(totals[0], value);
    }
    totals
}

/// Each lane's largest `measure`.
#[inline(always)]
pub(super) fn largest_of(simd: impl Simd, values: &[Vector], measure: impl Fn(Vector) -> Vector) -> Vector {
    let tops = fold(
        values,
        simd.splat(f32::MIN),
        #[inline(always)]
        |top, value| simd.max(top, measure(value)),
    );
    simd.max(simd.max(tops[0], tops[1]), simd.max(tops[2], tops[3]))
}

/// Layer normalisation of one strip. `parameters` holds the gains, then the shifts.
pub(super) fn normalise(simd: impl Simd, strip: &mut [Vector], parameters: &[f32], epsilon: f32) {
    let (gains, shifts) = parameters.split_at(parameters.len() / 2);
    let features = &mut strip[..gains.len()];
    simd.run(
        #[inline(always)]
        || {
            let share = simd.splat(1.0 / gains.len() as f32);
            let sums = fold(
                features,
                Vector::ZERO,
                #[inline(always)]
                |sum, value| simd.add(sum, value),
            );
            let mean = simd.mul(total(simd, sums), share);
            let squares = fold(
                features,
                Vector::ZERO,
                #[inline(always)]
                |sum, value| simd.mul_add(simd.sub(value, mean), simd.sub(value, mean), sum),
            );
            let variance = simd.mul_add(total(simd, squares), share, simd.splat(epsilon));
            let inverse = Vector::of(variance.floats().map(|variance| 1.0 / variance.sqrt()));
            for ((value, &gain), &shift) in features.iter_mut().zip(gains).zip(shifts) {
                let standard = simd.mul(simd.sub(*value, mean), inverse);
                *value = simd.mul_add(standard, simd.splat(gain), simd.splat(shift));
            }
        },
    );
}

#[inline(always)]
fn total(simd: impl Simd, sums: [Vector; 4]) -> Vector {
    simd.add(simd.add(sums[0], sums[1]), simd.add(sums[2], sums[3]))
}
