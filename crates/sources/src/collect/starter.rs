//! The sources that a new desk starts with.

/// A source that needs no key.
#[derive(Clone, Copy, Debug)]
pub struct Starter {
    /// What to call it.
    pub name: &'static str,
    /// Parses as a [`Source`](crate::Source).
    pub address: &'static str,
    /// Whether it is edited, and all about security.
    pub security: bool,
    /// Whether its feed gives only summaries, so that the articles are to be fetched.
    pub full_text: bool,
}

const fn security(name: &'static str, address: &'static str) -> Starter {
    Starter { name, address, security: true, full_text: false }
}

const fn summaries(name: &'static str, address: &'static str) -> Starter {
    Starter { full_text: true, ..security(name, address) }
}

const fn mixed(name: &'static str, address: &'static str) -> Starter {
    Starter { security: false, ..security(name, address) }
}

/// Records, vendors' bulletins, national CERTs, security outlets, and the general news that a filter is for.
pub const STARTER: &[Starter] = &[
    security("kev", "kev"),
    security("nvd", "nvd"),
    security("epss", "epss"),
    security("Chrome", "https://feeds.feedburner.com/GoogleChromeReleases"),
    summaries(
        "Cisco",
        "https://sec.cloudapps.cisco.com/security/center/psirtrss20/CiscoSecurityAdvisory.xml",
    ),
    security("Debian", "https://www.debian.org/security/dsa-long"),
    summaries("Fortinet", "https://filestore.fortinet.com/fortiguard/rss/ir.xml"),
    security("GitLab", "https://docs.gitlab.com/releases/patch-releases.xml"),
    summaries("Ivanti", "https://www.ivanti.com/blog/topics/security-advisory/rss"),
    summaries("Jenkins", "https://www.jenkins.io/security/advisories/rss.xml"),
    summaries("Palo Alto Networks", "https://security.paloaltonetworks.com/rss.xml"),
    summaries("Ubuntu", "https://ubuntu.com/security/notices/rss.xml"),
    security("Veeam", "https://www.veeam.com/services/open/kb/security-feed"),
    security("CISA", "https://www.cisa.gov/cybersecurity-advisories/all.xml"),
    security("CERT/CC", "https://www.kb.cert.org/vulfeed/"),
    summaries("CERT-EU", "https://cert.europa.eu/publications/security-advisories-rss"),
    security(
        "Canadian Cyber Centre",
        "https://www.cyber.gc.ca/api/cccs/rss/v1/get?feed=alerts_advisories&lang=en",
    ),
    summaries("JPCERT/CC", "https://www.jpcert.or.jp/english/rss/jpcert-en.rdf"),
    summaries("NCSC UK", "https://www.ncsc.gov.uk/api/1/services/v1/all-rss-feed.xml"),
    summaries("BleepingComputer", "https://www.bleepingcomputer.com/feed/"),
    security("Microsoft Security", "https://www.microsoft.com/en-us/security/blog/feed/"),
    security("SANS Internet Storm Center", "https://isc.sans.edu/rssfeed_full.xml"),
    summaries("SecurityWeek", "https://www.securityweek.com/feed/"),
    mixed("Slashdot", "https://rss.slashdot.org/Slashdot/slashdotMain"),
    mixed("hackernews:stories", "hackernews:stories"),
    mixed("stackexchange:security", "stackexchange:security"),
];
