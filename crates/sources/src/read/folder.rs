//! The files under a folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Problem, Result};

/// Every regular file, in the order of the names. Hidden files and links to folders are left out.
pub(crate) fn files(folder: &Path) -> Vec<Result<PathBuf>> {
    let mut entries = match fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(entries) => entries,
        Err(error) => return vec![Err(Problem::io(error).at(folder.display()))],
    };
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    let mut found = Vec::new();
    for entry in entries {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(files(&entry.path()));
        } else if entry.path().is_file() {
            found.push(Ok(entry.path()));
        }
    }
    found
}
