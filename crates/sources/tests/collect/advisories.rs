use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::server::{Server, file, ok, status};
use crate::{DAY, Desk, START, date};

fn catalogue(count: usize, ids: &[&str]) -> String {
    let entries: Vec<Value> = ids.iter().map(|id| json!({"cveID": id})).collect();
    json!({"catalogVersion": "1", "count": count, "vulnerabilities": entries}).to_string()
}

#[test]
fn kevs_mirror_stands_in_but_withdraws_nothing() {
    let mut desk = Desk::default();
    let own = file(&desk, &catalogue(2, &["CVE-2026-0001", "CVE-2026-0002"]));
    let mirror = file(&desk, &catalogue(2, &["CVE-2026-0001", "CVE-2026-0003"]));
    let address = format!("kev@{}|{}", own.url, mirror.url);
    assert_eq!((desk.collect(&address), mirror.requests().len()), (2, 0));
    *own.state() = "<html>Access denied</html>".into();
    assert_eq!(desk.collect(&address), 3);
    *mirror.state() = String::new();
    desk.fails_with(&address, "a web page");
    *own.state() = catalogue(1, &["CVE-2026-0002"]);
    assert_eq!(desk.collect(&address), 1);
}

#[test]
fn an_entry_leaves_kev_only_by_a_whole_catalogue() {
    let mut desk = Desk::default();
    let server = file(&desk, &catalogue(2, &["CVE-2026-0001", "CVE-2026-0002"]));
    let address = format!("kev@{}", server.url);
    assert_eq!(desk.collect(&address), 2);
    *server.state() = catalogue(2, &["CVE-2026-0002"]);
    desk.fails_with(&address, "has 2 entries, but has 1");
    *server.state() = catalogue(0, &[]);
    desk.fails_with(&address, "suddenly empty");
    assert_eq!(desk.documents.len(), 2);
    *server.state() = catalogue(2, &["CVE-2026-0002", "CVE-2026-0003"]);
    desk.collect(&address);
    assert_eq!(desk.titles(), ["CVE-2026-0002", "CVE-2026-0003"]);
}

#[test]
fn epss_is_read_from_the_daily_file_behind_its_redirect() {
    let mut desk = Desk::default();
    let server = Server::new(&desk, (), |(), request, _| {
        match request.url.path() {
        "/epss_scores-current.csv.gz" => status(302).header("Location", "epss_scores-2026-02-02.csv.gz"),
        _ if request.header("if-modified-since") == "Mon, 02 Feb 2026 00:00:00 GMT" => status(304),
        _ => ok("#model_version:v1,score_date:2026-02-02\ncve,epss,percentile\nCVE-2026-0001,0.25,0.5\nCVE-2026-0002,,0.1\n")
            .gzipped()
            .header("Last-Modified", "Mon, 02 Feb 2026 00:00:00 GMT"),
    }
    });
    for _ in 0..2 {
        desk.collect(&format!("{}/epss_scores-current.csv.gz", server.url));
        assert_eq!(desk.scores, [sources::Epss { cve: "CVE-2026-0001".into(), probability: 0.25 }]);
        assert!(desk.problems.len() == 1 && desk.problems[0].contains("line 4"), "{:?}", desk.problems);
    }
}

#[test]
fn osv_comes_whole_at_first_and_then_by_its_list_of_changes() {
    let record = |id: &str, second| json!({"schema_version": "1.7.5", "id": id, "modified": date(second)});
    let mut desk = Desk::default();
    let records = vec![
        record("GHSA-1", START - 90 * DAY),
        record("GHSA-2", START - 9 * DAY),
        record("GHSA-3", START - DAY),
    ];
    let server = Server::new(&desk, records, |records, request, _| {
        let name = |record: &Value| format!("{}.json", record["id"].as_str().unwrap());
        match request.url.path().strip_prefix("/Rocky%20Linux/").unwrap() {
            "all.zip" => {
                let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
                let members = records.iter().map(|record| (name(record), record.to_string()));
                for (name, content) in [("broken.json".into(), "{".into())].into_iter().chain(members) {
                    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
                    archive.write_all(content.as_bytes()).unwrap();
                }
                status(200).body(archive.finish().unwrap().into_inner())
            }
            "modified_id.csv" => {
                let line =
                    |record: &Value| format!("{},{}\n", record["modified"], record["id"]).replace('"', "");
                ok(records.iter().map(line).collect::<String>())
            }
            file => ok(records.iter().find(|record| name(record) == file).unwrap()),
        }
    });
    let address = format!("osv:Rocky Linux@{}", server.url);
    assert_eq!(desk.collect(&address), 3);
    assert!(desk.problems[0].contains("broken.json"));

    server.state()[0]["modified"] = date(START).into();
    server.state()[0]["withdrawn"] = date(START).into();
    desk.collect(&address);
    assert!(desk.documents["GHSA-1"].retracted);
    let asked: Vec<_> = server.requests().iter().map(|request| request.url.path()[15..].to_owned()).collect();
    assert_eq!(asked, ["all.zip", "modified_id.csv", "GHSA-1.json", "GHSA-3.json"]);
}
