//! Every relative link in every page leads to a file, and to a heading of it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::pages::{self, prose, root};

fn targets(page: &str) -> Vec<String> {
    let text = prose(page).collect::<Vec<_>>().join("\n");
    let outside_code: String = text.split("\n\n").flat_map(|block| block.split('`').step_by(2)).collect();
    let targets = outside_code.split("](").skip(1).filter_map(|rest| rest.split([')', ' ']).next());
    // The others have a scheme, or are a template's placeholder.
    targets.filter(|target| !target.contains([':', '{'])).map(str::to_owned).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> HashSet<String> {
    let mut repeats = HashMap::new();
    let headings = prose(page).filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        let name = words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "");
        match *repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0) {
            0 => name,
            count => format!("{name}-{count}"),
        }
    };
    headings.map(anchor).collect()
}

fn resolves(page: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let shown = if path.is_dir() { path.join("README.md") } else { path.clone() };
    path.exists() && (anchor.is_empty() || anchors(&pages::read(shown)).contains(anchor))
}

#[test]
fn every_link_resolves() {
    let mut broken = Vec::new();
    for page in pages::files(root(), "md") {
        let targets = targets(&pages::read(&page)).into_iter().filter(|target| !resolves(&page, target));
        broken.extend(targets.map(|target| format!("{}: {target}", page.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let linked: HashSet<_> = targets(&pages::read("README.md")).iter().map(|it| root().join(it)).collect();
    let mut missing = pages::files(&root().join("docs"), "md");
    missing.retain(|page| !linked.contains(page));
    assert!(missing.is_empty(), "add these to the README's table of pages: {missing:#?}");
}

#[test]
fn a_wrong_file_or_heading_is_noticed() {
    let readme = root().join("README.md");
    let page =
        "[a](#limits) [b](#no-such) `[c](code.md)` [`d`](docs/no-such.md \"T\") [e](https://example.org)";
    let found: Vec<_> = targets(page).iter().map(|target| resolves(&readme, target)).collect();
    assert_eq!(found, [true, false, false]);
}
