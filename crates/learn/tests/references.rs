//! Results against those of PyTorch, transformers and scikit-learn, which `fixtures/make.py` recorded.

use kernels::{AdamW, Moments};
use learn::metrics::Report;
use learn::{Destination, Kind, Labels, Model, Precision, Storage, Tokenizer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::de::DeserializeOwned;
use serde_json::Value;

const CLASSIFIER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/classifier");

fn expected<T: DeserializeOwned>(pointer: &str) -> T {
    let all: Value = serde_json::from_str(include_str!("fixtures/expected.json")).unwrap();
    serde_json::from_value(all.pointer(pointer).unwrap().clone()).unwrap()
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    assert!(
        actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < tolerance),
        "{actual:?} is not {expected:?}"
    );
}

#[test]
fn a_transformers_classifier_gives_its_own_ids_and_logits_before_and_after_saving() {
    let (texts, logits): (Vec<String>, Vec<[f32; 2]>) =
        (expected("/classifier/texts"), expected("/classifier/logits"));
    let folder = tempfile::tempdir().unwrap();
    let model = Model::open(CLASSIFIER, Precision::F32).unwrap();
    model.save(&Destination::new(folder.path()).unwrap(), Storage::Full).unwrap();
    for model in [model, Model::open(folder.path(), Precision::F32).unwrap()] {
        let ids: Vec<_> = texts.iter().map(|text| model.tokenizer().encode(text)).collect();
        assert_eq!(ids, expected::<Vec<Vec<u32>>>("/classifier/ids"));
        // The checkpoint lists spam first, and the positive class always comes second here.
        assert_eq!(model.tasks()[0].classes, ["ham", "spam"]);
        for (prediction, &[spam, ham]) in model.predict(&texts).iter().zip(&logits) {
            assert_close(prediction.logits(0), &[ham, spam], 1e-4);
        }
    }
}

#[test]
fn adamw_takes_pytorchs_steps() {
    let mut parameters: Vec<f32> = expected("/adamw/start");
    let (mut first, mut second) = ([0.0; 5], [0.0; 5]);
    for (step, mut gradient) in (1..).zip(expected::<Vec<Vec<f32>>>("/adamw/gradients")) {
        let adamw = AdamW { step, rate: 0.1, weight_decay: 0.05, gradient_scale: 1.0 };
        adamw.apply(&mut parameters, &mut gradient, Moments { first: &mut first, second: &mut second });
    }
    assert_close(&parameters, &expected::<Vec<f32>>("/adamw/end"), 1e-5);
}

fn agrees(actual: &Value, expected: &Value) -> bool {
    match (expected, expected.as_f64()) {
        (Value::Object(fields), _) => fields.iter().all(|(name, value)| agrees(&actual[name], value)),
        (_, Some(number)) => actual.as_f64().is_some_and(|actual| (actual - number).abs() < 1e-12),
        _ => actual == expected,
    }
}

#[test]
fn metrics_equal_scikit_learns() {
    for case in 0..2 {
        let counts: Vec<Vec<f32>> = expected(&format!("/metrics/{case}/sixty_fourths"));
        let shares: Vec<Vec<f32>> =
            counts.iter().map(|row| row.iter().map(|count| count / 64.0).collect()).collect();
        let classes: Vec<String> = (0..shares[0].len()).map(|class| class.to_string()).collect();
        let labels: Vec<usize> = expected(&format!("/metrics/{case}/labels"));
        let one_hot = |&label: &usize| (0..classes.len()).map(move |class| f32::from(class == label));
        let targets = labels.iter().flat_map(one_hot).collect();
        let report = Report::new(&Labels::new(classes, targets), &shares, None);
        let wanted: Value = expected(&format!("/metrics/{case}/expected"));
        assert!(agrees(&serde_json::to_value(&report).unwrap(), &wanted), "{report:?} is not {wanted}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_learnt_tokenizer_splits_as_the_tokenizers_crate_does(
        corpus in prop::collection::vec("([a-dA-D]{1,6}|[ .,#\t\x0b\u{a0}\u{301}éİß中—]|\\PC){0,30}", 1..20)
    ) {
        let folder = tempfile::tempdir().unwrap();
        let ours = Tokenizer::train(&corpus, Kind::Text, 300).unwrap();
        prop_assert_eq!(Tokenizer::train(corpus.iter().rev(), Kind::Text, 300).unwrap().pieces().to_vec(), ours.pieces());
        ours.save(folder.path(), Kind::Text).unwrap();
        let theirs = tokenizers::Tokenizer::from_file(folder.path().join("tokenizer.json")).unwrap();
        for text in &corpus {
            prop_assert_eq!(ours.encode(text), theirs.encode(text.as_str(), true).unwrap().get_ids().to_vec());
        }
    }
}
