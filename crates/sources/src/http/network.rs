//! Proxies and certificates.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ureq::http::Uri;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::transport::DefaultConnector;
use ureq::{Agent, Proxy};
use url::Url;

use super::guard::{self, PublicOnly};
use crate::{Problem, Result};

const USER_AGENT: &str = concat!("threatsift/", env!("CARGO_PKG_VERSION"));
const STEP_TIMEOUT: Option<Duration> = Some(Duration::from_secs(20));

/// How the outside is reached.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// A proxy's address, or `none`. Without it, `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    /// A PEM file of certificate authorities to trust beside the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificates: Option<PathBuf>,
}

pub(super) struct Agents {
    /// Goes anywhere, through the proxy if there is one.
    open: Agent,
    /// Connects by itself, and only to public addresses.
    guarded: Agent,
}

impl Agents {
    pub fn new(network: &Network) -> Result<Self> {
        let invalid = |_| Problem::Setting("write it as http://HOST:PORT, or `none`".into()).at("the proxy");
        let proxy = match network.proxy.as_deref() {
            None | Some("") => Proxy::try_from_env(),
            Some("none") => None,
            Some(address) => Some(Proxy::new(address).map_err(invalid)?),
        };
        let roots = network.certificates.as_deref().map_or(Ok(RootCerts::PlatformVerifier), roots_with)?;
        let config = |proxy| {
            Agent::config_builder()
                .proxy(proxy)
                .tls_config(TlsConfig::builder().root_certs(roots.clone()).build())
                .user_agent(USER_AGENT)
                .http_status_as_error(false)
                .max_redirects(0)
                .timeout_resolve(STEP_TIMEOUT)
                .timeout_connect(STEP_TIMEOUT)
                .timeout_send_request(STEP_TIMEOUT)
                .timeout_send_body(STEP_TIMEOUT)
                .build()
        };
        let guarded = Agent::with_parts(config(None), DefaultConnector::default(), PublicOnly);
        Ok(Self { open: config(proxy).new_agent(), guarded })
    }

    pub fn choose(&self, url: &Url, is_configured: bool) -> Result<&Agent, Problem> {
        if is_configured {
            return Ok(&self.open);
        }
        let uri: Uri = url.origin().ascii_serialization().parse().map_err(|_| Problem::PrivateNetwork)?;
        match self.open.config().proxy() {
            Some(proxy) if !proxy.is_no_proxy(&uri) => guard::check_for_proxy(url).map(|()| &self.open),
            _ => Ok(&self.guarded),
        }
    }
}

fn roots_with(file: &Path) -> Result<RootCerts> {
    let pem = std::fs::read(file).map_err(|error| Problem::io(error).at(file.display()))?;
    let certificate =
        |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let mut roots: Vec<Certificate> = parse_pem(&pem).filter_map(certificate).collect();
    if roots.is_empty() {
        return Err(Problem::Setting("it holds no certificate in PEM form".into()).at(file.display()));
    }
    let system = rustls_native_certs::load_native_certs().certs;
    roots.extend(system.iter().map(|der| Certificate::from_der(der).to_owned()));
    Ok(RootCerts::new_with_certs(&roots))
}

/// Says what went wrong without the address, which may hold a secret.
pub(super) fn explain(error: ureq::Error) -> Problem {
    use ureq::Error::*;
    let message = error.to_string();
    match error {
        Other(cause) if cause.is::<Problem>() => Problem::PrivateNetwork,
        BadUri(_) | Http(_) | RequireHttpsOnly(_) => {
            Problem::Refused("its address or key holds a character that HTTP does not allow")
        }
        _ if message.contains("certificate") => Problem::Unreachable(format!(
            "{message}; if your company signs it, set `certificates` to its authority"
        )),
        Timeout(_) => Problem::TimedOut(message),
        Io(cause) => match cause.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => Problem::TimedOut(cause.to_string()),
            ErrorKind::UnexpectedEof
            | ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe => Problem::Interrupted(cause.to_string()),
            ErrorKind::StorageFull => Problem::io(cause),
            _ => Problem::Unreachable(cause.to_string()),
        },
        Decompress(..) => Problem::Interrupted(message),
        _ => Problem::Unreachable(message),
    }
}
