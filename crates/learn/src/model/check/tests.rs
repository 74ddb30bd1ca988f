//! The fused encoder against its plain reference, on every instruction set of this processor.

use candle_core::Device;
use kernels::Shape;

use super::*;
use crate::gpu;

/// Sizes that are no multiple of a vector or a tile, so that every edge is met.
const SHAPE: Shape = Shape {
    vocabulary: 50,
    positions: 90,
    hidden: 72,
    heads: 3,
    intermediate: 101,
    layers: 3,
    epsilon: 1e-12,
};

fn parameters() -> Vec<f32> {
    let mut generator = generator(1, "test", 0);
    let mut parameters: Vec<f32> =
        (0..SHAPE.parameter_count()).map(|_| generator.random_range(-0.2..0.2)).collect();
    for gains in SHAPE.tensors().into_iter().filter(|tensor| tensor.name.ends_with("LayerNorm.weight")) {
        parameters[gains.range].iter_mut().for_each(|gain| *gain += 1.0);
    }
    parameters
}

fn fused(precision: Precision, isa: Isa) -> Vec<(String, Vec<f32>)> {
    results(&Backbone::Cpu(Encoder::for_training(SHAPE, parameters(), precision, isa).into())).unwrap()
}

fn batch() -> Batch {
    let mut batch = Batch::default();
    for length in [7, 1, 83, 16, 2, 33, 90, 65, 49, 77] {
        batch.push(&(0..length).map(|at| (at * 7 + length) % 50).collect::<Vec<u32>>(), []);
    }
    batch
}

#[test]
fn states_and_every_gradient_match_the_reference() {
    let reference = gpu::Encoder::new(SHAPE, &parameters(), Precision::F32, &Device::Cpu).unwrap();
    let expected = results(&Backbone::Gpu(reference.into())).unwrap();
    for isa in Isa::available() {
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Bf16, 4e-2)] {
            for ((name, actual), (_, expected)) in fused(precision, isa).iter().zip(&expected) {
                let error = error(actual, expected);
                assert!(
                    actual.len() == expected.len() && error < tolerance,
                    "{isa} {precision:?} {name}: {error}"
                );
            }
        }
    }
}

#[test]
fn a_state_does_not_depend_on_the_rest_of_its_batch() {
    let batch = batch();
    for precision in [Precision::F32, Precision::Int8] {
        let encoder = Encoder::for_scoring(SHAPE, parameters(), precision, Isa::current());
        for (sequence, together) in encoder.encode(&batch).cls.chunks(SHAPE.layers * SHAPE.hidden).enumerate()
        {
            let mut alone = Batch::default();
            alone.push(&batch.ids()[batch.tokens_of(sequence)], []);
            assert_eq!(encoder.encode(&alone).cls, together);
        }
    }
}

#[test]
fn no_bit_depends_on_the_number_of_threads() {
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fused(Precision::Bf16, Isa::current()))
    };
    assert!(run(1) == run(3));
}
