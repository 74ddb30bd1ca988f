use std::fs;

use sources::{Listing, STARTER, Source};

use crate::{Desk, rss};

#[test]
fn a_folder_gives_each_file_again_only_when_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (mut desk, address) = (Desk::default(), folder.path().to_str().unwrap());
    let write = |name: &str, content: &str| fs::write(folder.path().join(name), content).unwrap();
    let rows: String = (0..1200).map(|at| format!("{{\"text\": \"row {at}\"}}\n")).collect();
    write("a.txt", "Note");
    write("b.jsonl", &rows);
    write("c.pdf", "%PDF-1.7");
    write("d.rss", &rss(&[("atack", "1", "https://news.example/a")]));
    assert_eq!(desk.collect_despite_stops(address), 1202);
    assert!(desk.problems[0].contains("c.pdf: not valid PDF"));
    assert_eq!((desk.collect(address), desk.given), (1202, 0));

    write("a.txt", "Longer note");
    write("d.rss", &rss(&[("attack", "2", "https://news.example/a")]));
    assert_eq!((desk.collect(address), desk.given), (1202, 2));
    assert_eq!(desk.titles()[1200..], ["Longer note", "attack"]);
}

#[test]
fn a_file_that_is_missing_or_unusable_fails_its_source() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.jsonl");
    let mut desk = Desk::default();
    desk.fails_with(file.to_str().unwrap(), "cannot be read");
    fs::write(&file, "{\"label\": 1}\n").unwrap();
    desk.fails_with(file.to_str().unwrap(), "line 1: the row has no `text`");
    desk.fails_with(folder.path().to_str().unwrap(), "line 1: the row has no `text`");
    desk.cursor = Some(r#"{"version": 9}"#.into());
    desk.fails_with(file.to_str().unwrap(), "version 9, not 1");
}

#[test]
fn an_opml_file_gives_its_feeds_and_never_a_local_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("export.xml");
    let expand = |outlines: &str| {
        fs::write(
            &file,
            format!(
                "<?xml version='1.0'?><opml><body><outline text='R & D'>{outlines}</outline></body></opml>"
            ),
        )
        .unwrap();
        let listing = Listing::read(file.to_str().unwrap()).map_err(|error| error.to_string())?;
        let feeds = listing.sources.iter().map(|source| format!("{} {}", source.name(), source.address()));
        Ok::<_, String>(feeds.chain(listing.problems).collect::<Vec<_>>())
    };
    let feeds = "<outline text='A &amp; Co' xmlUrl='https://a.example/?a=1&amp;b=2'/><outline title='b.example/?a=1' xmlurl='feed://b.example/?a=1&b=2'/>";
    assert_eq!(
        expand(&feeds.repeat(2)).unwrap(),
        ["A & Co https://a.example/?a=1&b=2", "b.example http://b.example/?a=1&b=2"]
    );
    let mixed = expand(&format!("<outline xmlUrl='notes.txt'/>{feeds}")).unwrap();
    assert!(mixed.len() == 3 && mixed[2].contains("feed 1: its xmlUrl is not"), "{mixed:?}");
    assert!(expand("<outline xmlUrl='notes.txt'/>").unwrap_err().contains("feed 1: its xmlUrl is not"));
    assert!(expand("").unwrap_err().contains("no outline"));
}

#[test]
fn an_address_is_understood_or_its_form_is_given() {
    for starter in STARTER {
        assert!(!starter.address.parse::<Source>().unwrap().is_local(), "{}", starter.name);
    }
    let name = |address: &str| address.parse::<Source>().unwrap().name();
    assert_eq!(name("https://a.example/f/swordfish/p.xml?channel=1"), "a.example");
    assert_eq!(name("csaf:a.example"), "csaf:a.example");
    assert_eq!(name("nvd@https://user:hush@mirror.example/hush"), "nvd@mirror.example");
    for (address, words) in [
        ("osv", "osv:ECOSYSTEM"),
        ("mastodon:cve", "mastodon:TAG@https://SERVER"),
        ("ftp://a.example/feed", "http or https"),
        (
            "news.example/hush/feed",
            "news.example: no such file or folder; a feed's address starts with https://",
        ),
        ("ann:hush@news.example/hush", "news.example: no such"),
        ("osv:https://a.example/hush", "osv:NAME@URL"),
    ] {
        let message = Listing::read(address).err().unwrap().to_string();
        assert!(message.contains(words) && !message.contains("hush"), "{message}");
    }
}

#[test]
fn rows_that_share_only_their_text_are_all_kept() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.csv");
    let rows = "A,See link,\nB,See link,\nB,See link,https://a.example/1\n";
    fs::write(&file, format!("title,text,url\n{rows}{rows}")).unwrap();
    assert_eq!(Desk::default().collect(file.to_str().unwrap()), 3);
}
