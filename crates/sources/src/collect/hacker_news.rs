//! Hacker News through Algolia, which gives 1,000 hits for a query and whose count of the rest is an estimate.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Run, address};
use crate::http::{Request, host};
use crate::records::post;
use crate::{Document, Problem, Result};

const DAYS: u32 = 1;
const MAX_HITS: usize = 1000;
/// The cursor moves after each window.
const WINDOW_SECONDS: i64 = 24 * 3600;
/// An item reaches the index a while after the time that it bears.
const OVERLAP_SECONDS: i64 = 1800;

#[derive(Deserialize)]
struct Reply {
    hits: Vec<Value>,
    message: Option<String>,
}

pub(super) fn collect(run: &mut Run, api: &Url, with_comments: bool) -> Result<()> {
    let now = run.client.now().as_second();
    let tags = if with_comments { "(story,comment)" } else { "story" };
    // The cursor is the time of the newest item, and so goes by the service's clock.
    let mut newest = run.state::<Option<i64>>()?.filter(|newest| *newest <= now);
    let mut start = newest.map_or(run.look_back(DAYS).as_second(), |newest| newest - OVERLAP_SECONDS);
    while start < now {
        let end = now.min(start + WINDOW_SECONDS);
        newest = newest.max(collect_window(run, api, tags, start, end)?);
        run.commit(&newest)?;
        start = end;
    }
    Ok(())
}

/// Walks back from `end` until a reply brings nothing new. Returns the time of the newest item.
fn collect_window(run: &mut Run, api: &Url, tags: &str, start: i64, mut end: i64) -> Result<Option<i64>> {
    let (mut seen, mut newest) = (HashSet::new(), None);
    loop {
        let mut items = fetch(run, api, tags, start, end)?;
        let times = || items.iter().filter_map(|item| Some(item.published?.as_second()));
        let (oldest, is_full) = (times().min().unwrap_or(start), items.len() >= MAX_HITS);
        newest = newest.max(times().max());
        items.retain(|item| seen.insert(item.id.clone()));
        end = match items.is_empty() {
            // The reply may have ended in the middle of a second.
            false => end.min(oldest + 1),
            true if is_full && oldest < end => {
                run.pass_over(format_args!("{}: one second has more than {MAX_HITS} items", host(api)))?;
                oldest
            }
            true => return Ok(newest),
        };
        run.add_all(items.into_iter().rev())?;
    }
}

/// The newest items from `start` to before `end`.
fn fetch(run: &Run, api: &Url, tags: &str, start: i64, end: i64) -> Result<Vec<Document>> {
    let query = [
        ("tags", tags),
        ("numericFilters", &format!("created_at_i>={start},created_at_i<{end}")),
        ("hitsPerPage", &MAX_HITS.to_string()),
    ];
    let reply: Reply = run.client.fetch(&Request::get(address(api, &["search_by_date"], &query)))?.json()?;
    if let Some(message) = reply.message.filter(|_| reply.hits.is_empty()) {
        return Err(Problem::Service(message).at(host(api)));
    }
    let mut items = Vec::new();
    reply.hits.iter().for_each(|hit| post::hacker_news(hit, &mut items));
    Ok(items)
}
