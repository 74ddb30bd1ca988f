//! An item of RSS, or an entry of Atom.

use std::cmp::Reverse;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use url::Url;

use super::markup::{CUT, Field, is_item, next, rebased};
use crate::content::filled;
use crate::read::xml::attribute;
use crate::{Document, Kind, dates, html};

const MAX_FIELDS: usize = 10_000;

pub(super) struct Item {
    fields: Vec<Field>,
    /// The id of an item of RSS 1.0.
    about: String,
}

impl Item {
    pub fn read(
        reader: &mut Reader<&[u8]>,
        element: &BytesStart,
        base: Option<&Url>,
    ) -> Result<Self, String> {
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

    pub fn document(&self, home: Option<&Url>) -> Option<Document> {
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
