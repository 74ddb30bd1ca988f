//! Opening a desk, and the scanner that goes with it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use analyzer::{Analyzer, Inventory};
use links::{Judge, Verdict};
use scan::{Filter, Scanner};

use crate::home::{Home, write_private};
use crate::models::Target;
use crate::store::{self, Counter, Store};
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

    fn url_model(&self) -> Result<Option<PathBuf>> {
        Ok(self.chosen_url_model.clone().or(self.model_folder(Target::Url)?))
    }

    /// The folder.
    pub fn home(&self) -> &Path {
        self.home.folder()
    }

    /// The settings, as they were when the desk was opened.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A scanner with the desk's inventory and models. It is built again only after one of them has changed,
    /// in any process, so ask for it before each batch.
    pub fn scanner(&self) -> Result<Arc<Scanner>> {
        Ok(self.reader()?.scanner)
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        let revision = self.store.read(|db| db.counter(Counter::Revision))?;
        let mut cached = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reader) = cached.as_ref().filter(|reader| reader.revision >= revision) {
            return Ok(reader.clone());
        }
        // Whatever changes from here on leaves the reader with an old revision, so it is built again.
        let (asset_ids, assets): (Vec<_>, _) = self.store.read(inventory::all)?.into_iter().unzip();
        let folder = self.chosen_filter.clone().or(self.model_folder(Target::Filter)?);
        let analyzer = Analyzer::new(Inventory::new(assets));
        let scanner = Scanner::new(
            self.filter(folder.as_deref())?,
            self.judge_with(self.url_model()?.as_deref())?,
            analyzer,
        )?;
        Ok(cached
            .insert(Reader { revision, scanner: Arc::new(scanner), asset_ids: asset_ids.into() })
            .clone())
    }

    /// The filter in `folder`, or the built-in one, at the desk's threshold.
    pub(crate) fn filter(&self, folder: Option<&Path>) -> Result<Filter> {
        let filter = Filter::open(folder)?;
        Ok(match self.settings.threshold {
            Some(threshold) => filter.with_threshold(threshold),
            None => filter,
        })
    }

    /// A judge with the lists in the desk's folder and analysts' marks on links. Its model is the one in `folder`,
    /// or else the desk's.
    pub fn judge(&self, folder: Option<&Path>) -> Result<Judge> {
        let mut judge = self.judge_with(folder.or(self.url_model()?.as_deref()))?;
        for (link, verdict) in self.link_marks()?.0 {
            judge.mark(&link, verdict == Verdict::Phishing).map_err(|why| Error::Refused(why.to_string()))?;
        }
        Ok(judge)
    }

    /// The URL model in `folder`, or the built-in one, with the lists in the desk's folder. It does not know the
    /// marks on links, so that a stored verdict is right again once a mark is undone.
    pub(crate) fn judge_with(&self, folder: Option<&Path>) -> Result<Judge> {
        let mut judge = Judge::open(folder)?;
        judge.add_folder(self.home())?;
        Ok(judge)
    }
}
