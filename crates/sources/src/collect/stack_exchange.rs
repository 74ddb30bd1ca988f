//! Questions, answers and comments of one Stack Exchange site.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Run, address};
use crate::http::{Request, host};
use crate::records::post;
use crate::{Problem, Result};

const KEY: &str = "THREATSIFT_STACKEXCHANGE_KEY";
const DAYS: u32 = 7;
/// Each method, its order, and the field that it is ordered by. Going by activity brings edits in too.
const METHODS: [(&str, &str, &str); 3] = [
    ("questions", "activity", "last_activity_date"),
    ("answers", "activity", "last_activity_date"),
    ("comments", "creation", "creation_date"),
];
const THROTTLED: u32 = 502;
const DAY_SECONDS: i64 = 86_400;

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The second that each method has reached.
    reached: BTreeMap<String, i64>,
    finished: Timestamp,
}

#[derive(Deserialize)]
struct Reply {
    items: Option<Vec<Value>>,
    #[serde(default)]
    has_more: bool,
    backoff: Option<u16>,
    quota_remaining: Option<i64>,
    error_id: Option<u32>,
    error_message: Option<String>,
}

pub(super) fn collect(run: &mut Run, api: &Url, site: &str) -> Result<()> {
    let mut state: State = run.state()?;
    // The API forbids the same call twice in a minute, and would answer from its cache.
    if run.client.now().duration_since(state.finished).abs() < SignedDuration::from_mins(1) {
        return Ok(());
    }
    for (method, order, field) in METHODS {
        // A time that has not come yet was stored under a wrong clock.
        let reached = state.reached.get(method).filter(|time| **time <= run.client.now().as_second());
        let mut since = reached.copied().unwrap_or(run.look_back(DAYS).as_second());
        let mut page = 1;
        loop {
            let query =
                [("site", site), ("sort", order), ("min", &since.to_string()), ("page", &page.to_string())];
            let (items, has_more) = fetch(run, address(api, &[method], &query))?;
            let mut posts = Vec::new();
            items.iter().for_each(|item| post::stack_exchange(item, &mut posts));
            for post in &mut posts {
                post.url.get_or_insert_with(|| short_link(site, &post.id));
            }
            run.add_all(posts)?;
            // Going on from the last time, not by page, is safe when posts move, and stays below the page limit.
            let last = items.iter().filter_map(|item| item[field].as_i64()).fold(since, i64::max);
            (since, page) = (last, if last == since { page + 1 } else { 1 });
            state.reached.insert(method.to_owned(), since);
            run.commit(&state)?;
            if !has_more || items.is_empty() {
                break;
            }
        }
    }
    run.commit(&State { finished: run.client.now(), ..state })
}

/// The API gives a link only with a question.
fn short_link(site: &str, id: &str) -> String {
    let domain = match site.rsplit('.').next() {
        Some("com" | "net") => "",
        Some("stackoverflow" | "serverfault" | "superuser" | "askubuntu" | "stackapps") => ".com",
        _ => ".stackexchange.com",
    };
    format!("https://{site}{domain}/{}", id.replace("post/", "a/").replace("comment/", "posts/comments/"))
}

/// The items of one page, and whether there are more.
fn fetch(run: &Run, url: Url) -> Result<(Vec<Value>, bool)> {
    let key = run.client.secret(KEY);
    let mut query = vec![("order", "asc"), ("pagesize", "100"), ("filter", "withbody")];
    query.extend(key.map(|key| ("key", key)));
    let mut response = run.client.fetch_any(&Request::get(address(&url, &[], &query)))?;
    let reply: Reply = match response.json() {
        Ok(reply) => reply,
        Err(error) => return Err(response.successful().err().unwrap_or(error)),
    };
    let message = reply.error_message.unwrap_or_else(|| "its reply has no items".into());
    let now = run.client.now();
    let pause = match (reply.error_id, reply.quota_remaining) {
        // "… more requests available in 1234 seconds"
        (Some(THROTTLED), _) => message.rsplit(' ').find_map(|word| word.parse().ok()).unwrap_or(600),
        (_, Some(..=0)) => DAY_SECONDS - now.as_second() % DAY_SECONDS,
        _ => reply.backoff.unwrap_or(0).into(),
    };
    run.client.hold(&url, now + Duration::from_secs(pause.clamp(0, DAY_SECONDS).unsigned_abs()));
    let refused = || {
        Problem::Service(key.map_or(message.clone(), |key| message.replace(key, "the key"))).at(host(&url))
    };
    Ok((reply.items.ok_or_else(refused)?, reply.has_more))
}
