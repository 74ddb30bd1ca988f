//! Posts, comments and answers of Reddit, Hacker News, Stack Exchange and Mastodon.

use serde_json::Value;
use url::Url;

use super::{Loose, first};
use crate::content::{Content, filled};
use crate::{Document, Kind, html};

/// The posts in one record or one reply of a service; `None` when it is neither.
pub(crate) fn documents(record: &Value) -> Option<Vec<Document>> {
    let has = |name: &str| record.get(name).is_some();
    let mut found = Vec::new();
    // A row of the user's own may have any of these fields, but it has `text` too.
    let is_row = has("text");
    if is_row && record["id"].is_u64() && record["type"].is_string() && has("by") && has("time")
        || has("created_at_i") && (has("objectID") || has("children"))
    {
        hacker_news(record, &mut found);
    } else if is_row {
        return None;
    } else if record["id"].is_u64() && record["type"].is_string() && has("time") {
        hacker_news(record, &mut found);
    } else if has("hits") && has("nbHits") {
        record["hits"].items().iter().for_each(|hit| hacker_news(hit, &mut found));
    } else if has("kind") && record["data"].is_object() || has("subreddit") && has("created_utc") {
        reddit(record, &mut found);
    } else if has("items") && (has("has_more") || has("quota_remaining")) {
        record["items"].items().iter().for_each(|item| stack_exchange(item, &mut found));
    } else if has("content") && record["account"].is_object() {
        found.push(mastodon(record));
    } else {
        return None;
    }
    Some(found)
}

fn markup(field: &Value, base: &str) -> Content {
    html::parse(field.text(), Url::parse(base).ok().as_ref()).content
}

/// A post or comment, bare as in a dump or wrapped as in the API, a listing, or a tree of replies.
pub(crate) fn reddit(record: &Value, found: &mut Vec<Document>) {
    const SITE: &str = "https://www.reddit.com";
    let post = record.get("data").unwrap_or(record);
    match record["kind"].text() {
        "Listing" => return post["children"].items().iter().for_each(|child| reddit(child, found)),
        "t1" | "t3" | "" => {}
        _ => return,
    }
    let is_comment = post["title"].is_null();
    let (plain, rendered) = if is_comment { ("body", "body_html") } else { ("selftext", "selftext_html") };
    // Without `raw_json=1`, and in dumps, `<`, `>` and `&` are escaped, in the rendered HTML too.
    let unescape =
        |field: &Value| field.text().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let is_rendered = post[rendered].text().starts_with('<');
    let mut body =
        if is_rendered { markup(&post[rendered], SITE) } else { Content::plain(&unescape(&post[plain])) };
    if post["is_self"] != true {
        body.link(&html::absolute(&unescape(&post["url"]), SITE.parse().ok().as_ref()).unwrap_or_default());
    }
    let id = post["id"].text();
    let path = filled(post["permalink"].text()).unwrap_or_else(|| match is_comment {
        true => format!("/comments/{}/_/{id}/", post["link_id"].text().trim_start_matches("t3_")),
        false => format!("/comments/{id}/"),
    });
    found.push(Document {
        id: format!("{}_{id}", if is_comment { "t1" } else { "t3" }),
        url: Some(format!("{SITE}/{}", path.trim_start_matches('/'))),
        author: filled(post["author"].text()).filter(|author| author != "[deleted]"),
        published: post["created_utc"].time(),
        updated: post["edited"].time(),
        retracted: matches!(post[plain].text(), "[deleted]" | "[removed]")
            || post["removed_by_category"].is_string(),
        ..Document::titled(Kind::Post, &unescape(&post["title"]), body)
    });
    if post["replies"].is_object() {
        reddit(&post["replies"], found);
    }
}

/// An item of the Firebase API, or a hit or a tree of Algolia's.
pub(crate) fn hacker_news(item: &Value, found: &mut Vec<Document>) {
    const SITE: &str = "https://news.ycombinator.com";
    let id = first(item, &["objectID", "id"]).label();
    let mut body = markup(first(item, &["text", "story_text", "comment_text"]), SITE);
    body.link(item["url"].text());
    found.push(Document {
        url: Some(format!("{SITE}/item?id={id}")),
        id,
        author: filled(first(item, &["author", "by"]).text()),
        published: first(item, &["created_at_i", "time"]).time(),
        retracted: item["deleted"] == true || item["dead"] == true,
        ..Document::titled(Kind::Post, &html::unescape(item["title"].text()), body)
    });
    item["children"]
        .items()
        .iter()
        .filter(|child| child.is_object())
        .for_each(|child| hacker_news(child, found));
}

/// A question, answer or comment of the API, with those that it holds.
pub(crate) fn stack_exchange(item: &Value, found: &mut Vec<Document>) {
    let kind = if item["comment_id"].is_null() { "post" } else { "comment" };
    let mut body = markup(&item["body"], item["link"].text());
    if body.text.is_empty() {
        body.push(&html::unescape(item["body_markdown"].text()));
    }
    let document = Document {
        id: format!("{kind}/{}", first(item, &["comment_id", "answer_id", "question_id"]).label()),
        url: html::absolute(item["link"].text(), None),
        author: filled(&html::unescape(item["owner"]["display_name"].text())),
        published: item["creation_date"].time(),
        updated: item["last_edit_date"].time(),
        ..Document::titled(Kind::Post, &html::unescape(item["title"].text()), body)
    };
    found.push(document);
    for child in item["answers"].items().iter().chain(item["comments"].items()) {
        stack_exchange(child, found);
    }
}

pub(crate) fn mastodon(status: &Value) -> Document {
    let status = if status["reblog"].is_object() { &status["reblog"] } else { status };
    let mut body = markup(&status["content"], status["url"].text());
    body.links.retain(|link| !link.text.starts_with(['#', '@']) || !is_tag_or_mention(status, &link.url));
    let media = status["media_attachments"].items();
    media.iter().for_each(|media| body.push(media["description"].text()));
    Document {
        unread: media
            .iter()
            .map(|media| format!("an attachment ({})", media["type"].text()))
            .chain(body.unread.clone())
            .collect(),
        // The same on every server, which `id` is not.
        id: first(status, &["uri", "id"]).label(),
        url: filled(first(status, &["url", "uri"]).text()),
        author: filled(status["account"]["acct"].text()),
        published: status["created_at"].time(),
        updated: status["edited_at"].time(),
        ..Document::titled(Kind::Post, status["spoiler_text"].text(), body)
    }
}

/// Whether the server made this link, and not the author.
fn is_tag_or_mention(status: &Value, url: &str) -> bool {
    let host = |url: &str| Some(Url::parse(url).ok()?.host()?.to_owned());
    status["mentions"].items().iter().any(|mention| mention["url"] == url)
        || url.contains("/tag") && host(url) == host(status["uri"].text())
}
