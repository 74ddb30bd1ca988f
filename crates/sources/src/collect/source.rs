//! The address of a source.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use url::Url;

use super::{address, secrets};
use crate::content::fingerprint;
use crate::http::{host, parse_url};
use crate::read::opml;
use crate::{Error, Problem, Result};

const NVD: &str = "https://services.nvd.nist.gov/rest/json/cves/2.0";
const KEV: &str = "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json";
const EPSS: &str = "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz";
const OSV: &str = "https://osv-vulnerabilities.storage.googleapis.com";
const HACKER_NEWS: &str = "https://hn.algolia.com/api/v1";
const STACK_EXCHANGE: &str = "https://api.stackexchange.com/2.3";
const REDDIT: &str = "https://oauth.reddit.com";

/// A feed, a service, a file or a folder.
///
/// ```
/// let source: sources::Source = "https://user:secret@news.example/feed.xml".parse()?;
/// assert_eq!(source.name(), "https://news.example/feed.xml");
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
    /// The feeds of an OPML file, or else the one source at `address`. A path must exist.
    pub fn expand(address: &str) -> Result<Vec<Self>> {
        let source: Self = address.parse()?;
        let Service::Files(path) = &source.service else { return Ok(vec![source]) };
        if !path.exists() {
            let kinds = "nvd, kev, epss, osv:ECOSYSTEM, hackernews, stackexchange:SITE, reddit:NAME, mastodon:TAG@URL";
            let advice = format!(
                "no such file or folder; a feed's address starts with https://, and the services are {kinds}"
            );
            return Err(Problem::Setting(advice).at(address.split(['?', '@']).next().unwrap_or_default()));
        }
        let Some(feeds) = opml::feeds(path)? else { return Ok(vec![source]) };
        // A list from a stranger names feeds: never a local file, nor a service that would be sent the user's key.
        let feed = |(number, address): (usize, String)| match address.replace("feed://", "http://").parse() {
            Ok(feed @ Self { service: Service::Web(_), .. }) => Ok(feed),
            _ => {
                let advice = "its xmlUrl is not the http or https address of a feed; mend or remove it";
                Err(Problem::Setting(advice.into()).at(format_args!("{}, feed {number}", source.name)))
            }
        };
        (1..).zip(feeds).map(feed).collect()
    }

    /// The text that parses to this source again. It may hold a secret.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// A name for messages and records, without a password, a query or a token.
    pub fn name(&self) -> String {
        self.name.clone()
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
            Web(url) | Nvd(url) | Epss(url) | Osv(url) | Mastodon { server: url, .. } => Some(url),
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
            (public_name(&url), service_at(url))
        } else if let Some(service) = named_service(&kind.to_lowercase(), topic, server).map_err(at_source)? {
            let mirror = parse_url(server).map(|url| format!("@{}", public_name(&url).trim_end_matches('/')));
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
        ("nvd", "") => Service::Nvd(url(NVD)?),
        ("kev", "") => Service::Web(url(KEV)?),
        ("epss", "") => Service::Epss(url(EPSS)?),
        ("nvd" | "kev" | "epss", _) => return usage(&format!("{kind}, or {kind}@URL for a mirror")),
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
    if path.trim_end_matches('/').ends_with("/rest/json/cves/2.0") {
        Service::Nvd(url)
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

/// Private feeds carry a token in the query or as a step of the path. A short hash keeps their names apart.
fn public_name(url: &Url) -> String {
    let hide = |step| if secrets::tokens(step).is_empty() { step } else { secrets::HIDDEN };
    let path = url.path().split('/').map(hide).collect::<Vec<_>>().join("/");
    let shown = format!("{}://{}{path}", url.scheme(), host(url));
    if path == url.path() && url.query().is_none() {
        return shown;
    }
    format!("{shown}#{}", &fingerprint(&url[url::Position::BeforePath..url::Position::AfterQuery])[10..])
}
