//! Hacker News through Algolia, which gives 1,000 hits for a query and then pretends that there are no more.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Run, address};
use crate::http::{Request, host};
use crate::records::post;
use crate::{Problem, Result};

const DAYS: u32 = 1;
const MAX_HITS: usize = 1000;
/// An item reaches the index a while after the time that it bears.
const OVERLAP_SECONDS: i64 = 1800;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    hits: Vec<Value>,
    nb_hits: usize,
    message: Option<String>,
}

pub(super) fn collect(run: &mut Run, api: &Url, with_comments: bool) -> Result<()> {
    let now = run.client.now().as_second();
    let done: Option<i64> = run.state()?;
    let mut start = done.map_or(run.look_back(DAYS).as_second(), |done| done.min(now) - OVERLAP_SECONDS);
    let mut span = now - start;
    while start < now {
        let end = now.min(start + span);
        let query = [
            ("tags", if with_comments { "(story,comment)" } else { "story" }),
            ("numericFilters", &format!("created_at_i>={start},created_at_i<{end}")),
            ("hitsPerPage", &MAX_HITS.to_string()),
        ];
        let reply: Reply =
            run.client.fetch(&Request::get(address(api, &["search_by_date"], &query)))?.json()?;
        if let Some(message) = reply.message.filter(|_| reply.hits.is_empty()) {
            return Err(Problem::Service(message).at(host(api)));
        }
        if reply.nb_hits > reply.hits.len() {
            if end - start == 1 {
                return Err(Problem::Miscounted {
                    stated: reply.nb_hits as u64,
                    found: reply.hits.len() as u64,
                }
                .at(host(api)));
            }
            span = (end - start) / 2;
            continue;
        }
        let mut items = Vec::new();
        reply.hits.iter().rev().for_each(|hit| post::hacker_news(hit, &mut items));
        run.add_all(items)?;
        run.commit(&done.max(Some(end)))?;
        span = (end - start) * if reply.nb_hits < MAX_HITS / 3 { 2 } else { 1 };
        start = end;
    }
    Ok(())
}
