//! A webhook, as the settings describe it.

use serde::{Deserialize, Serialize};
use sources::Client;

use crate::Tier;
use crate::continuity::address_hash;
use crate::store::DAY;
use crate::store::alerts::{Entry, Topic};
use crate::text::owner_key;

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
    pub kind: WebhookKind,
    url: Option<String>,
    url_env: Option<String>,
    from: Option<Tier>,
    owners: Option<Vec<String>>,
    watches: Option<Vec<String>>,
    #[serde(default)]
    pub name_assets: bool,
}

/// Why a message was not taken.
pub(crate) struct Failure {
    pub why: String,
    /// Seconds that the destination asked to be left alone.
    pub wait: i64,
    pub is_too_large: bool,
}

impl Failure {
    fn new(why: impl ToString) -> Self {
        Self { why: why.to_string(), wait: 0, is_too_large: false }
    }
}

impl Destination {
    pub fn check(&self) -> Result<(), String> {
        let problem = match (&self.url, &self.url_env, self.from) {
            (None, None, _) | (Some(_), Some(_), _) => "needs one of `url` and `url_env`",
            (.., Some(Tier::Other)) => "can be `from` exploited, ours or possibly_ours",
            _ => return Ok(()),
        };
        Err(format!("the alert {:?} {problem}", self.name))
    }

    /// Tells it from others, whatever its name.
    pub(crate) fn address_hash(&self) -> Option<[u8; 16]> {
        let address = self.url.as_ref().or(self.url_env.as_ref())?;
        Some(address_hash(address.trim()))
    }

    pub(crate) fn follows(&self, entry: &Entry) -> bool {
        let is_high_enough = entry.tier >= self.from.unwrap_or(Tier::Ours) as i64;
        match (&entry.topic, &self.watches) {
            (Topic::Assets, _) => is_high_enough && self.owners.is_none(),
            (Topic::Owner(owner), _) => {
                is_high_enough && self.owners.as_deref().is_some_and(|all| holds(all, owner))
            }
            (Topic::Watch(watch), Some(watches)) => holds(watches, watch),
            // A team's channel, or one for emergencies, has not asked for news.
            (Topic::Watch(_), None) => self.owners.is_none() && self.from != Some(Tier::Exploited),
        }
    }

    /// Whether it is told of an asset with this owner.
    pub(crate) fn covers(&self, owner: Option<&str>) -> bool {
        self.owners.as_deref().is_none_or(|all| owner.is_some_and(|owner| holds(all, owner)))
    }

    /// No message quotes `url_env`, where the address itself may have been put by mistake.
    fn address(&self) -> Result<String, Failure> {
        let Some(variable) = &self.url_env else { return Ok(self.url.clone().unwrap_or_default()) };
        if variable.contains(['/', '=', '\0']) {
            return Err(Failure::new(
                "`url_env` takes the name of an environment variable; an address goes in `url`",
            ));
        }
        std::env::var(variable).map_err(|_| Failure::new("the variable that `url_env` names is not set"))
    }

    pub(crate) fn post(&self, client: &Client, message: &serde_json::Value) -> Result<(), Failure> {
        let reply = client.post_json(self.address()?.trim(), message).map_err(Failure::new)?;
        let wait = reply.retry_after.map_or(0, |wait| wait.as_secs().min(DAY as u64) as i64);
        // The body is never shown: a server may quote the address in it.
        let body = String::from_utf8_lossy(&reply.body);
        let fails_in_body = self.kind == WebhookKind::Teams && body.contains("HTTP error");
        let why = match reply.status {
            200 if fails_in_body => "Teams answered 200, but reported an error such as throttling".into(),
            200..300 => return Ok(()),
            status @ (401 | 403 | 404 | 410) => format!("the webhook answered {status}: check its address"),
            status => format!("the webhook answered {status}"),
        };
        let is_too_large = reply.status == 413 || (fails_in_body && body.contains("HTTP error 413"));
        Err(Failure { why, wait, is_too_large })
    }
}

fn holds(names: &[String], name: &str) -> bool {
    names.iter().any(|known| owner_key(known) == owner_key(name))
}
