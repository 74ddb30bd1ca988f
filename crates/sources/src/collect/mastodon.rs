//! The timeline of one hashtag on one Mastodon server.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::{Run, address};
use crate::http::{Request, host};
use crate::records::{Loose, post};
use crate::{Problem, Result};

const DAYS: u32 = 7;
/// 300 requests in 5 minutes.
const GAP: Duration = Duration::from_millis(1050);

pub(super) fn collect(run: &mut Run, server: &Url, tag: &str) -> Result<()> {
    let timeline = Timeline { server, tag };
    let mut newest: Option<String> = run.state()?;
    let mut any = false;
    if newest.is_none() {
        newest = timeline.collect_backwards(run)?;
        any = newest.is_some();
        run.commit(&newest)?;
    }
    // `since_id` would give the newest page, and skip a backlog.
    while let Some(id) = &newest {
        let statuses = timeline.page(run, Some(("min_id", id)))?;
        let Some(next) = statuses.first().map(|status| status["id"].label()).filter(|next| next != id) else {
            break;
        };
        (newest, any) = (Some(next), true);
        run.add_all(statuses.iter().rev().map(post::mastodon))?;
        run.commit(&newest)?;
    }
    if any { Ok(()) } else { timeline.check_access(run) }
}

struct Timeline<'a> {
    server: &'a Url,
    tag: &'a str,
}

impl Timeline<'_> {
    /// Each server has a variable of its own, so that no token reaches another server.
    fn token_variable(&self) -> String {
        let host = self.server.host_str().unwrap_or_default();
        format!("THREATSIFT_MASTODON_TOKEN_{}", host.to_uppercase().replace('-', "__").replace('.', "_"))
    }

    fn request(&self, run: &Run, path: &[&str], query: &[(&str, &str)]) -> Request {
        let bearer = run.client.secret(&self.token_variable()).map(|token| format!("Bearer {token}"));
        Request::get(address(self.server, path, query))
            .every(GAP)
            .credential("authorization", bearer.as_deref())
    }

    /// Statuses, newest first.
    fn page(&self, run: &Run, bound: Option<(&str, &str)>) -> Result<Vec<Value>> {
        let query: Vec<_> = [("limit", "40")].into_iter().chain(bound).collect();
        let response =
            run.client.fetch_any(&self.request(run, &["api", "v1", "timelines", "tag", self.tag], &query))?;
        if matches!(response.status, 401 | 422) {
            Err(self.needs_token())
        } else {
            response.successful()?.json()
        }
    }

    /// Collects the first days, and returns the id of the newest status.
    fn collect_backwards(&self, run: &mut Run) -> Result<Option<String>> {
        let since = run.look_back(DAYS);
        let is_recent = |status: &&Value| status["created_at"].time().is_some_and(|time| time >= since);
        let (mut newest, mut oldest) = (None, None::<String>);
        loop {
            let statuses = self.page(run, oldest.as_deref().map(|id| ("max_id", id)))?;
            newest = newest.or(statuses.first().map(|status| status["id"].label()));
            run.add_all(statuses.iter().filter(is_recent).map(post::mastodon))?;
            let next = statuses.last().filter(is_recent).map(|status| status["id"].label());
            if next.is_none() || next == oldest {
                return Ok(newest);
            }
            oldest = next;
        }
    }

    /// A server that has turned the timeline off answers as if it were empty.
    fn check_access(&self, run: &Run) -> Result<()> {
        let about = run.client.fetch(&self.request(run, &["api", "v2", "instance"], &[]));
        let about: Value = about.and_then(|mut about| about.json()).unwrap_or_default();
        let access = &about["configuration"]["timelines_access"]["hashtag_feeds"];
        let has_token = run.client.secret(&self.token_variable()).is_some();
        let is_closed =
            |side: &str| access[side] == "disabled" || access[side] == "authenticated" && !has_token;
        if is_closed("local") && is_closed("remote") { Err(self.needs_token()) } else { Ok(()) }
    }

    fn needs_token(&self) -> crate::Error {
        let advice = format!(
            "its timelines are not public; set {} to a token that may read them",
            self.token_variable()
        );
        Problem::Setting(advice).at(host(self.server))
    }
}
