use std::collections::BTreeMap;

use serde_json::json;

use crate::server::{Server, ok, status};
use crate::{DAY, Desk, START, date};

type Files = BTreeMap<String, String>;

fn provider(desk: &Desk, files: &[(&str, String)]) -> Server<Files> {
    let files = files.iter().map(|(path, content)| (path.to_string(), content.clone())).collect();
    Server::new(desk, files, |files: &mut Files, request, _| match files.get(request.url.path()) {
        Some(content) => ok(content.replace("SITE", &request.url.origin().ascii_serialization())),
        None => status(404),
    })
}

fn advisory(id: &str, title: &str) -> String {
    json!({"document": {"title": title, "tracking": {"id": id}}}).to_string()
}

fn changes(rows: &[(&str, i64)]) -> String {
    rows.iter().map(|(path, days_ago)| format!("\"{path}\",\"{}\"\n", date(START - days_ago * DAY))).collect()
}

#[test]
fn a_directory_is_found_by_security_txt_and_only_changed_files_come_again() {
    let mut desk = Desk::default();
    // Out of order, and one path starts above the directory.
    let mut rows =
        vec![("2020/old.json", 900), ("2026/b.json", 9), ("csaf/white/2026/a.json", 2), ("gone.json", 5)];
    let server = provider(
        &desk,
        &[
            ("/.well-known/security.txt", "Contact: mailto:a@b.example\nCSAF: SITE/meta.json\n".into()),
            ("/meta.json", json!({"distributions": [{"directory_url": "SITE/csaf/white"}]}).to_string()),
            ("/csaf/white/changes.csv", changes(&rows)),
            ("/csaf/white/2020/old.json", advisory("OLD", "Old")),
            ("/csaf/white/2026/a.json", advisory("A", "First")),
            ("/csaf/white/2026/b.json", advisory("B", "Second")),
        ],
    );
    let address = format!("csaf@{}", server.url);
    assert_eq!(desk.collect(&address), 2);
    assert!(desk.problems[0].contains("gone.json") && desk.problems[0].contains("404"));

    rows[0].1 = 4;
    rows[1].1 = 3;
    server.state().insert("/csaf/white/changes.csv".into(), changes(&rows));
    server.state().insert("/csaf/white/2026/b.json".into(), advisory("B", "Revised"));
    assert_eq!((desk.collect(&address), desk.given), (3, 2));
    assert_eq!(desk.titles(), ["A: First", "B: Revised", "OLD: Old"]);
    assert_eq!((desk.collect(&format!("csaf@{}/csaf/white/", server.url)), desk.given), (3, 0));
}

#[test]
fn only_public_rolie_feeds_are_read_and_a_stopped_run_goes_on() {
    let mut desk = Desk { room: Some(1), ..Desk::default() };
    let paths: Vec<String> = (0..150).map(|at| format!("/{at}.json")).collect();
    let entry = |path| json!({"updated": date(START - DAY), "content": {"src": format!("SITE{path}")}});
    let feeds = json!([{"tlp_label": "AMBER", "url": "SITE/amber.json"}, {"tlp_label": "CLEAR", "url": "SITE/clear.json"}]);
    let mut files = vec![
        (
            "/.well-known/csaf/provider-metadata.json",
            json!({"distributions": [{"rolie": {"feeds": feeds}}]}).to_string(),
        ),
        ("/clear.json", json!({"feed": {"entry": paths.iter().map(entry).collect::<Vec<_>>()}}).to_string()),
    ];
    files.extend(paths.iter().map(|path| (&**path, advisory(path, ""))));
    let server = provider(&desk, &files);
    let address = format!("{}/.well-known/csaf/provider-metadata.json", server.url);
    desk.fails_with(&address, "the disk is full");
    desk.room = None;
    assert_eq!((desk.collect(&address), desk.given), (150, 50));
    assert!(server.requests().iter().all(|request| !request.url.path().contains("amber")));
}

#[test]
fn a_list_cannot_lead_into_a_private_network_and_a_broken_provider_fails() {
    let mut desk = Desk::default();
    let inside = provider(&desk, &[("/a.json", advisory("A", ""))]);
    let list = changes(&[(&format!("{}/a.json", inside.url), 1)]);
    let server = provider(&desk, &[("/in/changes.csv", list), ("/page/changes.csv", "<html>Sign in".into())]);
    desk.fails_with(&format!("csaf@{}/in", server.url), "private network");
    desk.fails_with(&format!("csaf@{}/page", server.url), "each file's address and time");
    desk.fails_with(&format!("csaf@{}", server.url), "names no CSAF metadata");
    assert!(inside.requests().is_empty());
}

#[test]
fn a_provider_with_too_many_lists_or_files_fails_before_any_advisory_is_fetched() {
    let mut desk = Desk::default();
    let lists = |count| json!({"distributions": vec![json!({"directory_url": "SITE/d"}); count]}).to_string();
    let list = changes(&[("a.json", 1)]).repeat(10_001);
    let server =
        provider(&desk, &[("/101.json", lists(101)), ("/100.json", lists(100)), ("/d/changes.csv", list)]);
    desk.fails_with(&format!("csaf@{}/101.json", server.url), "1 to 100 public directories");
    desk.fails_with(&format!("csaf@{}/100.json", server.url), "more than 1000000 files");
    assert!(server.requests().iter().all(|request| !request.url.path().ends_with("a.json")));
}
