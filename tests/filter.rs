//! `text`, `scan` and `similarity`, with the built-in models.

mod common;

use common::{Sandbox, example, run};
use serde_json::{Value, json};

const SECURITY: &str =
    "Ransomware gang exploits a zero-day vulnerability in a VPN gateway to steal credentials";
const OTHER: &str = "Slice the onions, fry them in butter and serve the soup with warm bread";
const ADVISORY: &str = "Café ☕ advisory: a buffer overflow in OpenSSL before 3.0.7 allows remote attackers to execute \
                        arbitrary code (CVE-2022-3602).";

fn rows(texts: &[&str]) -> String {
    texts.iter().map(|text| format!("{}\n", json!({"text": text}))).collect()
}

fn scan(texts: &[&str], more: &[&str]) -> common::Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("rows.jsonl", rows(texts));
    sandbox.write("inventory.csv", "product,version\nOpenSSL,3.0.5\nnginx,1.25.3\n");
    sandbox.run(&[&["scan", "rows.jsonl", "--inventory", "inventory.csv"], more].concat())
}

fn column(results: &[Value], field: &str) -> Value {
    results.iter().map(|result| result[field].clone()).collect()
}

#[test]
fn texts_are_judged_in_order_and_alike_everywhere() {
    let results = run(&["text", SECURITY, OTHER, SECURITY]).results();
    assert_eq!(column(&results, "relevant"), json!([true, false, true]));

    let piped = Sandbox::new().pipe(&["text", "--threads", "1"], format!("{OTHER}\n{SECURITY}\n")).results();
    assert_eq!(piped, results[1..]);
    assert_eq!(column(&scan(&[OTHER, SECURITY], &[]).results(), "security"), column(&piped, "security"));
}

#[test]
fn what_the_model_cannot_judge_is_kept_with_a_note() {
    let russian = "Хакеры взломали серверы банка. ";
    let after_tags = format!("{}{russian}", "<div class=\"page wide\">".repeat(200));
    let after_english = [format!("{OTHER}. ").repeat(30), russian.repeat(300)].concat();
    let cases = [
        (&*after_tags, "not in English"),
        (&after_english, "not in English"),
        ("Datenleck bei Vodafone", "not in English"),
        ("", "empty"),
        (" \n ", "empty"),
        ("\0\u{1}\u{2}PK\u{3}\u{4}\0\0\u{fffd}", "binary"),
        ("12345 https://example.com/a", "no words"),
        ("Kritische Sicherheitslücke gefährdet Millionen Router", "not in English"),
        ("Une faille critique permet de prendre le contrôle des serveurs", "not in English"),
        ("Хакеры взломали серверы банка", "not in English"),
        ("Apache Strutsに深刻な脆弱性、悪用を確認", "not in English"),
    ];
    let results = Sandbox::new().pipe(&["text"], rows(&cases.map(|(text, _)| text))).results();
    assert_eq!(results.len(), cases.len());
    for ((text, why), result) in cases.iter().zip(results) {
        assert_eq!((&result["security"], &result["relevant"]), (&json!(0.5), &json!(true)), "{text}");
        assert!(result["note"].as_str().unwrap().contains(why), "{text}: {result}");
    }
}

#[test]
fn eval_counts_what_cannot_be_judged_as_kept() {
    let labelled = format!("text\tlabel\nХакеры взломали серверы банка\tsecurity\n{OTHER}\tother\n");
    assert_eq!(Sandbox::new().pipe(&["eval", "--data", "-"], labelled).results()[0]["accuracy"], 1.0);
}

#[test]
fn a_binary_file_is_one_error() {
    let bytes: Vec<u8> = (1..9000_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8 | 2).collect();
    assert_eq!(Sandbox::new().pipe(&["text"], bytes).fails_with("not a text file").stderr.lines().count(), 1);
}

#[test]
fn short_english_titles_are_judged() {
    let titles = [
        "Zig 0.6.0",
        "OpenBSD",
        "Kubernetes, Istio and Envoy",
        "CVE-2024-3400",
        "Gödel, Escher, Bach",
        "El Niño returns to Los Angeles",
        "λ-calculus in Haskell",
        "NullPointerException in org.apache.hadoop.fs.FileSystem#listStatus",
    ];
    for (title, result) in titles.iter().zip(run(&[&["text"], &titles[..]].concat()).results()) {
        assert_eq!(result["note"], Value::Null, "{title}");
    }
}

#[test]
fn a_long_text_that_is_only_skimmed_still_gives_an_asset_named_at_its_end() {
    let sandbox = Sandbox::new();
    let letter =
        "The garden club meets on Saturday to plant tulips, and there will be tea and cake for everyone. "
            .repeat(30);
    sandbox.write("assets.csv", "product,version\nOpenSSH,9.2\n");
    sandbox.write("a.txt", &letter);
    sandbox.write("b.txt", format!("{letter}\nA flaw in OpenSSH before 9.8 lets a stranger run code."));
    let results = sandbox.run(&["scan", "a.txt", "b.txt", "--inventory", "assets.csv"]).results();
    assert!(results[0]["relevant"] == false && results[0]["passage"].as_str().unwrap().contains("tulips"));
    assert_eq!(results[0]["security"], sandbox.run(&["text", letter.trim()]).results()[0]["security"]);
    assert!(results[1]["relevant"] == true && results[1]["assets"][0]["status"] == "affected");
}

#[test]
fn no_break_spaces_change_no_score() {
    let results = run(&["text", SECURITY, &SECURITY.replace(' ', "\u{a0}")]).results();
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_long_text_shows_its_best_passage() {
    let text = [format!("{OTHER}. ").repeat(20), format!("{SECURITY}. ").repeat(30)].concat();
    let result = &run(&["text", &text]).results()[0];
    let passage = result["passage"].as_str().unwrap();
    assert!(
        text.contains(passage) && passage.contains(SECURITY) && passage.len() < text.len() / 2,
        "{passage}"
    );
}

#[test]
fn a_huge_text_is_judged_by_its_start_or_kept() {
    let padded = |bytes| format!("{SECURITY}{}.", " ".repeat(bytes));
    let lines = [padded(200_000), padded(tables::MAX_LINE_BYTES + (1 << 20)), OTHER.into()].join("\n");
    let results = Sandbox::new().pipe(&["text"], format!("{OTHER}\n{lines}")).results();
    assert_eq!(column(&results, "relevant"), json!([false, true, true, false]));
    assert_eq!(results[1]["note"], "judged by its first 128 KB");
    assert!(results[2]["note"].as_str().unwrap().starts_with("cannot tell"));
}

#[test]
fn the_threshold_and_fail_on_set_the_answer_and_the_exit_code() {
    assert_eq!(run(&["text", "--threshold", "0", OTHER]).results()[0]["relevant"], true);
    run(&["text", "--threshold", "70", OTHER]).fails_with("from 0 to 1");
    run(&["text", "--fail-on", "security", OTHER]).exits(0);
    assert_eq!(run(&["text", "--fail-on", "security", OTHER, SECURITY]).exits(1).json_lines().len(), 2);
    scan(&[SECURITY], &["--fail-on", "affected,phishing"]).exits(0);
    scan(&[SECURITY, ADVISORY], &["--fail-on", "affected,phishing"]).exits(1);
}

#[test]
fn scan_finds_cves_mentions_and_assets() {
    let result = &scan(&[ADVISORY], &[]).results()[0];
    assert_eq!((&result["text"], &result["cves"]), (&json!(ADVISORY), &json!(["CVE-2022-3602"])));
    let words = |mention: &Value| {
        let [start, end] = ["start", "end"].map(|edge| mention[edge].as_u64().unwrap() as usize);
        json!([mention["type"], ADVISORY.chars().take(end).skip(start).collect::<String>()])
    };
    let mentions: Vec<Value> = result["mentions"].as_array().unwrap().iter().map(words).collect();
    assert!(mentions.contains(&json!(["product", "OpenSSL"])), "{mentions:?}");
    assert!(mentions.contains(&json!(["version", "before 3.0.7"])), "{mentions:?}");
    assert_eq!(column(result["assets"].as_array().unwrap(), "status"), json!(["affected"]));
}

#[test]
fn a_document_about_our_asset_is_never_dropped() {
    let text = format!("{OTHER}. {OTHER}. Update OpenSSL before 3.0.7, which is vulnerable. {OTHER}.");
    let results = scan(&[&text, OTHER], &["--threshold", "1"]).results();
    assert_eq!(column(&results, "relevant"), json!([true, false]));
    assert!(results[0]["note"].as_str().unwrap().contains("your assets"));
}

#[test]
fn each_link_is_listed_once_and_a_shown_address_is_no_link() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "page.html",
        "<html><body><p>Sign in at <a href='http://login.test.example.net/a'>https://www.paypal.com</a> or \
         hxxp://login.test.example[.]net/a, or see http://10.0.0.1/help.</p></body></html>",
    );
    let results = sandbox.run(&["scan", "page.html"]).results();
    let links = results[0]["links"].as_array().unwrap();
    assert_eq!(column(links, "url"), json!(["http://login.test.example.net/a", "http://10.0.0.1/help"]));
    assert!(["suspicious", "phishing"].contains(&links[0]["verdict"].as_str().unwrap()));
}

#[test]
fn the_example_feed_is_sorted_for_a_terminal() {
    let (feed, inventory) = (example("feed.xml"), example("inventory.csv"));
    let shown = run(&["scan", &feed, "--inventory", &inventory, "--format", "table"]).exits(0).stdout;
    let landmarks = [
        "touches your assets",
        "OpenSSH flaw",
        "\nSecurity (",
        "Ransomware gang",
        "\nOther (",
        "electric buses",
        "12 documents",
    ];
    assert!(landmarks.map(|words| shown.find(words).expect(words)).is_sorted(), "{shown}");
    assert!(shown.contains("hxxps://paypal-secure-update[.]example") && !shown.contains("http"), "{shown}");
}

#[test]
fn a_stranger_cannot_steer_the_terminal() {
    let text = format!("\u{1b}[2J\u{202e}{ADVISORY} http://example.com/\u{1b}]0;title\u{7}");
    for format in ["table", "csv", "jsonl"] {
        for shown in [scan(&[&text], &["--format", format]), run(&["text", &text, "--format", format])] {
            assert!(!shown.exits(0).stdout.contains(['\u{1b}', '\u{202e}', '\u{7}']), "{format}");
        }
    }
}

#[test]
fn bad_input_is_named_and_the_rest_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.jsonl", format!("{}{{broken\n{}", rows(&[SECURITY]), rows(&[OTHER])));
    for command in [&["text", "--input", "rows.jsonl"], &["scan", "missing.xml", "rows.jsonl"]] {
        assert_eq!(sandbox.run(command).fails_with("rows.jsonl, line 2").json_lines().len(), 2);
    }
    sandbox.run(&["text", "--model", "nowhere", OTHER]).fails_with("nowhere");
    let url_model = format!("{}/models/url", env!("CARGO_MANIFEST_DIR"));
    sandbox.run(&["text", "--model", &url_model, OTHER]).fails_with("it reads URLs");
}

#[test]
fn the_heat_map_puts_like_texts_together() {
    let sandbox = Sandbox::new();
    let rows =
        sandbox.run(&["similarity", SECURITY, ADVISORY, "<b>Soup & bread", "--svg", "map.svg"]).results();
    let cell = |row: usize, column: usize| rows[row]["similarity"][column].as_f64().unwrap();
    assert_eq!((cell(0, 0), cell(0, 1)), (1.0, cell(1, 0)));
    assert!(cell(0, 1) > cell(0, 2));
    assert!(std::fs::read_to_string(sandbox.path("map.svg")).unwrap().contains("&lt;b&gt;Soup &amp; bread"));
}
