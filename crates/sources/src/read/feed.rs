//! RSS 0.9 to 2.0, Atom and JSON Feed.

use std::cmp::Reverse;
use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use serde_json::Value;
use tables::Input;
use url::Url;

use super::Out;
use super::xml::{attribute, lenient_reader, repair, restored};
use crate::content::{Content, filled, fingerprint};
use crate::records::{Loose, first};
use crate::{Document, Kind, Problem, Result, charset, dates, html};

const MAX_ITEMS: usize = 100_000;
const MAX_FIELDS: usize = 10_000;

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

pub(super) fn json_documents(mut feed: Value, out: &Out) -> Result<Vec<Document>, Problem> {
    let document = |item: &Value| {
        let url = html::absolute(item["url"].text(), out.base());
        let mut body = match item["content_html"].as_str() {
            Some(markup) => {
                html::parse(markup, url.as_ref().and_then(|url| url.parse().ok()).as_ref()).content
            }
            None => Content::plain(first(item, &["content_text", "summary"]).text()),
        };
        body.link(item["external_url"].text());
        body.link(url.as_deref().unwrap_or_default());
        Document {
            guid: filled(&item["id"].label()),
            url,
            author: filled(item["authors"].get(0).unwrap_or(&item["author"])["name"].text()),
            published: first(item, &["date_published", "date_modified"]).time(),
            updated: item["date_modified"].time(),
            ..Document::titled(Kind::Feed, item["title"].text(), body)
        }
    };
    let mut items = Items::new(out);
    for item in feed["items"].as_array_mut().into_iter().flatten() {
        items.push(document(&item.take())).map_err(|detail| Problem::malformed("JSON Feed", detail))?;
    }
    Ok(identified(items.all, feed["home_page_url"].text()))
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

const CUT: &str = "the feed is cut off before its end";

fn next<'a>(reader: &mut Reader<&'a [u8]>) -> Result<Event<'a>, String> {
    reader.read_event().map_err(|error| format!("{error}, at byte {}", reader.error_position()))
}

/// An element's name in lower case, without the usual prefixes of Atom and RSS themselves.
fn name_of(name: &str) -> String {
    let name = name.to_lowercase();
    ["atom:", "a10:", "rss:"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
}

fn rebased(element: &BytesStart, base: Option<&Url>) -> Option<Url> {
    let named = html::absolute(&attribute(element, "xml:base"), base).and_then(|url| url.parse().ok());
    named.filter(html::is_short).or(base.cloned())
}

/// A child of an item. Elements inside it stay in `value` as markup.
struct Field {
    name: String,
    value: String,
    kind: String,
    rel: String,
    target: String,
    base: Option<Url>,
    /// Whether it was left open, and the item's end tag closed it.
    ended_item: bool,
}

impl Field {
    fn read(
        reader: &mut Reader<&[u8]>,
        element: &BytesStart,
        has_content: bool,
        base: Option<&Url>,
    ) -> Result<Self, String> {
        let mut field = Self {
            name: name_of(element.name().0),
            value: String::new(),
            kind: attribute(element, "type"),
            rel: attribute(element, "rel"),
            target: attribute(element, "href") + &attribute(element, "url"),
            base: rebased(element, base),
            ended_item: false,
        };
        // XHTML is markup already, so its entities are decoded when it is read as such.
        let stays_escaped = field.kind.contains("xhtml");
        let mut open = has_content;
        while open {
            match next(reader)? {
                Event::Text(text) => field.value += &restored(&text),
                Event::CData(text) => field.value += &text,
                Event::GeneralRef(name) => match (name.resolve_char_ref(), resolve_xml_entity(&name)) {
                    (Ok(Some(character)), _) if !stays_escaped => field.value.push(character),
                    (_, Some(text)) if !stays_escaped => field.value += text,
                    _ => field.value += &format!("&{};", &*name),
                },
                Event::Start(inner) => field.value += &format!("<{}>", &*inner),
                Event::Empty(inner) => field.value += &format!("<{}/>", &*inner),
                Event::End(end) if name_of(end.name().0) == field.name => open = false,
                Event::End(end) if is_item(end.name().0) => (open, field.ended_item) = (false, true),
                Event::End(end) => field.value += &format!("</{}>", &*end),
                Event::Eof => return Err(CUT.into()),
                _ => {}
            }
        }
        Ok(field)
    }

    /// Where a link leads, if it leads to the item's own page.
    fn page(&self) -> &str {
        match self.rel.as_str() {
            "" | "alternate" if self.target.is_empty() => self.value.trim(),
            "" | "alternate" => &self.target,
            _ => "",
        }
    }

    /// Atom says which texts are markup. RSS does not, and there a title is not while a body is.
    fn content(&self, base: Option<&Url>) -> Content {
        let is_title = self.name.ends_with("title");
        if self.kind.contains("html") || !is_title && !matches!(self.kind.as_str(), "text" | "text/plain") {
            html::parse(&self.value, base).content
        } else {
            Content::plain(&html::unescape(&self.value))
        }
    }
}

fn is_root(name: &str) -> bool {
    matches!(name, "rss" | "feed" | "rdf:rdf")
}

fn is_item(name: &str) -> bool {
    matches!(name_of(name).as_str(), "item" | "entry")
}

struct Item {
    fields: Vec<Field>,
    /// The id of an item of RSS 1.0.
    about: String,
}

impl Item {
    fn read(reader: &mut Reader<&[u8]>, element: &BytesStart, base: Option<&Url>) -> Result<Self, String> {
        let base = rebased(element, base);
        let mut fields: Vec<Field> = Vec::new();
        while !fields.last().is_some_and(|field| field.ended_item) {
            match next(reader)? {
                _ if fields.len() > MAX_FIELDS => {
                    return Err(format!("an item has more than {MAX_FIELDS} fields"));
                }
                // These only wrap the fields that matter.
                Event::Start(child) if matches!(child.name().0, "media:group" | "media:content") => {}
                Event::Start(child) => fields.push(Field::read(reader, &child, true, base.as_ref())?),
                Event::Empty(child) => fields.push(Field::read(reader, &child, false, base.as_ref())?),
                Event::End(end) if is_item(end.name().0) => break,
                Event::Eof => return Err(CUT.into()),
                _ => {}
            }
        }
        Ok(Self { fields, about: attribute(element, "rdf:about") })
    }

    /// The fields with these names that are not blank, best name first.
    fn all(&self, names: &'static [&str]) -> impl Iterator<Item = &Field> {
        let named = names.iter().flat_map(|name| self.fields.iter().filter(move |field| field.name == *name));
        named.filter(|field| !field.value.trim().is_empty() || !field.target.is_empty())
    }

    fn date(&self, names: &'static [&str]) -> Option<jiff::Timestamp> {
        self.all(names).find_map(|field| dates::parse(&field.value))
    }

    fn url(&self, home: Option<&Url>) -> Option<String> {
        let link = |field: &Field| html::absolute(field.page(), field.base.as_ref().or(home));
        let permalink = || self.all(&["guid"]).map(Field::page).find(|guid| guid.starts_with("http"));
        self.all(&["feedburner:origlink", "link"]).find_map(link).or_else(|| permalink().map(str::to_owned))
    }

    fn author(&self) -> Option<String> {
        let value = &self.all(&["dc:creator", "author"]).next()?.value;
        let name = value.split_once("<name>").and_then(|(_, rest)| rest.split_once("</name>"));
        filled(&html::unescape(name.map_or(value, |(name, _)| name)))
    }

    fn document(&self, home: Option<&Url>) -> Option<Document> {
        let url = self.url(home);
        let page = url.as_ref().and_then(|url| url.parse().ok());
        let title =
            self.all(&["title", "dc:title", "media:title"]).next().map(|title| title.content(None).text);
        let bodies = self.all(&[
            "content:encoded",
            "content",
            "description",
            "summary",
            "dc:description",
            "media:description",
        ]);
        let bodies = bodies.map(|body| body.content(page.as_ref().or(body.base.as_ref())));
        let mut body =
            bodies.min_by_key(|body| Reverse((body.text.len(), body.links.len()))).unwrap_or_default();
        if let Some(url) = url.as_ref().filter(|url| body.links.iter().all(|link| link.url != **url)) {
            body.link(url);
        }
        let related = self.all(&["link"]).filter(|link| matches!(link.rel.as_str(), "related" | "enclosure"));
        related.chain(self.all(&["enclosure"])).for_each(|link| body.link(&link.target));
        let updated = self.date(&["updated", "modified", "dcterms:modified"]);
        let document = Document {
            guid: self
                .all(&["guid", "id"])
                .next()
                .and_then(|guid| filled(&guid.value))
                .or(filled(&self.about)),
            url,
            author: self.author(),
            published: self.date(&["pubdate", "published", "dc:date", "issued"]).or(updated),
            updated,
            ..Document::titled(Kind::Feed, &title.unwrap_or_default(), body)
        };
        (!document.text.is_empty() || !document.links.is_empty()).then_some(document)
    }
}
