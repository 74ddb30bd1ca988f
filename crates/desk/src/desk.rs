//! Opening a desk, and the scanner that goes with it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use links::Verdict;
use scan::{Config, Scanner};

use crate::home::{Home, write_private};
use crate::store::models::{self, ModelStatus, Target};
use crate::store::{self, Counter, Store};
use crate::subscriptions::{self, Subscription};
use crate::{Error, Result, Settings, old_source_names, settings};

/// One folder's sources, inventory, documents, stories, marks and models.
///
/// Threads can share a desk, and processes can open the same folder at once.
pub struct Desk {
    pub(crate) home: Home,
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    chosen_filter: Option<PathBuf>,
    chosen_url_model: Option<PathBuf>,
    scanner: Mutex<Option<SharedScanner>>,
}

/// A scanner, and the revision of the desk that it was built from.
#[derive(Clone)]
pub(crate) struct SharedScanner {
    pub revision: i64,
    lists_edited: Vec<Option<SystemTime>>,
    scanner: Arc<Scanner>,
}

impl Deref for SharedScanner {
    type Target = Scanner;

    fn deref(&self) -> &Scanner {
        &self.scanner
    }
}

impl Desk {
    /// Creates a desk with no sources in `home`, by default `~/.threatsift`. One that is there is only opened.
    pub fn create(home: Option<&Path>) -> Result<Self> {
        let home = Home::new(home)?;
        home.create()?;
        let settings = home.path(settings::FILE);
        if !settings.exists() {
            write_private(&settings, settings::TEMPLATE)?;
        }
        Store::create(&home)?;
        Self::load(home)
    }

    /// Opens the desk in `home`, by default `~/.threatsift`.
    pub fn open(home: Option<&Path>) -> Result<Self> {
        let home = Home::new(home)?;
        if home.path(store::FILE).exists() {
            Self::load(home)
        } else {
            Err(Error::NoDesk(home.folder().into()))
        }
    }

    /// Like [`Desk::open`], for a command that also works without a desk.
    pub fn find(home: Option<&Path>) -> Result<Option<Self>> {
        existing(home)?.map(Self::load).transpose()
    }

    /// The [`Desk::scan_config`] of the desk in `home`, if there is one. It only reads the folder, and migrates
    /// nothing, so it works for a user who may not write there.
    pub fn read_scan_config(home: Option<&Path>) -> Result<Option<Config>> {
        let read = |home| Self::new(Store::open_read_only(&home)?, home)?.scan_config();
        existing(home)?.map(read).transpose()
    }

    fn load(home: Home) -> Result<Self> {
        let desk = Self::new(Store::open(&home)?, home)?;
        old_source_names::shorten(&desk.home, &desk.store)?;
        Ok(desk)
    }

    fn new(store: Store, home: Home) -> Result<Self> {
        let settings = Settings::read(&home)?;
        Ok(Self {
            home,
            store,
            settings,
            chosen_filter: None,
            chosen_url_model: None,
            scanner: Mutex::default(),
        })
    }

    /// Uses the filter in `folder` in place of the desk's own.
    #[must_use]
    pub fn with_filter(self, folder: Option<PathBuf>) -> Self {
        Self { chosen_filter: folder, scanner: Mutex::default(), ..self }
    }

    /// Uses the URL model in `folder` in place of the desk's own.
    #[must_use]
    pub fn with_url_model(self, folder: Option<PathBuf>) -> Self {
        Self { chosen_url_model: folder, scanner: Mutex::default(), ..self }
    }

    /// The folder.
    pub fn home(&self) -> &Path {
        self.home.folder()
    }

    /// The settings, as they were when the desk was opened.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn subscriptions(&self) -> Result<Vec<Subscription>> {
        subscriptions::read(&self.home)
    }

    /// A number that grows whenever the inventory or a model changes, in any process.
    pub fn revision(&self) -> Result<i64> {
        self.store.read(|db| db.counter(Counter::Revision))
    }

    /// When each of the lists of hosts in the folder was last edited; `None` for one that is not there.
    pub fn lists_edited(&self) -> Vec<Option<SystemTime>> {
        let edited = |name| self.home.path(name).metadata().and_then(|file| file.modified()).ok();
        links::List::FILES.into_iter().map(|(_, name)| edited(name)).collect()
    }

    /// The folder of the retrained model in use; `None` for the built-in one.
    pub fn model_folder(&self, target: Target) -> Result<Option<PathBuf>> {
        let active = self.store.read(|db| models::latest(db, target, ModelStatus::Active))?;
        Ok(active.map(|id| self.folder_of_model(id)))
    }

    pub(crate) fn folder_of_model(&self, id: i64) -> PathBuf {
        self.home.path("models").join(id.to_string())
    }

    /// The desk's models, threshold, lists and marks on links. The assets are left for the caller, since few need them.
    pub fn scan_config(&self) -> Result<Config> {
        let marks = self.store.read(store::marks::on_links)?.into_iter();
        Ok(Config {
            filter: self.chosen_filter.clone().or(self.model_folder(Target::Filter)?),
            threshold: self.settings.threshold,
            url_model: self.chosen_url_model.clone().or(self.model_folder(Target::Url)?),
            lists_folder: Some(self.home().into()),
            link_marks: marks.map(|(link, verdict)| (link, verdict == Verdict::Phishing)).collect(),
            ..Config::default()
        })
    }

    /// The scanner that reads documents for the store. Of the inventory it has only the names that no catalogue knows.
    pub(crate) fn scanner(&self) -> Result<SharedScanner> {
        let (revision, lists_edited) = (self.revision()?, self.lists_edited());
        let mut cached = self.scanner.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |it: &&SharedScanner| it.revision >= revision && it.lists_edited == lists_edited;
        if let Some(scanner) = cached.as_ref().filter(is_current) {
            return Ok(scanner.clone());
        }
        // Whatever changes from here on leaves the scanner with an old revision, so it is built again.
        let names = Vec::from_iter(self.store.read(store::assets::spellings)?);
        // It does not know the marks on links, so that a stored verdict is right again once a mark is undone.
        let scanner = Config { names, link_marks: Vec::new(), ..self.scan_config()? }.scanner()?;
        Ok(cached.insert(SharedScanner { revision, lists_edited, scanner: Arc::new(scanner) }).clone())
    }
}

/// A desk that its user may not look into is an error, and not the absence of a desk.
fn existing(home: Option<&Path>) -> Result<Option<Home>> {
    let Ok(found) = Home::new(home) else { return Ok(None) };
    match found.path(store::FILE).try_exists() {
        Err(error) if home.is_some() && error.kind() == std::io::ErrorKind::PermissionDenied => {
            Err(Error::at(found.folder())(error))
        }
        exists => Ok(exists.unwrap_or(false).then_some(found)),
    }
}
