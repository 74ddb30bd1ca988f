use crate::{documents, links, texts};

pub const RSS: &str = r#"<?xml version="1.0"?>
<rss version="2.0"><channel><title>News</title><link>https://news.example/</link>
<item><title>XSS through &lt;script&gt; in R&amp;amp;D</title><link>/xss</link><guid>1</guid>
  <pubDate>Tue, 03 Feb 2026 13:03:47 PST</pubDate><description>Short.</description>
  <content:encoded><![CDATA[<p>See <a href="fix">the fix</a>.</p>]]></content:encoded></item>
</channel></rss>"#;

pub const ATOM: &str = r#"<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://blog.example/">
<link rel="self" href="atom.xml"/>
<entry><title type="html">A &lt;em>bad&lt;/em> bug</title><id>tag:1</id>
  <link rel="replies" href="c"/><link href="bug?a=1&amp;b=2"/><author><name>Desk</name></author>
  <source><title>Elsewhere</title></source><updated>2026-02-03T21:03:47Z</updated>
  <content type="xhtml"><div><p>Send &lt;img&gt;</p><p>twice.</p></div></content></entry>
<entry><title>Bare</title><id>tag:2</id><content/><summary type="text">1 &lt;b 2</summary></entry></feed>"#;

fn rss(items: &str) -> String {
    format!("<rss><channel><link>https://news.example/</link>{items}</channel></rss>")
}

#[test]
fn the_three_kinds_of_feed_give_text_links_and_dates() {
    let item = &documents("a", RSS)[0];
    assert_eq!(item.text, "XSS through <script> in R&D\nSee the fix.");
    assert_eq!(links(item), [("https://news.example/fix", "the fix"), ("https://news.example/xss", "")]);
    assert_eq!(item.published, "2026-02-03T21:03:47Z".parse().ok());

    let entries = documents("a", ATOM);
    assert_eq!([&entries[0].text, &entries[1].text], ["A bad bug\nSend <img>\ntwice.", "Bare\n1 <b 2"]);
    assert_eq!(entries[0].url.as_deref(), Some("https://blog.example/bug?a=1&b=2"));
    assert_eq!((entries[0].author.as_deref(), entries[0].published), (Some("Desk"), item.published));

    let json = r#"{"version": "https://jsonfeed.org/version/1.1", "items": [
        {"id": 1, "title": "One", "content_html": "<p>a</p>"}, {"id": "2", "content_text": "<b>"}]}"#;
    assert_eq!(texts("a", json), ["One\na", "<b>"]);
}

#[test]
fn a_publishers_slips_lose_nothing() {
    for (item, text) in [
        ("<title>A&nbsp;B &mdash; C</title>", "A B — C"),
        ("<title>AT&T; Q&A & more</title>", "AT&T; Q&A & more"),
        ("<title>a\u{b}b\0c</title>", "a b c"),
        ("<title>nginx < 1.2 and <= 3</title>", "nginx < 1.2 and <= 3"),
        ("<title>t</title><description>a <b>raw</b> tag<br>here</description>", "t\na raw tag\nhere"),
        ("<description>A &lt;script> runs before 1.2</description>", "A runs before 1.2"),
        (
            "<description>The whole story</description><content:encoded>More</content:encoded>",
            "The whole story",
        ),
        ("<TITLE>loud</TITLE><pubDate>sometime</pubDate>", "loud"),
        ("<title>t</title><description>left open", "t\nleft open"),
    ] {
        let feed = rss(&format!("<item>{item}</item><item><title>next</title></item>"));
        assert_eq!(texts("a", format!("\n {feed}<!-- cached -->\0")), [text, "next"]);
    }
}

#[test]
fn entities_of_a_document_type_are_never_expanded() {
    let feed = r#"<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "b.txt">]>
        <rss version="2.0"><channel><item><title>&a; &b;</title></item></channel></rss>"#;
    assert_eq!(texts("a", feed), ["&a; &b;"]);
}

#[test]
fn the_declared_encoding_is_honoured() {
    let feed = |name: &str| {
        format!("<?xml version='1.0' encoding='{name}'?>{}", rss("<item><title>Clé</title></item>"))
    };
    let latin1: Vec<u8> = feed("ISO-8859-1").chars().map(|c| c as u8).collect();
    let utf16 = format!("\u{feff}{}", feed("UTF-16")).encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [latin1, utf16, feed("UTF-16").into()] {
        assert_eq!(texts("a", bytes), ["Clé"]);
    }
}

#[test]
fn a_cut_feed_gives_its_whole_items_and_an_error() {
    let found = texts("a.rss", "<rss><channel><item><title>whole</title></item><item><title>cu");
    assert_eq!(found, ["whole", "a.rss: not valid RSS or Atom: the feed is cut off before its end"]);
}

#[test]
fn items_are_told_apart_whichever_of_guid_and_link_they_share() {
    let item = |title, guid, link| {
        format!("<item><title>{title}</title><guid>{guid}</guid><link>/{link}</link></item>")
    };
    let items =
        [item("a", 1, "a"), item("b", 1, "b"), item("c", 2, "x"), item("d", 3, "x"), item("e", 1, "x")];
    let ids: std::collections::HashSet<_> =
        documents("a", rss(&items.concat())).into_iter().map(|item| item.id).collect();
    assert_eq!(ids.len(), 5);
}
