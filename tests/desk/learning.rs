//! The training set, retraining, promotion and rollback.

use serde_json::{Value, json};

use crate::support::{TestDesk, feed};

fn rows(texts: impl Iterator<Item = String>) -> String {
    texts.map(|text| format!("{}\n", json!({"text": text}))).collect()
}

/// Sentences that differ in their words, since Doc2Vec drops digits.
fn sentences(subjects: [&str; 6], rest: [&str; 8]) -> String {
    rows(subjects.iter().flat_map(|subject| rest.map(|rest| format!("{subject} {rest}"))))
}

/// A team for which the state of its orchard is a matter of security, as no built-in model would think.
fn desk_of_an_orchard() -> TestDesk {
    let desk = TestDesk::with_settings("");
    let trees = [
        "The apple trees",
        "Our pear trees",
        "The plum orchard",
        "Cherry saplings",
        "Quince bushes",
        "Peach trees",
    ];
    let care = [
        "need pruning in winter",
        "blossom early this spring",
        "gave a sweet harvest",
        "want more water and compost",
        "were grafted by the gardener",
        "lost fruit to the frost",
        "grow along the garden wall",
        "attract bees in blossom",
    ];
    let teams = [
        "The football club",
        "Our hockey team",
        "The tennis star",
        "A young striker",
        "The rugby side",
        "The coach",
    ];
    let sport = [
        "won the league match",
        "lost the cup final",
        "signed for another season",
        "scored in extra time",
        "played before a full stadium",
        "missed the championship game",
        "thanked the cheering fans",
        "trained for the tournament",
    ];
    desk.write("own.jsonl", sentences(trees, care));
    desk.write("sport.jsonl", sentences(teams, sport));
    desk.ok("source add own.jsonl --label security");
    desk.ok("source add sport.jsonl --label other");
    desk.ok("collect");
    desk
}

#[test]
fn examples_come_from_marks_trusted_findings_and_labels_but_not_from_strangers_or_reddit() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let finding =
        |who| format!("{who} says a vulnerability in Zephyrgate before 2.4 lets attackers run code.");
    desk.write("vendor.jsonl", rows([finding("Vendor")].into_iter()));
    desk.write("forum.jsonl", rows([finding("Stranger")].into_iter()));
    desk.write("cooking.rss", feed(&[("Soup", "Boil it."), ("Kitchen tills hacked", "Cards were stolen.")]));
    let reddit = json!({"id": "a1", "subreddit": "netsec", "title": "Redditor writes", "selftext": "", "author": "x",
                        "created_utc": 1_700_000_000, "permalink": "/r/netsec/comments/a1/x/"});
    desk.write("RS_2023-11.ndjson", format!("{reddit}\n"));
    for source in [
        "vendor.jsonl --trusted",
        "forum.jsonl",
        "cooking.rss --label other",
        "RS_2023-11.ndjson --label security",
    ] {
        desk.ok(&format!("source add {source}"));
    }
    desk.ok("collect");
    desk.ok(&format!("mark confirmed {}", desk.id_of("tills")));
    desk.ok(&format!("mark handled {}", desk.id_of("soup")));
    let taught = || {
        let own = desk.ok("retrain --examples").into_iter().filter(|row| row["origin"] != "built_in");
        let text = |value: &Value| value.as_str().unwrap().split_whitespace().next().unwrap().to_owned();
        let mut lines: Vec<_> =
            own.map(|row| ["text", "label", "origin"].map(|field| text(&row[field])).join(" ")).collect();
        lines.sort();
        lines
    };
    assert_eq!(taught(), ["Kitchen security mark", "Soup other source", "Vendor security analyzer"]);
    desk.ok(&format!("mark not-ours {}", desk.id_of("vendor")));
    desk.write("home/settings.toml", "train_on_reddit = true");
    assert_eq!(taught(), ["Kitchen security mark", "Redditor security source", "Soup other source"]);
    desk.run(&["retrain"]).fails_with("too little to learn from");
    desk.run(&["retrain", "url"]).fails_with("mark more links");
}

#[test]
fn a_retrained_filter_is_used_until_it_is_rolled_back() {
    let desk = desk_of_an_orchard();
    let is_kept = |file: &str| {
        let collected =
            desk.collect(file, "The gardener is pruning the old apple trees in the orchard this winter");
        collected.last().unwrap()["kept"] == 1
    };
    assert!(!is_kept("before.txt"));
    let report = &desk.ok("retrain doc2vec")[0];
    assert_eq!(report["standing"], "active", "{report}");
    assert!(report["labelled"]["errors_after"].as_u64() < report["labelled"]["errors_before"].as_u64());
    assert!(is_kept("after.txt"));

    desk.ok("retrain --rollback");
    assert!(!is_kept("later.txt"));
    assert_eq!(desk.column("retrain --history", "standing"), ["rolled_back"]);
    desk.run(&["retrain", "--rollback"]).fails_with("already in use");
}

#[test]
fn fine_tuning_learns_what_the_desk_teaches() {
    let desk = desk_of_an_orchard();
    let report = &desk.ok("retrain")[0];
    assert!(
        report["labelled"]["errors_after"].as_u64() < report["labelled"]["errors_before"].as_u64(),
        "{report}"
    );
    let folder = report["folder"].as_str().unwrap();
    assert_eq!(
        desk.run(&["text", "--model", folder, "The team won the final match"]).results()[0]["relevant"],
        false
    );
}

#[test]
fn the_url_model_is_retrained_on_link_marks_and_keeps_its_other_tasks() {
    let desk = TestDesk::new();
    let links = |form: &str| (0..20).map(|n| form.replace('#', &n.to_string())).collect::<Vec<_>>().join(" ");
    desk.ok(&format!("mark link phishing {}", links("https://parcel-fee#.top/pay/confirm.php")));
    desk.ok(&format!("mark link benign {}", links("https://town-library#.org/events/reading")));
    let report = &desk.ok("retrain url")[0];
    assert_eq!(
        report["marks"]["examples"].as_u64().unwrap() + report["trained_on"]["mark"].as_u64().unwrap(),
        40
    );
    // The built-in model knows these already, and a tie on ten links shows nothing.
    assert!(report["reason"].as_str().unwrap().contains("too few to show"), "{report}");
    let judged = desk.run(&[
        "url",
        "--model",
        report["folder"].as_str().unwrap(),
        "--task",
        "phishing,ad,topic",
        "example.org",
    ]);
    assert!(judged.results()[0]["topic"].is_string());
    desk.ok("retrain url");
    let folders = desk.column("retrain --history", "folder");
    assert!(folders[0].is_string() && folders[1].is_null(), "{folders:?}");
}
