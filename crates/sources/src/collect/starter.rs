//! The sources that a new desk starts with.

/// A source that needs no key.
#[derive(Clone, Copy, Debug)]
pub struct Starter {
    /// Parses as a [`Source`](crate::Source).
    pub address: &'static str,
    /// Whether it is edited, and all about security.
    pub security: bool,
}

const fn security(address: &'static str) -> Starter {
    Starter { address, security: true }
}

const fn mixed(address: &'static str) -> Starter {
    Starter { address, security: false }
}

/// Advisories, security outlets, and the general news and forums that a filter is for.
pub const STARTER: &[Starter] = &[
    security("kev"),
    security("nvd"),
    security("epss"),
    security("https://www.cisa.gov/cybersecurity-advisories/all.xml"),
    security("https://www.debian.org/security/dsa-long"),
    security("https://www.bleepingcomputer.com/feed/"),
    security("https://www.securityweek.com/feed/"),
    security("https://www.microsoft.com/en-us/security/blog/feed/"),
    security("https://isc.sans.edu/rssfeed_full.xml"),
    mixed("https://rss.slashdot.org/Slashdot/slashdotMain"),
    mixed("hackernews:stories"),
    mixed("stackexchange:security"),
];
