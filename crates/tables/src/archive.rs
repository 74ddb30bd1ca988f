//! Opens zip files. The list of a file's members is held in memory, so its length is checked first.

use std::io::{self, Read, Seek, SeekFrom};

use memchr::memmem;
use zip::ZipArchive;

use crate::Problem;

/// The records that give the length are followed by a comment of at most 64 KB.
const TAIL_BYTES: u64 = 65 << 10;

/// Opens a zip file, unless it has more than `max_members`.
pub fn open_zip<R: Read + Seek>(mut file: R, max_members: usize) -> Result<ZipArchive<R>, Problem> {
    match stated_members(&mut file).map_err(Problem::Io)? {
        None => Err(Problem::Zip("its list of files is missing, so it may be cut off".into())),
        Some(members) if members > max_members as u64 => Err(Problem::TooManyMembers(max_members)),
        Some(_) => ZipArchive::new(file).map_err(|error| Problem::Zip(error.to_string())),
    }
}

/// The highest count that an end record gives, in the first format or in zip64.
fn stated_members(file: &mut (impl Read + Seek)) -> io::Result<Option<u64>> {
    let length = file.seek(SeekFrom::End(0))?;
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    let last = |signature| tail.get(memmem::rfind(&tail, signature)?..);
    let short = || Some(u16::from_le_bytes(*last(b"PK\x05\x06")?.get(10..)?.first_chunk()?).into());
    let long = || Some(u64::from_le_bytes(*last(b"PK\x06\x06")?.get(32..)?.first_chunk()?));
    let has_zip64 = last(b"PK\x06\x07").is_some();
    Ok(short().map(|short: u64| long().filter(|_| has_zip64).unwrap_or(0).max(short)))
}
