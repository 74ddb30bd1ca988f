//! `sources.toml`: what the desk collects. An address may hold a secret, so it is kept here alone.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sources::Source;

use crate::home::{Job, write_private};
use crate::store::Db;
use crate::stories::Recent;
use crate::{Desk, Error, Result, stories};

const FILE: &str = "sources.toml";
const HEADER: &str =
    "# The sources of this desk. `threatsift source` rewrites this file, without comments.\n\n";

/// What everything from a source is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// Security.
    Security,
    /// Anything else.
    Other,
}

/// How one source is treated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceOptions {
    /// With a label, all of its documents train the filter.
    pub label: Option<Label>,
    /// Whether its documents about our assets train the filter unconfirmed, and its posts name indicators.
    pub trusted: bool,
    /// Whether its documents get no story, and so reach no brief, export or alert. They are searched, and train.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    /// Whether to fetch each item's article from the feed's own site.
    pub full_text: bool,
    /// How far back a service's first collection looks, if not as far as it usually does.
    pub days: Option<u32>,
    /// A paused source is not collected.
    pub paused: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Subscription {
    pub name: String,
    pub address: String,
    #[serde(flatten)]
    pub options: SourceOptions,
}

impl Subscription {
    /// Takes its stored documents out of their stories, or puts them back, if `private` has changed.
    pub fn apply_privacy(&self, db: Db) -> Result<()> {
        let change = "UPDATE sources SET private = ?2 WHERE name = ?1 AND private != ?2";
        if db.run(change, (&self.name, self.options.private))? == 0 {
            return Ok(());
        }
        let own =
            "SELECT id FROM documents WHERE source = (SELECT id FROM sources WHERE name = ?) ORDER BY id";
        let (mut recent, mut touched) = (Recent::load(db)?, BTreeSet::new());
        for id in db.values(own, [&self.name])? {
            touched.extend(stories::place(db, id, &mut recent)?);
        }
        stories::refresh(db, touched)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Subscriptions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    source: Vec<Subscription>,
}

impl Desk {
    /// Adds a URL, file, folder or service, or each feed of an OPML file. Returns the names of those that are new.
    pub fn add_source(
        &self,
        address: &str,
        name: Option<&str>,
        options: SourceOptions,
    ) -> Result<Vec<String>> {
        let sources = Source::expand(address)?;
        if name.is_some() && sources.len() > 1 {
            return Err(Error::Refused(format!("one name cannot serve {} feeds", sources.len())));
        }
        self.edit_subscriptions(|all| {
            let mut addresses: BTreeSet<String> = all.iter().map(|known| known.address.clone()).collect();
            let mut names: BTreeSet<String> = all.iter().map(|known| known.name.clone()).collect();
            let mut added = Vec::new();
            for source in sources.iter().filter(|source| addresses.insert(source.address().into())) {
                let wanted = name.map_or_else(|| source.name(), |name| name.trim().to_owned());
                if wanted.is_empty() || (name.is_some() && names.contains(&wanted)) {
                    return Err(Error::Refused(format!("the name {wanted:?} is empty or taken")));
                }
                // Two addresses can differ in their secret parts alone.
                let (mut name, mut copies) = (wanted.clone(), 1);
                while !names.insert(name.clone()) {
                    copies += 1;
                    name = format!("{wanted} ({copies})");
                }
                added.push(name.clone());
                all.push(Subscription { name, address: source.address().into(), options });
            }
            Ok(added)
        })
    }

    /// Adds the starter list of feeds and services. Returns the names of those that are new.
    pub fn add_starter_sources(&self) -> Result<Vec<String>> {
        let mut added = Vec::new();
        for starter in sources::STARTER {
            let label = starter.security.then_some(Label::Security);
            let options = SourceOptions { label, trusted: starter.security, ..SourceOptions::default() };
            added.extend(self.add_source(starter.address, None, options)?);
        }
        Ok(added)
    }

    /// Changes how a source is treated.
    pub fn change_source(&self, name: &str, change: impl FnOnce(&mut SourceOptions)) -> Result<()> {
        let changed = self.edit_subscriptions(|all| {
            let at = position(all, name)?;
            change(&mut all[at].options);
            Ok(all[at].clone())
        })?;
        self.store.write(|db| changed.apply_privacy(db))
    }

    /// Stops collecting a source. Its documents stay until retention takes them.
    pub fn remove_source(&self, name: &str) -> Result<()> {
        let removed = self.edit_subscriptions(|all| Ok(all.remove(position(all, name)?)))?;
        // The name may be given to another address.
        let reset = "UPDATE sources SET cursor = NULL, attempted = NULL, succeeded = NULL, failures = 0,
                     problem = NULL, unfinished = 0 WHERE name = ?";
        self.store.write(|db| db.run(reset, [&removed.name]).map(drop))
    }

    pub(crate) fn subscriptions(&self) -> Result<Vec<Subscription>> {
        let all = self.home.read_toml::<Subscriptions>(FILE)?.source;
        let mut names = BTreeSet::new();
        if let Some(twice) = all.iter().find(|source| !names.insert(&source.name)) {
            return Err(Error::at(&self.home.path(FILE))(format!("two sources are named {:?}", twice.name)));
        }
        Ok(all)
    }

    fn edit_subscriptions<T>(&self, edit: impl FnOnce(&mut Vec<Subscription>) -> Result<T>) -> Result<T> {
        let _lock = self.home.lock(Job::Setup, || ())?;
        let mut source = self.subscriptions()?;
        let result = edit(&mut source)?;
        let path = self.home.path(FILE);
        let text = toml::to_string(&Subscriptions { source }).map_err(Error::at(&path))?;
        write_private(&path, &format!("{HEADER}{text}"))?;
        Ok(result)
    }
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
