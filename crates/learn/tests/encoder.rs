//! The fused encoder against its plain twin, on every instruction set of this processor.

use candle_core::{Device, Tensor, Var};
use kernels::{Batch, Dropout, Encoder, Isa, Pass, Precision, Shape, States, Tape};
use learn::Twin;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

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
const DROPOUT: Dropout = Dropout { hidden: 0.1, attention: 0.2, seed: 5 };

struct Case {
    parameters: Vec<f32>,
    batch: Batch,
    perturbation: Vec<f32>,
    d_states: States,
}

impl Case {
    fn new() -> Self {
        let mut generator = Pcg64::seed_from_u64(1);
        let mut batch = Batch::default();
        for length in [7, 1, 83, 16, 2, 33, 90, 65, 49, 77] {
            let ids: Vec<u32> = (0..length).map(|_| generator.random_range(0..50)).collect();
            batch.push(&ids, (0..length).filter(|_| length != 16 && generator.random_bool(0.3)));
        }
        let mut noise = |count: usize, size: f32| {
            (0..count).map(|_| generator.random_range(-size..size)).collect::<Vec<f32>>()
        };
        let mut parameters = noise(SHAPE.parameter_count(), 0.2);
        for gains in SHAPE.tensors().into_iter().filter(|tensor| tensor.name.ends_with("LayerNorm.weight")) {
            parameters[gains.range].iter_mut().for_each(|gain| *gain += 1.0);
        }
        let d_states = States {
            cls: noise(batch.sequences() * SHAPE.layers * SHAPE.hidden, 1.0),
            tokens: noise(batch.wanted().len() * SHAPE.hidden, 1.0),
        };
        Self { parameters, perturbation: noise(batch.ids().len() * SHAPE.hidden, 0.1), batch, d_states }
    }

    /// The states, and the gradients of the parameters and of the perturbation.
    fn fused(&self, precision: Precision, isa: Isa) -> [Vec<f32>; 4] {
        let encoder = Encoder::for_training(SHAPE, self.parameters.clone(), precision, isa);
        let (tape, mut gradient) = (&mut Tape::default(), vec![0.0; self.parameters.len()]);
        let states = encoder.forward(
            &self.batch,
            Pass { dropout: DROPOUT, perturbation: Some(&self.perturbation) },
            tape,
        );
        let input_only = encoder.backward(&self.batch, tape, &self.d_states, None);
        assert!(input_only == encoder.backward(&self.batch, tape, &self.d_states, Some(&mut gradient)));
        [states.cls, states.tokens, gradient, input_only]
    }

    fn plain(&self) -> candle_core::Result<[Vec<f32>; 4]> {
        let parameters = Var::new(&self.parameters[..], &Device::Cpu)?;
        let perturbation =
            Var::from_slice(&self.perturbation, (self.batch.ids().len(), SHAPE.hidden), &Device::Cpu)?;
        let states = Twin::new(SHAPE, &parameters)?.forward(&self.batch, DROPOUT, Some(&perturbation))?;
        let weigh = |states: &Tensor, slopes: &[f32]| {
            (states.flatten_all()? * Tensor::new(slopes, &Device::Cpu)?)?.sum_all()
        };
        let gradients = (weigh(&states.cls, &self.d_states.cls)?
            + weigh(&states.tokens, &self.d_states.tokens)?)?
        .backward()?;
        let all = [
            &states.cls,
            &states.tokens,
            gradients.get(&parameters).unwrap(),
            gradients.get(&perturbation).unwrap(),
        ];
        Ok(all.map(|tensor| tensor.flatten_all().unwrap().to_vec1().unwrap()))
    }
}

/// The length of the difference, as a share of the expected length.
fn error(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let difference: f32 =
        actual.iter().zip(expected).map(|(actual, expected)| (actual - expected).powi(2)).sum();
    (difference / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn states_and_every_gradient_match_the_twin() {
    let case = Case::new();
    let expected = case.plain().unwrap();
    for isa in Isa::available() {
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Bf16, 4e-2)] {
            let actual = case.fused(precision, isa);
            for part in 0..4 {
                let error = error(&actual[part], &expected[part]);
                assert!(error < tolerance, "{isa} {precision:?} part {part}: {error}");
            }
            // A key's bias cannot change a softmax, so its gradient is rounding alone.
            for tensor in SHAPE.tensors().into_iter().filter(|tensor| !tensor.name.ends_with("key.bias")) {
                let error = error(&actual[2][tensor.range.clone()], &expected[2][tensor.range]);
                assert!(error < tolerance, "{isa} {precision:?} {}: {error}", tensor.name);
            }
        }
    }
}

#[test]
fn int8_is_close_to_f32_and_the_same_on_every_instruction_set() {
    let case = Case::new();
    let encode = |precision, isa| {
        Encoder::for_scoring(SHAPE, case.parameters.clone(), precision, isa).encode(&case.batch).cls
    };
    let (exact, rounded) = (encode(Precision::F32, Isa::current()), encode(Precision::Int8, Isa::current()));
    assert!((1e-4..3e-2).contains(&error(&rounded, &exact)));
    for isa in Isa::available() {
        assert!(error(&encode(Precision::Int8, isa), &rounded) < 5e-3, "{isa}");
    }
}

#[test]
fn a_state_does_not_depend_on_the_rest_of_its_batch() {
    let Case { parameters, batch, .. } = Case::new();
    for precision in [Precision::F32, Precision::Int8] {
        let encoder = Encoder::for_scoring(SHAPE, parameters.clone(), precision, Isa::current());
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
    let case = Case::new();
    let run = |threads| on_threads(threads, || case.fused(Precision::Bf16, Isa::current()));
    assert!(run(1) == run(3));
}
