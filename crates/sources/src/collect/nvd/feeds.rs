//! NVD's bulk feeds: one gzip file for each year of CVE ids, streamed, the newest first.

use std::collections::BTreeSet;
use std::io::Seek;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::Offset;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use tables::Input;
use url::Url;

use super::{API, API_PATH, State};
use crate::collect::snapshot::drain;
use crate::collect::{Progress, Run, address};
use crate::http::{Request, Response, host};
use crate::read::read_response;
use crate::{Problem, Result, dates};

const FEEDS: &str = "https://nvd.nist.gov/feeds/json/cve/2.0";
const FEEDS_PATH: &str = "/feeds/json/cve/2.0";
/// Its file also holds the earlier years.
const FIRST_YEAR: i16 = 2002;
const MAX_PACKED_BYTES: usize = 512 << 20;
const GAP: Duration = Duration::from_millis(100);
const RECORDS_IN_A_PAGE: u64 = 500;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct History {
    is_whole: bool,
    /// The years that are in, while others are not.
    years: BTreeSet<i16>,
    /// The file that a run stopped in.
    place: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Place {
    year: i16,
    /// When NVD wrote the file. In a later one, the records have moved.
    written: Timestamp,
    records: u64,
}

pub(super) fn collect(run: &mut Run, state: &mut State, api: &Url) -> Result<()> {
    if state.history.is_whole {
        return Ok(());
    }
    let (folder, is_mirror) = (folder(api), api.as_str() != API);
    let this_year = Offset::UTC.to_datetime(run.client.now()).year().max(FIRST_YEAR);
    let mut first_failure = None;
    for year in (FIRST_YEAR..=this_year).rev() {
        if state.history.years.contains(&year) {
            continue;
        }
        let (done, total) = (this_year - year, this_year - FIRST_YEAR + 1);
        run.progress =
            Some(Progress { step: format!("CVEs of {year}"), done: done as u64, total: total as u64 });
        let url = address(&folder, &[&format!("nvdcve-2.0-{year}.json.gz")], &[]);
        let request = Request::get(url).every(GAP).at_most(MAX_PACKED_BYTES).kept_packed();
        let request = if is_mirror { request } else { request.patient() };
        let outcome = run.client.fetch(&request).and_then(|file| read(run, state, year, file));
        let Err(error) = outcome else { continue };
        let is_absent = matches!(error.problem, Problem::Status(400..=404) | Problem::WebPage);
        match &error.problem {
            // In January, the year's file may not be there yet.
            _ if is_absent && year == this_year => {}
            _ if is_absent && is_mirror && state.history.years.is_empty() => {
                run.pass_over(format_args!(
                    "{}: it has no yearly feeds, so older CVEs are missing",
                    host(api)
                ))?;
                break;
            }
            // A fault of one file keeps none of the others out.
            Problem::Status(404) | Problem::Malformed { .. } | Problem::Table(_) => {
                first_failure.get_or_insert(error);
            }
            _ => {
                first_failure = Some(error);
                break;
            }
        }
    }
    run.progress = None;
    if let Some(error) = first_failure {
        return Err(error);
    }
    state.history = History { is_whole: true, ..History::default() };
    run.commit(state)
}

/// A mirror keeps the feeds at NVD's own path, beside the API's.
fn folder(api: &Url) -> Url {
    if api.as_str() == API {
        return FEEDS.parse().expect("a valid address");
    }
    let root = api.path().trim_end_matches('/').trim_end_matches(API_PATH);
    let mut folder = api.clone();
    folder.set_path(&format!("{root}{FEEDS_PATH}"));
    folder
}

fn read(run: &mut Run, state: &mut State, year: i16, mut file: Response) -> Result<()> {
    let written = written(&mut file)?;
    // Whatever has changed since is asked for again, so no record stays older than the API's.
    state.reached = Some(state.reached.map_or(written, |reached| reached.min(written)));
    state.window = None;
    let stopped = state.history.place.filter(|place| (place.year, place.written) == (year, written));
    let (stored, mut records) = (stopped.map_or(0, |place| place.records), 0);
    let name = format!("{}, the feed of {year}", host(&file.url));
    run.is_history = true;
    let outcome = drain(run, read_response(&name, file, false), |run, record| {
        records += 1;
        if records <= stored {
            return Ok(());
        }
        state.history.place = Some(Place { year, written, records });
        if records % RECORDS_IN_A_PAGE == 0 { run.add_and_commit(record, state) } else { run.add(record) }
    });
    if outcome.is_ok() {
        state.history.years.insert(year);
        state.history.place = None;
    }
    let outcome = outcome.and(run.commit(state));
    run.is_history = false;
    outcome
}

/// The `timestamp` that stands before the records.
fn written(file: &mut Response) -> Result<Timestamp> {
    static STAMP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""timestamp"\s*:\s*"([^"]+)""#).expect("a valid pattern"));
    let mut start = Vec::new();
    let copied = std::io::copy(&mut std::io::Read::take(&mut file.body, 64 << 10), &mut start);
    copied.and_then(|_| file.body.rewind()).map_err(|error| file.fault(Problem::io(error)))?;
    let mut start = Input::new(host(&file.url), std::io::Cursor::new(start))?;
    let start = start.peek(1024)?;
    let stamp = STAMP.captures(start).and_then(|found| dates::parse(str::from_utf8(&found[1]).ok()?));
    stamp.ok_or_else(|| match start.trim_ascii_start() {
        [b'{', ..] => file.fault(Problem::malformed("as NVD's feed", "it has no timestamp")),
        _ => file.fault(Problem::WebPage),
    })
}
