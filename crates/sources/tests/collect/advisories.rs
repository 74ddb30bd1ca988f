use std::io::{Cursor, Write};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::server::{Server, exceeds, file, ok, status};
use crate::{DAY, Desk, START, date};

const NVD_PAGE: usize = 20;

#[derive(Default)]
struct Nvd {
    /// When each record was last changed, in the order of publication.
    changed: Vec<i64>,
    rejected: Option<usize>,
    /// How many records are edited after each page.
    churn: usize,
    refusals: usize,
    clock_lag: i64,
}

fn nvd(desk: &Desk, state: Nvd) -> (Server<Nvd>, String) {
    let server = Server::new(desk, state, |nvd, request, earlier| {
        let key = request.header("apikey");
        if !matches!(key, "" | "good") {
            return status(404).header("message", "Invalid apiKey");
        }
        assert!(!exceeds(request, earlier, if key.is_empty() { 5 } else { 50 }, 30.0));
        assert!(request.url.query_pairs().all(|(name, _)| name != "noRejected" && name != "apiKey"));
        let time = |name| format!("{}Z", request.query(name)).parse::<Timestamp>().unwrap().as_second();
        let window = time("lastModStartDate")..=time("lastModEndDate");
        assert!((1..=120 * DAY).contains(&(window.end() - window.start())));
        if nvd.refusals > 0 {
            nvd.refusals -= 1;
            return status(403);
        }
        let matching: Vec<usize> =
            (0..nvd.changed.len()).filter(|&at| window.contains(&nvd.changed[at])).collect();
        let record = |&at: &usize| {
            let status = if nvd.rejected == Some(at) { "Rejected" } else { "Analyzed" };
            json!({"cve": {"id": format!("CVE-2026-{at:04}"), "vulnStatus": status, "descriptions": []}})
        };
        let page = matching.iter().skip(request.number("startIndex").unwrap() as usize).take(NVD_PAGE);
        let (page, now) = (page.map(record).collect::<Vec<_>>(), request.second as i64 - nvd.clock_lag);
        matching.iter().take(nvd.churn).for_each(|&at| nvd.changed[at] = now + 1);
        ok(
            json!({"totalResults": matching.len(), "timestamp": date(now).trim_end_matches('Z'), "vulnerabilities": page}),
        )
    });
    let address = format!("{}/rest/json/cves/2.0", server.url);
    (server, address)
}

#[test]
fn nvd_is_walked_in_windows_and_pages_and_tells_of_rejections() {
    let mut desk = Desk::default();
    desk.options.days = Some(400);
    let changed = (0..190).map(|at| START - at * 2 * DAY).collect();
    let (server, address) = nvd(&desk, Nvd { changed, refusals: 2, ..Nvd::default() });
    assert_eq!(desk.collect_despite_stops(&address), 190);

    desk.wait(200 * DAY);
    server.state().changed[7] = START + 150 * DAY;
    server.state().rejected = Some(7);
    desk.collect(&address);
    assert!(desk.documents["CVE-2026-0007"].retracted && desk.given < 3);
}

#[test]
fn nvd_loses_no_record_when_others_leave_the_window_between_pages() {
    let mut desk = Desk { secrets: vec![("THREATSIFT_NVD_KEY", "good")], ..Desk::default() };
    let (_server, address) = nvd(&desk, Nvd { changed: vec![START - DAY; 150], churn: 3, ..Nvd::default() });
    assert_eq!(desk.collect(&address), 150);
}

#[test]
fn nvd_loses_no_record_when_our_clock_is_ahead() {
    let mut desk = Desk::default();
    let (server, address) = nvd(&desk, Nvd { clock_lag: DAY, ..Nvd::default() });
    desk.collect(&address);
    server.state().changed.push(START - DAY + 60);
    desk.wait(3600);
    assert_eq!(desk.collect(&address), 1);
}

#[test]
fn a_bad_nvd_key_is_named_but_not_shown() {
    let mut desk = Desk { secrets: vec![("THREATSIFT_NVD_KEY", "hush")], ..Desk::default() };
    let (_server, address) = nvd(&desk, Nvd::default());
    assert!(
        !desk
            .fails_with(&format!("nvd@{address}"), "Invalid apiKey (check THREATSIFT_NVD_KEY)")
            .contains("hush")
    );
}

#[test]
fn an_entry_leaves_kev_only_by_a_whole_catalogue() {
    let catalogue = |count: usize, ids: &[&str]| {
        let entries: Vec<Value> = ids.iter().map(|id| json!({"cveID": id})).collect();
        json!({"catalogVersion": "1", "count": count, "vulnerabilities": entries}).to_string()
    };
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
        assert_eq!(
            desk.scores,
            [sources::Epss { cve: "CVE-2026-0001".into(), probability: 0.25, percentile: 0.5 }]
        );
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
