//! PyTorch's results, which `tests/fixtures/make.py` recorded, for the tests of private operations.

use std::sync::LazyLock;

use candle_core::Var;

use crate::model::store::Stored;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

static RECORDED: LazyLock<Stored> = LazyLock::new(|| {
    Stored::parse([("", &include_bytes!("../tests/fixtures/expected.safetensors")[..])]).unwrap()
});

/// What the chosen tokens of [`masked_batch`] were.
pub const TARGETS: [u32; 5] = [17, 70, 6, 44, 21];

pub fn masked_batch() -> kernels::Batch {
    let mut batch = kernels::Batch::default();
    batch.push(&[2, 9, 4, 31, 70, 3], [2, 4]);
    batch.push(&[2, 4, 3], [1]);
    batch.push(&[2, 11, 12, 4, 50, 4, 33, 8, 3], [3, 5]);
    batch
}

pub fn values(name: &str) -> Vec<f32> {
    RECORDED.floats(name).unwrap()
}

pub fn variable(name: &str) -> Var {
    Var::from_vec(values(name), RECORDED.dimensions(name).unwrap(), &candle_core::Device::Cpu).unwrap()
}

#[track_caller]
pub fn assert_matches(actual: &[f32], name: &str) {
    let expected = values(name);
    let tolerance = 2e-6 + 1e-3 * expected.iter().fold(0.0_f32, |top, value| top.max(value.abs()));
    assert_eq!(actual.len(), expected.len(), "{name}");
    assert!(
        actual.iter().zip(&expected).all(|(a, e)| (a - e).abs() < tolerance),
        "{name}: {actual:?} is not {expected:?}"
    );
}
