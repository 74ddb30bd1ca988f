//! Multipliers for any processor, left to the compiler to vectorise.

use std::array;

use super::tile::multiplier;

multiplier!(F32, [f32; 4], integer: false, |sums, left, right| {
    array::from_fn(|lane| sums[lane] + f32::from_bits(left) * right[lane])
});

multiplier!(I16, [i32; 4], integer: true, |sums, left, right| {
    let halves = |word: i32| (i32::from(word as i16), word >> 16);
    let left = halves(left as i32);
    array::from_fn(|lane| {
        let right = halves(right[lane]);
        sums[lane].wrapping_add(left.0 * right.0).wrapping_add(left.1 * right.1)
    })
});
