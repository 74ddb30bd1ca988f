//! Scoring in int8 against scoring in f32, with sizes that meet every edge of a word, a tile and a strip.

use kernels::{Batch, Encoder, Isa, Precision, Shape, States};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VOCABULARY: usize = 30;
const POSITIONS: usize = 150;

/// A sequence's ids, and whether the state of each is wanted.
type Sequence = Vec<(u32, bool)>;

fn shapes() -> impl Strategy<Value = Shape> {
    (1..4usize, 7..20usize, 1..70usize, 1..4usize).prop_map(|(heads, head_width, intermediate, layers)| {
        let hidden = heads * head_width;
        Shape {
            vocabulary: VOCABULARY,
            positions: POSITIONS,
            hidden,
            heads,
            intermediate,
            layers,
            epsilon: 1e-12,
        }
    })
}

fn sequences() -> impl Strategy<Value = Vec<Sequence>> {
    let token = || (0..VOCABULARY as u32, prop::bool::weighted(0.3));
    let sequence =
        prop_oneof![prop::collection::vec(token(), 1..6), prop::collection::vec(token(), 6..=POSITIONS)];
    prop::collection::vec(sequence, 1..14)
}

/// Scattered between -0.25 and 0.25, but for the norms' gains, which lie around one.
fn parameters(shape: &Shape) -> Vec<f32> {
    let mut state = 1_u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 48) as f32 / 131_072.0 - 0.25
    };
    let mut parameters: Vec<f32> = (0..shape.parameter_count()).map(|_| next()).collect();
    for gains in shape.tensors().into_iter().filter(|tensor| tensor.name.ends_with("LayerNorm.weight")) {
        parameters[gains.range].iter_mut().for_each(|gain| *gain += 1.0);
    }
    parameters
}

fn batch(sequences: &[Sequence]) -> Batch {
    let mut batch = Batch::default();
    for tokens in sequences {
        let ids: Vec<u32> = tokens.iter().map(|&(id, _)| id).collect();
        batch.push(&ids, (0..tokens.len()).filter(|&position| tokens[position].1));
    }
    batch
}

fn encode(shape: Shape, parameters: &[f32], precision: Precision, isa: Isa, batch: &Batch) -> States {
    Encoder::for_scoring(shape, parameters.to_vec(), precision, isa).encode(batch)
}

/// The length of the worst state's error, as a share of its own length.
fn worst_error(actual: &States, expected: &States, width: usize) -> f32 {
    assert_eq!((actual.cls.len(), actual.tokens.len()), (expected.cls.len(), expected.tokens.len()));
    let [actual, expected] = [actual, expected].map(|states| [&states.cls[..], &states.tokens].concat());
    let errors = actual.chunks(width).zip(expected.chunks(width)).map(|(actual, expected)| {
        let squares: f32 = actual.iter().zip(expected).map(|(own, exact)| (own - exact).powi(2)).sum();
        (squares / kernels::dot(expected, expected)).sqrt()
    });
    errors.map(f32::abs).max_by(f32::total_cmp).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn every_state_is_within_4_percent_of_f32(shape in shapes(), sequences in sequences()) {
        let (parameters, batch) = (parameters(&shape), batch(&sequences));
        let exact = encode(shape, &parameters, Precision::F32, Isa::current(), &batch);
        for isa in Isa::available() {
            let error = worst_error(&encode(shape, &parameters, Precision::Int8, isa, &batch), &exact, shape.hidden);
            prop_assert!(error < 0.04, "{isa}: {error}");
        }
    }

    #[test]
    fn all_but_the_portable_path_give_the_same_bits(shape in shapes(), sequences in sequences()) {
        let (parameters, batch) = (parameters(&shape), batch(&sequences));
        let fused = Isa::available().into_iter().filter(|isa| isa.to_string() != "portable");
        let results: Vec<States> = fused.map(|isa| encode(shape, &parameters, Precision::Int8, isa, &batch)).collect();
        prop_assert!(results.iter().all(|states| *states == results[0]));
    }

    #[test]
    fn no_bit_depends_on_the_batch_or_on_what_is_wanted(shape in shapes(), sequences in sequences()) {
        for isa in Isa::available() {
            let encoder = Encoder::for_scoring(shape, parameters(&shape), Precision::Int8, isa);
            let mut alone = States::default();
            for tokens in &sequences {
                alone.tokens.extend(encoder.encode(&batch(std::slice::from_ref(tokens))).tokens);
                alone.cls.extend(encoder.encode(&batch(&[tokens.iter().map(|&(id, _)| (id, false)).collect()])).cls);
            }
            prop_assert!(encoder.encode(&batch(&sequences)) == alone, "{isa}");
        }
    }
}

/// Each row of the attention's weights points along the one token's state, so every output reaches its bound.
#[test]
fn attention_does_not_overflow_at_its_bounds() {
    let shape = Shape {
        vocabulary: 1,
        positions: 512,
        hidden: 64,
        heads: 1,
        intermediate: 4,
        layers: 1,
        epsilon: 1e-12,
    };
    let mut parameters = parameters(&shape);
    for tensor in shape.tensors() {
        let values = &mut parameters[tensor.range];
        if tensor.name == "embeddings.LayerNorm.weight" {
            values.fill(1.0);
        } else if tensor.name.contains("word_embeddings") || tensor.name.contains("attention.self") {
            values.iter_mut().enumerate().for_each(|(index, value)| *value = [1.0, -1.0][index % 2]);
        } else if tensor.name.starts_with("embeddings") {
            values.fill(0.0);
        }
    }
    let batch = batch(&[vec![(0, true); 512], vec![(0, false)]]);
    let exact = encode(shape, &parameters, Precision::F32, Isa::current(), &batch);
    for isa in Isa::available() {
        let rounded = encode(shape, &parameters, Precision::Int8, isa, &batch);
        assert!(worst_error(&rounded, &exact, shape.hidden) < 0.04, "{isa}");
    }
}

#[test]
fn a_layer_as_wide_as_bert_base_is_close_to_f32() {
    let shape = Shape {
        vocabulary: VOCABULARY,
        positions: POSITIONS,
        hidden: 768,
        heads: 12,
        intermediate: 3072,
        layers: 1,
        epsilon: 1e-12,
    };
    // Weights as small as BERT's, or the softmax would pick one token by chance.
    let mut parameters = parameters(&shape);
    for matrix in shape.tensors().into_iter().filter(|tensor| tensor.range.len() >= 768 * 768) {
        parameters[matrix.range].iter_mut().for_each(|weight| *weight /= 4.0);
    }
    let batch = batch(&[(0..70).map(|id| (id % VOCABULARY as u32, true)).collect()]);
    let exact = encode(shape, &parameters, Precision::F32, Isa::current(), &batch);
    let rounded = encode(shape, &parameters, Precision::Int8, Isa::current(), &batch);
    assert!(worst_error(&rounded, &exact, shape.hidden) < 0.04);
}

#[test]
fn an_empty_batch_has_no_states() {
    let shape = Shape {
        vocabulary: 2,
        positions: 2,
        hidden: 4,
        heads: 1,
        intermediate: 4,
        layers: 1,
        epsilon: 1e-12,
    };
    let states = encode(shape, &parameters(&shape), Precision::Int8, Isa::current(), &Batch::default());
    assert_eq!(states, States::default());
}
