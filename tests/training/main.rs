//! `train`, `pretrain`, `distill`, `eval`, `classify`, `embed` and `model`, through the binary.

#[path = "../common/mod.rs"]
mod common;
mod devices;
mod distilling;
mod hub;
mod ranks;
mod thresholds;

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use common::{Outcome, Sandbox};
use serde_json::{Value, json};

const TINY: &str = "--size tiny --layers 1 --vocabulary 200 --learning-rate 0.002";
const CHECKPOINT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/learn/tests/fixtures/classifier");

fn run(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
}

/// Rows whose class shows in one word, with a number that does not matter.
fn rows(count: usize, classes: &[(&str, &str)]) -> Vec<(String, String)> {
    let row = |index: usize| {
        let (label, word) = classes[index % classes.len()];
        (format!("the {word} {}", index * 37 % 101), label.to_owned())
    };
    (0..count).map(row).collect()
}

fn csv(column: &str, rows: &[(String, String)]) -> String {
    rows.iter().fold(format!("{column},label\n"), |table, (input, label)| format!("{table}{input},{label}\n"))
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("news.csv", csv("text", &rows(96, &[("security", "breach"), ("other", "picnic")])));
    sandbox
        .write("moods.csv", csv("text", &rows(96, &[("calm", "lake"), ("glad", "party"), ("sad", "rain")])));
    let link =
        |(text, label): (String, String)| (format!("https://{}.example/", text.replace(' ', "-")), label);
    let links: Vec<_> =
        rows(96, &[("phishing", "login"), ("legit", "recipes")]).into_iter().map(link).collect();
    sandbox.write("links.csv", csv("url", &links));
    sandbox
}

fn weights(sandbox: &Sandbox, folder: &str) -> Vec<u8> {
    fs::read(sandbox.path(folder).join("model.safetensors")).unwrap()
}

/// Two models, each a folder and perhaps flags, whose vectors differ by no more than the order of sums explains.
#[track_caller]
fn assert_alike(sandbox: &Sandbox, one: &str, other: &str) {
    let [one, other] = [one, other].map(|model| {
        let mut result =
            run(sandbox, &format!("embed the-login-3.example --precision f32 --model {model}")).results();
        serde_json::from_value::<Vec<f32>>(result[0]["embedding"].take()).unwrap()
    });
    let gap = one.iter().zip(&other).map(|(one, other)| (one - other).abs()).fold(0.0, f32::max);
    assert!(gap < 2e-3 && one.len() == other.len(), "{gap}");
}

fn wait_for(file: &Path, writer: &mut Child) {
    while !file.exists() {
        assert!(writer.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn kill_at_checkpoint(mut command: Command, checkpoint: &Path) {
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_for(checkpoint, &mut child);
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn learns_three_classes_and_measures_them() {
    let sandbox = sandbox();
    run(&sandbox, &format!("train --data moods.csv --out model --epochs 5 {TINY}")).exits(0);
    let report = run(&sandbox, "eval --model model --data moods.csv").results().remove(0);
    assert_eq!(report["confusion"], json!([[32, 0, 0], [0, 32, 0], [0, 0, 32]]));
    assert!(["accuracy", "precision", "recall", "f1", "auc"].iter().all(|figure| report[figure] == 1.0));
    let answers = sandbox.pipe(&["classify", "--model", "model"], "the rain 3\nthe lake 8\n").results();
    assert_eq!([&answers[0]["answers"][0]["label"], &answers[1]["answers"][0]["label"]], ["sad", "calm"]);
}

#[test]
fn the_seed_alone_decides_the_model_whatever_the_threads_or_the_way_the_file_was_saved() {
    let sandbox = sandbox();
    let saved = fs::read_to_string(sandbox.path("news.csv")).unwrap().replace(',', ";").replace('\n', "\r\n");
    let saved =
        saved.replacen("text;label", "\u{feff}Our rows;\r\n\r\nText;LABEL", 1).replacen("other", "Other ", 3);
    sandbox.write("saved/news.csv", saved);
    for (out, flags) in
        [("a", "news.csv --threads 1"), ("b", "saved/news.csv --threads 3"), ("c", "news.csv --seed 1")]
    {
        run(&sandbox, &format!("train --out {out} --epochs 1 {TINY} --data {flags}")).exits(0);
    }
    assert!(weights(&sandbox, "a") == weights(&sandbox, "b"));
    assert!(weights(&sandbox, "a") != weights(&sandbox, "c"));
}

#[test]
fn a_killed_run_resumes_to_the_same_model() {
    for command in
        ["train --epochs 3 --batch 8", "pretrain --steps 24 --batch 8 --mlm-first 0.1 --two-updates"]
    {
        let sandbox = sandbox();
        let line = format!("{command} --data links.csv {TINY}");
        run(&sandbox, &format!("{line} --out whole")).exits(0);

        let line = format!("{line} --out killed --checkpoint-every 0");
        kill_at_checkpoint(
            sandbox.command(&line.split(' ').collect::<Vec<_>>()),
            &sandbox.path("killed.checkpoint"),
        );
        assert!(!sandbox.path("killed").exists());
        assert!(run(&sandbox, &line).exits(0).stderr.contains("resuming from step"));
        assert!(weights(&sandbox, "whole") == weights(&sandbox, "killed"));
        assert!(!sandbox.path("killed.checkpoint").exists());
    }
}

#[test]
fn every_kind_of_head_learns_and_works_in_url_and_embed() {
    let sandbox = sandbox();
    let heads = [
        ("cls", 128),
        ("layer-0", 128),
        ("concat", 256),
        ("attention", 128),
        ("textcnn", 300),
        ("bilstm", 256),
    ];
    for (head, width) in heads.into_iter().chain([("cnn --frozen-epochs 1", 384)]) {
        let flags =
            format!("--size tiny --vocabulary 200 --learning-rate 0.002 --epochs 2 --batch 12 --head {head}");
        run(&sandbox, &format!("train --data links.csv --out model {flags}")).exits(0);
        let scores =
            run(&sandbox, "url --model model the-login-5.example.com the-recipes-5.example.com").results();
        assert!(scores[0]["phishing"].as_f64() > scores[1]["phishing"].as_f64(), "{head}: {scores:?}");
        run(&sandbox, "embed --model model a.example b.example --out vectors.npy").exits(0);
        let matrix = fs::read(sandbox.path("vectors.npy")).unwrap();
        assert!(String::from_utf8_lossy(&matrix[..128]).contains(&format!("(2, {width})")));
        assert_eq!(matrix.len(), 128 + 2 * width * 4);
    }
}

#[test]
fn one_model_answers_two_tasks_and_finds_spans_in_a_long_text() {
    let sandbox = sandbox();
    let spans = (0..96).map(|row| {
        let before = "é the ".repeat(row % 3);
        let start = before.chars().count();
        format!("{}\n", json!({"text": format!("{before}big fox ran {row}"), "spans": [{"type": "animal", "start": start, "end": start + 7}]}))
    });
    sandbox.write("animals.jsonl", spans.collect::<String>());
    let line =
        "train --data news.csv --data moods.csv --data animals.jsonl --out model --epochs 5 --window 16";
    let figures = run(&sandbox, &format!("{line} {TINY}")).results();
    assert_eq!(figures.iter().map(|task| task["f1"].as_f64().unwrap()).collect::<Vec<_>>(), [1.0; 3]);

    let text = "é the ".repeat(30) + "big fox ran 7";
    let result = sandbox.run(&["classify", "--model", "model", &text]).results().remove(0);
    assert_eq!(result["spans"], json!([{"type": "animal", "start": 180, "end": 187, "text": "big fox"}]));
    assert_eq!([&result["answers"][0]["task"], &result["answers"][1]["task"]], ["news", "moods"]);
}

#[test]
fn a_pretrained_encoder_is_fine_tuned_then_distilled() {
    let sandbox = sandbox();
    run(&sandbox, "tokenizer --data links.csv --out pieces --vocabulary 150").exits(0);
    run(&sandbox, "pretrain --data links.csv --tokenizer pieces --size tiny --layers 1 --steps 20 --batch 8 --objectives mlm --out encoder").exits(0);
    let manifest: Value =
        serde_json::from_slice(&fs::read(sandbox.path("encoder/threatsift.json")).unwrap()).unwrap();
    let loss = |point: usize| manifest["history"][point]["training_loss"].as_f64().unwrap();
    assert!(loss(19) < loss(0) - 0.3, "{manifest}");
    run(&sandbox, "eval --model encoder --data links.csv").fails_with("bare encoder");

    run(&sandbox, "train --data links.csv --base encoder --epochs 2 --out teacher").exits(0);
    let student = run(
        &sandbox,
        &format!(
            "distill --teacher teacher --label-share 0 --data links.csv --epochs 4 --out student {TINY}"
        ),
    );
    assert_eq!(student.results()[0]["accuracy"], 1.0);
}

#[test]
fn an_exported_model_scores_as_the_built_in_one_does() {
    let sandbox = Sandbox::new();
    run(&sandbox, "model export url --out exported").exits(0);
    let link = "https://secure-login.otter-pond.example/verify --task phishing,ad,topic";
    assert_eq!(
        run(&sandbox, &format!("url {link} --model exported")).results(),
        run(&sandbox, &format!("url {link}")).results()
    );
}

#[test]
fn the_default_base_learns_from_a_few_rows() {
    let sandbox = sandbox();
    let figures = run(&sandbox, "train --data links.csv --out model --epochs 2").results();
    assert_eq!(
        (&figures[0]["accuracy"], &figures[0]["classes"]),
        (&json!(1.0), &json!(["legit", "phishing"]))
    );
    assert!(sandbox.path("model/threatsift.safetensors").exists(), "a URL model gets n-grams");
    run(&sandbox, "train --data links.csv --out plain --epochs 1 --ngrams=false").exits(0);
    assert!(!sandbox.path("plain/threatsift.safetensors").exists());
}

#[test]
fn the_report_compares_models_and_keeps_inputs_as_text() {
    let sandbox = sandbox();
    run(&sandbox, &format!("train --data news.csv --out mine --epochs 3 {TINY}")).exits(0);
    sandbox.write(
        "test.csv",
        "text,label\nthe breach <script>,0\nthe breach <script>,1\nthe picnic,no\nthe fog,maybe\n",
    );
    let outcome = run(&sandbox, "eval --compare mine --data test.csv --report page.html");
    assert_eq!(outcome.json_lines().iter().map(|row| row["rows"].clone()).collect::<Vec<_>>(), [3, 3]);
    outcome.fails_with("test.csv, line 5: the label `maybe` is not one of: other, security");
    let page = fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert!(page.contains("built-in") && page.contains("mine") && page.contains("<polyline"));
    assert!(page.contains("the breach &#60;script") && !page.contains("<script"));
    assert!(
        ["accuracy", "precision", "recall", "F1"]
            .iter()
            .all(|name| page.contains(&format!("Validation {name}")))
    );
}

#[test]
fn a_matrix_with_a_missing_row_does_not_replace_a_good_one() {
    let sandbox = sandbox();
    sandbox.write("odd.jsonl", "{\"url\": \"a.example\"}\n{broken\n{\"url\": \"b.example\"}\n");
    let kept = sandbox.write("vectors.npy", "earlier");
    run(&sandbox, "embed --model url --input odd.jsonl --out vectors.npy").fails_with("was not written");
    assert_eq!(fs::read(kept).unwrap(), b"earlier");
    assert!(!sandbox.path("vectors.npy.part").exists());
}

#[test]
fn a_baseline_goes_on_from_a_base_of_its_kind() {
    let sandbox = sandbox();
    run(&sandbox, "train --data moods.csv --out first --head textcnn --epochs 4").exits(0);
    let line = "train --data moods.csv --out second --base first --epochs 1 --learning-rate 1e-30";
    run(&sandbox, line).exits(0);
    assert!(weights(&sandbox, "first") == weights(&sandbox, "second"));
}

#[test]
fn bad_training_input_names_its_cause_and_writes_no_model() {
    let sandbox = sandbox();
    sandbox.write("empty.csv", "");
    sandbox.write("unlabelled.csv", "text,verdict\na,b\n");
    sandbox.write("no-input.csv", "name,label\na,b\n");
    sandbox.write("single.csv", csv("text", &rows(20, &[("same", "word")])));
    let cases = [
        ("empty.csv", "empty.csv: the file is empty"),
        ("missing.csv", "missing.csv: cannot be read"),
        ("unlabelled.csv", "no column is named `label`"),
        ("no-input.csv", "no column is named `url` or `text`"),
        ("single.csv", "every row has the label `same`"),
        ("news.csv --data links.csv", "cannot read both URLs and text"),
        ("news.csv --head layer-4", "does not fit an encoder of 2 layers"),
        ("news.csv --positive nobody", "not one of a file's two labels"),
        ("news.csv --learning-rate 5 --epochs 2", "training diverged"),
        ("news.csv --learning-rate 1e6 --warm-up 0", "training diverged"),
    ];
    for (flags, message) in cases {
        run(&sandbox, &format!("train --out model --size tiny --vocabulary 200 --data {flags}"))
            .fails_with(message);
        assert!(!sandbox.path("model").exists());
    }
    sandbox.write("theirs/config.json", "{}");
    run(&sandbox, "train --data news.csv --out theirs").fails_with("would be lost");
}

#[test]
fn a_bad_row_is_reported_by_line_and_the_rest_are_used() {
    let sandbox = sandbox();
    let table = fs::read_to_string(sandbox.path("news.csv")).unwrap();
    sandbox.write("gappy.csv", table.replacen('\n', "\nno label here,\n", 1));
    let outcome = run(&sandbox, &format!("train --data gappy.csv --out model --epochs 1 {TINY}")).exits(0);
    assert!(outcome.stderr.contains("gappy.csv, line 2: the row has no `label`"));
}

#[test]
fn a_damaged_or_foreign_model_folder_names_its_cause() {
    let sandbox = Sandbox::new();
    let cases = [
        ("config.json", "\"bert\"", "\"gpt2\"", "model_type `gpt2`"),
        ("config.json", "\"hidden_size\": 16", "\"hidden_size\": 32", "but the settings need"),
        ("config.json", "\"num_attention_heads\": 2", "\"num_attention_heads\": 0", "impossible sizes"),
        ("threatsift.json", "\"format\": 1", "\"format\": 99", "format 99"),
        ("threatsift.json", "\"window\": 48", "\"window\": 4000", "does not fit"),
        ("tokenizer.json", "\"vocab\"", "\"merges\"", "not a tokenizer of BERT"),
    ];
    for (file, old, new, message) in cases {
        sandbox.run(&["model", "export", CHECKPOINT, "--out", "model"]).exits(0);
        let path = sandbox.path("model").join(file);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
        run(&sandbox, "classify --model model words").fails_with(message);
    }
    sandbox.run(&["model", "export", CHECKPOINT, "--out", "model"]).exits(0);
    sandbox.write("model/model.safetensors", &weights(&sandbox, "model")[..5000]);
    run(&sandbox, "classify --model model words").fails_with("model.safetensors is damaged or cut short");
    run(&sandbox, "classify --model . words").fails_with("it has no config.json");
}

#[test]
fn the_instruction_set_can_be_forced() {
    let score = |isa: &str| {
        Sandbox::new()
            .command(&["url", "secure-login.example.com/a"])
            .env("THREATSIFT_ISA", isa)
            .output()
            .unwrap()
    };
    let portable: Value = serde_json::from_slice(&score("portable").stdout).unwrap();
    let fastest = common::run(&["url", "secure-login.example.com/a"]).results().remove(0);
    assert!((portable["phishing"].as_f64().unwrap() - fastest["phishing"].as_f64().unwrap()).abs() < 0.01);
    assert!(String::from_utf8_lossy(&score("abacus").stderr).contains("this processor runs only"));
}

#[test]
fn text_in_another_script_is_learnt_from_random_weights() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", csv("text", &rows(64, &[("tea", "ชา ร้อน"), ("rain", "ฝน ตก")])));
    let outcome = run(&sandbox, "train --data rows.csv --out model --epochs 4");
    assert!(outcome.stderr.contains("starting from random weights"));
    assert_eq!(outcome.results()[0]["accuracy"], 1.0);
}

#[test]
fn pretraining_reports_each_objective_on_validation_rows_without_learning_from_them() {
    let sandbox = sandbox();
    let line = format!("pretrain --data links.csv --steps 4 --batch 16 --mlm-first 0.5 {TINY}");
    run(&sandbox, &format!("{line} --out plain")).exits(0);
    sandbox.write("other.txt", "the-shop-1.example/a\nthe-news-2.example/b\n");
    let log = run(&sandbox, &format!("{line} --valid other.txt --out measured")).exits(0).stderr;
    let last = log.lines().find(|line| line.starts_with("step 4: mlm ")).expect(&log);
    assert!(
        last.contains(", contrastive ")
            && last.contains(", adversarial ")
            && last.matches("(validation").count() == 3
    );
    assert!(log.contains("from step 2 on, the loss is the weighted sum"));
    assert!(weights(&sandbox, "plain") == weights(&sandbox, "measured"));
}

#[test]
fn a_feeds_defanged_links_and_stray_label_train_the_model_that_clean_rows_do() {
    let sandbox = sandbox();
    let clean = fs::read_to_string(sandbox.path("links.csv")).unwrap();
    sandbox.write("feed/links.csv", clean.replace("https", "hxxps").replace('.', "[.]") + "Total,96\n");
    run(&sandbox, &format!("train --data links.csv --out clean --epochs 1 {TINY}")).exits(0);
    let outcome = run(&sandbox, &format!("train --data feed/links.csv --out fed --epochs 1 {TINY}")).exits(0);
    assert!(outcome.stderr.contains("line 98: the label `96` is not one of: legit, phishing"));
    assert!(weights(&sandbox, "clean") == weights(&sandbox, "fed"));
}

#[test]
fn url_uses_the_phishing_class_of_a_model_with_three() {
    let sandbox = Sandbox::new();
    let classes = [("Benign", "recipes"), ("Malware", "setup"), ("Phishing", "picnic")];
    let links: Vec<_> = rows(96, &classes)
        .into_iter()
        .map(|(text, label)| (text.replace(' ', "-") + ".com", label))
        .collect();
    sandbox.write("topic.csv", csv("url", &links));
    run(&sandbox, &format!("train --data topic.csv --out model --epochs 5 {TINY}")).exits(0);
    let scores = run(&sandbox, "url --model model the-picnic-7.com the-setup-7.com").results();
    assert!(
        scores[0]["phishing"].as_f64() > Some(0.5) && scores[1]["phishing"].as_f64() < Some(0.5),
        "{scores:?}"
    );
}
