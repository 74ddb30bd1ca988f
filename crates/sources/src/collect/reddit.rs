//! Posts and comments of one subreddit, with the user's own application.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Run, address};
use crate::http::{Request, basic_authorization, host, parse_url};
use crate::records::{Loose, post};
use crate::{Client, Document, Problem, Result};

const CREDENTIALS: [&str; 3] = ["THREATSIFT_REDDIT_ID", "THREATSIFT_REDDIT_SECRET", "THREATSIFT_REDDIT_USER"];
const CLOSING: &str = "Reddit is closing its API: it has taken no new application since October 2026, and ends \
    public access in March 2027";
const DAYS: u32 = 7;
/// 100 requests a minute.
const GAP: Duration = Duration::from_millis(650);
/// A post that waited for a moderator appears below newer ones.
const OVERLAP: SignedDuration = SignedDuration::from_hours(1);
const PAGE_ITEMS: usize = 100;
/// A listing ends near 1,000 items, whatever came before them.
const LISTING_PAGES: usize = 10;
/// What is deleted on Reddit must be deleted here, so no more is kept than can be checked again.
const MAX_WATCHED: usize = 10_000;
const CHECKED_IN_A_RUN: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The newest item of each listing.
    reached: BTreeMap<String, Timestamp>,
    /// The ids that have been collected, oldest first.
    watched: VecDeque<String>,
    /// Where in `watched` the next check for deletions starts.
    next_check: usize,
}

pub(super) fn collect(run: &mut Run, api: &Url, subreddit: &str) -> Result<()> {
    let mut session = Session::new(run.client, api)?;
    let mut state: State = run.state()?;
    check_for_deletions(run, &mut session, &mut state)?;
    for listing in ["new", "comments"] {
        let reached = state.reached.get(listing).copied().filter(|time| *time <= run.client.now());
        let since = reached.map_or(run.look_back(DAYS), |reached| reached - OVERLAP);
        let (items, whole) = session.listing(&["r", subreddit, listing], since)?;
        if !whole && reached.is_some() {
            run.pass_over(format_args!(
                "r/{subreddit}/{listing} had more than Reddit lists; collect more often"
            ))?;
        }
        let newest = items.iter().filter_map(|item| item.published).chain(reached).max();
        state.reached.insert(listing.to_owned(), newest.unwrap_or(since));
        let known: HashSet<String> = state.watched.iter().cloned().collect();
        state.watched.extend(items.iter().rev().map(|item| item.id.clone()).filter(|id| !known.contains(id)));
        run.add_all(items)?;
        let excess = state.watched.len().saturating_sub(MAX_WATCHED);
        state.watched.drain(..excess).try_for_each(|id| run.remove(id))?;
        state.next_check = state.next_check.saturating_sub(excess);
        run.commit(&state)?;
    }
    Ok(())
}

fn check_for_deletions(run: &mut Run, session: &mut Session, state: &mut State) -> Result<()> {
    let start = if state.next_check < state.watched.len() { state.next_check } else { 0 };
    let due: Vec<String> = state.watched.iter().skip(start).take(CHECKED_IN_A_RUN).cloned().collect();
    let mut gone = HashSet::new();
    for ids in due.chunks(PAGE_ITEMS) {
        let (items, _) = session.page(&["api", "info"], ("id", &ids.join(",")))?;
        let alive: HashSet<&String> =
            items.iter().filter(|item| !item.retracted).map(|item| &item.id).collect();
        gone.extend(ids.iter().filter(|id| !alive.contains(id)));
    }
    gone.iter().try_for_each(|&id| run.remove(id.clone()))?;
    state.watched.retain(|id| !gone.contains(id));
    state.next_check = start + due.len() - gone.len();
    Ok(())
}

struct Session<'a> {
    client: &'a Client,
    api: &'a Url,
    application: String,
    user_agent: String,
    /// The `Authorization` header, and when it is to be renewed.
    bearer: (String, Timestamp),
}

impl<'a> Session<'a> {
    fn new(client: &'a Client, api: &'a Url) -> Result<Self> {
        let [Some(id), Some(secret), Some(user)] = CREDENTIALS.map(|name| client.secret(name)) else {
            let advice = format!(
                "it needs your own registered application; set {}. {CLOSING}",
                CREDENTIALS.join(", ")
            );
            return Err(Problem::Setting(advice).at("Reddit"));
        };
        let user_agent =
            format!("{}:threatsift:{} (by /u/{user})", std::env::consts::OS, env!("CARGO_PKG_VERSION"));
        Ok(Self {
            client,
            api,
            application: basic_authorization(id, secret),
            user_agent,
            bearer: Default::default(),
        })
    }

    fn sign_in(&mut self) -> Result<()> {
        let server = self.api.as_str().replace("://oauth.reddit.com/", "://www.reddit.com/");
        let server = parse_url(&server).map_err(|problem| problem.at("Reddit"))?;
        let (url, form) =
            (address(&server, &["api", "v1", "access_token"], &[]), "grant_type=client_credentials");
        let request = Request::post(url, "application/x-www-form-urlencoded", form.into());
        let grant = self.send(request, &self.application)?;
        let Some(token) = grant["access_token"].as_str() else {
            return Err(Problem::Service(format!("no token ({}). {CLOSING}", grant["error"].label()))
                .at(host(&server)));
        };
        let lifetime = grant["expires_in"].as_u64().unwrap_or(3600).min(86_400).saturating_sub(120);
        self.bearer = (format!("bearer {token}"), self.client.now() + Duration::from_secs(lifetime));
        Ok(())
    }

    fn send(&self, request: Request, authorization: &str) -> Result<Value> {
        let request = request.every(GAP).header("user-agent", &self.user_agent);
        let reply = self.client.fetch(&request.credential("authorization", Some(authorization)));
        reply.and_then(|mut reply| reply.json()).map_err(|error| match error.problem {
            Problem::Status(401..=404 | 410) | Problem::WebPage => {
                Problem::Setting(format!("{}. {CLOSING}", error.problem)).at(error.place)
            }
            _ => error,
        })
    }

    /// The items of one page, and the name of the next page.
    fn page(&mut self, path: &[&str], parameter: (&str, &str)) -> Result<(Vec<Document>, String)> {
        if self.client.now() >= self.bearer.1 {
            self.sign_in()?;
        }
        let url =
            address(self.api, path, &[("raw_json", "1"), ("limit", &PAGE_ITEMS.to_string()), parameter]);
        let reply = self.send(Request::get(url), &self.bearer.0)?;
        if reply["kind"] != "Listing" {
            return Err(Problem::Service("its reply is no listing".into()).at(host(self.api)));
        }
        let mut items = Vec::new();
        post::reddit(&reply, &mut items);
        Ok((items, reply["data"]["after"].text().to_owned()))
    }

    /// The items back to `since`, newest first, and whether the listing went that far.
    fn listing(&mut self, path: &[&str], since: Timestamp) -> Result<(Vec<Document>, bool)> {
        let (mut found, mut after) = (Vec::new(), String::new());
        for page in 1..=LISTING_PAGES {
            let (items, next) = self.page(path, ("after", &after))?;
            let is_old = |item: &Document| item.published.is_some_and(|time| time < since);
            let reached = items.last().is_some_and(is_old);
            found.extend(items.into_iter().filter(|item| !is_old(item)));
            if reached || next.is_empty() && page < LISTING_PAGES {
                return Ok((found, true));
            }
            after = next;
        }
        Ok((found, false))
    }
}
