//! Files that the user asks for by name, such as an export or a backup.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::home::is_desk_file;
use crate::{Error, Result, privacy};

/// Replaces a file whole or not at all, and never one of a desk's own. Until [`OutputFile::finish`] succeeds, the
/// last good file stays as it was.
pub struct OutputFile {
    path: PathBuf,
    file: BufWriter<File>,
    /// `None` for a pipe or a device, which is written to directly.
    partial: Option<TempPath>,
}

impl OutputFile {
    /// A file that replaces another takes its permissions.
    pub fn create(path: &Path) -> Result<Self> {
        let (mut file, replaced) = Self::open(path, |path| File::create_new(path))?;
        if let Some(replaced) = replaced {
            file.file.get_mut().set_permissions(replaced).map_err(Error::at(path))?;
        }
        Ok(file)
    }

    /// Only its owner can read it.
    pub(crate) fn create_private(path: &Path) -> Result<Self> {
        Ok(Self::open(path, privacy::create_file)?.0)
    }

    /// Also returns the permissions of the file that it is to replace.
    fn open(path: &Path, create: fn(&Path) -> io::Result<File>) -> Result<(Self, Option<fs::Permissions>)> {
        let present = fs::metadata(path).ok();
        if present.as_ref().is_some_and(|present| !present.is_file()) {
            let file = File::options().write(true).open(path).map_err(Error::at(path))?;
            return Ok((Self { path: path.into(), file: BufWriter::new(file), partial: None }, None));
        }
        // A link is followed, so that its target is what is checked and replaced.
        let target =
            fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::at(path))?;
        if is_desk_file(&target) {
            return Err(Error::at(path)(
                "a desk keeps its own data under that name: choose a file outside its folder",
            ));
        }
        let folder = target.parent().unwrap_or(&target);
        let partial = tempfile::Builder::new().prefix(".partial-").make_in(folder, create);
        let (file, partial) =
            partial.map_err(|error| Error::at(path)(io::Error::from(error.kind())))?.into_parts();
        let output = Self { path: target, file: BufWriter::new(file), partial: Some(partial) };
        Ok((output, present.map(|present| present.permissions())))
    }

    /// Puts the file in its place.
    pub fn finish(mut self) -> Result<()> {
        self.file.flush().map_err(Error::at(&self.path))?;
        let Some(partial) = self.partial else { return Ok(()) };
        self.file.get_ref().sync_all().map_err(Error::at(&self.path))?;
        partial.persist(&self.path).map_err(Error::at(&self.path))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl io::Seek for OutputFile {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// A file that is not there counts as removed.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(path)(error)),
        _ => Ok(()),
    }
}
