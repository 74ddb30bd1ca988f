//! NVD: all records from its yearly feeds at first, and from then on the changes from its API.

mod api;
mod feeds;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Run;
use crate::{Problem, Result};

pub(super) const API: &str = "https://services.nvd.nist.gov/rest/json/cves/2.0";
pub(super) const API_PATH: &str = "/rest/json/cves/2.0";

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The time up to which every change is in.
    reached: Option<Timestamp>,
    /// The window of the API that a run stopped in.
    window: Option<api::Window>,
    history: feeds::History,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    /// The first release kept only this.
    Reached(Timestamp),
    Whole(State),
}

pub(super) fn collect(run: &mut Run, api: &Url) -> Result<()> {
    let mut state = match run.state()? {
        None => State::default(),
        Some(Stored::Reached(time)) => State { reached: Some(time), ..State::default() },
        Some(Stored::Whole(state)) => state,
    };
    // Whoever sets how far to look back wants no more than that.
    let history = if run.options.days.is_none() { feeds::collect(run, &mut state, api) } else { Ok(()) };
    if history.as_ref().is_err_and(|error| matches!(error.problem, Problem::Stopped)) {
        return history;
    }
    // The feeds are on another host, and today's changes do not wait for them.
    api::collect(run, &mut state, api).and(history)
}
