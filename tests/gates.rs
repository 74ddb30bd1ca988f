//! `--fail-on` never passes on what it did not read, and every command gives an input one result.

mod common;

use std::process::Stdio;

use common::{Sandbox, example};
use serde_json::json;

const ADVISORY: &str = "CVE-2021-23017 lets an attacker run code in nginx before 1.20.1.";

#[test]
fn a_gate_on_assets_fails_without_any() {
    let sandbox = Sandbox::new();
    sandbox.write("advisory.txt", ADVISORY);
    let gate = ["scan", "advisory.txt", "--fail-on", "affected"];
    sandbox.run(&gate).fails_with("--inventory");
    sandbox.run(&["init", "--empty"]).exits(0);
    sandbox.run(&["asset", "add", "nginx", "1.18.0"]).exits(0);
    sandbox.run(&gate).exits(1);
    sandbox.run(&[&["--home", "mistyped"], &gate[..]].concat()).exits(2);
}

#[test]
fn a_gate_reads_on_when_its_outputs_reader_has_left() {
    let sandbox = Sandbox::new();
    let row = |text: &str| format!("{}\n", json!({"text": text}));
    sandbox.write("rows.jsonl", row("The buses charge overnight.").repeat(300) + &row(ADVISORY));
    let gate = ["scan", "rows.jsonl", "--inventory", &example("inventory.csv"), "--fail-on", "affected"];
    let mut child = sandbox.command(&gate).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn the_desks_threshold_holds_for_a_model_that_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--empty"]).exits(0);
    sandbox.write("home/settings.toml", "threshold = 0.0");
    let model = concat!(env!("CARGO_MANIFEST_DIR"), "/models/text");
    for flags in [&[][..], &["--model", model]] {
        let results =
            sandbox.run(&[&["text", "The buses charge overnight at two depots."], flags].concat()).results();
        assert_eq!(results[0]["relevant"], true, "{flags:?}");
    }
}

#[test]
fn a_marked_link_has_one_score_in_scan_and_in_search() {
    let sandbox = Sandbox::new();
    let link = "http://paypal.com.billing.example.net/login";
    sandbox.write("note.txt", format!("A phishing campaign sends victims to {link} to steal passwords."));
    for command in [
        &["init", "--empty"][..],
        &["source", "add", "note.txt"],
        &["collect"],
        &["mark", "link", "benign", link],
    ] {
        sandbox.run(command).exits(0);
    }
    let judged = |command: &[&str]| sandbox.run(command).results()[0]["links"][0].clone();
    let (scanned, found) = (judged(&["scan", "note.txt"]), judged(&["search", "victims"]));
    assert_eq!(scanned["verdict"], "benign");
    assert_eq!(scanned, found);
}
