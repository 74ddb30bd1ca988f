//! NVD's CVE API 2.0, by windows of the time of the last change.

use std::io::{BufReader, Seek};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use url::Url;

use super::State;
use crate::collect::snapshot::drain;
use crate::collect::{Run, address};
use crate::http::{Request, Response, host};
use crate::read::read_response;
use crate::{Problem, Result, dates};

const KEY: &str = "THREATSIFT_NVD_KEY";
const DAYS: u32 = 30;
const MAX_WINDOW: SignedDuration = SignedDuration::from_hours(119 * 24);
/// A record may appear a while after the time that it bears.
const OVERLAP: SignedDuration = SignedDuration::from_hours(2);
const MAX_PAGE_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Window {
    start: Timestamp,
    end: Timestamp,
    /// The end, or NVD's own time if our clock is ahead.
    covered: Timestamp,
    /// The next page's offset.
    index: usize,
    /// How many of its records are in, and how many it had at the last page.
    seen: usize,
    total: usize,
}

/// A reply without its records, which are streamed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    total_results: usize,
    #[serde(default)]
    timestamp: String,
    #[serde(default)]
    vulnerabilities: Vec<IgnoredAny>,
}

pub(super) fn collect(run: &mut Run, state: &mut State, api: &Url) -> Result<()> {
    let now = run.client.now();
    // A time that has not come yet was stored under a wrong clock.
    let reached = state.reached.filter(|reached| *reached <= now + OVERLAP);
    let mut start = reached.map_or(run.look_back(DAYS), |reached| reached.min(now) - OVERLAP);
    while start < now {
        let end = now.min(start + MAX_WINDOW);
        let fresh = Window { start, end, covered: end, index: 0, seen: 0, total: 0 };
        let window = state.window.filter(|stopped| stopped.end <= now).unwrap_or(fresh);
        let covered = collect_window(run, state, api, window)?;
        (state.reached, state.window) = (Some(covered), None);
        run.commit(state)?;
        if covered < window.end && window.end == end {
            break;
        }
        start = if window.end == end { end } else { covered - OVERLAP };
    }
    Ok(())
}

/// Stores its place after each page. Returns the time up to which everything is in.
fn collect_window(run: &mut Run, state: &mut State, api: &Url, mut window: Window) -> Result<Timestamp> {
    loop {
        let mut reply = fetch(run, api, &window)?;
        let summary = summary(&mut reply)?;
        drain(run, read_response(host(api), reply, false), |run, record| run.add(record))?;
        let their_time = dates::parse(&summary.timestamp).filter(|time| *time > window.start);
        window.covered = window.covered.min(their_time.unwrap_or(window.end));
        // A record that is edited meanwhile leaves the window, and those after it move up past our place.
        let left = window.total.saturating_sub(summary.total_results);
        (window.seen, window.total) = (window.seen.saturating_sub(left), summary.total_results);
        if window.index <= window.seen {
            window.seen = window.seen.max(window.index + summary.vulnerabilities.len());
        }
        if window.seen >= window.total {
            return Ok(window.covered);
        }
        if summary.vulnerabilities.is_empty() && left == 0 {
            let (stated, found) = (window.total as u64, window.seen as u64);
            return Err(Problem::Miscounted { stated, found }.at(host(api)));
        }
        window.index = window.seen.saturating_sub(2 * left);
        state.window = Some(window);
        run.commit(state)?;
    }
}

fn fetch(run: &Run, api: &Url, window: &Window) -> Result<Response> {
    let key = run.client.secret(KEY);
    let time = |time: Timestamp| time.strftime("%Y-%m-%dT%H:%M:%S%.3f").to_string();
    let query = [
        ("lastModStartDate", &*time(window.start)),
        ("lastModEndDate", &*time(window.end)),
        ("startIndex", &*window.index.to_string()),
    ];
    // 5 requests in 30 seconds, or 50 with a key.
    let gap = Duration::from_millis(if key.is_some() { 650 } else { 6100 });
    let request = Request::get(address(api, &[], &query)).every(gap).at_most(MAX_PAGE_BYTES);
    let response = run.client.fetch_any(&request.credential("apiKey", key).patient())?;
    // A bad key is a 404 with no body.
    if let (404, Some(reason)) = (response.status, response.header("message")) {
        let reason =
            key.map_or(reason.to_owned(), |key| format!("{} (check {KEY})", reason.replace(key, "the key")));
        return Err(response.fault(Problem::Service(reason)));
    }
    response.successful()
}

fn summary(reply: &mut Response) -> Result<Summary> {
    let summary = serde_json::from_reader(BufReader::new(&mut reply.body));
    reply.body.rewind().map_err(|error| reply.fault(Problem::io(error)))?;
    summary.map_err(|error| reply.fault(Problem::malformed("as this service's reply", error)))
}
