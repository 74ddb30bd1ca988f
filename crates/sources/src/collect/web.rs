//! One file on the web: a feed, KEV, or any list of records.

use serde::{Deserialize, Serialize};
use url::Url;

use super::snapshot::{Snapshot, id_or_hash};
use super::{Run, article};
use crate::http::{Request, Validators};
use crate::read::read_response;
use crate::{Document, Result};

#[derive(Default, Serialize, Deserialize)]
struct State {
    validators: Validators,
    full_text: bool,
    snapshot: Snapshot,
}

pub(super) fn collect(run: &mut Run, url: &Url) -> Result<()> {
    let state: State = run.state()?;
    let full_text = run.options.full_text;
    let validators = if full_text == state.full_text { state.validators } else { Validators::default() };
    let response = run.client.fetch(&Request::get(url.clone()).unless_unchanged(&validators))?;
    if response.is_unchanged() {
        return Ok(());
    }
    let validators = response.validators();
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
