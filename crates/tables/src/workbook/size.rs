//! Measures what a workbook unpacks to, before its parser holds any of it. A zip's own figures may be false.

use std::fs::File;
use std::io::{BufReader, Read};

use memchr::memchr_iter;

use super::Room;
use crate::{MAX_LINE_BYTES, Problem, open_zip};

const MAX_MEMBERS: usize = 10_000;
/// How the names end of the parts that the parser holds whole.
const LOADED_PARTS: [&str; 4] = ["sharedstrings.xml", "styles.xml", "workbook.xml", ".rels"];
/// A short text takes more in memory than its markup does in the file.
const TAG_BYTES: usize = 8;

/// The parts that are held whole may take a third of `limit`, and the sheets may unpack to eight times it.
pub(super) fn check(file: &File, limit: usize) -> Result<(), Problem> {
    let mut archive = open_zip(BufReader::new(file), MAX_MEMBERS).map_err(|problem| match problem {
        Problem::Zip(detail) => Problem::Workbook(detail),
        other => other,
    })?;
    let (mut loaded, mut streamed) = (Room::new(limit / 3), Room::new(limit.saturating_mul(8)));
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().to_lowercase();
        // The parser says what is wrong with a part that it needs.
        let Ok(part) = archive.by_index(index) else { continue };
        if LOADED_PARTS.iter().any(|end| name.ends_with(end)) {
            measure(part, TAG_BYTES, &mut loaded)?;
        } else if name.ends_with(".xml") {
            measure(part, 0, &mut streamed)?;
        }
    }
    Ok(())
}

fn measure(mut xml: impl Read, tag_bytes: usize, room: &mut Room) -> Result<(), Problem> {
    let (mut chunk, mut since_tag) = (vec![0; 64 << 10], 0);
    while let Ok(read @ 1..) = xml.read(&mut chunk) {
        let tags = memchr_iter(b'<', &chunk[..read]).count();
        room.take(read + tags * tag_bytes)?;
        since_tag = if tags == 0 { since_tag + read } else { 0 };
        if since_tag > MAX_LINE_BYTES {
            return Err(Problem::TooLarge(MAX_LINE_BYTES));
        }
    }
    Ok(())
}
