use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use crate::server::{Reply, Request, Server, exceeds, ok, status};
use crate::{DAY, Desk, START, date};

const PAGE: usize = 20;

#[derive(Default)]
struct Nvd {
    /// When each record was last changed, in the order of publication.
    changed: Vec<i64>,
    rejected: Option<usize>,
    /// How many records are edited after each page.
    churn: usize,
    /// What the next requests to the API get in place of a page. 0 is silence.
    refusals: Vec<u16>,
    clock_lag: i64,
    /// How many records each year's feed has. They were written a day before the start.
    feeds: BTreeMap<i64, usize>,
}

fn stamp(second: i64) -> String {
    date(second).trim_end_matches('Z').to_owned()
}

fn is_api(request: &Request) -> bool {
    request.url.path() == "/rest/json/cves/2.0"
}

impl Nvd {
    fn with_history(records_of_2025: usize) -> Self {
        let feeds = (2002..=2026).map(|year| (year, if year == 2025 { records_of_2025 } else { 2 }));
        Self { feeds: feeds.collect(), ..Self::default() }
    }

    fn feed(&self, request: &Request) -> Reply {
        let name = request.url.path().strip_prefix("/feeds/json/cve/2.0/nvdcve-2.0-").unwrap();
        let year = name.strip_suffix(".json.gz").unwrap().parse().unwrap();
        let Some(&count) = self.feeds.get(&year) else { return status(404) };
        let record = |at| json!({"cve": {"id": format!("CVE-{year}-{at:04}"), "descriptions": []}});
        let records: Vec<_> = (0..count).map(record).collect();
        ok(json!({"totalResults": count, "timestamp": stamp(START - DAY), "vulnerabilities": records}))
            .gzipped()
    }

    fn page(&mut self, request: &Request, earlier: &[Request]) -> Reply {
        let key = request.header("apikey");
        if !matches!(key, "" | "good") {
            return status(404).header("message", "Invalid apiKey");
        }
        assert!(!exceeds(request, earlier, if key.is_empty() { 5 } else { 50 }, 30.0));
        assert!(request.url.query_pairs().all(|(name, _)| name != "noRejected" && name != "apiKey"));
        let time = |name| format!("{}Z", request.query(name)).parse::<Timestamp>().unwrap().as_second();
        let window = time("lastModStartDate")..=time("lastModEndDate");
        assert!((1..=120 * DAY).contains(&(window.end() - window.start())));
        match self.refusals.pop() {
            Some(0) => return status(200).after(Duration::from_secs(5)),
            Some(refusal) => return status(refusal),
            None => {}
        }
        let matching: Vec<usize> =
            (0..self.changed.len()).filter(|&at| window.contains(&self.changed[at])).collect();
        let record = |&at: &usize| {
            let status = if self.rejected == Some(at) { "Rejected" } else { "Analyzed" };
            json!({"cve": {"id": format!("CVE-2026-{at:04}"), "vulnStatus": status, "descriptions": []}})
        };
        let page = matching.iter().skip(request.number("startIndex").unwrap() as usize).take(PAGE);
        let (page, now) = (page.map(record).collect::<Vec<_>>(), request.second as i64 - self.clock_lag);
        matching.iter().take(self.churn).for_each(|&at| self.changed[at] = now + 1);
        ok(json!({"totalResults": matching.len(), "timestamp": stamp(now), "vulnerabilities": page}))
    }

    fn serve(self, desk: &Desk) -> (Server<Self>, String) {
        let server = Server::new(desk, self, |nvd, request, earlier| {
            let earlier: Vec<Request> = earlier.iter().filter(|other| is_api(other)).cloned().collect();
            if is_api(request) { nvd.page(request, &earlier) } else { nvd.feed(request) }
        });
        let address = format!("{}/rest/json/cves/2.0", server.url);
        (server, address)
    }
}

fn years_asked(server: &Server<Nvd>) -> Vec<i64> {
    let feeds = server.requests().into_iter().filter(|request| !is_api(request));
    feeds.map(|request| request.url.path()[31..35].parse().unwrap()).collect()
}

#[test]
fn a_first_run_takes_every_year_newest_first_and_then_what_has_changed_since() {
    let mut desk = Desk::default();
    let nvd = Nvd { changed: vec![START - DAY / 2], rejected: Some(0), ..Nvd::with_history(1200) };
    let (server, address) = nvd.serve(&desk);
    assert_eq!(desk.collect(&address), 1200 + 24 * 2);
    assert_eq!(years_asked(&server), (2002..=2026).rev().collect::<Vec<_>>());
    assert!(desk.documents["CVE-2026-0000"].retracted && desk.problems.is_empty());
    assert_eq!((desk.history, desk.given), (1248, 1249));
    assert!(desk.progress.contains(&sources::Progress { step: "CVEs of 2025".into(), done: 1, total: 25 }));

    desk.collect(&address);
    assert_eq!(years_asked(&server).len(), 25);
}

#[test]
fn a_run_that_is_stopped_goes_on_inside_its_year() {
    let mut desk = Desk { room: Some(3), ..Desk::default() };
    let (server, address) = Nvd::with_history(1200).serve(&desk);
    desk.fails_with(&address, "the disk is full");
    assert_eq!(desk.documents.len(), 2 + 1000);
    desk.room = None;
    assert_eq!((desk.collect(&address), desk.given), (1248, 246));
    assert_eq!(years_asked(&server)[..4], [2026, 2025, 2025, 2024]);
}

#[test]
fn a_missing_year_fails_the_source_until_it_is_in_and_keeps_nothing_else_out() {
    let mut desk = Desk::default();
    let (server, address) = Nvd { changed: vec![START - 60; 3], ..Nvd::with_history(2) }.serve(&desk);
    server.state().feeds.retain(|year, _| ![2026, 2010].contains(year));
    desk.fails_with(&address, "404");
    assert_eq!(desk.documents.len(), 23 * 2 + 3);
    server.state().feeds.insert(2010, 2);
    assert_eq!(desk.collect(&address), 24 * 2 + 3);
    assert_eq!(years_asked(&server)[25..], [2026, 2010]);
}

#[test]
fn a_source_of_the_first_release_gets_the_history_too() {
    let cursor = json!({"version": 1, "not_before": null, "state": date(START - 40 * DAY)}).to_string();
    let mut desk = Desk { cursor: Some(cursor), ..Desk::default() };
    let (_server, address) = Nvd { changed: vec![START - 35 * DAY; 3], ..Nvd::with_history(2) }.serve(&desk);
    assert_eq!(desk.collect(&address), 24 * 2 + 3);
}

#[test]
fn a_mirror_with_no_feeds_says_so_once() {
    let mut desk = Desk::default();
    let (server, address) = Nvd { changed: vec![START - DAY], ..Nvd::default() }.serve(&desk);
    assert_eq!([desk.collect(&address), desk.collect(&address), years_asked(&server).len()], [1, 1, 2]);
    assert!(desk.problems.len() == 1 && desk.problems[0].contains("older CVEs are missing"));
}

#[test]
fn the_api_is_walked_in_windows_and_pages_and_tells_of_rejections() {
    let mut desk = Desk::default();
    desk.options.days = Some(400);
    let changed = (0..190).map(|at| START - at * 2 * DAY).collect();
    let (server, address) = Nvd { changed, ..Nvd::with_history(2) }.serve(&desk);
    assert_eq!(desk.collect_despite_stops(&address), 190);

    desk.wait(200 * DAY);
    server.state().changed[7] = START + 150 * DAY;
    server.state().rejected = Some(7);
    desk.collect(&address);
    assert!(desk.documents["CVE-2026-0007"].retracted && desk.given < 3);
}

#[test]
fn a_run_that_is_stopped_goes_on_inside_its_window() {
    let mut desk = Desk { room: Some(3), ..Desk::default() };
    desk.options.days = Some(30);
    let (server, address) = Nvd { changed: vec![START - DAY; 150], ..Nvd::default() }.serve(&desk);
    desk.fails_with(&address, "the disk is full");
    desk.wait(3600);
    server.state().changed[5] = START + 1800;
    (desk.room, server.state().rejected) = (None, Some(5));
    assert_eq!(desk.collect(&address), 150);
    assert!(desk.given < 120 && desk.documents["CVE-2026-0005"].retracted, "{}", desk.given);
}

#[test]
fn silence_and_the_faults_of_a_busy_server_are_tried_again() {
    for refusals in [vec![403, 0, 0], vec![520, 521, 522], vec![523, 524]] {
        let mut desk = Desk { timeout: Some(Duration::from_secs(1)), ..Desk::default() };
        desk.options.days = Some(30);
        let (_server, address) = Nvd { changed: vec![START - DAY], refusals, ..Nvd::default() }.serve(&desk);
        assert_eq!(desk.collect(&address), 1);
    }
}

#[test]
fn no_record_is_lost_when_others_leave_the_window_between_pages() {
    let mut desk = Desk { secrets: vec![("THREATSIFT_NVD_KEY", "good")], ..Desk::default() };
    let (_server, address) = Nvd { changed: vec![START - DAY; 150], churn: 3, ..Nvd::default() }.serve(&desk);
    assert_eq!(desk.collect(&address), 150);
}

#[test]
fn no_record_is_lost_when_our_clock_is_ahead() {
    let mut desk = Desk::default();
    let (server, address) = Nvd { clock_lag: DAY, ..Nvd::default() }.serve(&desk);
    desk.collect(&address);
    server.state().changed.push(START - DAY + 60);
    desk.wait(3600);
    assert_eq!(desk.collect(&address), 1);
}

#[test]
fn a_cursor_from_a_clock_that_was_ahead_stops_nothing() {
    let later = date(START + 30 * DAY);
    let cursor = json!({"version": 1, "not_before": later, "state": later}).to_string();
    let mut desk = Desk { cursor: Some(cursor), ..Desk::default() };
    let (_server, address) = Nvd { changed: vec![START - DAY], ..Nvd::default() }.serve(&desk);
    assert_eq!(desk.collect(&address), 1);
}

#[test]
fn a_bad_key_is_named_but_not_shown() {
    let mut desk = Desk { secrets: vec![("THREATSIFT_NVD_KEY", "hush")], ..Desk::default() };
    let (_server, address) = Nvd::default().serve(&desk);
    let message = desk.fails_with(&format!("nvd@{address}"), "Invalid apiKey (check THREATSIFT_NVD_KEY)");
    assert!(!message.contains("hush"));
}
