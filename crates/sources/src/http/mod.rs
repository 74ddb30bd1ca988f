//! The one HTTP client. It paces, retries, caps bodies, and follows redirects only where they may lead.

mod guard;
mod message;
mod network;
mod pace;

use std::collections::HashMap;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tables::Input;
use tempfile::SpooledTempFile;
use ureq::{Agent, AsSendBody};
use url::{Position, Url};

pub(crate) use self::message::{Request, Response, Validators};
use self::network::Agents;
pub use self::network::Network;
pub use self::pace::Clock;
use self::pace::{Pacer, SystemClock};
use crate::{Problem, Result};

const ATTEMPTS: u32 = 4;
const MAX_REDIRECTS: usize = 5;
/// A larger body goes to a temporary file.
const BODY_IN_MEMORY_BYTES: usize = 8 << 20;
const SECRET_PREFIX: &str = "THREATSIFT_";

/// Fetches for every source. Threads that share one client share its pace for each host.
pub struct Client {
    agents: Agents,
    pacer: Pacer,
    secrets: HashMap<String, String>,
    timeout: Option<Duration>,
}

/// What a webhook answered.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The body, decompressed.
    pub body: Vec<u8>,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Client {
    /// A client with the keys of the `THREATSIFT_*` environment variables.
    pub fn new(network: &Network) -> Result<Self> {
        let variables = std::env::vars_os();
        let variables =
            variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let secrets = variables.filter(|(name, _)| name.starts_with(SECRET_PREFIX)).collect();
        Ok(Self {
            agents: Agents::new(network)?,
            pacer: Pacer::new(Arc::new(SystemClock)),
            secrets,
            timeout: None,
        })
    }

    /// Gives a key in place of the environment variable `name`.
    pub fn with_secret(mut self, name: &str, value: &str) -> Self {
        self.secrets.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Tells the time and waits by `clock`.
    pub fn with_clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { pacer: Pacer::new(clock), ..self }
    }

    /// Gives up on a server that is silent for `timeout`, in place of each service's usual time.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Posts once to an address that the user configured. Any status is a reply, and no redirect is followed.
    pub fn post_json(&self, url: &str, body: &impl Serialize) -> Result<Reply> {
        let url = parse_url(url).map_err(|problem| problem.at("the webhook"))?;
        let body =
            serde_json::to_vec(body).map_err(|error| Problem::malformed("JSON", error).at(host(&url)))?;
        let request =
            Request::post(url, "application/json", body).every(Duration::from_secs(1)).at_most(1 << 20);
        let send = || {
            self.pacer.take_turn(&request.url, request.gap)?;
            let mut response = self.exchange(&request, &request.url)?;
            let retry_after = response.pause_asked(self.now());
            Ok(Reply { status: response.status, body: response.bytes()?, retry_after })
        };
        send().map_err(|problem: Problem| problem.at(host(&request.url)))
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.pacer.now()
    }

    pub(crate) fn secret(&self, name: &str) -> Option<&str> {
        self.secrets.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Sends nothing to the host of `url` before `time`, unless that is so late that a wrong clock gave it.
    pub(crate) fn hold(&self, url: &Url, time: Timestamp) {
        if time <= self.now() + message::MAX_PAUSE {
            self.pacer.hold(url, time);
        }
    }

    pub(crate) fn held_until(&self, url: &Url) -> Option<Timestamp> {
        self.pacer.held_until(url)
    }

    /// The response at the end of the redirects, unless its status is an error.
    pub(crate) fn fetch(&self, request: &Request) -> Result<Response> {
        self.fetch_any(request)?.successful()
    }

    /// The response at the end of the redirects, whatever its status.
    pub(crate) fn fetch_any(&self, request: &Request) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response =
                self.exchange_patiently(request, &url).map_err(|problem| problem.at(host(&url)))?;
            let is_redirect = matches!(response.status, 301..=303 | 307 | 308) && request.body.is_none();
            let Some(target) = response.header("location").filter(|_| is_redirect) else {
                return Ok(response);
            };
            let refused = |reason| Problem::Refused(reason).at(host(&url));
            url = url
                .join(target)
                .ok()
                .filter(is_web)
                .ok_or_else(|| refused("it redirects to no web address"))?;
        }
        Err(Problem::Refused("it redirects too many times").at(host(&request.url)))
    }

    fn exchange_patiently(&self, request: &Request, url: &Url) -> Result<Response, Problem> {
        let mut attempt = 1;
        loop {
            self.pacer.take_turn(url, request.gap)?;
            let outcome = self.exchange(request, url);
            if let Some(pause) = outcome.as_ref().ok().and_then(|response| response.pause_asked(self.now())) {
                // The source's next run starts at its own address, so that is held too.
                [url, &request.url].into_iter().for_each(|url| self.hold(url, self.now() + pause));
            }
            let may_pass = match &outcome {
                Ok(response) => request.retries(response.status),
                Err(Problem::TimedOut(_)) => request.retries_timeout(attempt),
                Err(problem) => matches!(problem, Problem::Interrupted(_)),
            };
            if !may_pass || attempt == ATTEMPTS {
                return outcome;
            }
            self.pacer.back_off(url, request.gap * (1 << attempt));
            attempt += 1;
        }
    }

    /// One request and its whole response.
    fn exchange(&self, request: &Request, url: &Url) -> Result<Response, Problem> {
        if request.stays_on_site && guard::site(url) != guard::site(&request.configured) {
            return Err(Problem::OtherSite);
        }
        if !is_web(url) {
            return Err(Problem::Refused("it is no web address"));
        }
        let is_configured = guard::is_same_server(&request.configured, url);
        let agent = self.agents.choose(url, is_configured)?;
        let mut head = ureq::http::Request::builder().uri(&url[..Position::AfterQuery]);
        for (name, value) in
            request.headers.iter().chain(request.credentials.iter().filter(|_| is_configured))
        {
            head = head.header(*name, value);
        }
        let silence = self.timeout.unwrap_or(request.longest_silence());
        let response = match &request.body {
            Some(body) => run(agent, head.method("POST").body(&body[..]), request, silence),
            None => run(agent, head.body(()), request, silence),
        };
        let (head, body) = response.map_err(network::explain)?.into_parts();
        let body = download(body.into_reader(), request)?;
        Ok(Response {
            status: head.status.as_u16(),
            headers: head.headers,
            url: url.clone(),
            body,
            is_packed: request.keeps_packed,
        })
    }
}

fn run(
    agent: &Agent,
    message: ureq::http::Result<ureq::http::Request<impl AsSendBody>>,
    request: &Request,
    silence: Duration,
) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
    let message = agent
        .configure_request(message?)
        .timeout_recv_response(Some(silence))
        .timeout_per_read(Some(silence))
        .timeout_recv_body(Some(request.body_timeout()));
    agent.run(message.build())
}

/// The body, decompressed also where the server did not say that it is compressed.
fn download(body: impl Read + Send + 'static, request: &Request) -> Result<SpooledTempFile, Problem> {
    let input = if request.keeps_packed { Ok(Input::uncompressed("", body)) } else { Input::new("", body) };
    let input = input.map_err(|error| match error.problem {
        tables::Problem::Io(error) => network::explain(error.into()),
        other => other.into(),
    })?;
    let limit = request.limit;
    let mut file = SpooledTempFile::new(BODY_IN_MEMORY_BYTES);
    match io::copy(&mut input.take(limit as u64 + 1), &mut file) {
        Ok(size) if size > limit as u64 => Err(Problem::ReplyTooLarge(limit)),
        Ok(_) => file.rewind().map(|()| file).map_err(Problem::io),
        Err(error) => Err(network::explain(error.into())),
    }
}

pub(crate) fn parse_url(address: &str) -> Result<Url, Problem> {
    Url::parse(address)
        .ok()
        .filter(is_web)
        .ok_or(Problem::Setting("give a valid http or https address".into()))
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Host and port: all of an address that is safe to show.
pub(crate) fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

/// The value of an `Authorization` header.
pub(crate) fn basic_authorization(user: &str, password: &str) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}
