//! GELU and softmax for int8 scoring. They are good to about 2e-4, a fiftieth of what rounding to int8 then loses.

use crate::vector::{LANES, ROUNDER, for_each_group, largest, polynomial, sum};

/// The normal distribution function is an odd polynomial from -4 to 4, fitted for the least largest error.
#[inline(always)]
pub(crate) fn gelu(x: f32) -> f32 {
    const COEFFICIENTS: [f32; 7] = [
        2.258_849e-8,
        -1.588_840_7e-6,
        4.776_413e-5,
        -8.121_894e-4,
        8.763_697e-3,
        -6.455_441e-2,
        0.397_870_24,
    ];
    let near = x.clamp(-4.0, 4.0);
    x * (near * polynomial(near * near, COEFFICIENTS) + 0.5)
}

/// `2^x` for `x <= 0`. Stopping at -60 keeps slow subnormal numbers out of the products that follow.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    let x = if x > -60.0 { x } else { -60.0 };
    let shifted = x + ROUNDER;
    let fraction =
        polynomial(x - (shifted - ROUNDER), [0.055_028_38, 0.242_260_78, 0.693_253_45, 0.999_951_2]);
    f32::from_bits(fraction.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// Replaces each row, of whole vectors, by the softmax of `scale` times its values.
#[inline(always)]
pub(crate) fn softmax(rows: &mut [f32], width: usize, scale: f32) {
    let scale = scale * std::f32::consts::LOG2_E;
    for row in rows.chunks_exact_mut(width) {
        let top = largest(row, |value| value);
        for_each_group(row.as_chunks_mut::<LANES>().0, |value| exp2((value - top) * scale));
    }
    for row in rows.chunks_exact_mut(width) {
        let share = 1.0 / sum(row);
        for_each_group(row.as_chunks_mut().0, |value| value * share);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector;

    #[test]
    fn each_is_near_its_exact_form() {
        for x in (-4000..4000).map(|step| step as f32 / 100.0) {
            assert!((gelu(x) - vector::gelu(x)).abs() < 3e-4, "{x}");
        }
        let mut rows: Vec<f32> = (0..64).map(|index| (index * 37 % 50) as f32 - 20.0).collect();
        rows[31] = f32::NEG_INFINITY;
        let mut exact = rows.clone();
        softmax(&mut rows, 32, 0.3);
        vector::softmax(&mut exact, 32, 0.3);
        assert!(rows.iter().zip(exact).all(|(own, exact)| (own - exact).abs() < 1e-4));
    }
}
