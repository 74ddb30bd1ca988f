//! What earlier releases stored still opens, whole. `fixtures/first` was written by the first release, from
//! `examples/` and made-up rows. Never write those files again: a new format gets a folder of its own.

mod common;

use std::fs;

use common::Sandbox;
use serde_json::Value;

const FIRST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/first");

fn assert_near(score: &Value, recorded: f64) {
    assert!((score.as_f64().unwrap() / recorded - 1.0).abs() < 0.02, "{score} is not {recorded}");
}

#[test]
fn a_desk_keeps_its_sources_assets_stories_and_marks() {
    let sandbox = Sandbox::new();
    for name in ["desk.sqlite", "settings.toml", "sources.toml"] {
        sandbox.write(&format!("home/{name}"), fs::read(format!("{FIRST}/home/{name}")).unwrap());
    }
    // A command that only judges links reads the old format as it is.
    assert_eq!(sandbox.run(&["url", "https://partner.example/login"]).results()[0]["phishing"], 0.0);
    assert_eq!(
        fs::read(sandbox.path("home/desk.sqlite")).unwrap(),
        fs::read(format!("{FIRST}/home/desk.sqlite")).unwrap()
    );
    let column = |line: &str, field: &str| -> Vec<Value> {
        sandbox
            .run(&line.split(' ').collect::<Vec<_>>())
            .results()
            .iter()
            .map(|row| row[field].clone())
            .collect()
    };
    assert_eq!(column("source list", "documents"), [12]);
    assert_eq!(column("asset list", "product").len(), 7);
    assert_eq!(column("mark list", "kind"), ["handled", "link"]);
    assert_eq!(column("story 1", "title"), ["OpenSSH flaw lets remote attackers run code as root"]);
    assert_eq!(column("search parcel", "source"), ["news"]);
    assert!(column("affected CVE-2024-6387", "status").contains(&"affected".into()));
    assert_eq!(column("mark list", "author"), [Value::Null, Value::Null]);
    assert_eq!(column("asset list", "id"), [1, 2, 3, 4, 5, 6, 7]);
    assert!(column("plan", "target").contains(&"9.8p1".into()));
    assert!(column("brief --handled", "state").contains(&"handled".into()));
    assert_eq!(column("url https://partner.example/login", "phishing"), [0.0]);
}

#[test]
fn a_desk_keeps_its_retrained_models_in_use() {
    let sandbox = Sandbox::new();
    for (from, to) in [("home", "home"), ("doc2vec", "home/models/1"), ("url-model", "home/models/2")] {
        for file in fs::read_dir(format!("{FIRST}/{from}")).unwrap().map(Result::unwrap) {
            sandbox.write(&format!("{to}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }
    // The rows that the first release's `retrain` wrote for a model that it promoted.
    let errors = serde_json::json!({"examples": 12, "errors_before": 3, "errors_after": 0});
    let database = rusqlite::Connection::open(sandbox.path("home/desk.sqlite")).unwrap();
    for (id, target, method) in [(1, "filter", "doc2vec"), (2, "url", "url")] {
        let report = serde_json::json!({
            "method": method, "promoted": true, "reason": "it is no worse than the model in use",
            "trained_on": {"mark": 30, "built_in": 9}, "marks": errors, "labelled": errors, "built_in": errors,
        });
        let row = (id, target, report.to_string());
        database.execute("INSERT INTO models VALUES (?, ?, 'active', 1790000000, ?)", row).unwrap();
    }
    drop(database);

    assert!(sandbox.run(&["plan"]).results().iter().any(|line| line["target"] == "9.8p1"));
    let history = sandbox.run(&["retrain", "--history"]).results();
    assert_eq!([&history[0]["standing"], &history[1]["standing"]], ["active", "active"]);
    let text = || sandbox.run(&["text", "attackers exploit router flaw"]).results().swap_remove(0);
    assert_near(&text()["security"], 0.5613);
    assert_near(&sandbox.run(&["url", "recipes-3.example"]).results()[0]["phishing"], 5.982e-6);
    sandbox.run(&["retrain", "--rollback"]).exits(0);
    assert!(text()["security"].as_f64().unwrap() > 0.9);
}

#[test]
fn models_give_the_scores_that_they_gave() {
    let urls = common::run(&["url", "--model", &format!("{FIRST}/url-model"), "recipes-3.example"]).results();
    assert_near(&urls[0]["phishing"], 5.982e-6);
    let texts =
        common::run(&["text", "--model", &format!("{FIRST}/doc2vec"), "attackers exploit router flaw"])
            .results();
    assert_near(&texts[0]["security"], 0.5613);
    assert_eq!(texts[0]["nearest"][0]["name"], "f-docs.txt:20");
}

/// `fixtures/second` is a desk with stored claims, users and a plan, made from `examples/`.
#[test]
fn a_desk_of_the_second_release_keeps_its_plan_people_and_watches() {
    let sandbox = Sandbox::new();
    let home = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/second/home");
    for name in ["desk.sqlite", "settings.toml", "sources.toml"] {
        sandbox.write(&format!("home/{name}"), fs::read(format!("{home}/{name}")).unwrap());
    }
    let first = |command: &[&str]| sandbox.run(command).results().swap_remove(0);
    assert_eq!(first(&["source", "list"])["documents"], 12);
    assert_eq!(first(&["user", "list"])["owner"], "Web team");
    assert_eq!(first(&["watch", "list"])["name"], "Ransomware");
    assert_eq!(first(&["mark", "list"])["note"], "Tonight");
    assert_eq!(first(&["plan", "--owner", "web-on-call"])["target"], "1.20.1");
}
