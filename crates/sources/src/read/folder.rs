//! The files under a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{Problem, Result};

/// Every regular file, in the order of the names. Hidden files, links to folders and Spark's mark of a finished
/// job are left out.
pub(crate) fn files(folder: &Path) -> Vec<Result<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "_SUCCESS")
    };
    let file = |entry: walkdir::Result<DirEntry>| match entry {
        Ok(entry) => entry.path().is_file().then(|| Ok(entry.into_path())),
        Err(error) => {
            let place = error.path().unwrap_or(folder).display().to_string();
            Some(Err(Problem::io(error.into()).at(place)))
        }
    };
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted).filter_map(file).collect()
}
