//! Rounding weights to int8, without erasing a small fine-tuning.

use std::borrow::Cow;

use crate::vector::{ROUNDER, largest, sum_pairs};

/// Weights that were never rounded lie a quarter of a level from the nearest one, on average.
const NEAR_THE_GRID: f32 = 0.15;
const ON_THE_GRID: f32 = 1e-3;

/// The largest level of int8. -128 is left out, so that levels are symmetric.
pub(crate) const TOP_LEVEL: f32 = 127.0;
/// Stands in for the largest value of a row of zeros.
pub(crate) const TINY: f32 = 1e-30;

/// Rounds to whole levels from -127 to 127, as the int8 products do, and returns the size of a level.
#[inline(always)]
pub fn quantise(values: &[f32], levels: &mut [i8]) -> f32 {
    let top = largest(values, f32::abs).max(TINY);
    let per_unit = TOP_LEVEL / top;
    for (level, value) in levels.iter_mut().zip(values) {
        *level = (value * per_unit + ROUNDER).to_bits() as i8;
    }
    top / TOP_LEVEL
}

/// A row of weights, ready for rounding to the nearest of 255 levels.
///
/// A model that was stored in int8 and then trained a little has each weight near its old level, to which it would
/// round back. Such a row is rounded here, up or down by chance in proportion to the change, which so survives on
/// average. The chance comes from the weight's bits, so the result is always the same.
#[inline(always)]
pub fn dithered(row: &[f32]) -> Cow<'_, [f32]> {
    let level = largest(row, f32::abs).max(TINY) / TOP_LEVEL;
    let per_level = 1.0 / level;
    let off_grid = |weight: f32, _| (weight * per_level - ((weight * per_level + ROUNDER) - ROUNDER)).abs();
    let distance = sum_pairs(row, row, off_grid) / row.len() as f32;
    if !(ON_THE_GRID..NEAR_THE_GRID).contains(&distance) {
        return row.into();
    }
    let round = |&weight: &f32| {
        let chance = (weight.to_bits().wrapping_mul(0x9e37_79b9) >> 16) as f32 / 65_536.0;
        (weight * per_level + chance.clamp(1e-3, 0.999)).floor() * level
    };
    row.iter().map(round).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_a_tenth_of_a_level_survives_rounding() {
        let stored: Vec<f32> = (0..4000).map(|index| (index % 201 - 100) as f32).chain([127.0]).collect();
        let change = |index: usize| if index < 4000 { 0.1 + index as f32 * 1e-6 } else { 0.0 };
        let trained: Vec<f32> =
            stored.iter().enumerate().map(|(index, weight)| weight + change(index)).collect();
        let total = |row: &[f32]| {
            let mut levels = vec![0; row.len()];
            quantise(row, &mut levels);
            levels.iter().map(|&level| i32::from(level)).sum::<i32>()
        };
        assert_eq!(dithered(&stored), stored);
        assert_eq!(total(&trained), total(&stored));
        assert!((340..480).contains(&(total(&dithered(&trained)) - total(&stored))));
    }
}
