use crate::server::{Server, file, ok, status};
use crate::{Desk, rss};

#[test]
fn only_what_changed_is_fetched_and_given() {
    let mut desk = Desk::default();
    let server = file(&desk, &rss(&[("a", "1", "/a")]));
    assert_eq!(desk.collect(&server.url), 1);
    assert_eq!((desk.collect(&server.url), desk.given), (1, 0));
    assert!(server.requests()[1].header("if-none-match").starts_with("W/\""));
    *server.state() = rss(&[("b", "2", "/b"), ("a", "1", "/a")]);
    assert_eq!((desk.collect(&server.url), desk.given), (2, 1));
}

#[test]
fn validators_are_kept_only_with_their_items() {
    let mut desk = Desk { room: Some(0), ..Desk::default() };
    let server = file(&desk, &rss(&[("a", "1", "/a")]));
    desk.fails_with(&server.url, "the disk is full");
    desk.room = None;
    assert_eq!(desk.collect(&server.url), 1);
}

#[test]
fn an_edit_replaces_its_item_and_a_new_item_replaces_none() {
    type Items = &'static [(&'static str, &'static str, &'static str)];
    let cases: [(Items, Items, &[&str]); 8] = [
        (&[("atack", "1", "/a")], &[("attack", "2", "/a")], &["attack"]),
        (&[("atack", "1", "/a")], &[("attack", "1", "/a")], &["attack"]),
        (
            &[("Mail server flaw", "1", "/a")],
            &[("Firewall update", "2", "/a")],
            &["Firewall update", "Mail server flaw"],
        ),
        (&[("Fix for 7.2", "1", "/a")], &[("Fix for 7.4", "2", "/a")], &["Fix for 7.2", "Fix for 7.4"]),
        (&[("moved", "1", "/a")], &[("moved", "1", "/b")], &["moved"]),
        (&[("old", "same", "/a")], &[("new", "same", "/b")], &["new", "old"]),
        (&[("old", "1", "/a")], &[("new", "2", "/a"), ("old", "1", "/a")], &["new", "old"]),
        (&[("old", "1", "/a")], &[("new", "2", "/a"), ("old", "1", "/b")], &["new", "old"]),
    ];
    for (before, after, titles) in cases {
        let mut desk = Desk::default();
        let server = file(&desk, &rss(before));
        desk.collect(&server.url);
        *server.state() = rss(after);
        desk.collect(&server.url);
        assert_eq!(desk.titles(), titles, "{after:?}");
    }
}

#[test]
fn a_link_that_is_used_again_replaces_no_item_that_has_left() {
    let item = |guid: &str, day, text| {
        let fields = format!("<title>Update</title><link>/latest</link><pubDate>2026-01-0{day}</pubDate>");
        format!("<rss><channel><item>{fields}{guid}<description>{text}</description></item></channel></rss>")
    };
    for [first, second] in [["<guid>1</guid>", "<guid>2</guid>"], ["", ""]] {
        for between in [item(first, 1, "Gate is fixed."), rss(&[])] {
            let mut desk = Desk::default();
            let server = file(&desk, "");
            for feed in [item(first, 1, "Gate is fixed."), between, item(second, 2, "Door is fixed.")] {
                *server.state() = feed;
                desk.collect(&server.url);
            }
            assert_eq!(desk.documents.len(), 2);
        }
    }
}

#[test]
fn a_broken_feed_never_looks_like_a_quiet_day() {
    for (body, words) in [
        ("<!DOCTYPE html><html><title>Just a moment</title></html>", "a web page"),
        ("Service unavailable", "plain text"),
        ("", "empty"),
        (r#"{"error": "no access", "message": "Sign in"}"#, "no feed"),
        ("<rss><channel><item><title>cu", "cut off"),
    ] {
        let mut desk = Desk::default();
        let server = file(&desk, body);
        desk.fails_with(&server.url, words);
        desk.fails_with(&server.url, words);
        assert!(desk.documents.is_empty());
    }
}

#[test]
fn the_servers_charset_outranks_the_prolog() {
    let mut desk = Desk::default();
    let feed = format!("<?xml version='1.0' encoding='UTF-8'?>{}", rss(&[("Clé", "1", "/a")]));
    let server = Server::new(&desk, feed, |feed, _, _| {
        let latin1: Vec<u8> = feed.chars().map(|c| c as u8).collect();
        status(200).body(latin1).header("Content-Type", "text/xml; charset=\"ISO-8859-1\"")
    });
    desk.collect(&server.url);
    assert_eq!(desk.titles(), ["Clé"]);
}

#[test]
fn articles_come_once_and_only_from_the_feeds_own_site() {
    let mut desk = Desk::default();
    desk.options.full_text = true;
    let other = file(&desk, "not for feeds");
    let (other_port, other_name) = (other.url.clone(), other.url.replace("127.0.0.1", "localhost"));
    let items = [
        ("own", "1", "/own"),
        ("gone", "2", "/gone"),
        ("deep", "3", "/deep"),
        ("moved", "4", "/moved"),
        ("name", "5", &other_name),
        ("port", "6", &other_port),
    ];
    let server = Server::new(&desk, rss(&items), move |feed, request, _| match request.url.path() {
        "/" => ok(feed),
        "/own" => {
            let paragraph =
                "<p>The flaw lies in the parser, and anyone can reach it from outside.</p>".repeat(12);
            ok(format!("<html><nav><a href='/'>Home</a></nav><article>{paragraph}</article></html>"))
        }
        "/deep" => ok("<div>".repeat(1000)),
        "/moved" => status(302).header("Location", &other_name),
        _ => status(404),
    });
    assert_eq!(desk.collect(&server.url), 6);
    let item = |title| desk.documents.values().find(|item| item.title == title).unwrap();
    assert!(item("own").text.starts_with("own\nThe flaw lies") && !item("own").text.contains("Home"));
    for (title, reason) in [
        ("gone", "404"),
        ("deep", "too deep"),
        ("moved", "own site"),
        ("name", "own site"),
        ("port", "private network"),
    ] {
        assert!(item(title).text == title && item(title).unread[0].contains(reason), "{:?}", item(title));
    }
    assert!(other.requests().is_empty());

    let before = server.requests().len();
    desk.collect(&server.url);
    assert_eq!((desk.given, server.requests().len()), (0, before + 1));
}

#[test]
fn a_feed_that_has_turned_over_whole_says_that_items_may_be_missing() {
    let listing = |first: usize| {
        let names: Vec<String> = (first..first + 6).map(|number| format!("/{number}")).collect();
        rss(&names.iter().map(|name| (&**name, &**name, &**name)).collect::<Vec<_>>())
    };
    let mut desk = Desk::default();
    let server = file(&desk, "");
    for (first, warnings) in [(0, 0), (5, 0), (20, 1)] {
        *server.state() = listing(first);
        desk.collect(&server.url);
        assert_eq!(desk.problems.len(), warnings, "{:?}", desk.problems);
    }
    assert!(desk.problems[0].contains("may have been missed"));
}
