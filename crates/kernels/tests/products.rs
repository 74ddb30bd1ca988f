//! Matrix products on every instruction set of this processor, against a plain sum.

use kernels::{Isa, Matrix, Precision, matmul};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn operands() -> impl Strategy<Value = (usize, Vec<f32>, Vec<f32>)> {
    let values = |count| prop::collection::vec(-1.0..1.0f32, count);
    (1..110usize, 1..40usize, 1..140usize).prop_flat_map(move |(rows, depth, columns)| {
        (Just(depth), values(rows * depth), values(columns * depth))
    })
}

fn transposed(values: &[f32], columns: usize) -> Vec<f32> {
    (0..columns).flat_map(|column| values.iter().skip(column).step_by(columns).copied()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_path_and_layout_gives_the_plain_sum((depth, left, right) in operands()) {
        let sum = |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(a, b)| a * b).sum::<f32>();
        let expected: Vec<f32> =
            left.chunks(depth).flat_map(|row| right.chunks(depth).map(move |column| sum(row, column))).collect();
        let (left_turned, right_turned) = (transposed(&left, depth), transposed(&right, depth));
        let lefts = [Matrix::new(&left, depth), Matrix::new(&left_turned, left.len() / depth).t()];
        let rights = [Matrix::new(&right, depth).t(), Matrix::new(&right_turned, right.len() / depth)];
        for isa in Isa::available() {
            for (precision, tolerance) in [(Precision::F32, 1e-5), (Precision::Bf16, 0.04)] {
                for layout in 0..4 {
                    let actual = matmul(lefts[layout / 2], rights[layout % 2], precision, isa);
                    prop_assert_eq!(actual.len(), expected.len());
                    let close = actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance);
                    prop_assert!(close, "{isa} {precision:?} layout {layout}");
                }
            }
        }
    }
}
