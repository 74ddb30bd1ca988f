//! `doc2vec`, and its models in `text` and `similarity`.

mod common;

use common::Sandbox;
use serde_json::{Value, json};

const ATTACKS: &str = "ransomware exploit phishing malware backdoor botnet credential payload trojan attacker \
                       vulnerability intrusion exfiltration rootkit spyware loader";
const RECIPES: &str = "butter flour sugar oven recipe dough garlic onion pepper sauce cheese dinner salad \
                       chicken bread soup";
const AN_ATTACK: &str =
    "The attacker used a phishing trojan loader to exploit a vulnerability and plant ransomware";
const A_RECIPE: &str = "Put the chicken in the oven with garlic, butter and onion sauce for dinner";

/// Distinct documents of ten words from one topic.
fn documents(topic: &str, count: usize) -> Vec<String> {
    let words: Vec<&str> = topic.split(' ').collect();
    let mut state = 1_usize;
    let mut next_word = || {
        state = state * 75 % 65537;
        words[state / 7 % words.len()]
    };
    (0..count).map(|_| [(); 10].map(|()| next_word()).join(" ")).collect()
}

fn labelled(kept: &str, dropped: &str) -> String {
    let rows = |topic, label| documents(topic, 20).into_iter().map(move |text| format!("{text},{label}\n"));
    ["text,label\n".to_owned()].into_iter().chain(rows(ATTACKS, kept)).chain(rows(RECIPES, dropped)).collect()
}

fn with_reports() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("reports.txt", documents(ATTACKS, 20).join("\n"));
    sandbox
}

fn train(sandbox: &Sandbox, data: &str, more: &str) -> common::Outcome {
    let command = format!("doc2vec train --data {data} --out model --dimensions 16 {more}");
    sandbox.run(&command.split_whitespace().collect::<Vec<_>>())
}

fn judge(sandbox: &Sandbox, texts: &[&str]) -> Vec<Value> {
    sandbox.run(&[&["text", "--model", "model"], texts].concat()).results()
}

#[test]
fn every_mode_makes_a_filter_from_unlabelled_reports() {
    let sandbox = with_reports();
    for mode in ["dbow", "dbow-words", "dm", "dm-concat"] {
        train(&sandbox, "reports.txt", &format!("--mode {mode} --window 2")).exits(0);
        let results = judge(&sandbox, &[AN_ATTACK, A_RECIPE]);
        assert!(results[0]["security"].as_f64() > results[1]["security"].as_f64(), "{mode}: {results:?}");
        assert_eq!(results[1]["relevant"], false, "{mode}");
        assert!(results[0]["nearest"][0]["name"].as_str().unwrap().starts_with("reports.txt:"), "{mode}");
    }
}

#[test]
fn a_folder_of_reports_gives_reasons_by_file_name() {
    let sandbox = Sandbox::new();
    for (number, text) in documents(ATTACKS, 10).iter().enumerate() {
        sandbox
            .write(&format!("reports/2026/case-{number}.html"), format!("<html><body><p>{text}</p></html>"));
    }
    assert_eq!(train(&sandbox, "reports", "").results()[0]["documents"], 10);
    let result = &judge(&sandbox, &[AN_ATTACK])[0];
    assert_eq!(result["relevant"], true);
    assert!(result["nearest"][0]["name"].as_str().unwrap().contains("case-"));
}

#[test]
fn inference_repeats_and_an_unknown_text_gets_no_vector() {
    let sandbox = with_reports();
    train(&sandbox, "reports.txt", "").exits(0);
    let together = judge(&sandbox, &[A_RECIPE, "qqzx vvkj", AN_ATTACK]);
    assert_eq!(together[2], judge(&sandbox, &["--threads", "1", AN_ATTACK])[0]);
    assert_eq!((&together[1]["security"], &together[1]["relevant"]), (&json!(0.5), &json!(true)));

    let rows = sandbox.run(&["similarity", "--model", "model", AN_ATTACK, "qqzx", AN_ATTACK]).results();
    assert_eq!(rows[0]["similarity"], json!([1.0, null, 1.0]));
}

#[test]
fn one_thread_and_one_seed_give_one_model() {
    let sandbox = with_reports();
    let scores = ["1", "1", "2"].map(|seed| {
        train(&sandbox, "reports.txt", &format!("--threads 1 --seed {seed}")).exits(0);
        judge(&sandbox, &[AN_ATTACK])
    });
    assert_eq!(scores[0], scores[1]);
    assert_ne!(scores[0], scores[2]);
}

#[test]
fn labels_give_a_regression() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", labelled("Threat", "food"));
    let summary = train(&sandbox, "rows.csv", "--keep threat").results();
    assert_eq!(summary[0]["settings"]["scorer"], "logistic");
    let results = judge(&sandbox, &[AN_ATTACK, A_RECIPE]);
    assert_eq!((&results[0]["relevant"], &results[1]["relevant"]), (&json!(true), &json!(false)));
}

#[test]
fn a_blank_among_labels_is_not_guessed() {
    let sandbox = Sandbox::new();
    sandbox.write("some.csv", format!("{}{A_RECIPE:?},\n", labelled("security", "other")));
    train(&sandbox, "some.csv", "").fails_with("some.csv:42 has no label");
}

#[test]
fn eval_embed_and_scan_take_a_doc2vec_model() {
    let sandbox = with_reports();
    sandbox.write("valid.csv", labelled("security", "other"));
    train(&sandbox, "reports.txt", "").exits(0);
    assert_eq!(sandbox.run(&["eval", "--model", "model", "--data", "valid.csv"]).results()[0]["auc"], 1.0);

    let vectors = sandbox.run(&["embed", "--model", "model", AN_ATTACK, "qqzx"]).results();
    assert_eq!(vectors[0]["embedding"].as_array().unwrap().len(), 16);
    assert_eq!(vectors[1]["embedding"], Value::Null);

    sandbox.write("note.txt", format!("{AN_ATTACK}. The malware attacks a flaw in OpenSSL before 3.0.7."));
    let result = &sandbox.run(&["scan", "--model", "model", "note.txt"]).results()[0];
    assert_eq!(result["nearest"].as_array().unwrap().len(), 3);
    assert!(!result["mentions"].as_array().unwrap().is_empty(), "the built-in model still finds products");
}

#[test]
fn the_threshold_is_chosen_on_validation_data() {
    let sandbox = with_reports();
    sandbox.write("valid.csv", labelled("security", "other"));
    let summary = &train(&sandbox, "reports.txt", "--valid valid.csv").results()[0];
    assert_eq!(summary["valid"]["f1"], 1.0);
    assert_eq!(summary["threshold"], summary["valid"]["threshold"]);

    let curve = sandbox.run(&["doc2vec", "curve", "--model", "model", "--data", "valid.csv"]).results();
    assert_eq!(curve.len(), 21);
    assert_eq!((&curve[0]["recall"], &curve[0]["precision"]), (&json!(1.0), &json!(0.5)));
    assert!(curve.is_sorted_by(|a, b| a["recall"].as_f64() >= b["recall"].as_f64()));
}

#[test]
fn the_paper_preset_finds_a_training_document_again() {
    let sandbox = Sandbox::new();
    let reports = [documents(ATTACKS, 1), documents(RECIPES, 10)].concat();
    let skipped = [reports[0].to_uppercase(), "too few words here".to_owned()];
    sandbox.write("reports.txt", [reports.clone(), skipped.to_vec()].concat().join("\n"));
    let summary = &train(&sandbox, "reports.txt", "--preset paper --subsampling 0").results()[0];
    assert_eq!([&summary["documents"], &summary["duplicates"], &summary["too_short"]], [11, 1, 1]);
    assert_eq!([&summary["settings"]["window"], &summary["settings"]["neighbours"]], [15, 1]);

    let found =
        sandbox.run(&["doc2vec", "nearest", "--model", "model", "--count", "4", &reports[0]]).results();
    assert_eq!(found[0]["nearest"].as_array().unwrap().len(), 4);
    assert_eq!(found[0]["nearest"][0]["name"], "reports.txt:1");
}

#[test]
fn bad_input_is_named() {
    let sandbox = with_reports();
    sandbox.write("short.txt", "two words\n");
    sandbox.write("rows.csv", labelled("a", "b"));
    train(&sandbox, "short.txt", "").fails_with("lower --min-words");
    train(&sandbox, "missing.txt", "").fails_with("missing.txt");
    train(&sandbox, "reports.txt", "--window 0").fails_with("the window must be from 1 to 100");
    train(&sandbox, "reports.txt", "--mode cbow").fails_with("dbow-words");
    train(&sandbox, "reports.txt", "--scorer logistic").fails_with("two labels");
    train(&sandbox, "reports.txt", "--valid reports.txt").fails_with("needs a `label` column");
    train(&sandbox, "rows.csv", "--keep c").fails_with("is labelled `c`");
    assert!(!sandbox.path("model").exists());

    train(&sandbox, "reports.txt", "").exits(0);
    let model = std::fs::read(sandbox.path("model/doc2vec.safetensors")).unwrap();
    sandbox.write("model/doc2vec.safetensors", &model[..model.len() / 2]);
    sandbox.run(&["text", "--model", "model", AN_ATTACK]).fails_with("cut short");
}
