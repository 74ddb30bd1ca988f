//! Element-wise loops, written so that the compiler vectorises them inside [`crate::Isa::run`].
//!
//! Sums keep a fixed number of partial totals and nothing here fuses a multiply with an add,
//! so every instruction set gives the same bits.

use crate::Isa;
use crate::simd::LANES;

/// The sum of `term` over two slices of one length.
#[inline(always)]
pub(crate) fn sum_pairs(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let (left_groups, left_rest) = left.as_chunks::<LANES>();
    let (right_groups, right_rest) = right.as_chunks::<LANES>();
    let mut totals = [0.0; LANES];
    for (left, right) in left_groups.iter().zip(right_groups) {
        for lane in 0..LANES {
            totals[lane] += term(left[lane], right[lane]);
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(&left, &right)| term(left, right)).sum();
    fold_lanes(totals, |left, right| left + right) + rest
}

#[inline(always)]
fn fold_lanes(lanes: [f32; LANES], join: impl Fn(f32, f32) -> f32) -> f32 {
    // Seeing the tree below, the compiler would split the caller's loop into narrow vectors to match it.
    let lanes = std::hint::black_box(lanes);
    let quarter = |at: usize| join(join(lanes[at], lanes[at + 8]), join(lanes[at + 4], lanes[at + 12]));
    join(join(quarter(0), quarter(2)), join(quarter(1), quarter(3)))
}

/// The dot product of two slices of one length.
#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    sum_pairs(left, right, |left, right| left * right)
}

#[inline(always)]
pub(crate) fn sum(values: &[f32]) -> f32 {
    sum_pairs(values, values, |value, _| value)
}

#[inline(always)]
pub(crate) fn largest(values: &[f32], measure: impl Fn(f32) -> f32) -> f32 {
    // Unlike `f32::max`, this is one instruction.
    let larger = |left: f32, right: f32| if left > right { left } else { right };
    let (groups, rest) = values.as_chunks::<LANES>();
    let mut tops = [f32::NEG_INFINITY; LANES];
    for group in groups {
        for lane in 0..LANES {
            tops[lane] = larger(tops[lane], measure(group[lane]));
        }
    }
    rest.iter().fold(fold_lanes(tops, larger), |top, &value| larger(top, measure(value)))
}

/// Adds `scale` times `source` to `target`.
#[inline(always)]
pub fn add_scaled(target: &mut [f32], source: &[f32], scale: f32) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// Adding this to a small float leaves the nearest integer in its low bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// `e^x` for `x <= 0`, with Cephes' range reduction and polynomial.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    let rest = x - power * 0.693_359_4 + power * 2.121_944_4e-4;
    let series =
        polynomial(rest, [1.987_569_1e-4, 1.398_199_9e-3, 8.333_452e-3, 4.166_579_6e-2, 0.166_666_66, 0.5]);
    let scale = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    // Cutting off early keeps slow subnormal numbers out of the products that follow.
    if x < -60.0 { 0.0 } else { (series * rest * rest + rest + 1.0) * scale }
}

#[inline(always)]
fn polynomial<const N: usize>(x: f32, highest_first: [f32; N]) -> f32 {
    let mut total = highest_first[0];
    for coefficient in &highest_first[1..] {
        total = total * x + coefficient;
    }
    total
}

#[inline(always)]
pub(crate) fn sigmoid(x: f32) -> f32 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

#[inline(always)]
pub(crate) fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

/// Replaces each value by its hyperbolic tangent, to within 3e-7.
pub fn apply_tanh(values: &mut [f32]) {
    Isa::current().run(
        #[inline(always)]
        || {
            for value in values {
                *value = tanh(*value);
            }
        },
    );
}

/// The standard normal distribution function: Abramowitz and Stegun 26.2.19, good to 1e-6 in f32.
#[inline(always)]
fn normal_cdf(x: f32) -> f32 {
    let distance = if x.abs() > 7.0 { 7.0 } else { x.abs() };
    let mut power = polynomial(
        distance,
        [5.383e-6, 4.889_06e-5, 3.800_36e-5, 3.277_626_3e-3, 2.114_100_6e-2, 4.986_734_7e-2, 1.0],
    );
    for _ in 0..4 {
        power *= power;
    }
    let tail = 0.5 / power;
    if x < 0.0 { tail } else { 1.0 - tail }
}

#[inline(always)]
pub(crate) fn gelu(x: f32) -> f32 {
    x * normal_cdf(x)
}

#[inline(always)]
pub(crate) fn gelu_derivative(x: f32) -> f32 {
    const DENSITY_AT_ZERO: f32 = 0.398_942_3;
    normal_cdf(x) + x * DENSITY_AT_ZERO * exp(-0.5 * x * x)
}

/// Replaces each row by the softmax of `scale` times its values. Three passes let short rows overlap in the processor.
#[inline(always)]
pub(crate) fn softmax(rows: &mut [f32], width: usize, scale: f32) {
    for row in rows.chunks_exact_mut(width) {
        let top = largest(row, |value| value);
        for_each_group(row.as_chunks_mut().0, |value| value - top);
    }
    rows.iter_mut().for_each(|value| *value = exp(*value * scale));
    for row in rows.chunks_exact_mut(width) {
        let share = 1.0 / sum(row);
        for_each_group(row.as_chunks_mut().0, |value| value * share);
    }
}

/// Rows of attention scores are too short for the compiler's own unrolled loops.
#[inline(always)]
fn for_each_group(row: &mut [[f32; LANES]], change: impl Fn(f32) -> f32) {
    for group in row {
        for value in std::hint::black_box(group) {
            *value = change(*value);
        }
    }
}

/// Lengthens a buffer that is too short, and leaves a longer one as it is.
pub(crate) fn grow<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_near_that_of_the_standard_library() {
        let inputs: Vec<f32> = (-9000..9000).map(|step| step as f32 / 100.0).collect();
        let mut outputs = inputs.clone();
        super::apply_tanh(&mut outputs);
        assert!(inputs.iter().zip(outputs).all(|(input, output)| (input.tanh() - output).abs() < 3e-7));
    }
}
