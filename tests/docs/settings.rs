//! docs/settings.md names every setting and every variable that the program reads.

use std::collections::BTreeSet;
use std::fs;

use crate::common::Sandbox;
use crate::pages::{self, root};

const PAGE: &str = "docs/settings.md";

fn new_desk() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--empty"]).exits(0);
    let settings = fs::read_to_string(sandbox.path("home/settings.toml")).unwrap();
    (sandbox, settings)
}

#[test]
fn the_page_shows_what_init_writes() {
    pages::assert_ends_with(PAGE, &format!("\n```toml\n{}```\n", new_desk().1));
}

/// The error for an unknown key lists the known ones.
#[test]
fn what_init_writes_has_every_key() {
    let (sandbox, written) = new_desk();
    let tables = written.lines().filter_map(|line| line.strip_prefix("# ")).filter(|it| it.starts_with('['));
    for table in tables.chain([""]) {
        sandbox.write("home/settings.toml", format!("{table}\nno_such_key = 1\n"));
        let error = sandbox.run(&["plan"]).fails_with("expected").stderr;
        for key in error.split_once("expected").unwrap().1.split('`').skip(1).step_by(2) {
            let is_shown = written.contains(&format!("{key} = ")) || written.contains(&format!("[{key}]"));
            assert!(is_shown, "crates/desk/src/settings.toml does not show `{key}`");
        }
    }
}

#[test]
fn the_page_names_every_variable() {
    let page = pages::read(PAGE);
    let mut missing = BTreeSet::new();
    for file in ["src", "crates"].iter().flat_map(|folder| pages::files(&root().join(folder), "rs")) {
        if file.strip_prefix(root()).unwrap().iter().any(|part| part == "tests") {
            continue;
        }
        let source = pages::read(file);
        for (start, _) in source.match_indices("THREATSIFT_") {
            let name = source[start..].split(|c: char| !c.is_ascii_uppercase() && c != '_').next().unwrap();
            if !page.contains(name) {
                missing.insert(name.to_owned());
            }
        }
    }
    assert!(missing.is_empty(), "add these to {PAGE}: {missing:?}");
}
