//! Real files from outside the project, where `../shared` holds them.

use std::fs;
use std::path::{Path, PathBuf};

use sources::Document;

use crate::shared::shared;

fn files(folder: &str) -> Vec<PathBuf> {
    let found = shared(folder).into_iter().map(|folder| fs::read_dir(folder).unwrap());
    found.flatten().map(|entry| entry.unwrap().path()).collect()
}

fn read(path: &Path) -> Vec<Document> {
    let documents: Vec<Document> = sources::read_file(path).collect::<Result<_, _>>().unwrap();
    assert!(!documents.is_empty(), "{path:?}");
    for document in &documents {
        assert!(!document.id.is_empty() && document.text.starts_with(&document.title), "{document:?}");
        assert!(!document.text.contains("<p>") && !document.title.contains("&#"), "{document:?}");
    }
    documents
}

#[test]
fn every_item_of_a_real_feed_is_read() {
    for path in files("formats/feeds").into_iter().chain(files("cases/feeds")) {
        let xml = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let items = read(&path);
        assert_eq!(items.len(), xml.matches("</item>").count() + xml.matches("</entry>").count(), "{path:?}");
        let undated = items.iter().filter(|item| item.published.is_none()).count();
        assert_eq!(undated, xml.matches("sometime last week").count(), "{path:?}");
        assert!(items.iter().all(|item| item.url.is_some() && !item.title.contains('\u{fffd}')), "{path:?}");
    }
}

#[test]
fn real_advisories_and_posts_are_read() {
    for (folders, are_advisories) in [
        (["nvd", "cve5", "osv", "csaf", "kev"], true),
        (["reddit", "pushshift", "hackernews", "stackexchange", "mastodon"], false),
    ] {
        for path in folders.iter().flat_map(|folder| files(&format!("formats/{folder}"))) {
            for document in read(&path) {
                assert_eq!(document.advisory.is_some(), are_advisories, "{path:?}");
                assert!(are_advisories || document.published.is_some(), "{document:?}");
            }
        }
    }
}

#[test]
fn real_inventories_are_refused_with_the_way_to_use_them() {
    for path in files("formats/sbom") {
        let error = sources::read_file(&path).next().unwrap().unwrap_err();
        assert!(error.to_string().ends_with("give it as the inventory"), "{error}");
    }
}
