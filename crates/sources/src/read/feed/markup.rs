//! The elements of a feed's XML.

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use url::Url;

use crate::content::Content;
use crate::html;
use crate::read::xml::{attribute, restored};

pub(super) const CUT: &str = "the feed is cut off before its end";

pub(super) fn next<'a>(reader: &mut Reader<&'a [u8]>) -> Result<Event<'a>, String> {
    reader.read_event().map_err(|error| format!("{error}, at byte {}", reader.error_position()))
}

/// An element's name in lower case, without the usual prefixes of Atom and RSS themselves.
pub(super) fn name_of(name: &str) -> String {
    let name = name.to_lowercase();
    ["atom:", "a10:", "rss:"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
}

pub(super) fn rebased(element: &BytesStart, base: Option<&Url>) -> Option<Url> {
    let named = html::absolute(&attribute(element, "xml:base"), base).and_then(|url| url.parse().ok());
    named.filter(html::is_short).or(base.cloned())
}

pub(super) fn is_item(name: &str) -> bool {
    matches!(name_of(name).as_str(), "item" | "entry")
}

/// A child of an item. Elements inside it stay in `value` as markup.
pub(super) struct Field {
    pub name: String,
    pub value: String,
    kind: String,
    pub rel: String,
    pub target: String,
    pub base: Option<Url>,
    /// Whether it was left open, and the item's end tag closed it.
    pub ended_item: bool,
}

impl Field {
    pub fn read(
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
    pub fn page(&self) -> &str {
        match self.rel.as_str() {
            "" | "alternate" if self.target.is_empty() => self.value.trim(),
            "" | "alternate" => &self.target,
            _ => "",
        }
    }

    /// Atom says which texts are markup. RSS does not, and there a title is not while a body is.
    pub fn content(&self, base: Option<&Url>) -> Content {
        let is_title = self.name.ends_with("title");
        if self.kind.contains("html") || !is_title && !matches!(self.kind.as_str(), "text" | "text/plain") {
            html::parse(&self.value, base).content
        } else {
            Content::plain(&html::unescape(&self.value))
        }
    }
}
