//! Other kinds of checkpoint, and several labels a row, against what `fixtures/make_families.py` recorded.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use learn::metrics::Report;
use learn::{Dataset, Destination, Kind, Labels, Model, Precision, Span, Storage, Training, Truth};
use serde::de::DeserializeOwned;
use serde_json::Value;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const FAMILIES: [&str; 3] = ["distilbert", "roberta", "xlm-roberta"];

fn expected<T: DeserializeOwned>(pointer: &str) -> T {
    let all: Value = serde_json::from_str(include_str!("fixtures/families.json")).unwrap();
    serde_json::from_value(all.pointer(pointer).unwrap().clone()).unwrap()
}

fn open(family: &str) -> Model {
    Model::open(Path::new(FIXTURES).join(family), Precision::F32).unwrap()
}

fn saved_and_opened(model: &Model, folder: &Path, storage: Storage) -> Model {
    model.save(&Destination::new(folder).unwrap(), storage).unwrap();
    Model::open(folder, Precision::F32).unwrap()
}

fn logits(model: &Model, texts: &[String]) -> Vec<f32> {
    model.predict(texts).iter().flat_map(|prediction| prediction.logits(0).to_vec()).collect()
}

fn gap(one: &[f32], other: &[f32]) -> f32 {
    assert_eq!(one.len(), other.len());
    one.iter().zip(other).map(|(one, other)| (one - other).abs()).fold(0.0, f32::max)
}

fn tensors(folder: &Path) -> BTreeSet<(String, Vec<usize>)> {
    let bytes = fs::read(folder.join("model.safetensors")).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    file.tensors().into_iter().map(|(name, view)| (name, view.shape().to_vec())).collect()
}

#[test]
fn each_family_gives_transformers_ids_and_logits_and_is_saved_as_it_came() {
    let texts: Vec<String> = expected("/texts");
    for family in FAMILIES {
        let (model, folder) = (open(family), tempfile::tempdir().unwrap());
        let compact = saved_and_opened(&model, folder.path(), Storage::Compact);
        let full = saved_and_opened(&model, folder.path(), Storage::Full);
        assert_eq!(tensors(folder.path()), tensors(&Path::new(FIXTURES).join(family)));
        for model in [model, compact, full] {
            let ids: Vec<_> = texts.iter().map(|text| model.tokenizer().encode(text)).collect();
            assert_eq!(ids, expected::<Vec<Vec<u32>>>(&format!("/families/{family}/ids")), "{family}");
            let theirs: Vec<Vec<f32>> = expected(&format!("/families/{family}/logits"));
            assert!(gap(&logits(&model, &texts), &theirs.concat()) < 1e-4, "{family}");
            assert_eq!(model.tasks()[0].is_multi_label, family == "distilbert");
        }
    }
}

#[test]
fn each_family_learns_classes_and_spans_and_keeps_them_when_saved() {
    let texts: Vec<String> =
        (0..64).map(|row| format!("{}, {row}", ["the router", "a fox"][row % 2])).collect();
    let labels = Labels::new(vec!["thing".into(), "animal".into()], [1.0, 0.0, 0.0, 1.0].repeat(32));
    let fox = vec![Span { label: "animal".into(), range: 2..5 }];
    let spans = (0..64).map(|row| if row % 2 == 1 { fox.clone() } else { Vec::new() }).collect();
    let tasks = [("kind", Truth::Classes(labels)), ("spans", Truth::Spans(spans))]
        .map(|(name, truth)| Dataset::new(name, Kind::Text, texts.clone(), truth).split(0).unwrap());
    for family in FAMILIES {
        let mut training = Training { epochs: Some(25), ..Training::default() };
        (training.optimiser.learning_rate, training.optimiser.dropout) = (Some(0.02), Some(0.0));
        training.architecture.precision = Some(learn::Arithmetic::F32);
        let model = training.run(&tasks, Some(&open(family)), None, &mut ()).unwrap();
        let answers = model.predict(&texts[..2]);
        assert!(answers[0].probabilities(0)[0] > 0.5 && answers[1].probabilities(0)[1] > 0.5, "{family}");
        assert_eq!(answers[1].spans, fox, "{family}");
        let folder = tempfile::tempdir().unwrap();
        let opened = saved_and_opened(&model, folder.path(), Storage::Full);
        assert!(gap(&logits(&model, &texts), &logits(&opened, &texts)) < 1e-3, "{family}");
    }
}

#[test]
fn figures_of_label_sets_equal_scikit_learns() {
    let counts: Vec<Vec<f32>> = expected("/label_sets/sixty_fourths");
    let shares: Vec<Vec<f32>> =
        counts.iter().map(|row| row.iter().map(|count| count / 64.0).collect()).collect();
    let classes = ["a", "b", "c"].map(String::from).into();
    let labels = Labels { classes, targets: expected("/label_sets/targets"), is_multi_label: true };
    let report = serde_json::to_value(Report::new(&labels, &shares, None)).unwrap();
    assert_eq!(report["confusion"], expected::<Value>("/label_sets/expected/confusion"));
    for figure in ["accuracy", "precision", "recall", "f1", "auc"] {
        let theirs: f64 = expected(&format!("/label_sets/expected/{figure}"));
        assert!((report[figure].as_f64().unwrap() - theirs).abs() < 1e-12, "{figure}");
    }
}
