//! Reads a link as a browser would, after refanging and unwrapping it.

use std::borrow::Cow;

use learn::Kind;
use rayon::prelude::*;
use url::{Position, Url};

use crate::{fang, host, wrappers};

/// Chromium's limit: a longer link does not open.
const MAX_BYTES: usize = 2 << 20;
const MAX_HOST_BYTES: usize = 253;
pub(crate) const MAX_LAYERS: usize = 64;
const WEB_SCHEMES: [&str; 5] = ["http", "https", "ftp", "ws", "wss"];

/// Why an input is not a web address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    /// There is nothing but white space.
    #[error("empty")]
    Empty,
    /// No browser would open it.
    #[error("longer than 2 MB, which is more than a browser opens")]
    TooLong,
    /// It has a scheme, such as `mailto` or `data`, that leads to no web site.
    #[error("a {0}: link, which leads to no web site")]
    Scheme(String),
    /// It has the form `name@host`.
    #[error("an e-mail address, not a link")]
    Email,
    /// A list's entry has the form `address/bits`.
    #[error("a range of addresses; list single addresses")]
    Network,
    /// Anything else.
    #[error("not a URL or a host name")]
    Malformed,
}

/// Where a link leads: refanged, unwrapped and normalised.
#[derive(Clone, Debug)]
pub struct Address {
    pub(crate) parsed: Url,
    wrappers: Vec<&'static str>,
}

impl Address {
    /// Reads a URL, a bare host or `host:port`, defanged or not.
    pub fn read(input: &str) -> Result<Self, Invalid> {
        if input.len() > MAX_BYTES {
            return Err(Invalid::TooLong);
        }
        let mut parsed = parse(&fang::refang(trim(input)))?;
        let mut wrappers = Vec::new();
        while wrappers.len() < MAX_LAYERS
            && let Some((wrapper, inner)) = wrappers::unwrap(&parsed)
            && let Ok(inner) = parse(inner.trim())
        {
            wrappers.push(wrapper);
            parsed = inner;
        }
        Ok(Self { parsed, wrappers })
    }

    /// The whole URL.
    pub fn url(&self) -> &str {
        self.parsed.as_str()
    }

    /// The host, in lower-case ASCII.
    pub fn host(&self) -> &str {
        self.parsed.host_str().unwrap_or_default()
    }

    /// The registrable domain.
    pub fn site(&self) -> &str {
        host::site(self.host())
    }

    /// Whether the host is a private address or name.
    pub fn is_internal(&self) -> bool {
        host::is_internal(self.host())
    }

    /// The services that the link was wrapped by, outermost first.
    pub fn wrappers(&self) -> &[&'static str] {
        &self.wrappers
    }

    /// The host without `www.`, which must never change a score.
    pub fn name(&self) -> &str {
        self.host().strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(self.host())
    }

    /// The site of [`Address::name`]. It differs from [`Address::site`] for hosts such as `www.gov.uk`.
    pub fn name_site(&self) -> &str {
        host::site(self.name())
    }

    /// Path, query and fragment, without a trailing slash.
    pub fn tail(&self) -> &str {
        self.parsed[Position::BeforePath..].trim_end_matches('/')
    }

    /// The parts of the path between its slashes.
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.parsed.path().split('/').filter(|segment| !segment.is_empty())
    }

    /// The one spelling that all spellings of this address share, which is what a model sees.
    pub fn canonical(&self) -> String {
        let rest = self.parsed[Position::AfterPath..].trim_end_matches('/');
        let path = match self.parsed.path().trim_end_matches('/') {
            "" if !rest.is_empty() => "/",
            path => path,
        };
        match self.parsed.port().filter(|port| ![80, 443].contains(port)) {
            Some(port) => format!("http://{}:{port}{path}{rest}", self.name()),
            None => ["http://", self.name(), path, rest].concat(),
        }
    }
}

/// A model must learn from, and be measured on, what a judge will show it: links refanged and unwrapped.
/// Texts are unchanged.
pub fn as_judged(kind: Kind, inputs: &[String]) -> Cow<'_, [String]> {
    let canonical =
        |input: &String| Address::read(input).map_or_else(|_| input.clone(), |address| address.canonical());
    if kind == Kind::Url {
        inputs.par_iter().map(canonical).collect::<Vec<_>>().into()
    } else {
        inputs.into()
    }
}

/// Takes off white space, and the quotes or brackets that a link was pasted with.
pub(crate) fn trim(input: &str) -> &str {
    let blank = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}');
    let input = input.trim_matches(blank);
    [('<', '>'), ('"', '"'), ('\'', '\''), ('(', ')'), ('`', '`'), ('“', '”')]
        .into_iter()
        .find_map(|(open, close)| input.strip_prefix(open)?.strip_suffix(close))
        .map_or(input, str::trim)
}

fn parse(text: &str) -> Result<Url, Invalid> {
    if text.is_empty() {
        return Err(Invalid::Empty);
    }
    let mut url = match scheme(text) {
        Some(scheme) if is_web_scheme(scheme) => Url::parse(text).map_err(|_| Invalid::Malformed)?,
        Some(scheme) => return Err(Invalid::Scheme(scheme.to_ascii_lowercase())),
        None => parse_without_scheme(text)?,
    };
    let host = url.host_str().unwrap_or_default();
    let bare = host.trim_end_matches('.');
    // A browser takes `a(`, but no name ends so. Further left, a wildcard record could answer anything.
    let ending = bare.rsplit('.').next().unwrap_or_default();
    let ends_well = bare.starts_with('[')
        || ending.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if bare.is_empty() || bare.len() > MAX_HOST_BYTES || !ends_well {
        return Err(Invalid::Malformed);
    }
    if bare.len() < host.len() {
        let bare = bare.to_owned();
        url.set_host(Some(&bare)).map_err(|_| Invalid::Malformed)?;
    }
    Ok(url)
}

fn is_web_scheme(scheme: &str) -> bool {
    WEB_SCHEMES.iter().any(|web| web.eq_ignore_ascii_case(scheme))
}

/// What stands before the first colon, unless that is a host with a port, or an IPv6 address.
fn scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once(':')?;
    let well_formed = scheme.len() <= 32
        && scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-'));
    let is_port = || rest.split(['/', '?', '#']).next().is_some_and(|port| port.parse::<u16>().is_ok());
    (well_formed && !rest.starts_with(' ') && !is_port() && host::ip(text).is_none()).then_some(scheme)
}

/// Browsers take nearly any word for a host, so more is asked of an input that does not say it is a URL.
fn parse_without_scheme(text: &str) -> Result<Url, Invalid> {
    if text.parse::<std::net::Ipv6Addr>().is_ok() {
        return Url::parse(&format!("http://[{text}]")).map_err(|_| Invalid::Malformed);
    }
    let text = text.strip_prefix("//").unwrap_or(text);
    let (authority, tail) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
    // Leaving out the colon is one way to defang.
    if tail.starts_with("//") && is_web_scheme(authority) {
        return Url::parse(&[authority, ":", tail].concat()).map_err(|_| Invalid::Malformed);
    }
    if authority.is_empty() || authority.contains(|c: char| c.is_whitespace() || c == '\\') {
        return Err(Invalid::Malformed);
    }
    let scheme = if authority.ends_with(":443") { "https://" } else { "http://" };
    let url = Url::parse(&[scheme, text].concat()).map_err(|_| Invalid::Malformed)?;
    if authority.contains('@') && tail.is_empty() {
        return Err(Invalid::Email);
    }
    let name = url.host_str().unwrap_or_default().trim_end_matches('.');
    let plausible = match host::ip(name) {
        Some(address) => address.is_ipv6() || authority.contains(name),
        None if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) => false,
        None if host::has_public_ending(name) || host::has_private_ending(name) => true,
        None => authority.contains(':') || (name.len() > 3 && tail.starts_with('/') && !tail.contains(' ')),
    };
    if plausible { Ok(url) } else { Err(Invalid::Malformed) }
}
