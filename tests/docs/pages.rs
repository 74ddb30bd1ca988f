//! The project's Markdown pages.

use std::fs;
use std::path::{Path, PathBuf};

/// What ends the written start of a page. The rest comes from the program.
const GENERATED: &str = "<!-- The rest is written by `UPDATE_DOCS=1 cargo test --test docs`. -->\n";

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    text.replace("\r\n", "\n")
}

/// The files under `folder` with this extension, without hidden ones and what a build leaves.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy();
        let is_built = ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| path.join(sign).exists());
        if name.starts_with('.') || name == "target" || is_built || path.is_symlink() {
            continue;
        }
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found
}

/// Asserts that the page is `wanted`. With `UPDATE_DOCS=1`, it is written instead.
pub fn assert_is(path: &str, wanted: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(root().join(path), wanted).unwrap();
    }
    let page = read(path);
    let difference = page.lines().zip(wanted.lines()).find(|(shown, wanted)| shown != wanted);
    assert!(page == wanted, "{path} is stale; run `UPDATE_DOCS=1 cargo test --test docs`\n{difference:#?}");
}

/// The same, for the generated part of a page.
pub fn assert_ends_with(path: &str, generated: &str) {
    let page = read(path);
    let (written, _) = page.split_once(GENERATED).expect("the page says where its generated part starts");
    assert_is(path, &format!("{written}{GENERATED}{generated}"));
}

/// The lines outside blocks of code.
pub fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence
    })
}
