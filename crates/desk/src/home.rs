//! The folder that holds everything, and careful access to its files.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Work that only one process may do at a time.
#[derive(Clone, Copy)]
pub(crate) enum Job {
    /// Creating, migrating, or rewriting a settings file.
    Setup,
    Collect,
    Alerts,
    Retrain,
}

impl Job {
    fn file(self) -> &'static str {
        match self {
            Self::Setup => ".setup.lock",
            Self::Collect => ".collect.lock",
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

    /// Creates the folder for its owner alone, since an inventory is a map for an attacker.
    pub fn create(&self) -> Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0).map_err(Error::at(&self.0))
    }

    /// Creates an empty file for its owner alone, unless it is there. The folder may be one that others can read.
    pub fn create_private(&self, name: &str) -> Result<()> {
        let (path, mut options) = (self.path(name), File::options());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.write(true).create_new(true).open(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(Error::at(&path)(error)),
            _ => Ok(()),
        }
    }

    /// Keeps `job` from starting until the file is dropped; `None` while it is running.
    pub fn hold_off(&self, job: Job) -> Option<File> {
        File::open(self.path(job.file())).ok().filter(|file| file.try_lock_shared().is_ok())
    }

    /// Holds `job` until the file is dropped or the process dies. `on_wait` is called if another holds it.
    pub fn lock(&self, job: Job, on_wait: impl FnOnce()) -> Result<File> {
        let path = self.path(job.file());
        let file = File::options().create(true).append(true).open(&path).map_err(Error::at(&path))?;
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
            Error::at(&path)(format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
        })
    }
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
