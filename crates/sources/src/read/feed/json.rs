//! JSON Feed.

use serde_json::Value;

use super::{Items, identified};
use crate::content::{Content, filled};
use crate::read::Out;
use crate::records::{Loose, first};
use crate::{Document, Kind, Problem, html};

pub(in crate::read) fn json_documents(mut feed: Value, out: &Out) -> Result<Vec<Document>, Problem> {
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
