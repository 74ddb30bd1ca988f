//! The advisories of a CSAF provider. Its lists are read whole each time, since they need not be in order.

mod discovery;
mod list;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use self::list::Entry;
use super::{Progress, Run};
use crate::content::fingerprint;
use crate::http::{Request, parse_url};
use crate::read::read_response;
use crate::{Problem, Result};

const DAYS: u32 = 90;
/// How long after the time that it bears an advisory may be listed.
const LATE: SignedDuration = SignedDuration::from_hours(30 * 24);
const GAP: Duration = Duration::from_millis(100);
const MAX_FILE_BYTES: usize = 64 << 20;
/// The cursor grows with the list, so it is written once for this many files.
const FILES_IN_A_PAGE: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// Earlier changes are not looked at.
    since: Option<Timestamp>,
    /// A hash of the address and time of each later change that is in.
    done: BTreeSet<String>,
}

pub(super) fn collect(run: &mut Run, provider: &Url) -> Result<()> {
    let mut state: State = run.state()?;
    let since = state.since.filter(|since| *since <= run.client.now()).unwrap_or(run.look_back(DAYS));
    state.since = Some(since);
    let mut entries = discovery::entries(run.client, provider)?;
    entries.retain(|entry| entry.changed >= since);
    entries.sort_by_key(|entry| Reverse(entry.changed));
    let mut listed = HashSet::new();
    entries.retain(|entry| listed.insert(entry.url.clone()));

    let due: Vec<&Entry> = entries.iter().filter(|entry| !state.done.contains(&key(entry))).collect();
    let (mut any_good, mut first_failure) = (false, None);
    for (done, entry) in due.iter().enumerate() {
        run.progress =
            Some(Progress { step: "advisories".into(), done: done as u64, total: due.len() as u64 });
        match fetch(run, provider, entry) {
            Ok(()) => {
                any_good = true;
                state.done.insert(key(entry));
            }
            // It is tried again in the next run.
            Err(error) if is_fault_of_file(&error.problem) => {
                run.pass_over(format_args!("the advisory {}: {error}", entry.name()))?;
                first_failure.get_or_insert(error);
            }
            Err(error) => return run.commit(&state).and(Err(error)),
        }
        if (done + 1) % FILES_IN_A_PAGE == 0 {
            run.commit(&state)?;
        }
    }
    run.progress = None;
    if let (Some(error), false) = (first_failure, any_good || !state.done.is_empty()) {
        return Err(error);
    }
    let newest = entries.iter().map(|entry| entry.changed).find(|time| *time <= run.client.now());
    let since = newest.map_or(since, |newest| since.max(newest - LATE));
    let recent = entries.iter().filter(|entry| entry.changed >= since).map(key);
    let done = recent.filter(|key| state.done.contains(key)).collect();
    run.commit(&State { since: Some(since), done })
}

fn key(entry: &Entry) -> String {
    fingerprint(&format!("{} {}", entry.url, entry.changed))
}

fn is_fault_of_file(problem: &Problem) -> bool {
    use Problem::*;
    !matches!(
        problem,
        Stopped | Unreachable(_) | Interrupted(_) | TimedOut(_) | Throttled(_) | Status(429 | 500..)
    )
}

fn fetch(run: &mut Run, provider: &Url, entry: &Entry) -> Result<()> {
    let url = parse_url(&entry.url).map_err(|problem| problem.at(run.source.name()))?;
    let reply = run.client.fetch(&request(provider, url))?;
    for document in read_response(&run.source.name(), reply, false) {
        let mut document = document?;
        let Some(advisory) = &document.advisory else {
            return Err(Problem::malformed("CSAF", "it has no tracking id").at(run.source.name()));
        };
        // A provider may give an advisory and a VEX file the same id.
        if advisory.record["document"]["category"] == "csaf_vex" {
            document.id.insert_str(0, "vex/");
        }
        run.add(document)?;
    }
    Ok(())
}

/// A provider's files may be on any public host.
fn request(provider: &Url, url: Url) -> Request {
    Request::listed_by(provider, url).every(GAP).at_most(MAX_FILE_BYTES)
}
