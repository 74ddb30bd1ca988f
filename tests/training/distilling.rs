//! What `distill` adds to a file's own rows.

use super::*;

fn label(sandbox: &Sandbox, model: &str, text: &str) -> Value {
    sandbox.run(&["classify", "--model", model, text]).results().remove(0)["answers"][0]["label"].take()
}

#[test]
fn a_student_learns_from_unlabelled_rows_what_its_own_file_never_shows() {
    let sandbox = sandbox();
    let taught =
        rows(128, &[("security", "breach"), ("other", "picnic"), ("other", "quiz"), ("security", "worm")]);
    sandbox.write("wide.csv", csv("text", &taught));
    sandbox.write("more.txt", taught.iter().map(|(text, _)| format!("{text}\n")).collect::<String>());
    run(&sandbox, &format!("train --data wide.csv --out teacher --epochs 5 {TINY}")).exits(0);
    let distill = "distill --teacher teacher --data news.csv --valid wide.csv --tokenizer teacher --size tiny --layers 1";
    run(
        &sandbox,
        &format!("{distill} --epochs 5 --unlabelled more.txt --temperature 2 --excerpts 2 --out student"),
    )
    .exits(0);
    assert_eq!(
        [label(&sandbox, "student", "the worm 7"), label(&sandbox, "student", "the quiz 7")],
        ["security", "other"]
    );

    run(&sandbox, &format!("{distill} --unlabelled more.txt --unlabelled-rows 5,5 --out m"))
        .fails_with("once for each --data");
    let spans = (0..9)
        .map(|row| json!({"text": format!("a {row}"), "spans": [{"type": "word", "start": 0, "end": 1}]}));
    sandbox.write("spans.jsonl", spans.map(|row| format!("{row}\n")).collect::<String>());
    let both = run(
        &sandbox,
        &format!("distill --teacher teacher --data news.csv --data spans.jsonl --epochs 1 {TINY} --out m"),
    );
    assert_eq!(both.results()[1]["task"], "spans");
    run(&sandbox, "distill --teacher teacher --data links.csv --out m").fails_with("for URLs");
}

#[test]
fn a_narrowed_base_keeps_what_it_knew() {
    let sandbox = sandbox();
    run(&sandbox, &format!("train --data moods.csv --out wide --epochs 5 {TINY}")).exits(0);
    let narrow =
        "train --data moods.csv --base wide --epochs 1 --learning-rate 1e-9 --out narrow --feed-forward";
    assert_eq!(run(&sandbox, &format!("{narrow} 384")).results()[0]["accuracy"], 1.0);
    assert!(weights(&sandbox, "narrow").len() < weights(&sandbox, "wide").len());
    run(&sandbox, &format!("{narrow} 600")).fails_with("has only 512");
}
