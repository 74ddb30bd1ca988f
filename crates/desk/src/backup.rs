//! The whole folder as one zip file, and back. Both are safe while other processes use the desk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::home::{Home, Job, is_desk_file};
use crate::output::remove;
use crate::store::{self, Counter, Store};
use crate::{Desk, Error, OutputFile, Result};

/// The comment of the zip file, which tells a backup from any other.
const MARKER: &str = "threatsift backup 1";
/// Where a restore keeps the desk that it replaces. No backup holds this folder.
const REPLACED: &str = "replaced";

impl Desk {
    /// Writes every file of the folder, with a snapshot of the database, to `path`. Returns their number.
    pub fn backup(&self, path: &Path) -> Result<usize> {
        // A retraining writes a model's files and its record one after the other.
        let _lock = self.home.lock(Job::Retrain, || ())?;
        write(&self.home, Some(&self.store), path)
    }

    /// Makes `home` the desk that the backup at `path` holds. If there was a desk, it is first backed up, and the
    /// path of that backup is returned. `on_wait` is called if a collection or a retraining has to end first.
    pub fn restore(home: Option<&Path>, path: &Path, on_wait: impl Fn()) -> Result<Option<PathBuf>> {
        let mut archive = open(path)?;
        let home = Home::new(home)?;
        home.create()?;
        let unpacked = scratch(&home)?;
        let files = unpack(&mut archive, unpacked.path()).map_err(Error::at(path))?;
        // Opening it migrates an older desk and refuses a newer one, before anything is replaced.
        let restored = Self::open(Some(unpacked.path()))?;
        restored.store.check().map_err(Error::at(path))?;
        // Any of them may have been ended since the backup.
        restored.store.write(store::users::close_all_sessions)?;

        let jobs = [Job::Retrain, Job::Collect, Job::Alerts, Job::Stories];
        let _locks: Vec<File> =
            jobs.into_iter().map(|job| home.lock(job, &on_wait)).collect::<Result<_>>()?;
        let has_database = home.path(store::FILE).exists();
        let present =
            has_database.then(|| Store::open(&home).ok()).flatten().filter(|store| store.check().is_ok());
        let kept = has_database.then(|| keep_replaced(&home, present.as_ref())).transpose()?;
        match present {
            Some(present) => {
                // A running server must see that its inventory and models are out of date.
                let revision =
                    present.read(|db| db.counter(Counter::Revision))?.max(restored.revision()?) + 1;
                restored.store.write(|db| db.set_counter(Counter::Revision, revision))?;
                restored.store.fit_pages_to(&present)?;
                replace_files(&home, unpacked.path(), &files)?;
                present.replace_with(&restored.store)?;
            }
            None => {
                replace_files(&home, unpacked.path(), &files)?;
                for name in database_files() {
                    remove(&home.path(&name))?;
                }
                let copy = tempfile::NamedTempFile::new_in(unpacked.path())?.into_temp_path();
                restored.store.copy_to(&copy)?;
                copy.persist(home.path(store::FILE)).map_err(Error::at(home.folder()))?;
            }
        }
        Ok(kept)
    }
}

fn database_files() -> [String; 3] {
    ["", "-wal", "-shm"].map(|ending| format!("{}{ending}", store::FILE))
}

fn scratch(home: &Home) -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(".scratch-").tempdir_in(home.folder()).map_err(Error::at(home.folder()))
}

/// The folder's files by their paths within it, less the database, locks, unfinished files and backups.
fn files(home: &Home) -> Result<Vec<PathBuf>> {
    let is_content = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_apart =
            name.starts_with('.') || name == REPLACED || database_files().iter().any(|it| *it == name);
        entry.depth() != 1 || !is_apart
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(home.folder())
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_content)
    {
        let entry = entry.map_err(Error::at(home.folder()))?;
        if entry.file_type().is_file() && open(entry.path()).is_err() {
            files.extend(entry.path().strip_prefix(home.folder()).map(Path::to_owned));
        }
    }
    Ok(files)
}

/// Without a `store`, the database is damaged, and its files are taken as they are.
fn write(home: &Home, store: Option<&Store>, path: &Path) -> Result<usize> {
    let mut entries: Vec<(PathBuf, PathBuf)> =
        files(home)?.into_iter().map(|it| (home.folder().join(&it), it)).collect();
    let mut zip = ZipWriter::new(OutputFile::create_private(path)?);
    let snapshots = scratch(home)?;
    if let Some(store) = store {
        let snapshot = snapshots.path().join(store::FILE);
        store.copy_to(&snapshot)?;
        entries.push((snapshot, store::FILE.into()));
    } else {
        entries.extend(
            database_files()
                .map(|name| (home.path(&name), name.into()))
                .into_iter()
                .filter(|it| it.0.exists()),
        );
    }
    let options =
        SimpleFileOptions::default().compression_level(Some(1)).large_file(true).unix_permissions(0o600);
    for (source, name) in &entries {
        let mut source = File::open(source).map_err(Error::at(source))?;
        zip.start_file_from_path(name, options).map_err(Error::at(path))?;
        io::copy(&mut source, &mut zip).map_err(Error::at(path))?;
    }
    zip.set_comment(MARKER).map_err(Error::at(path))?;
    zip.finish().map_err(Error::at(path))?.finish()?;
    Ok(entries.len())
}

fn open(path: &Path) -> Result<ZipArchive<File>> {
    let mut file = File::open(path).map_err(Error::at(path))?;
    let mut magic = [0; 2];
    let is_zip = file.read_exact(&mut magic).is_ok() && magic == *b"PK";
    let archive = is_zip.then(|| ZipArchive::new(file).ok()).flatten();
    let is_backup = |zip: &ZipArchive<File>| {
        zip.comment() == MARKER.as_bytes() && zip.index_for_name(store::FILE).is_some()
    };
    archive
        .filter(is_backup)
        .ok_or_else(|| Error::at(path)("it is not a whole backup, as `threatsift backup` writes one"))
}

/// Returns the paths of the files other than the database's.
fn unpack(archive: &mut ZipArchive<File>, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for at in 0..archive.len() {
        let mut entry = archive.by_index(at)?;
        let name =
            entry.enclosed_name().ok_or_else(|| io::Error::other("it names a file outside the desk"))?;
        let path = folder.join(&name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut entry, &mut file)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        files.extend(Some(name).filter(|name| !database_files().iter().any(|it| name == Path::new(it))));
    }
    Ok(files)
}

fn keep_replaced(home: &Home, store: Option<&Store>) -> Result<PathBuf> {
    let folder = home.path(REPLACED);
    fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    let path = folder.join(Timestamp::now().strftime("%Y-%m-%d-%H%M%S%.3f.zip").to_string());
    write(home, store, &path)?;
    Ok(path)
}

/// Files of the user's own that the backup lacks are left alone.
fn replace_files(home: &Home, unpacked: &Path, restored: &[PathBuf]) -> Result<()> {
    for name in files(home)?.iter().filter(|name| !restored.contains(name)) {
        let path = home.folder().join(name);
        if is_desk_file(&path) {
            remove(&path)?;
        }
    }
    for name in restored {
        let path = home.folder().join(name);
        let put = || {
            fs::create_dir_all(path.parent().unwrap_or(&path))
                .and_then(|()| fs::rename(unpacked.join(name), &path))
        };
        put().map_err(Error::at(&path))?;
    }
    Ok(())
}
