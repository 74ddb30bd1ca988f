//! The built-in text model's heads, alone and as the reader uses them.

mod common;

use common::{Sandbox, run};
use serde_json::Value;

fn answer(text: &str, task: &str) -> Value {
    let result = run(&["classify", "--model", "text", text]).results().remove(0);
    let mut answers = result["answers"].as_array().unwrap().iter();
    answers.find(|answer| answer["task"] == task).unwrap()["label"].clone()
}

#[test]
fn the_filter_is_still_the_first_task() {
    let results = run(&["classify", "--model", "text", "A worm steals passwords"]).results();
    assert_eq!(results[0]["answers"][0]["label"], "security");
}

#[test]
fn each_head_answers_its_question() {
    for (task, text, label) in [
        ("role", "… We corrected the overflow in Wrenmail § last week.", "fixed"),
        ("role", "… Wrenmail § and earlier let anyone read the spool.", "affected"),
        ("role", "… The overflow does not affect Wrenmail § .", "unaffected"),
        ("exploitation", "Criminals have been exploiting the overflow since May.", "exploited"),
        ("exploitation", "We know of no attempt to exploit the overflow.", "other"),
        ("event", "Wrenmail says intruders stole its customers' addresses", "breach"),
        ("event", "Wrenmail npm package backdoored to steal tokens", "malicious_release"),
        ("event", "Weekly recap: a router botnet, two arrests, a browser flaw and more", "roundup"),
        ("event", "Wrenmail gains a calendar and a dark mode", "none"),
    ] {
        assert_eq!(answer(text, task), label, "{text}");
    }
}

#[test]
fn a_general_question_on_programming_is_not_security() {
    let results = run(&["text", "Which registers does a callee have to preserve?"]).results();
    assert_eq!(results[0]["relevant"], false);
}

#[test]
fn the_reader_has_its_heads_whichever_model_filters() {
    let doc2vec = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/first/doc2vec");
    let sandbox = Sandbox::new();
    sandbox.write("used.txt", "Spies breached two ministries using a Wrenmail zero-day.");
    sandbox
        .write("shown.txt", "Researchers exploited the Wrenmail flaw at a hacking contest to win a bounty.");
    for model in [&[][..], &["--model", doc2vec]] {
        let results = sandbox.run(&[&["scan", "used.txt", "shown.txt"], model].concat()).results();
        assert_eq!([&results[0]["exploited"], &results[1]["exploited"]], [true, false], "{model:?}");
    }
}
