use std::ops::Range;

use candle_core::{Device, Tensor, Var};
use kernels::{Batch, Shape, States};
use rand::{Rng, SeedableRng};

use super::convolution::{in_tensors, strongest_response};
use super::ops::{flat, product};
use super::recurrence::final_state;
use super::{Outputs, Pooling};
use crate::fixtures::{assert_matches, variable};
use crate::weights::{Weights, gradient_of};

const SEQUENCES: [Range<usize>; 3] = [0..4, 4..5, 5..12];

fn check<const N: usize>(
    case: &str,
    names: [&str; N],
    operation: impl Fn(&[Var; N]) -> candle_core::Result<Tensor>,
) {
    let operands = names.map(|name| variable(&format!("{case}.{name}")));
    let output = operation(&operands).unwrap();
    assert_matches(&flat(&output).unwrap(), &format!("{case}.output"));
    let gradients = (output * variable(&format!("{case}.slope")).as_tensor()).unwrap().backward().unwrap();
    for (operand, name) in operands.iter().zip(names) {
        assert_matches(&gradient_of(operand, &gradients).unwrap(), &format!("{case}.{name}_gradient"));
    }
}

#[test]
fn the_convolution_matches_pytorch() {
    for convolve in [strongest_response, in_tensors] {
        check("convolution", ["tokens", "filters"], |[tokens, filters]| {
            convolve(tokens, filters, &SEQUENCES)
        });
    }
}

#[test]
fn the_lstm_matches_pytorch_in_both_directions() {
    for (case, reversed) in [("forward", false), ("backward", true)] {
        check(case, ["tokens", "weight", "bias", "recurrent"], |[tokens, weight, bias, recurrent]| {
            final_state(&product(tokens, weight)?, bias, recurrent, &SEQUENCES, reversed)
        });
    }
}

#[test]
fn every_pooling_of_cls_has_the_gradient_that_finite_differences_give() {
    let shape =
        Shape { vocabulary: 1, positions: 1, hidden: 3, heads: 1, intermediate: 1, layers: 5, epsilon: 0.0 };
    let generator = &mut rand_pcg::Pcg64::seed_from_u64(3);
    for name in ["pooler", "cls", "layer-2", "concat", "mean", "max", "min", "weighted", "attention"] {
        let (pooling, mut weights) = (name.parse::<Pooling>().unwrap(), Weights::default());
        pooling.declare(&shape, &mut weights);
        let mut point: Vec<f32> =
            (0..30 + weights.values.len()).map(|_| generator.random_range(-1.0..1.0)).collect();
        let mut measure = |point: &[f32]| {
            weights.values.copy_from_slice(&point[30..]);
            let outputs =
                Outputs::new(States { cls: point[..30].to_vec(), tokens: Vec::new() }, 2, &shape, true)
                    .unwrap();
            let leaves = weights.leaves(&Device::Cpu, true).unwrap();
            let loss = pooling
                .represent(&leaves, &outputs, &Batch::default())
                .unwrap()
                .sin()
                .unwrap()
                .sum_all()
                .unwrap();
            let (gradients, mut of_weights) = (loss.backward().unwrap(), vec![0.0; point.len() - 30]);
            leaves.add_gradients(&gradients, &mut of_weights).unwrap();
            (
                loss.to_scalar::<f32>().unwrap(),
                [gradient_of(&outputs.cls, &gradients).unwrap(), of_weights].concat(),
            )
        };
        let (loss, gradient) = measure(&point);
        for at in 0..point.len() {
            point[at] += 1e-3;
            let slope = (measure(&point).0 - loss) / 1e-3;
            point[at] -= 1e-3;
            assert!((slope - gradient[at]).abs() < 1e-2, "{name} at {at}: {slope} is not {}", gradient[at]);
        }
    }
}
