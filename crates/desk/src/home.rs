//! The folder that holds everything, and careful access to its files.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::{Error, Result, privacy};

/// The folder of the moments at which readers last looked.
pub(crate) const VISITS: &str = "visits";
pub(crate) const DATABASE: &str = "desk.sqlite";

/// Work that only one process may do at a time.
#[derive(Clone, Copy)]
pub(crate) enum Job {
    /// Creating, migrating, or rewriting a settings file.
    Setup,
    Collect,
    Stories,
    Alerts,
    Retrain,
}

impl Job {
    fn file(self) -> &'static str {
        match self {
            Self::Setup => ".setup.lock",
            Self::Collect => ".collect.lock",
            Self::Stories => ".stories.lock",
            Self::Alerts => ".alerts.lock",
            Self::Retrain => ".retrain.lock",
        }
    }
}

pub(crate) struct Home(PathBuf);

impl Home {
    /// The folder given, or else `.threatsift` in the user's home.
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.map(Path::to_owned).or_else(|| Some(std::env::home_dir()?.join(".threatsift")));
        folder.map(Self).ok_or_else(|| Error::Refused("this user has no home folder: give --home".into()))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Creates the folder for its owner alone.
    pub fn create(&self) -> Result<()> {
        privacy::create_folder(&self.0).map_err(Error::at(&self.0))
    }

    /// Keeps `job` from starting until the file is dropped; `None` while it is running.
    pub fn hold_off(&self, job: Job) -> Option<File> {
        File::open(self.path(job.file())).ok().filter(|file| file.try_lock_shared().is_ok())
    }

    /// Whether a process, this one included, is doing `job`.
    pub fn is_running(&self, job: Job) -> bool {
        self.path(job.file()).exists() && self.hold_off(job).is_none()
    }

    /// Holds `job` until the file is dropped or the process dies. `on_wait` is called if another holds it.
    pub fn lock(&self, job: Job, on_wait: impl FnOnce()) -> Result<File> {
        let path = self.path(job.file());
        let file = File::options().create(true).write(true).truncate(false).open(&path);
        let file = file.map_err(Error::at(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::Error(cause)) => Err(cause),
            Err(TryLockError::WouldBlock) => {
                on_wait();
                file.lock()
            }
        }
        .map_err(Error::at(&path))?;
        Ok(file)
    }

    /// Reads a TOML file; a missing one gives the defaults.
    pub fn read_toml<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let path = self.path(name);
        let read = |file| io::read_to_string(tables::Input::uncompressed(name, file).decoded());
        let text = match fs::File::open(&path).and_then(read) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
            read => read.map_err(Error::at(&path))?,
        };
        // The parser's own message quotes the line, which may hold a secret.
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            // So may a value that it quotes, if an address was put under the wrong key.
            let words = error.message().split(' ').map(|word| if word.contains('/') { "…" } else { word });
            Error::at(&path)(format!(
                "line {}: {}",
                before.matches('\n').count() + 1,
                Vec::from_iter(words).join(" ")
            ))
        })
    }
}

/// Whether `path` is, or could become, one of the files that make up some desk.
pub(crate) fn is_desk_file(path: &Path) -> bool {
    let Some(home) = path.ancestors().skip(1).find(|folder| folder.join(DATABASE).exists()) else {
        return false;
    };
    let within = path.strip_prefix(home).unwrap_or(path);
    let first = within.iter().next().unwrap_or_default().to_string_lossy().to_lowercase();
    let lists = links::List::FILES.map(|(_, name)| name);
    first.starts_with(DATABASE)
        || first.ends_with(".lock")
        || lists.contains(&first.as_str())
        || ["settings.toml", "sources.toml", "token", "models", VISITS].contains(&first.as_str())
}

/// Replaces a file whole or not at all. Only its owner can read it.
pub fn write_private(path: &Path, content: &str) -> Result<()> {
    let write = || {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path).map_err(|failure| failure.error)
    };
    write().map(drop).map_err(Error::at(path))
}
