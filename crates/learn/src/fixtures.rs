//! PyTorch's results, which `tests/fixtures/make.py` recorded, for the tests of private operations.

use std::sync::LazyLock;

use candle_core::Var;

use crate::model::store::Stored;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

static RECORDED: LazyLock<Stored> = LazyLock::new(|| {
    Stored::parse([("", &include_bytes!("../tests/fixtures/expected.safetensors")[..])]).unwrap()
});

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
