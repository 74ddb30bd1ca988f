//! What a service or a device says of itself: its HTTP, FTP, SSH or SMTP banner, or its SNMP description.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::names::table;

/// One of Recog's patterns, which is compiled only for a text that starts as it does.
struct Banner {
    start: &'static str,
    pattern: &'static str,
    compiled: OnceLock<Option<Regex>>,
    version_group: usize,
    product: &'static str,
}

static BANNERS: LazyLock<Vec<Banner>> = LazyLock::new(|| {
    let banner = |[start, pattern, group, product]: [&'static str; 4]| Banner {
        start,
        pattern,
        compiled: OnceLock::new(),
        version_group: group.parse().expect("the group is a number"),
        product,
    };
    table::rows(table::unpack(include_bytes!("../../data/banners.txt.zst"))).map(banner).collect()
});

/// The product, as `vendor:product`, and the version that a known banner names.
pub(super) fn read(text: &str) -> Option<(&'static str, &str)> {
    let starts = |banner: &&Banner| {
        text.get(..banner.start.len()).is_some_and(|start| start.eq_ignore_ascii_case(banner.start))
    };
    BANNERS.iter().filter(starts).find_map(|banner| {
        // The patterns are written for Ruby, and a few are not valid here.
        let pattern = banner.compiled.get_or_init(|| Regex::new(banner.pattern).ok()).as_ref()?;
        Some((banner.product, pattern.captures(text)?.get(banner.version_group)?.as_str()))
    })
}
