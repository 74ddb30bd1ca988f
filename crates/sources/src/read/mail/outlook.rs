//! Outlook's `.msg` file (MS-OXMSG): a compound file with a stream for each property.

use std::io::Cursor;
use std::path::Path;

use cfb::{CompoundFile, Entry};

use super::mapi::{Item, Properties};
use super::message::Message;
use super::mime::MAX_PARTS;
use crate::Problem;
use crate::read::budget::Budget;

const FIXED_PROPERTIES: &str = "__properties_version1.0";
/// The folder of a message that is attached.
const INNER_MESSAGE: &str = "__substg1.0_3701000D";

type File<'a> = CompoundFile<Cursor<&'a [u8]>>;

pub(in crate::read) fn is_compound_file(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

pub(super) fn read(bytes: &[u8], budget: &Budget) -> Result<Message, Problem> {
    let mut file = CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    if !file.is_stream(FIXED_PROPERTIES) {
        let (what, advice) = ("an old or encrypted Office file", "save it as docx, xlsx, PDF or text");
        return Err(Problem::Unsupported { what, advice });
    }
    Ok(item(&mut file, Path::new("/"), 32, budget)?.into_message(budget))
}

fn damaged(error: std::io::Error) -> Problem {
    Problem::malformed("as an Outlook or Office file", error)
}

fn entries(file: &File, folder: &Path) -> Result<Vec<Entry>, Problem> {
    let entries: Vec<Entry> = file.read_storage(folder).map_err(damaged)?.take(MAX_PARTS + 1).collect();
    if entries.len() > MAX_PARTS {
        return Err(Problem::malformed("mail", format_args!("it has more than {MAX_PARTS} parts")));
    }
    Ok(entries)
}

fn item(file: &mut File, folder: &Path, header_bytes: usize, budget: &Budget) -> Result<Item, Problem> {
    let mut item = Item { properties: properties(file, folder, header_bytes, budget)?, ..Item::default() };
    for entry in entries(file, folder)? {
        if entry.name().starts_with("__recip_version1.0") {
            item.recipients.push(properties(file, entry.path(), 8, budget)?);
        } else if entry.name().starts_with("__attach_version1.0") {
            let inner = entry.path().join(INNER_MESSAGE);
            let is_message = file.is_stream(inner.join(FIXED_PROPERTIES));
            let inner = is_message.then(|| self::item(file, &inner, 24, &budget.deeper()?));
            item.attachments.push((properties(file, entry.path(), 8, budget)?, inner));
        }
    }
    Ok(item)
}

/// Numbers and times stand in one stream, in records of 16 bytes after a header. Texts have a stream each.
fn properties(
    file: &mut File,
    folder: &Path,
    header_bytes: usize,
    budget: &Budget,
) -> Result<Properties, Problem> {
    let mut properties = Properties::new();
    for entry in entries(file, folder)?.iter().filter(|entry| entry.is_stream()) {
        let mut read = || budget.unpack(file.open_stream(entry.path()).map_err(damaged)?);
        let tag = entry.name().strip_prefix("__substg1.0_").and_then(|tag| u32::from_str_radix(tag, 16).ok());
        if let Some(tag) = tag {
            properties.insert((tag >> 16) as u16, (tag as u16, read()?));
        } else if entry.name() == FIXED_PROPERTIES {
            for record in read()?.get(header_bytes..).unwrap_or_default().chunks_exact(16) {
                let [kind, id] = [0, 2].map(|at| u16::from_le_bytes([record[at], record[at + 1]]));
                if matches!(kind, 0x0003 | 0x0040) {
                    budget.spend(64)?;
                    properties.insert(id, (kind, record[8..].to_vec()));
                }
            }
        }
    }
    Ok(properties)
}
