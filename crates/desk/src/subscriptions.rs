//! `sources.toml`: what the desk collects. An address may hold a secret, so it is kept here alone.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sources::Source;

use crate::home::{Home, write_private};
use crate::{Error, Result};

const FILE: &str = "sources.toml";
const HEADER: &str =
    "# The sources of this desk. `threatsift source` rewrites this file, without comments.\n\n";

/// What everything from a source is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// Security.
    Security,
    /// Anything else.
    Other,
}

/// How one source is treated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SourceOptions {
    /// With a label, all of its documents train the filter.
    pub label: Option<Label>,
    /// Whether its documents about our assets train the filter unconfirmed, and its posts name indicators.
    pub trusted: bool,
    /// Whether its documents get no story, and so reach no brief, export or alert. They are searched, and train.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    /// Whether its mail and local documents may leave the desk in exports and alerts, as feeds and advisories do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    /// Whether to fetch each item's article from the feed's own site.
    pub full_text: bool,
    /// How far back a service's first collection looks, if not as far as it usually does.
    pub days: Option<u32>,
    /// A paused source is not collected.
    pub paused: bool,
}

/// A source of the desk. It has no `Debug`, since its address may hold a secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subscription {
    /// What it is called.
    pub name: String,
    /// A URL, a path or a service.
    pub address: String,
    /// How it is treated.
    #[serde(flatten)]
    pub options: SourceOptions,
}

impl Subscription {
    /// What differs in `new`, in words that follow its name.
    pub(crate) fn changes_to(&self, new: &Self) -> Vec<String> {
        let (before, after) = (self.options, new.options);
        let mut changes = Vec::new();
        changes.extend((self.name != new.name).then(|| format!("is the new name of {}", self.name)));
        changes.extend((self.address != new.address).then(|| "has a new address".into()));
        let switches = [
            (before.paused, after.paused, "paused"),
            (before.private, after.private, "private"),
            (before.shared, after.shared, "shared"),
            (before.trusted, after.trusted, "trusted"),
            (before.full_text, after.full_text, "fetched in full"),
        ];
        for (_, is_on, state) in switches.into_iter().filter(|(was_on, is_on, _)| was_on != is_on) {
            changes.push(format!("is {} {state}", if is_on { "now" } else { "no longer" }));
        }
        changes.extend((before.label != after.label).then(|| match after.label {
            Some(Label::Security) => "is now labelled security".into(),
            Some(Label::Other) => "is now labelled other".into(),
            None => "has no label now".into(),
        }));
        changes.extend((before.days != after.days).then(|| match after.days {
            Some(days) => format!("looks back {days} days at its first collection"),
            None => "looks back as far as usual".into(),
        }));
        changes
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Subscriptions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    source: Vec<Subscription>,
}

pub(crate) fn read(home: &Home) -> Result<Vec<Subscription>> {
    let all = home.read_toml::<Subscriptions>(FILE)?.source;
    let mut names = BTreeSet::new();
    if let Some(twice) = all.iter().find(|source| !names.insert(&source.name)) {
        return Err(Error::at(&home.path(FILE))(format!("two sources are named {:?}", twice.name)));
    }
    Ok(all)
}

pub(crate) fn write(home: &Home, source: Vec<Subscription>) -> Result<()> {
    let path = home.path(FILE);
    let text = toml::to_string(&Subscriptions { source }).map_err(Error::at(&path))?;
    write_private(&path, &format!("{HEADER}{text}"))
}

/// Finds a source by its name, or by the address that it was added with.
pub(crate) fn position(all: &[Subscription], name: &str) -> Result<usize> {
    let by_address = || {
        let source: Source = name.parse().ok()?;
        all.iter().position(|known| known.address == source.address())
    };
    let found = all.iter().position(|known| known.name == name).or_else(by_address);
    found
        .ok_or_else(|| Error::NotFound("no source has that name; `threatsift source list` shows them".into()))
}

/// `wanted`, with a number after it if it is taken.
pub(crate) fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|copy| format!("{wanted} ({copy})"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
