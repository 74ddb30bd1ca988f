//! RSS 0.9 to 2.0, Atom and JSON Feed.

mod item;
mod json;
mod markup;

use std::collections::HashMap;

use quick_xml::events::Event;
use tables::Input;
use url::Url;

use self::item::Item;
pub(super) use self::json::json_documents;
use self::markup::{CUT, Field, name_of, next, rebased};
use super::Out;
use super::xml::{lenient_reader, repair};
use crate::content::fingerprint;
use crate::{Document, Problem, Result, charset};

const MAX_ITEMS: usize = 100_000;

pub(super) fn read(input: Input, out: &Out) -> Result<()> {
    let decoded = charset::decode_markup(&input.read_all(out.max_bytes)?, out.charset());
    let mut feed = Feed { base: out.base().cloned(), home: String::new(), items: Items::new(out) };
    let outcome = feed.parse(&repair(decoded.text));
    for mut document in identified(feed.items.all, &feed.home) {
        if let Some(complaint) = decoded.complaint.as_ref().filter(|_| document.text.contains('\u{fffd}')) {
            document.leave_out(complaint.clone());
        }
        out.document(document)?;
    }
    outcome.map_err(|detail| Problem::malformed("RSS or Atom", detail).at(&out.name))
}

/// All items are held until their ids are settled.
struct Items {
    all: Vec<Document>,
    bytes: usize,
    max_bytes: usize,
}

impl Items {
    fn new(out: &Out) -> Self {
        Self { all: Vec::new(), bytes: 0, max_bytes: 2 * out.max_bytes }
    }

    fn push(&mut self, item: Document) -> Result<(), String> {
        self.bytes += item.memory_bytes();
        let excess = if self.bytes > self.max_bytes {
            format!("its items take more than the limit of {} MB", self.max_bytes >> 20)
        } else if self.all.len() == MAX_ITEMS {
            format!("it has more than the limit of {MAX_ITEMS} items")
        } else {
            self.all.push(item);
            return Ok(());
        };
        // The refusal is not to wait until all of these have been scanned.
        self.all.clear();
        Err(excess)
    }
}

/// Gives each item its id. Publishers both reuse guids and change them on an edit, so a link of its own comes first.
fn identified(mut items: Vec<Document>, home: &str) -> Vec<Document> {
    let unique = |key: fn(&Document) -> Option<&String>| {
        let mut counts = HashMap::new();
        items.iter().filter_map(key).for_each(|key| *counts.entry(key).or_insert(0) += 1);
        items.iter().map(|item| key(item).filter(|key| counts[key] == 1).cloned()).collect::<Vec<_>>()
    };
    let (links, guids) = (unique(|item| item.url.as_ref()), unique(|item| item.guid.as_ref()));
    for ((item, link), guid) in items.iter_mut().zip(links).zip(guids) {
        let link = link.filter(|link| link.trim_end_matches('/') != home.trim().trim_end_matches('/'));
        let content = || fingerprint(&format!("{}\n{}", item.url.as_deref().unwrap_or_default(), item.text));
        item.id = link.or_else(|| guid.clone()).unwrap_or_else(content);
        item.guid = guid;
    }
    items
}

struct Feed {
    base: Option<Url>,
    /// The site's own page, which some feeds give as the link of every item.
    home: String,
    items: Items,
}

impl Feed {
    /// Keeps the items before a fault.
    fn parse(&mut self, xml: &str) -> Result<(), String> {
        let mut reader = lenient_reader(xml);
        let (mut open, mut home) = (false, None);
        loop {
            let event = next(&mut reader)?;
            match &event {
                Event::Start(element) | Event::Empty(element) => {
                    let has_content = matches!(event, Event::Start(_));
                    match name_of(element.name().0).as_str() {
                        "item" | "entry" if has_content => {
                            let item = Item::read(&mut reader, element, self.base.as_ref())?;
                            item.document(home.as_ref()).map_or(Ok(()), |item| self.items.push(item))?;
                        }
                        "link" if self.home.is_empty() => {
                            let link = Field::read(&mut reader, element, has_content, None)?;
                            self.home = link.page().to_owned();
                            home = self.home.parse().ok();
                        }
                        name if name == "channel" || is_root(name) => {
                            self.base = rebased(element, self.base.as_ref());
                            open |= has_content && is_root(name);
                        }
                        _ => {}
                    }
                }
                Event::End(end) if is_root(&name_of(end.name().0)) => return Ok(()),
                Event::Eof if open => return Err(CUT.into()),
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

fn is_root(name: &str) -> bool {
    matches!(name, "rss" | "feed" | "rdf:rdf")
}
