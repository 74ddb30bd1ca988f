//! Naming, changing and removing sources.

use std::fs;

use crate::common::Sandbox;
use crate::support::{Server, TestDesk, feed};

const TOKEN: &str = "Zq8Xk2Lm9Pv4Rt7Wabc";

#[track_caller]
fn message(desk: &TestDesk, command: &str) -> String {
    desk.run(&Vec::from_iter(command.split(' '))).exits(0).stderr
}

#[test]
fn no_part_of_a_path_reaches_a_name_a_message_or_the_database() {
    let (desk, server) = (TestDesk::new(), Server::new(200, &feed(&[("Printer worm", "")])));
    let added = message(&desk, &format!("source add http://{}/f/{TOKEN}/p.xml", server.address));
    desk.ok("collect");
    server.answer(404, "");
    let failed = desk.run(&["collect"]).exits(2);
    let shown =
        [added, failed.stdout, failed.stderr, desk.text("brief"), desk.text("source list"), desk.database()];
    assert!(!shown.concat().contains(TOKEN));
}

#[test]
fn the_first_releases_names_lose_their_paths_and_keep_their_documents() {
    let (sandbox, name) = (Sandbox::new(), format!("https://news.example/f/{TOKEN}/p.xml"));
    let first = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/first/home/desk.sqlite");
    let database = sandbox.write("home/desk.sqlite", fs::read(first).unwrap());
    sandbox.write("home/sources.toml", format!("[[source]]\nname = '{name}'\naddress = '{name}'"));
    let rename = format!(
        "UPDATE sources SET name = '{name}', problem = '{name}: answered 404', failures = 1;
         UPDATE stories SET card = replace(card, '\"news\"', '\"{name}\"');
         INSERT INTO sources (name) VALUES ('https://news.example/removed/{TOKEN}')"
    );
    rusqlite::Connection::open(&database).unwrap().execute_batch(&rename).unwrap();

    let sources = sandbox.run(&["source", "list"]).results();
    assert!(sources[0]["name"] == "news.example" && sources[0]["documents"] == 12, "{sources:?}");
    assert!(!String::from_utf8_lossy(&fs::read(database).unwrap()).contains(TOKEN));
    assert_eq!(sandbox.run(&["brief"]).results()[0]["sources"][0], "news.example");
    sandbox.run(&["source", "set", &name, "--paused"]).exits(0);
}

#[test]
fn a_source_keeps_its_documents_under_a_new_name_and_address() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Printer worm", "")]));
    desk.write("b.rss", feed(&[("Printer worm", ""), ("Gang leaks files", "")]));
    let said = message(&desk, "source set a.rss --name news --address b.rss --label security");
    assert!(
        ["new name of a.rss", "new address", "labelled security"].iter().all(|it| said.contains(it)),
        "{said}"
    );
    assert_eq!(desk.column("collect", "new"), [1]);
    assert!(desk.column("brief", "sources").iter().all(|sources| sources[0] == "news"));
    assert!(message(&desk, "source set news --label security").contains("Nothing changed"));

    desk.ok("source add a.rss --name other");
    desk.run(&["source", "set", "other", "--name", "news"]).fails_with("taken");
    desk.run(&["source", "set", "other", "--address", "b.rss"]).fails_with("news has that address");
}

#[test]
fn a_removed_source_leaves_its_documents_to_its_address_and_not_to_its_name() {
    let desk = TestDesk::new();
    desk.write("own.rss", feed(&[("Payroll breach", "")]));
    desk.ok("source add own.rss --name news --private");
    desk.ok("collect");
    assert!(message(&desk, "source remove news").contains("Removed news"));

    desk.write("b.rss", feed(&[("Printer worm", "")]));
    desk.ok("source add b.rss --name news");
    desk.ok("collect");
    assert_eq!(desk.column("brief", "title"), ["Printer worm"]);
    assert_eq!(desk.column("search payroll", "source"), ["news (removed)"]);

    desk.ok("source add own.rss --name own");
    assert_eq!(desk.column("collect own", "new"), [0]);
    assert_eq!(desk.column("source list", "documents"), [1, 1]);
}

#[test]
fn adding_a_source_again_tells_its_state_and_can_make_it_private() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Printer worm", "")]));
    desk.ok("source set a.rss --paused");
    assert!(message(&desk, "source add a.rss --private").contains("It is paused. It is private."));
    assert!(desk.ok("brief").is_empty());
}

#[test]
fn an_opml_file_gives_its_titles_and_a_bad_entry_stops_no_other() {
    let desk = TestDesk::new();
    let feeds = "<outline title='Vendor news' xmlUrl='https://a.example/rss'/><outline xmlUrl='not an address'/>\
                 <outline text='Our CERT' xmlUrl='https://b.example/rss'/>";
    desk.write("feeds.opml", format!("<opml version='2.0'><body>{feeds}</body></opml>"));
    desk.run(&["source", "add", "feeds.opml"]).fails_with("feed 2");
    assert_eq!(desk.column("source list", "name"), ["Vendor news", "Our CERT"]);
}

#[test]
fn a_collection_under_a_clock_that_was_ahead_is_due_again_and_not_called_well() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Printer worm", "")]));
    desk.sql("UPDATE sources SET attempted = attempted + 30 * 86400, succeeded = succeeded + 30 * 86400");
    let brief = desk.text("brief --as text");
    assert!(brief.starts_with("WARNING") && brief.contains("clock"), "{brief}");
    assert_eq!(desk.ok("collect --due").len(), 1);
    assert!(desk.text("brief --as text").starts_with("All sources are well"));
}
