//! The Analyzer, through `scan`.

mod common;

use common::{Sandbox, example, run};
use serde_json::{Value, json};

/// Each finding of each result as `product version status`.
fn answers(results: &[Value]) -> Vec<String> {
    let findings = results.iter().flat_map(|result| result["assets"].as_array().unwrap());
    let words = |finding: &Value| {
        ["product", "version", "status"].map(|field| finding[field].as_str().unwrap_or("-")).join(" ")
    };
    findings.map(words).collect()
}

#[test]
fn without_an_inventory_scan_uses_the_desks() {
    let sandbox = Sandbox::new();
    sandbox.write("ours.csv", "product,version\nnginx,1.18.0\n");
    sandbox.run(&["--home", "desk", "init", "--empty"]).exits(0);
    sandbox.run(&["--home", "desk", "asset", "import", "ours.csv"]).exits(0);
    let results = sandbox.run(&["--home", "desk", "scan", &example("feed.xml")]).results();
    assert_eq!(answers(&results), ["nginx 1.18.0 affected"]);
}

#[test]
fn the_example_inventory_meets_the_example_feed() {
    let results = run(&["scan", &example("feed.xml"), "--inventory", &example("inventory.csv")]).results();
    let expected = [
        "OpenSSH 9.6p1 affected",
        "OpenSSH 1:9.2p1-2+deb12u3 unknown",
        "Log4j 2.17.1 not_affected",
        "nginx 1.18.0 affected",
        "FortiOS 7.2.5 affected",
    ];
    assert_eq!(answers(&results), expected);
    assert_eq!(results[0]["assets"][0]["fixed"], "9.8p1");
    let urgent = results.iter().filter(|result| result["priority"]["level"] == "urgent");
    assert_eq!(
        urgent.map(|result| &result["title"]).collect::<Vec<_>>(),
        ["Firewall zero-day is exploited in the wild"]
    );
}

#[test]
fn an_advisory_file_is_judged_against_an_sbom() {
    let sandbox = Sandbox::new();
    let events = json!([{"introduced": "0"}, {"fixed": "9.10.0"}]);
    let affected = json!([{"package": {"ecosystem": "npm", "name": "@acme/core"}, "ranges": [{"type": "SEMVER", "events": events}]}]);
    let record = json!({"schema_version": "1.6.0", "id": "GHSA-aaaa-bbbb-cccc", "modified": "2026-01-01T00:00:00Z",
        "aliases": ["CVE-2030-1000"], "summary": "Prototype pollution", "affected": affected});
    sandbox.write("osv.json", record.to_string());
    let components = ["%40acme/core@9.9.0", "%40acme/core@9.10.0", "%40other/core@1.0.0"]
        .map(|package| json!({"name": "core", "purl": format!("pkg:npm/{package}")}));
    sandbox.write("bom.json", json!({"bomFormat": "CycloneDX", "components": components}).to_string());

    let results = sandbox.run(&["scan", "osv.json", "--inventory", "bom.json"]).results();
    assert_eq!(answers(&results), ["core 9.9.0 affected", "core 9.10.0 not_affected"]);
    assert_eq!(results[0]["cves"], json!(["CVE-2030-1000"]));
}

#[test]
fn a_lost_row_is_named_and_the_others_still_count() {
    let sandbox = Sandbox::new();
    sandbox.write("ours.csv", "product;version\n;1.0\nWidgetron;9.10\n");
    sandbox.write("note.txt", "A flaw in Widgetron 9.5 through 9.12 allows SQL injection.");
    let outcome =
        sandbox.run(&["scan", "note.txt", "--inventory", "ours.csv"]).fails_with("ours.csv, line 2");
    assert_eq!(answers(&outcome.json_lines()), ["Widgetron 9.10 affected"]);
}

#[test]
fn a_forum_post_that_comes_in_a_feed_clears_nothing() {
    let sandbox = Sandbox::new();
    let items = [
        "news.example/a",
        "www.reddit.com/r/a/1",
        "forum.example/t/1",
        "social.example/@a/1",
        "notreddit.com/a",
    ]
    .map(|link| {
        format!("<item><title>A flaw in Widgetron before 2.0</title><link>https://{link}</link></item>")
    });
    sandbox.write("feed.xml", format!("<rss version=\"2.0\"><channel>{}</channel></rss>", items.concat()));
    sandbox.write("ours.txt", "Widgetron 2.0\n");
    let results = sandbox.run(&["scan", "feed.xml", "--inventory", "ours.txt"]).results();
    let expected = ["not_affected", "unknown", "unknown", "unknown", "not_affected"];
    assert_eq!(answers(&results), expected.map(|status| format!("Widgetron 2.0 {status}")));
}

#[test]
fn a_table_on_a_web_page_is_read_by_its_headings() {
    let sandbox = Sandbox::new();
    let table = "<tr><th>Product<th>Affected version<th>Fixed version<tr><td>Widgetron<td>2.1.1<td>2.1.2";
    sandbox.write("page.html", format!("<html><body><p>A flaw allows code execution.<table>{table}</table>"));
    sandbox.write("ours.txt", "Widgetron 2.1.1\nWidgetron 2.1.2\n");
    let results = sandbox.run(&["scan", "page.html", "--inventory", "ours.txt"]).results();
    assert_eq!(answers(&results), ["Widgetron 2.1.1 affected", "Widgetron 2.1.2 not_affected"]);
}
