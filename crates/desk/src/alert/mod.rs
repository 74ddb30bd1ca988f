//! Alerts to webhooks. A story enters the outbox in the transaction that changes it, and a destination's place
//! in the outbox moves only after the destination has answered, so a crash can repeat an alert but not lose one.

mod message;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use sources::Client;

use crate::home::Job;
use crate::store::{DAY, Db, now};
use crate::{Desk, Result, Story, Tier, stories};

/// Stories in one request to a generic webhook.
const GENERIC_BATCH: i64 = 100;

/// The form of message that a webhook takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WebhookKind {
    /// Stories as JSON.
    #[default]
    Generic,
    /// A Slack incoming webhook.
    Slack,
    /// A Teams workflow, which takes an Adaptive Card.
    Teams,
}

/// An `[[alert]]` block of the settings. It has no `Debug`, since its address is a secret.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Destination {
    pub name: String,
    #[serde(default)]
    kind: WebhookKind,
    url: Option<String>,
    url_env: Option<String>,
    from: Option<Tier>,
    #[serde(default)]
    name_assets: bool,
}

impl Destination {
    pub fn check(&self) -> std::result::Result<(), String> {
        let problem = match (&self.url, &self.url_env, self.from) {
            (None, None, _) | (Some(_), Some(_), _) => "needs one of `url` and `url_env`",
            (.., Some(Tier::Other)) => "can be `from` exploited, ours or possibly_ours",
            _ => return Ok(()),
        };
        Err(format!("the alert {:?} {problem}", self.name))
    }

    /// The open stories of its tiers that it has not been sent, each with its number in the outbox.
    fn waiting(&self, db: Db, most: i64) -> Result<Vec<(i64, i64)>> {
        let sql = "SELECT outbox.id, story FROM outbox CROSS JOIN stories ON stories.id = story
                   WHERE outbox.id > (SELECT sent FROM deliveries WHERE destination = ?)
                     AND state = 'open' AND tier >= ? ORDER BY outbox.id LIMIT ?";
        db.rows(sql, (&self.name, self.from.unwrap_or(Tier::Ours) as i64, most), |row| row.try_into())
    }

    fn post(&self, client: &Client, message: &serde_json::Value) -> std::result::Result<(), Failure> {
        let fail = |why: String| Failure { why, wait: 0 };
        let from_environment =
            |name: &String| std::env::var(name).map_err(|_| fail(format!("{name} is not set")));
        let url =
            self.url_env.as_ref().map(from_environment).transpose()?.or(self.url.clone()).unwrap_or_default();
        let reply = client.post_json(url.trim(), message).map_err(|error| fail(error.to_string()))?;
        let wait = reply.retry_after.map_or(0, |wait| wait.as_secs().min(DAY as u64) as i64);
        // The body is never shown: a server may quote the address in it.
        let why = match reply.status {
            200 if self.kind == WebhookKind::Teams
                && String::from_utf8_lossy(&reply.body).contains("HTTP error") =>
            {
                "Teams answered 200, but reported an error such as throttling".into()
            }
            200..300 => return Ok(()),
            status @ (401 | 403 | 404 | 410) => format!("the webhook answered {status}: check its address"),
            status => format!("the webhook answered {status}"),
        };
        Err(Failure { why, wait })
    }
}

struct Failure {
    why: String,
    /// Seconds that the destination asked to be left alone.
    wait: i64,
}

/// A destination and its part of the outbox.
#[derive(Clone, Debug, Serialize)]
pub struct DestinationStatus {
    /// Its name in the settings.
    pub name: String,
    /// The form of its messages.
    pub kind: WebhookKind,
    /// Stories that it has not been sent.
    pub waiting: usize,
    /// Why the last attempt failed.
    pub problem: Option<String>,
}

impl Desk {
    /// Every destination in the settings.
    pub fn destinations(&self) -> Result<Vec<DestinationStatus>> {
        self.store.read(|db| {
            let status = |destination: &Destination| {
                Ok(DestinationStatus {
                    name: destination.name.clone(),
                    kind: destination.kind,
                    waiting: destination.waiting(db, -1)?.len(),
                    problem: db
                        .value("SELECT problem FROM deliveries WHERE destination = ?", [&destination.name])?,
                })
            };
            self.settings.destinations.iter().map(status).collect()
        })
    }

    /// Sends what is waiting, and returns how each destination then stands. What fails stays for the next call.
    pub fn send_alerts(&self) -> Result<Vec<DestinationStatus>> {
        if !self.settings.destinations.is_empty() {
            let _lock = self.home.lock(Job::Alerts, || ())?;
            self.register_destinations()?;
            let client = Client::new(&self.settings.network)?;
            for destination in &self.settings.destinations {
                while self.send_next(&client, destination)? {}
            }
        }
        self.destinations()
    }

    /// Sends each destination a message with no story in it.
    pub fn test_alerts(&self) -> Result<Vec<DestinationStatus>> {
        self.register_destinations()?;
        let client = Client::new(&self.settings.network)?;
        for destination in &self.settings.destinations {
            self.record(destination, destination.post(&client, &message::compose(destination, &[])), 0)?;
        }
        self.destinations()
    }

    /// A new destination starts at the end of the outbox.
    pub(crate) fn register_destinations(&self) -> Result<()> {
        let sql =
            "INSERT OR IGNORE INTO deliveries (destination, sent) SELECT ?, coalesce(max(id), 0) FROM outbox";
        self.store.write(|db| {
            self.settings.destinations.iter().try_for_each(|it| db.run(sql, [&it.name]).map(drop))
        })
    }

    /// Returns whether a message was delivered.
    fn send_next(&self, client: &Client, destination: &Destination) -> Result<bool> {
        // A chat gets one message for all, however much a first collection found.
        let most = if destination.kind == WebhookKind::Generic { GENERIC_BATCH } else { -1 };
        let mut alerts: Vec<(i64, Story)> = Vec::new();
        self.store.read(|db| {
            let sql = "SELECT not_before <= ? FROM deliveries WHERE destination = ?";
            if db.value(sql, (now(), &destination.name))? == Some(true) {
                for (number, story) in destination.waiting(db, most)? {
                    alerts.extend(stories::read(db, story)?.map(|story| (number, story)));
                }
            }
            Ok(())
        })?;
        let Some(&(last, _)) = alerts.last() else { return Ok(false) };
        alerts.sort_by_key(|(_, story)| Reverse((story.tier, story.priority.score, story.updated)));
        self.record(destination, destination.post(client, &message::compose(destination, &alerts)), last)
    }

    fn record(
        &self,
        destination: &Destination,
        outcome: std::result::Result<(), Failure>,
        last: i64,
    ) -> Result<bool> {
        self.store.write(|db| match &outcome {
            Ok(()) => {
                let sql = "UPDATE deliveries SET sent = max(sent, ?), problem = NULL WHERE destination = ?";
                db.run(sql, (last, &destination.name))
            }
            Err(Failure { why, wait }) => {
                let sql = "UPDATE deliveries SET problem = ?, not_before = ? WHERE destination = ?";
                db.run(sql, (why, now() + wait, &destination.name))
            }
        })?;
        Ok(outcome.is_ok())
    }
}
