//! The one place that decides whether a document is a forum or social post.

use url::Url;

use crate::{Document, Kind};

/// Sites whose pages anyone may write.
const SITES: [&str; 11] = [
    "reddit.com",
    "news.ycombinator.com",
    "lobste.rs",
    "stackexchange.com",
    "stackoverflow.com",
    "serverfault.com",
    "superuser.com",
    "twitter.com",
    "x.com",
    "bsky.app",
    "t.me",
];
/// How the host or the path of any site's forum starts.
const HOST_STARTS: [&str; 4] = ["forum.", "forums.", "community.", "discuss."];
const PATH_STARTS: [&str; 3] = ["/@", "/forum/", "/forums/"];

impl Document {
    /// Whether anyone could have written it. A post that came in a feed or a table shows that by its address.
    pub fn is_post(&self) -> bool {
        match self.kind {
            Kind::Post => true,
            _ if self.advisory.is_some() => false,
            _ => self.url.as_deref().is_some_and(is_forum_address),
        }
    }
}

/// Whether an address leads to a forum or a social network.
pub fn is_forum_address(address: &str) -> bool {
    let Ok(url) = Url::parse(address) else { return false };
    let host = url.host_str().unwrap_or_default();
    let is_on =
        |site: &&str| host.strip_suffix(site).is_some_and(|front| front.is_empty() || front.ends_with('.'));
    SITES.iter().any(is_on)
        || HOST_STARTS.iter().any(|start| host.starts_with(start))
        || PATH_STARTS.iter().any(|start| url.path().starts_with(start))
}
