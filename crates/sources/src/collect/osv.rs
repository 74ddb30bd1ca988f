//! OSV's bulk files for one ecosystem. Its query API is never used: a query would name our packages.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use super::snapshot::drain;
use super::{Run, address};
use crate::http::{Request, Validators};
use crate::read::{MAX_ARCHIVE_BYTES, read_response};
use crate::{Document, Problem, Result, dates};

/// With more changes than this, the whole archive is the cheaper way.
const MAX_SINGLE_RECORDS: usize = 300;
/// A record is exported a while after the time that it bears.
const OVERLAP: SignedDuration = SignedDuration::from_hours(6);
const GAP: Duration = Duration::from_millis(100);

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The latest change that is in.
    newest: Option<Timestamp>,
    archive: Validators,
    changes: Validators,
}

pub(super) fn collect(run: &mut Run, folder: &Url) -> Result<()> {
    let mut state: State = run.state()?;
    let since = state.newest.map(|newest| newest - OVERLAP);
    let (name, now) = (run.source.name(), run.client.now());
    let request = |file: &str| Request::get(address(folder, &[file], &[])).every(GAP);
    let mut add = |run: &mut Run, record: Document| {
        state.newest = state.newest.max(record.updated.filter(|time| *time <= now));
        if record.updated.is_none() || record.updated >= since { run.add(record) } else { Ok(()) }
    };

    let mut changed = None;
    if let Some(since) = since {
        let mut list = run.client.fetch_any(&request("modified_id.csv").unless_unchanged(&state.changes))?;
        if list.is_unchanged() {
            return Ok(());
        } else if list.status == 200 {
            changed = changed_since(&list.bytes().map_err(|problem| list.fault(problem))?, since);
            state.changes = list.validators();
        }
    }
    match changed {
        Some(ids) => {
            for id in ids {
                match run.client.fetch(&request(&format!("{id}.json"))) {
                    Err(error) if matches!(error.problem, Problem::Status(404)) => {
                        run.pass_over(format_args!("{id}: {error}"))?
                    }
                    record => drain(run, read_response(&name, record?, false), &mut add)?,
                }
            }
        }
        None => {
            let archive = run
                .client
                .fetch(&request("all.zip").at_most(MAX_ARCHIVE_BYTES).unless_unchanged(&state.archive))?;
            if !archive.is_unchanged() {
                state.archive = archive.validators();
                drain(run, read_response(&name, archive, true), &mut add)?;
            }
        }
    }
    run.commit(&state)
}

/// The ids in lines of `TIME,ID`; `None` when they are too many, or the list is something else.
fn changed_since(list: &[u8], since: Timestamp) -> Option<Vec<String>> {
    let mut ids = Vec::new();
    for line in str::from_utf8(list).ok()?.lines().filter(|line| !line.is_empty()) {
        let (time, id) = line.split_once(',')?;
        if dates::parse(time)? >= since {
            ids.push(id.to_owned());
        }
    }
    (ids.len() <= MAX_SINGLE_RECORDS).then_some(ids)
}
