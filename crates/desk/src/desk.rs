//! Opening a desk, and the scanner that goes with it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use links::Verdict;
use scan::{Config, Scanner};

use crate::home::{Home, write_private};
use crate::store::{self, Counter, Store};
use crate::training::Target;
use crate::{Error, Result, Settings, inventory, settings};

/// One folder's sources, inventory, documents, stories, marks and models.
///
/// Threads can share a desk, and processes can open the same folder at once.
pub struct Desk {
    pub(crate) home: Home,
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    chosen_filter: Option<PathBuf>,
    chosen_url_model: Option<PathBuf>,
    reader: Mutex<Option<Reader>>,
}

/// A scanner, and the state of the desk that it was built from.
#[derive(Clone)]
pub(crate) struct Reader {
    pub revision: i64,
    pub scanner: Arc<Scanner>,
    /// The row id of each asset in the scanner's inventory.
    pub asset_ids: Arc<[i64]>,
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
        let home = Home::new(home).ok().filter(|home| home.path(store::FILE).exists());
        home.map(Self::load).transpose()
    }

    fn load(home: Home) -> Result<Self> {
        let (settings, store) = (Settings::read(&home)?, Store::open(&home)?);
        Ok(Self {
            home,
            store,
            settings,
            chosen_filter: None,
            chosen_url_model: None,
            reader: Mutex::default(),
        })
    }

    /// Uses the filter in `folder` in place of the desk's own.
    #[must_use]
    pub fn with_filter(self, folder: Option<PathBuf>) -> Self {
        Self { chosen_filter: folder, reader: Mutex::default(), ..self }
    }

    /// Uses the URL model in `folder` in place of the desk's own.
    #[must_use]
    pub fn with_url_model(self, folder: Option<PathBuf>) -> Self {
        Self { chosen_url_model: folder, reader: Mutex::default(), ..self }
    }

    /// The folder.
    pub fn home(&self) -> &Path {
        self.home.folder()
    }

    /// The settings, as they were when the desk was opened.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A number that grows whenever the inventory or a model changes, in any process.
    pub fn revision(&self) -> Result<i64> {
        self.store.read(|db| db.counter(Counter::Revision))
    }

    /// The assets, for [`Config::assets`].
    pub fn inventory(&self) -> Result<Vec<analyzer::Asset>> {
        Ok(self.store.read(inventory::all)?.into_iter().map(|(_, asset)| asset).collect())
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        let revision = self.revision()?;
        let mut cached = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reader) = cached.as_ref().filter(|reader| reader.revision >= revision) {
            return Ok(reader.clone());
        }
        // Whatever changes from here on leaves the reader with an old revision, so it is built again.
        let (asset_ids, assets): (Vec<_>, _) = self.store.read(inventory::all)?.into_iter().unzip();
        // It does not know the marks on links, so that a stored verdict is right again once a mark is undone.
        let scanner = Config { assets, link_marks: Vec::new(), ..self.scan_config()? }.scanner()?;
        Ok(cached
            .insert(Reader { revision, scanner: Arc::new(scanner), asset_ids: asset_ids.into() })
            .clone())
    }

    /// The desk's models, threshold, lists and marks on links. The assets are left for the caller, since few need them.
    pub fn scan_config(&self) -> Result<Config> {
        let marks = self.link_marks()?.0.into_iter();
        Ok(Config {
            filter: self.chosen_filter.clone().or(self.model_folder(Target::Filter)?),
            threshold: self.settings.threshold,
            url_model: self.chosen_url_model.clone().or(self.model_folder(Target::Url)?),
            lists_folder: Some(self.home().into()),
            link_marks: marks.map(|(link, verdict)| (link, verdict == Verdict::Phishing)).collect(),
            ..Config::default()
        })
    }
}
