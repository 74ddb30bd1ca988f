//! The address of a source.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use url::Url;

use super::{address, nvd};
use crate::content::one_line;
use crate::http::{host, parse_url};
use crate::{Error, Problem, Result};

const KEV: &str = "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json";
const KEV_MIRROR: &str =
    "https://raw.githubusercontent.com/cisagov/kev-data/develop/known_exploited_vulnerabilities.json";
const EPSS: &str = "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz";
const OSV: &str = "https://osv-vulnerabilities.storage.googleapis.com";
const HACKER_NEWS: &str = "https://hn.algolia.com/api/v1";
const STACK_EXCHANGE: &str = "https://api.stackexchange.com/2.3";
const REDDIT: &str = "https://oauth.reddit.com";
const MAX_TITLE_CHARS: usize = 80;

/// A feed, a service, a file or a folder.
///
/// ```
/// let source: sources::Source = "https://user:secret@news.example/feed.xml".parse()?;
/// assert_eq!(source.name(), "news.example");
/// assert_eq!("osv:PyPI".parse::<sources::Source>()?.name(), "osv:PyPI");
/// # Ok::<(), sources::Error>(())
/// ```
#[derive(Clone)]
pub struct Source {
    address: String,
    name: String,
    pub(super) service: Service,
}

#[derive(Clone)]
pub(super) enum Service {
    Files(PathBuf),
    /// A feed, or any one file on the web.
    Web(Url),
    /// The catalogue, and then its mirrors.
    Kev(Vec<Url>),
    /// A provider's site, its metadata, or one of its lists.
    Csaf(Url),
    Nvd(Url),
    Epss(Url),
    /// The folder of one ecosystem.
    Osv(Url),
    HackerNews {
        api: Url,
        with_comments: bool,
    },
    StackExchange {
        api: Url,
        site: String,
    },
    Reddit {
        api: Url,
        subreddit: String,
    },
    Mastodon {
        server: Url,
        tag: String,
    },
}

impl Source {
    /// The same source under `title`, unless a feed reader made that title from the address.
    pub(super) fn titled(self, title: &str) -> Self {
        let name: String = one_line(title).chars().take(MAX_TITLE_CHARS).collect();
        let is_address = name.contains("://")
            || self.url().and_then(Url::host_str).is_some_and(|host| name.contains(host));
        if name.is_empty() || is_address { self } else { Self { name, ..self } }
    }

    /// The text that parses to this source again. It may hold a secret.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// A name for messages and records, with nothing of an address but its host: any other part may be a secret.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    /// Whether it is a file or a folder.
    pub fn is_local(&self) -> bool {
        matches!(self.service, Service::Files(_))
    }

    /// What the service asks every program that uses it to show.
    pub fn notice(&self) -> Option<&'static str> {
        matches!(self.service, Service::Nvd(_))
            .then_some("This product uses data from the NVD API but is not endorsed or certified by the NVD.")
    }

    pub(super) fn url(&self) -> Option<&Url> {
        use Service::*;
        match &self.service {
            Files(_) => None,
            Kev(urls) => urls.first(),
            Web(url) | Csaf(url) | Nvd(url) | Epss(url) | Osv(url) | Mastodon { server: url, .. } => {
                Some(url)
            }
            HackerNews { api, .. } | StackExchange { api, .. } | Reddit { api, .. } => Some(api),
        }
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (label, server) = text.split_once('@').unwrap_or((text, ""));
        let (kind, topic) = label.split_once(':').unwrap_or((label, ""));
        let at_source = |problem: Problem| problem.at("the source");
        let (name, service) = if topic.starts_with("//") && kind != "file" {
            let url = parse_url(text).map_err(at_source)?;
            (host(&url).to_owned(), service_at(url))
        } else if let Some(service) = named_service(&kind.to_lowercase(), topic, server).map_err(at_source)? {
            let mirror =
                parse_url(server.split('|').next().unwrap_or_default()).map(|url| format!("@{}", host(&url)));
            (format!("{label}{}", mirror.unwrap_or_default()), service)
        } else {
            let path = Url::parse(text)
                .ok()
                .filter(|url| url.scheme() == "file")
                .and_then(|url| url.to_file_path().ok());
            let path = std::path::absolute(path.as_deref().unwrap_or(Path::new(text)));
            let path = path.map_err(|error| at_source(Problem::io(error)))?;
            let name = path.display().to_string();
            return Ok(Self { address: name.clone(), name, service: Service::Files(path) });
        };
        Ok(Self { address: text.to_owned(), name, service })
    }
}

/// The service of `KIND[:TOPIC][@SERVER]`; `None` when `kind` names none.
fn named_service(kind: &str, topic: &str, server: &str) -> Result<Option<Service>, Problem> {
    let url = |usual| parse_url(if server.is_empty() { usual } else { server });
    let usage = |form: &str| Err(Problem::Setting(format!("write it as {form}")));
    Ok(Some(match (kind, topic) {
        ("nvd", "") => Service::Nvd(url(nvd::API)?),
        ("kev", "") => {
            let addresses =
                if server.is_empty() { vec![KEV, KEV_MIRROR] } else { server.split('|').collect() };
            Service::Kev(addresses.into_iter().map(parse_url).collect::<Result<_, _>>()?)
        }
        ("csaf", "") if !server.is_empty() => Service::Csaf(url("")?),
        ("csaf", _) if server.is_empty() && url::Host::parse(topic).is_ok() => {
            Service::Csaf(parse_url(&format!("https://{topic}"))?)
        }
        ("csaf", _) => return usage("csaf:DOMAIN, such as csaf:www.cisco.com, or csaf@URL"),
        ("epss", "") => Service::Epss(url(EPSS)?),
        ("nvd" | "kev" | "epss", _) => return usage(&format!("{kind}, or {kind}@URL for a mirror")),
        ("osv" | "stackexchange" | "reddit" | "mastodon", _) if topic.contains("://") => {
            return usage(&format!("{kind}:NAME@URL"));
        }
        ("osv", "") => return usage("osv:ECOSYSTEM, such as osv:PyPI"),
        ("osv", _) => Service::Osv(address(&url(OSV)?, &[topic], &[])),
        ("hackernews", "" | "stories") => {
            Service::HackerNews { api: url(HACKER_NEWS)?, with_comments: topic.is_empty() }
        }
        ("hackernews", _) => return usage("hackernews, or hackernews:stories for no comments"),
        ("stackexchange", "") => return usage("stackexchange:SITE, such as stackexchange:security"),
        ("stackexchange", _) => Service::StackExchange { api: url(STACK_EXCHANGE)?, site: topic.into() },
        ("reddit", "") => return usage("reddit:NAME, such as reddit:netsec"),
        ("reddit", _) => {
            Service::Reddit { api: url(REDDIT)?, subreddit: topic.trim_start_matches("r/").into() }
        }
        ("mastodon", _) if topic.is_empty() || server.is_empty() => {
            return usage("mastodon:TAG@https://SERVER");
        }
        ("mastodon", _) => Service::Mastodon { server: url("")?, tag: topic.trim_start_matches('#').into() },
        _ => return Ok(None),
    }))
}

/// Knows a service by the path of its API, so that its plain address works too.
fn service_at(mut url: Url) -> Service {
    let path = url.path().to_owned();
    if path.trim_end_matches('/').ends_with(nvd::API_PATH) {
        Service::Nvd(url)
    } else if url.as_str() == KEV {
        Service::Kev([url].into_iter().chain(KEV_MIRROR.parse()).collect())
    } else if path.ends_with("/provider-metadata.json") || path.ends_with("/changes.csv") {
        Service::Csaf(url)
    } else if path.contains("/epss_scores-") {
        Service::Epss(url)
    } else if let Some(folder) = path.strip_suffix("/all.zip") {
        url.set_path(folder);
        Service::Osv(url)
    } else if let Some((root, tag)) = path.split_once("/api/v1/timelines/tag/") {
        url.set_path(root);
        let tag = url::form_urlencoded::parse(tag.as_bytes()).map(|(decoded, _)| decoded).collect();
        Service::Mastodon { server: url, tag }
    } else {
        Service::Web(url)
    }
}

/// What to call a source that the first release named by its address, with the path. `None` for other names.
///
/// ```
/// assert_eq!(sources::name_without_path("https://news.example/f/Zq8Xk2/p.xml (2)").unwrap(), "news.example");
/// assert_eq!(sources::name_without_path("kev@https://mirror.example/kev.json").unwrap(), "kev@mirror.example");
/// assert_eq!(sources::name_without_path("Vendor news"), None);
/// ```
pub fn name_without_path(name: &str) -> Option<String> {
    let start = ["http://", "https://"].iter().filter_map(|scheme| name.find(scheme)).min()?;
    let (label, address) = name.split_at(start);
    let url = parse_url(address.split(' ').next()?).ok()?;
    (label.is_empty() || label.ends_with('@')).then(|| format!("{label}{}", host(&url)))
}
