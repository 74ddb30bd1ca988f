//! Zip files, such as OSV's and the CVE list's bulk downloads. A workbook and a docx file are too.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use tables::Input;
use zip::ZipArchive;

use super::file::office;
use super::format::Format;
use super::{MAX_WHOLE_BYTES, Out, rows, whole};
use crate::{Problem, Result};

pub(crate) const MAX_ARCHIVE_BYTES: usize = 2047 << 20;
/// The CVE list and OSV's largest archives have a few hundred thousand files.
const MAX_MEMBERS: usize = 600_000;
/// The same for a zip file that is uploaded, or is inside another file.
const MAX_INNER_MEMBERS: usize = 100_000;

type Archive = ZipArchive<BufReader<File>>;

pub(super) fn read(input: Input, out: &Out) -> Result<()> {
    let mut archive = open(input, out)?;
    if archive.index_for_name("xl/workbook.xml").is_some() {
        let mut file = archive.into_inner();
        file.rewind().map_err(|error| Problem::io(error).at(&out.name))?;
        return rows::read(Input::new(&out.name, file)?, out);
    }
    if office::is_word(&archive) {
        return whole::send(
            office::read(&mut archive, &out.budget()).map_err(|problem| problem.at(&out.name))?,
            out,
        );
    }
    if ["[Content_Types].xml", "mimetype"].iter().any(|name| archive.index_for_name(name).is_some()) {
        let (what, advice) = ("a presentation or an OpenDocument file", "save it as PDF, docx or xlsx");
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

fn open(input: Input, out: &Out) -> Result<Archive> {
    let is_upload = out.max_bytes < MAX_WHOLE_BYTES;
    let (max_bytes, max_members) =
        if is_upload { (out.max_bytes, MAX_INNER_MEMBERS) } else { (MAX_ARCHIVE_BYTES, MAX_MEMBERS) };
    let file = BufReader::new(input.into_file(max_bytes)?);
    tables::open_zip(file, max_members).map_err(|problem| Problem::from(problem).at(&out.name))
}

/// A zip file that came inside another file.
pub(super) fn open_inner(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Problem> {
    Ok(tables::open_zip(Cursor::new(bytes), MAX_INNER_MEMBERS)?)
}

fn read_member(archive: &mut Archive, index: usize, name: &str, out: &Out) -> Result<()> {
    let member = archive.by_index(index).map_err(|error| Problem::malformed("zip", error).at(name))?;
    let mut bytes = Vec::new();
    let size = member.take(out.max_bytes as u64 + 1).read_to_end(&mut bytes);
    if size.map_err(|error| Problem::io(error).at(name))? > out.max_bytes {
        return Err(Problem::too_large(out.max_bytes).at(name));
    }
    let is_office =
        bytes.starts_with(b"PK") && open_inner(&bytes).is_ok_and(|inner| office::is_office(&inner));
    let mut input = Input::new(name, Cursor::new(bytes))?;
    if Format::of(&mut input)? == Format::Zip && !is_office {
        return Err(Problem::Unsupported {
            what: "an archive in an archive",
            advice: "unpack the outer one",
        }
        .at(name));
    }
    out.read(input)
}
