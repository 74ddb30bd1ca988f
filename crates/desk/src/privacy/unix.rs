//! Privacy by a file's mode.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// A folder that is there already keeps its mode, since each of a desk's files has its own.
pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub fn create_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Fails if other users can open the file, and says how to stop them.
pub fn check_private(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.mode() & 0o077 != 0 {
        return Err(io::Error::other("other users can read it; run `chmod 600` on it"));
    }
    Ok(())
}
