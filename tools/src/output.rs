//! Writing the prepared files.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use tables::{Format, Writer};

/// Writes `rows` to a new file, and says how many there were.
pub fn write_rows<T: Serialize>(
    path: &Path,
    format: Format,
    rows: impl IntoIterator<Item = T>,
) -> Result<()> {
    let rows: Vec<T> = rows.into_iter().collect();
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut writer = Writer::new(BufWriter::new(File::create(path)?), format);
        rows.chunks(10_000).try_for_each(|chunk| writer.write(chunk))
    };
    write().with_context(|| format!("{} cannot be written", path.display()))?;
    eprintln!("{}: {} rows", path.display(), rows.len());
    Ok(())
}
