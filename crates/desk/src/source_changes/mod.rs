//! Adding, changing and removing sources.

mod sync;

use std::path::Path;

use sources::{Listing, Source};

use crate::store::Db;
use crate::subscriptions::{self, Label, SourceOptions, Subscription, free_name, position};
use crate::{Desk, Error, Result};

/// What adding sources did.
#[derive(Clone, Debug, Default)]
pub struct AddedSources {
    /// The names of those that are new.
    pub names: Vec<String>,
    /// Those that were sources already, with their options. They become private if that was asked for, and are
    /// otherwise left as they were.
    pub known: Vec<(String, SourceOptions)>,
    /// The entries of an OPML file that were left out, and why.
    pub problems: Vec<String>,
}

impl AddedSources {
    /// In a sentence or two.
    pub fn describe(&self) -> String {
        match (&self.names[..], &self.known[..]) {
            ([name], _) => format!("Added {name}."),
            ([], [(name, options)]) => {
                let states = [(options.paused, " It is paused."), (options.private, " It is private.")];
                let states: String = states.iter().filter(|state| state.0).map(|state| state.1).collect();
                format!("That is a source already, named {name}.{states}")
            }
            ([], _) => "Those are sources already.".into(),
            (names, _) => format!("Added {} sources.", names.len()),
        }
    }

    fn add(&mut self, all: &mut Vec<Subscription>, source: &Source, name: &str, options: SourceOptions) {
        if let Some(known) = all.iter_mut().find(|known| known.address == source.address()) {
            known.options.private |= options.private;
            return self.known.push((known.name.clone(), known.options));
        }
        let name = free_name(name, |name| all.iter().any(|known| known.name == name));
        self.names.push(name.clone());
        all.push(Subscription { name, address: source.address().into(), options });
    }
}

impl Desk {
    /// Adds a URL, file, folder or service, or each feed of an OPML file.
    pub fn add_source(
        &self,
        address: &str,
        name: Option<&str>,
        options: SourceOptions,
    ) -> Result<AddedSources> {
        let Listing { sources, problems } = Listing::read(address)?;
        let name = name.map(str::trim);
        if name.is_some() && sources.len() > 1 {
            return Err(Error::Refused(format!("one name cannot serve {} feeds", sources.len())));
        }
        self.edit_subscriptions(|all, _| {
            let mut added = AddedSources { problems, ..AddedSources::default() };
            for source in &sources {
                if let Some(name) = name.filter(|_| all.iter().all(|known| known.address != source.address()))
                {
                    check_name(all, name)?;
                }
                added.add(all, source, name.unwrap_or(&default_name(source)), options);
            }
            Ok(added)
        })
    }

    /// Adds the starter list of feeds and services.
    pub fn add_starter_sources(&self) -> Result<AddedSources> {
        self.edit_subscriptions(|all, _| {
            let mut added = AddedSources::default();
            for starter in sources::STARTER {
                let options = SourceOptions {
                    label: starter.security.then_some(Label::Security),
                    trusted: starter.security,
                    full_text: starter.full_text,
                    ..SourceOptions::default()
                };
                added.add(all, &starter.address.parse()?, starter.name, options);
            }
            Ok(added)
        })
    }

    /// Changes a source's name, address or options. It keeps its documents.
    pub fn change_source(&self, name: &str, change: impl FnOnce(&mut Subscription)) -> Result<ChangedSource> {
        self.edit_subscriptions(|all, db| {
            let at = position(all, name)?;
            let old = all.remove(at);
            let mut new = old.clone();
            change(&mut new);
            new.name = new.name.trim().to_owned();
            check_name(all, &new.name)?;
            if new.address != old.address {
                new.address = single_address(all, &new.address)?;
                // Nothing else would tell that it is the same source, if its name changes too.
                sync::readdress(db, &old.name, &new.address)?;
            }
            let changed = ChangedSource { name: new.name.clone(), changes: old.changes_to(&new) };
            all.insert(at, new);
            Ok(changed)
        })
    }

    /// Stops collecting a source, and returns its name. Its documents stay until retention takes them.
    pub fn remove_source(&self, name: &str) -> Result<String> {
        self.edit_subscriptions(|all, _| Ok(all.remove(position(all, name)?).name))
    }

    /// Makes the database agree with the file, which can be edited by hand, and returns what the file holds.
    pub(crate) fn sync_sources(&self, db: Db) -> Result<Vec<Subscription>> {
        let all = self.subscriptions()?;
        sync::sync(db, &all)?;
        Ok(all)
    }

    /// The file is written inside the transaction, so that nobody syncs the database with an older one.
    fn edit_subscriptions<T>(&self, edit: impl FnOnce(&mut Vec<Subscription>, Db) -> Result<T>) -> Result<T> {
        let result = self.store.write(|db| {
            let mut all = self.sync_sources(db)?;
            let result = edit(&mut all, db)?;
            sync::sync(db, &all)?;
            subscriptions::write(&self.home, all)?;
            Ok(result)
        })?;
        self.catch_up_if_idle()?;
        Ok(result)
    }
}

/// What changing a source did.
#[derive(Clone, Debug)]
pub struct ChangedSource {
    /// Its name now.
    pub name: String,
    /// Each change, in words that follow the name.
    pub changes: Vec<String>,
}

impl ChangedSource {
    /// In a sentence.
    pub fn describe(&self) -> String {
        match &self.changes[..] {
            [] => format!("Nothing changed in {}.", self.name),
            changes => format!("{} {}.", self.name, changes.join(", and ")),
        }
    }
}

/// A name stands in every line of evidence, and may leave the desk, so a path gives only its last part.
fn default_name(source: &Source) -> String {
    match Path::new(source.address()).file_name() {
        Some(last) if source.is_local() => last.to_string_lossy().into_owned(),
        _ => source.name(),
    }
}

fn check_name(others: &[Subscription], name: &str) -> Result<()> {
    if name.is_empty() || others.iter().any(|other| other.name == name) {
        return Err(Error::Refused(format!("the name {name:?} is empty or taken")));
    }
    Ok(())
}

/// The address in its stored form, if it is that of one source which is not among `others`.
fn single_address(others: &[Subscription], address: &str) -> Result<String> {
    let Ok([source]) = <[Source; 1]>::try_from(Listing::read(address)?.sources) else {
        return Err(Error::Refused("that is a list of feeds; add it with `threatsift source add`".into()));
    };
    match others.iter().find(|other| other.address == source.address()) {
        Some(other) => Err(Error::Refused(format!("the source {} has that address", other.name))),
        None => Ok(source.address().into()),
    }
}
