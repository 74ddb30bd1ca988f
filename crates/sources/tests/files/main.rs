//! Files of every format, as documents.

mod feeds;
mod mail;
mod outlook;
mod records;
mod samples;
mod saved;
#[path = "../shared/mod.rs"]
mod shared;

use std::io::{Cursor, Write};

use proptest::prelude::*;
use sources::{Document, Kind};

use crate::shared::gzip;

#[track_caller]
fn documents(name: &str, bytes: impl Into<Vec<u8>>) -> Vec<Document> {
    sources::read_bytes(name, bytes.into()).collect::<Result<_, _>>().unwrap()
}

/// Each document's text, and each error's message.
fn texts(name: &str, bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let items = sources::read_bytes(name, bytes.into());
    items.map(|item| item.map_or_else(|error| error.to_string(), |document| document.text)).collect()
}

fn links(document: &Document) -> Vec<(&str, &str)> {
    document.links.iter().map(|link| (link.url.as_str(), link.text.as_str())).collect()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_text_file_is_one_document_however_it_was_saved() {
    let text = "# Café notes\n\nSubject: a <b>bold</b> claim";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        text.into(),
        format!("{text}\n").replace('\n', " \r\n").into(),
        format!("\u{feff}{text}").into(),
        utf16,
        gzip(text.as_bytes()),
    ] {
        let [document] = &documents("notes.md", bytes)[..] else { panic!("not one document") };
        assert_eq!((&*document.title, &*document.text, document.kind), ("Café notes", text, Kind::Text));
    }
    assert!(documents("a.txt", b"Caf\xe9")[0].unread[0].contains("not UTF-8"));
}

#[test]
fn front_matter_gives_the_title() {
    for text in
        ["---\ndate: 2026-01-02\ntitle: 'Gate: a fix'\n---\nBody", "+++\ntitle = \"Gate: a fix\"\n+++\nBody"]
    {
        assert_eq!(documents("a.md", text)[0].title, "Gate: a fix");
    }
}

#[test]
fn of_an_endless_text_only_the_start_is_read() {
    let document = &documents("a.txt", vec![b'a'; sources::MAX_TEXT_BYTES + 1])[0];
    assert!(
        document.incomplete
            && document.text.len() == 1 << 20
            && document.unread[0].contains("after the first 1 MB")
    );
}

#[test]
fn a_page_gives_what_a_reader_sees_and_every_way_out_of_it() {
    let page = r##"<!DOCTYPE html><html><head><meta charset="windows-1252"><title>Sign&nbsp;in</title>
        <base href="https://shop.example/a/"><style>p { color: red }</style>
        <meta http-equiv="refresh" content="5; URL='https://refresh.example/'">
        <script>if (1 < 2) window.location.href = "https://script.example/x";</script></head>
        <body><h1>Pay<b>ment</b> due</h1><table><tr><td>1</td><td>&euro;2</td></table>
        <a href="b?x=1&amp;y=2">our   <i>bank</i></a> <a href="#top">top</a> <a href="mailto:a@b.example">mail</a>
        <form action="//form.example/post"></form><!-- <a href="https://comment.example"> --><pre>a
b</pre>"##;
    let document = &documents("page", page)[0];
    assert_eq!(document.text, "Sign in\n# Payment due\n1\t€2\nour bank top mail\na\nb");
    let expected = [
        ("https://refresh.example/", ""),
        ("https://script.example/x", ""),
        ("https://shop.example/a/b?x=1&y=2", "our bank"),
        ("https://form.example/post", ""),
    ];
    assert_eq!(links(document), expected);
}

#[test]
fn deep_nesting_is_read_and_a_flood_of_attributes_is_named() {
    assert_eq!(texts("a.html", "<div>".repeat(20_000) + "deep"), ["deep"]);
    let flood = &documents("a.html", format!("<p>seen</p><a {}>", "a ".repeat(40_000)))[0];
    assert_eq!(
        (&*flood.text, &*flood.unread[0]),
        ("seen", "the HTML after an oversized tag or too many links")
    );
}

#[test]
fn each_row_of_a_table_is_a_document() {
    let rows = documents("posts.csv", "ID;Title;Text;Date\n7;Hi;\"a\nb\";2026-02-03\n8;;c;\n");
    let seen: Vec<_> = rows.iter().map(|row| (&*row.id, &*row.title, &*row.text)).collect();
    assert_eq!(seen, [("7", "Hi", "Hi\na\nb"), ("8", "", "c")]);
    assert_eq!(rows[0].published, "2026-02-03T00:00:00Z".parse().ok());
    assert_eq!(Document::row("Hi", "Hi all").text, "Hi all");
    assert_eq!(texts("piped", "text,label\none,a\ntwo,b\n"), ["one", "two"]);
}

#[test]
fn what_cannot_be_read_gets_a_message_that_names_the_cause() {
    let cases: [(&str, Vec<u8>, &str); 12] = [
        ("a.txt", " \n".into(), "a.txt: the file is empty"),
        ("a.csv", "id\n1\n".into(), "no column is named `text`"),
        ("a.json", "// exported\n{}".into(), "not valid JSON"),
        ("a", "%PDF-1.7\n".into(), "not valid PDF"),
        ("a.txt", (0..=255).cycle().take(4000).collect(), "binary data"),
        ("a.msg", b"\xd0\xcf\x11\xe0\xa1".into(), "not valid as an Outlook or Office file"),
        ("a.pptx", zip(&[("[Content_Types].xml", b"<Types/>")]), "a presentation"),
        (
            "a.zip",
            zip(&[("b.zip", &zip(&[("c.txt", b"c")]))]),
            "a.zip/b.zip: this is an archive in an archive",
        ),
        ("a.xml", "<?xml version='1.0'?><opml></opml>".into(), "source add"),
        ("a.json", r#"{"bomFormat": "CycloneDX"}"#.into(), "give it as the inventory"),
        ("a.txt.gz", gzip(b"a text that is cut off")[..20].into(), "cannot be read"),
        ("a.html", vec![b'a'; 65 << 20], "larger than the limit of 64 MB"),
    ];
    for (name, bytes, words) in cases {
        let found = texts(name, bytes);
        assert!(found.len() == 1 && found[0].contains(words), "{words}: {found:?}");
    }
}

#[test]
fn a_folder_is_read_in_order_and_one_bad_file_does_not_stop_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("b")).unwrap();
    let archive = zip(&[("in.txt", b"third"), ("__MACOSX/._in.txt", b"\0\0\0\0")]);
    let files: [(&str, &[u8]); 5] = [
        ("c.zip", &archive),
        ("b/y.txt", b"second"),
        ("b/x.pdf", b"%PDF-"),
        ("a.txt", b"first"),
        (".hidden", b"no"),
    ];
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let items: Vec<_> = sources::read_file(folder.path()).collect();
    let read: Vec<_> =
        items.iter().map(|item| item.as_ref().map_or("error", |document| &document.text)).collect();
    assert_eq!(read, ["first", "error", "second", "third"]);
    assert!(items[1].as_ref().unwrap_err().place.ends_with("x.pdf"));
    assert!(items[3].as_ref().unwrap().origin.ends_with("c.zip/in.txt"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_binary_file_never_crashes_its_reader(sample in 0..4_usize, at: usize, patch: [u8; 3]) {
        let makers = [outlook::msg, outlook::winmail, || saved::pdf(saved::WORDS, "", b"0"), || saved::docx("<w:p/>", &[])];
        let mut bytes = makers[sample]();
        let at = at % (bytes.len() - patch.len());
        bytes[at..][..patch.len()].copy_from_slice(&patch);
        for item in sources::read_bytes("a", bytes) {
            prop_assert!(!item.is_err_and(|error| matches!(error.problem, sources::Problem::Crashed)));
        }
    }

    #[test]
    fn a_damaged_file_never_stops_the_reader(sample in 0..4_usize, at in 0..2000_usize, cut in 0..40_usize, patch in "[<>&\"{}:\n é]{0,3}") {
        let mut bytes = [feeds::RSS, feeds::ATOM, mail::LURE, records::KEV][sample].as_bytes().to_vec();
        let at = at % bytes.len();
        bytes.splice(at..bytes.len().min(at + cut), patch.bytes());
        for item in sources::read_bytes("a", bytes) {
            prop_assert!(!item.is_err_and(|error| matches!(error.problem, sources::Problem::Crashed)));
        }
    }
}
