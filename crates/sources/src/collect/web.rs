//! One file on the web: a feed, KEV, or any list of records.

use serde::{Deserialize, Serialize};
use url::Url;

use super::snapshot::{Snapshot, id_or_hash};
use super::{Run, article};
use crate::http::{Request, Validators};
use crate::read::read_response;
use crate::{Document, Problem, Result};

#[derive(Default, Serialize, Deserialize)]
struct State {
    validators: Validators,
    full_text: bool,
    snapshot: Snapshot,
}

pub(super) fn collect(run: &mut Run, url: &Url) -> Result<()> {
    collect_from(run, url, false)
}

/// Where the first address fails, the others stand in. If all fail, the error is the first one's.
pub(super) fn collect_from_any(run: &mut Run, urls: &[Url]) -> Result<()> {
    let mut first_failure = None;
    for url in urls {
        match collect_from(run, url, first_failure.is_some()) {
            Err(error) if !matches!(error.problem, Problem::Stopped) => {
                _ = first_failure.get_or_insert(error)
            }
            outcome => return outcome,
        }
    }
    first_failure.map_or(Ok(()), Err)
}

fn collect_from(run: &mut Run, url: &Url, is_mirror: bool) -> Result<()> {
    let mut state: State = run.state()?;
    state.snapshot.lags = is_mirror;
    let full_text = run.options.full_text;
    // One server's validators mean nothing to another.
    let validators =
        if full_text == state.full_text && !is_mirror { state.validators } else { Validators::default() };
    let response = run.client.fetch(&Request::get(url.clone()).unless_unchanged(&validators))?;
    if response.is_unchanged() {
        return Ok(());
    }
    let validators = if is_mirror { Validators::default() } else { response.validators() };
    let documents = read_response(&run.source.name(), response, false);
    let complete =
        |run: &mut Run, item: &mut Document| if full_text { article::fill(run, url, item) } else { Ok(()) };
    let snapshot = state.snapshot.update(run, documents, id_or_hash, complete)?;
    if full_text == state.full_text && state.snapshot.has_gap_before(&snapshot) {
        let gap =
            "none of its earlier items is still listed, so some may have been missed; collect more often";
        run.pass_over(format_args!("{}: {gap}", run.source.name()))?;
    }
    run.commit(&State { validators, full_text, snapshot })
}
