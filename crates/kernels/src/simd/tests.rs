//! Each instruction set against the plain loops.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Isa;
use crate::isa::with_simd;

/// The operations that must give the same bits everywhere.
fn exact_results(simd: impl Simd, [a, b]: [Vector; 2], words: &[Vector; LANES]) -> Vec<Vector> {
    let mut results = vec![
        simd.splat_word(words[0].0[0]),
        simd.add(a, b),
        simd.sub(a, b),
        simd.mul(a, b),
        simd.div(a, b),
        simd.min(a, b),
        simd.max(a, b),
        simd.to_floats(words[0]),
        simd.add_words(words[0], words[1]),
        simd.and(words[0], words[1]),
        simd.shift_left(words[0], Vector(words[1].0.map(|bits| bits % 32))),
        simd.dot_pairs(words[0], words[1], words[2]),
        Vector(simd.narrow(words[0]).map(u32::from)),
    ];
    results.extend(simd.transposed(words, 1));
    results
}

/// The dot product of four levels with four others, taken as the instruction set wants them.
fn dot_of_levels<S: Simd>(simd: S, left: [i8; 4], right: [i8; 4]) -> i32 {
    let word = |levels: &[i8], offset: u8| {
        let bits = 32 / levels.len();
        let field = |level: i8| (i32::from(level) + i32::from(offset)) as u32 & ((1 << bits) - 1);
        simd.splat_word(levels.iter().fold(0, |word, &level| word << bits | field(level)))
    };
    let mut sums = Vector::ZERO;
    for (left, right) in left.chunks(S::LEVELS_PER_WORD).zip(right.chunks(S::LEVELS_PER_WORD)) {
        sums = simd.dot_levels(sums, word(left, S::LEVEL_OFFSET), word(right, 0));
    }
    sums.0[11] as i32 - right.map(i32::from).iter().sum::<i32>() * i32::from(S::LEVEL_OFFSET)
}

fn floats() -> impl Strategy<Value = Vector> {
    prop::array::uniform16(-100.0..100.0f32).prop_map(Vector::of)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_operation_gives_the_bits_of_its_plain_loop(a in floats(), b in floats(), words: [[u32; LANES]; LANES]) {
        let words = words.map(Vector);
        for isa in Isa::available() {
            let actual = with_simd!(isa, |simd| exact_results(simd, [a, b], &words));
            prop_assert_eq!(actual, exact_results(Portable, [a, b], &words), "{}", isa);
        }
    }

    #[test]
    fn a_multiply_add_differs_by_one_rounding_at_most(a in floats(), b in floats(), c in floats()) {
        let expected = Portable.mul_add(a, b, c).floats();
        for isa in Isa::available() {
            let actual = with_simd!(isa, |simd| simd.mul_add(a, b, c)).floats();
            prop_assert!(actual.iter().zip(expected).all(|(own, plain)| (own - plain).abs() < 2e-3), "{}", isa);
        }
    }

    #[test]
    fn a_product_of_levels_is_exact(left: [i8; 4], right: [i8; 4]) {
        let expected: i32 = left.iter().zip(right).map(|(&a, b)| i32::from(a) * i32::from(b)).sum();
        for isa in Isa::available() {
            prop_assert_eq!(with_simd!(isa, |simd| dot_of_levels(simd, left, right)), expected, "{}", isa);
        }
    }
}
