//! The feeds in a feed reader's export.

use std::path::Path;

use quick_xml::events::Event;
use tables::Input;

use super::xml::{attribute, lenient_reader, repair};
use super::{MAX_WHOLE_BYTES, format};
use crate::content::filled;
use crate::{Problem, Result, charset};

pub(crate) struct Entry {
    pub address: String,
    /// Empty when it has none.
    pub title: String,
}

/// The feeds, each once; `None` when `path` is no OPML file.
pub(crate) fn feeds(path: &Path) -> Result<Option<Vec<Entry>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut input = Input::open(path)?;
    if !format::is_opml(&mut input)? {
        return Ok(None);
    }
    let xml = repair(charset::decode_markup(&input.read_all(MAX_WHOLE_BYTES)?, None).text);
    let malformed = |detail: String| Problem::malformed("OPML", detail).at(path.display());
    let (mut reader, mut feeds) = (lenient_reader(&xml), Vec::new());
    loop {
        match reader.read_event().map_err(|error| malformed(error.to_string()))? {
            Event::Start(outline) | Event::Empty(outline) => {
                let field = |name| filled(&attribute(&outline, name));
                let title = field("title").or_else(|| field("text")).unwrap_or_default();
                feeds.extend(field("xmlUrl").map(|address| Entry { address, title }));
            }
            Event::Eof if feeds.is_empty() => return Err(malformed("no outline has an xmlUrl".into())),
            Event::Eof => break,
            _ => {}
        }
    }
    let mut seen = std::collections::HashSet::new();
    feeds.retain(|feed| seen.insert(feed.address.clone()));
    Ok(Some(feeds))
}
