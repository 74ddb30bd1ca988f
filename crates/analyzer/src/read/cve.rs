//! CVE ids in text.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

// Word processors and publishers turn the hyphens into other dashes.
static CVE_ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^A-Za-z0-9])[Cc][Vv][Ee][-‐‑‒–—−_ ]((?:19|20)[0-9]{2})[-‐‑‒–—−_]([0-9]{4,19})")
        .expect("the pattern is valid")
});

/// The CVE ids in a text, in their standard spelling, each once, in order of first appearance.
pub fn cve_ids(text: &str) -> Vec<String> {
    let mut seen = HashSet::default();
    find_cves(text).map(|(id, _)| id).filter(|id| seen.insert(id.clone())).collect()
}

/// Each CVE id in a text, in its standard spelling, with the bytes of its year.
pub(crate) fn find_cves(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    CVE_ID
        .captures_iter(text)
        .filter_map(|found| Some((format!("CVE-{}-{}", &found[1], &found[2]), found.get(1)?.range())))
}
