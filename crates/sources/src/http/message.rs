//! Requests and responses.

use std::io::Read;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;
use ureq::http::HeaderMap;
use url::Url;

use super::host;
use crate::{Problem, Result, dates, memory};

const DEFAULT_GAP: Duration = Duration::from_millis(500);
const DEFAULT_LIMIT_BYTES: usize = 32 << 20;
/// The longest pause that a server can ask for.
pub(super) const MAX_PAUSE: Duration = Duration::from_secs(86_400);

pub(crate) struct Request {
    pub(super) url: Url,
    /// The address that the user gave. Only its server may be in a private network, and gets the credentials.
    pub(super) configured: Url,
    pub(super) stays_on_site: bool,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) credentials: Vec<(&'static str, String)>,
    pub(super) body: Option<Vec<u8>>,
    /// The time between two requests to this host.
    pub(super) gap: Duration,
    /// The most bytes that the body may have, once decompressed.
    pub(super) limit: usize,
    /// Whether a gzip file is kept as it came, so that `limit` counts its packed bytes.
    pub(super) keeps_packed: bool,
    is_patient: bool,
}

impl Request {
    /// A request for an address that the user configured.
    pub fn get(url: Url) -> Self {
        Self {
            configured: url.clone(),
            url,
            stays_on_site: false,
            headers: Vec::new(),
            credentials: Vec::new(),
            body: None,
            gap: DEFAULT_GAP,
            limit: DEFAULT_LIMIT_BYTES,
            keeps_packed: false,
            is_patient: false,
        }
    }

    /// A request for an address that stood in the content of `feed`.
    pub fn found_in(feed: &Url, url: Url) -> Self {
        Self { stays_on_site: true, ..Self::listed_by(feed, url) }
    }

    /// Like [`Request::found_in`], but it may be on any public host.
    pub fn listed_by(source: &Url, url: Url) -> Self {
        Self { configured: source.clone(), ..Self::get(url) }
    }

    pub fn post(url: Url, content_type: &str, body: Vec<u8>) -> Self {
        Self { body: Some(body), ..Self::get(url) }.header("content-type", content_type)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// A header that never follows a redirect to another server.
    pub fn credential(mut self, name: &'static str, value: Option<&str>) -> Self {
        self.credentials.extend(value.map(|value| (name, value.to_owned())));
        self
    }

    pub fn every(self, gap: Duration) -> Self {
        Self { gap, ..self }
    }

    pub fn at_most(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    pub fn kept_packed(self) -> Self {
        Self { keeps_packed: true, ..self }
    }

    /// For a service that is often busy, and then answers 403 or nothing.
    pub fn patient(self) -> Self {
        Self { is_patient: true, ..self }
    }

    pub fn unless_unchanged(mut self, since: &Validators) -> Self {
        self.headers.extend(since.etag.clone().map(|etag| ("if-none-match", etag)));
        self.headers.extend(since.last_modified.clone().map(|time| ("if-modified-since", time)));
        self
    }

    pub(super) fn retries(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500 | 502..=504 | 520..=524) || status == 403 && self.is_patient
    }

    /// Each timeout holds up other sources, so most get one more try.
    pub(super) fn retries_timeout(&self, attempt: u32) -> bool {
        attempt == 1 || self.is_patient
    }

    /// NVD takes long to start on a full page.
    pub(super) fn longest_silence(&self) -> Duration {
        Duration::from_secs(if self.limit > DEFAULT_LIMIT_BYTES { 90 } else { 20 })
    }

    /// Half a minute, and time for the largest body at 1 MB a second.
    pub(super) fn body_timeout(&self) -> Duration {
        Duration::from_secs(30 + (self.limit >> 20) as u64)
    }
}

/// What lets a server answer "not modified".
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    /// The address that answered.
    pub url: Url,
    pub body: SpooledTempFile,
    /// Whether `body` may still be compressed.
    pub is_packed: bool,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn is_unchanged(&self) -> bool {
        self.status == 304
    }

    pub fn validators(&self) -> Validators {
        // `Expires: 0` marks servers whose validators stay the same when the content does not.
        let header =
            |name| self.header(name).filter(|_| self.header("expires") != Some("0")).map(str::to_owned);
        Validators { etag: header("etag"), last_modified: header("last-modified") }
    }

    pub fn charset(&self) -> Option<&str> {
        let parameters = self.header("content-type")?.split(';').filter_map(|part| part.split_once('='));
        let mut charsets = parameters.filter(|(name, _)| name.trim().eq_ignore_ascii_case("charset"));
        charsets.next().map(|(_, label)| label.trim_matches([' ', '"']))
    }

    pub fn successful(self) -> Result<Self> {
        if matches!(self.status, 200..300 | 304) {
            Ok(self)
        } else {
            Err(self.fault(Problem::Status(self.status)))
        }
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        self.body.read_to_end(&mut bytes).map_err(Problem::io)?;
        Ok(bytes)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let parse = |bytes: Vec<u8>| match bytes.trim_ascii_start() {
            [b'<', ..] => Err(Problem::WebPage),
            json => {
                memory::check_json(json, memory::MAX_JSON_MEMORY)?;
                serde_json::from_slice(json)
                    .map_err(|error| Problem::malformed("as this service's reply", error))
            }
        };
        self.bytes().and_then(parse).map_err(|problem| self.fault(problem))
    }

    pub fn fault(&self, problem: Problem) -> crate::Error {
        problem.at(host(&self.url))
    }

    /// How long the server wants no request, by `Retry-After` or by a rate limit that is used up.
    pub(super) fn pause_asked(&self, now: Timestamp) -> Option<Duration> {
        let remaining = self.header("x-ratelimit-remaining").and_then(|count| count.parse::<f64>().ok());
        let reset = self.header("x-ratelimit-reset").filter(|_| remaining.is_some_and(|count| count < 1.0));
        let asked = self.header("retry-after").or(reset)?;
        let seconds = match asked.parse::<f64>() {
            // No one asks for thirty years: this is a time.
            Ok(seconds) if seconds > 1e9 => seconds - now.as_second() as f64,
            Ok(seconds) => seconds,
            Err(_) => now.duration_until(dates::parse(asked)?).as_secs_f64(),
        };
        Duration::try_from_secs_f64(seconds.clamp(0.0, MAX_PAUSE.as_secs_f64())).ok()
    }
}
