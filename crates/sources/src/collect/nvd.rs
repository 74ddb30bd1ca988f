//! NVD's CVE API 2.0, by windows of the time of the last change.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::value::RawValue;
use url::Url;

use super::{Run, address};
use crate::http::{Request, host};
use crate::records::advisory;
use crate::{AdvisoryFormat, Problem, Result, dates};

const KEY: &str = "THREATSIFT_NVD_KEY";
const DAYS: u32 = 30;
const MAX_WINDOW: SignedDuration = SignedDuration::from_hours(119 * 24);
/// A record may appear a while after the time that it bears.
const OVERLAP: SignedDuration = SignedDuration::from_hours(2);
const MAX_PAGE_BYTES: usize = 128 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    total_results: usize,
    #[serde(default)]
    timestamp: String,
    /// Parsed one at a time: a whole page as values would take ten times its size.
    #[serde(default)]
    vulnerabilities: Vec<Box<RawValue>>,
}

pub(super) fn collect(run: &mut Run, api: &Url) -> Result<()> {
    let now = run.client.now();
    let done: Option<Timestamp> = run.state()?;
    let mut start = done.map_or(run.look_back(DAYS), |done| done.min(now) - OVERLAP);
    while start < now {
        let end = now.min(start + MAX_WINDOW);
        let reached = collect_window(run, api, start, end)?;
        run.commit(&reached)?;
        if reached < end {
            break;
        }
        start = end;
    }
    Ok(())
}

/// Returns the time up to which everything is in: the window's end, or NVD's own time if our clock is ahead.
fn collect_window(run: &mut Run, api: &Url, start: Timestamp, end: Timestamp) -> Result<Timestamp> {
    let (mut index, mut seen, mut total, mut reached) = (0, 0_usize, 0_usize, end);
    loop {
        let reply = fetch(run, api, start, end, index)?;
        reached = reached.min(dates::parse(&reply.timestamp).filter(|time| *time > start).unwrap_or(end));
        for raw in &reply.vulnerabilities {
            match serde_json::from_str(raw.get()) {
                Ok(record) if advisory::format_of(&record) == Some(AdvisoryFormat::Nvd) => {
                    run.add(advisory::document(AdvisoryFormat::Nvd, record))?
                }
                _ => run.pass_over(format_args!("{}: a record has no id", host(api)))?,
            }
        }
        // A record that is edited meanwhile leaves the window, and those after it move up past our place.
        let left = total.saturating_sub(reply.total_results);
        (seen, total) = (seen.saturating_sub(left), reply.total_results);
        if index <= seen {
            seen = seen.max(index + reply.vulnerabilities.len());
        }
        if seen >= total {
            return Ok(reached);
        }
        if reply.vulnerabilities.is_empty() && left == 0 {
            return Err(Problem::Miscounted { stated: total as u64, found: seen as u64 }.at(host(api)));
        }
        index = seen.saturating_sub(2 * left);
    }
}

fn fetch(run: &Run, api: &Url, start: Timestamp, end: Timestamp, index: usize) -> Result<Reply> {
    let key = run.client.secret(KEY);
    let time = |time: Timestamp| time.strftime("%Y-%m-%dT%H:%M:%S%.3f").to_string();
    let query = [
        ("lastModStartDate", &*time(start)),
        ("lastModEndDate", &*time(end)),
        ("startIndex", &*index.to_string()),
    ];
    // 5 requests in 30 seconds, or 50 with a key.
    let gap = Duration::from_millis(if key.is_some() { 650 } else { 6100 });
    let request = Request::get(address(api, &[], &query)).every(gap).at_most(MAX_PAGE_BYTES);
    let response = run.client.fetch_any(&request.credential("apiKey", key).retrying_forbidden())?;
    // A bad key is a 404 with no body.
    if let (404, Some(reason)) = (response.status, response.header("message")) {
        let reason =
            key.map_or(reason.to_owned(), |key| format!("{} (check {KEY})", reason.replace(key, "the key")));
        return Err(response.fault(Problem::Service(reason)));
    }
    response.successful()?.json()
}
