//! GELU and the exponential for int8 scoring. They are good to about 2e-4, a fiftieth of what rounding to int8 then loses.

use crate::simd::{Simd, Vector};
use crate::vector::ROUNDER;

/// The normal distribution function is an odd polynomial from -4 to 4, fitted for the least largest error.
#[inline(always)]
pub(super) fn gelu(simd: impl Simd, x: Vector) -> Vector {
    const COEFFICIENTS: [f32; 7] = [
        2.258_849e-8,
        -1.588_840_7e-6,
        4.776_413e-5,
        -8.121_894e-4,
        8.763_697e-3,
        -6.455_441e-2,
        0.397_870_24,
    ];
    let near = simd.min(simd.max(x, simd.splat(-4.0)), simd.splat(4.0));
    let slope = simd.polynomial(simd.mul(near, near), COEFFICIENTS);
    simd.mul(x, simd.mul_add(near, slope, simd.splat(0.5)))
}

/// `2^x` for `x` up to about 0. Stopping at -60 keeps slow subnormal numbers out of the sums that follow.
#[inline(always)]
pub(super) fn exp2(simd: impl Simd, x: Vector) -> Vector {
    let x = simd.max(x, simd.splat(-60.0));
    let shifted = simd.add(x, simd.splat(ROUNDER));
    let fraction = simd.sub(x, simd.sub(shifted, simd.splat(ROUNDER)));
    let mantissa = simd.polynomial(fraction, [0.055_028_38, 0.242_260_78, 0.693_253_45, 0.999_951_2]);
    simd.add_words(mantissa, simd.shift_left(shifted, simd.splat_word(23)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::with_simd;
    use crate::{Isa, vector};

    #[test]
    fn each_is_near_its_exact_form() {
        for isa in Isa::available() {
            for x in (-4000..4000).map(|step| step as f32 / 100.0) {
                let own =
                    with_simd!(isa, |simd| [gelu(simd, simd.splat(x)), exp2(simd, simd.splat(-x.abs()))]);
                assert!((own[0].floats()[9] - vector::gelu(x)).abs() < 3e-4, "{isa} {x}");
                assert!((own[1].floats()[9] / (-x.abs()).exp2() - 1.0).abs() < 2e-4, "{isa} {x}");
            }
        }
    }
}
