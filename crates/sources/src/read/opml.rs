//! The feeds in a feed reader's export.

use std::path::Path;

use quick_xml::events::Event;
use tables::Input;

use super::xml::{attribute, lenient_reader, repair};
use super::{MAX_WHOLE_BYTES, format};
use crate::content::filled;
use crate::{Problem, Result, charset};

/// The addresses of the feeds, each once; `None` when `path` is no OPML file.
pub(crate) fn feeds(path: &Path) -> Result<Option<Vec<String>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut input = Input::open(path)?;
    if !format::is_opml(&mut input)? {
        return Ok(None);
    }
    let xml = repair(&charset::decode_markup(&input.read_all(MAX_WHOLE_BYTES)?, None).text);
    let malformed = |detail: String| Problem::malformed("OPML", detail).at(path.display());
    let (mut reader, mut addresses) = (lenient_reader(&xml), Vec::new());
    loop {
        match reader.read_event().map_err(|error| malformed(error.to_string()))? {
            Event::Start(outline) | Event::Empty(outline) => {
                addresses.extend(filled(&attribute(&outline, "xmlUrl")))
            }
            Event::Eof if addresses.is_empty() => return Err(malformed("no outline has an xmlUrl".into())),
            Event::Eof => break,
            _ => {}
        }
    }
    let mut seen = std::collections::HashSet::new();
    addresses.retain(|address| seen.insert(address.clone()));
    Ok(Some(addresses))
}
