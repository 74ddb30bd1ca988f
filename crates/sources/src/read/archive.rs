//! Zip files, such as OSV's and the CVE list's bulk downloads. A workbook is one too.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};

use tables::Input;
use zip::ZipArchive;

use super::format::Format;
use super::{Out, rows};
use crate::{Problem, Result};

pub(crate) const MAX_ARCHIVE_BYTES: usize = 2047 << 20;

type Archive = ZipArchive<BufReader<File>>;

pub(super) fn read(input: Input, out: &Out) -> Result<()> {
    let mut archive = open(input).map_err(|problem| problem.at(&out.name))?;
    if archive.index_for_name("xl/workbook.xml").is_some() {
        let mut file = archive.into_inner();
        file.rewind().map_err(|error| Problem::io(error).at(&out.name))?;
        return rows::read(Input::new(&out.name, file)?, out);
    }
    if ["[Content_Types].xml", "mimetype"].iter().any(|name| archive.index_for_name(name).is_some()) {
        let (what, advice) = ("an office document", "save it as text, HTML, CSV or xlsx");
        return Err(Problem::Unsupported { what, advice }.at(&out.name));
    }
    for index in 0..archive.len() {
        let member = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
        if !member.ends_with('/') && !member.split('/').any(|part| part.starts_with('.')) {
            out.or_report(read_member(&mut archive, index, &format!("{}/{member}", out.name), out))?;
        }
    }
    Ok(())
}

/// The index of a zip file is at its end, so a stream is first copied to a temporary file.
fn open(input: Input) -> Result<Archive, Problem> {
    let mut file = tempfile::tempfile().map_err(Problem::io)?;
    let size = io::copy(&mut input.take(MAX_ARCHIVE_BYTES as u64 + 1), &mut file).map_err(Problem::io)?;
    if size > MAX_ARCHIVE_BYTES as u64 {
        return Err(Problem::too_large(MAX_ARCHIVE_BYTES));
    }
    ZipArchive::new(BufReader::new(file)).map_err(|error| Problem::malformed("zip", error))
}

fn read_member(archive: &mut Archive, index: usize, name: &str, out: &Out) -> Result<()> {
    let member = archive.by_index(index).map_err(|error| Problem::malformed("zip", error).at(name))?;
    let mut bytes = Vec::new();
    let size = member.take(out.max_bytes as u64 + 1).read_to_end(&mut bytes);
    if size.map_err(|error| Problem::io(error).at(name))? > out.max_bytes {
        return Err(Problem::too_large(out.max_bytes).at(name));
    }
    let mut input = Input::new(name, Cursor::new(bytes))?;
    if Format::of(&mut input)? == Format::Zip {
        return Err(Problem::Unsupported {
            what: "an archive in an archive",
            advice: "unpack the outer one",
        }
        .at(name));
    }
    out.read(input)
}
