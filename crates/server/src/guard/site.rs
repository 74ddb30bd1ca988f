//! Keeps out requests that another web site makes a browser send, directly or by pointing its name at us.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};

use crate::error::{Failure, HttpResult};
use crate::{Options, api};

pub(super) struct Site {
    address: IpAddr,
    names: Vec<String>,
}

impl Site {
    pub fn new(options: &Options) -> Self {
        let given = options.hosts.iter().filter_map(|host| name_in(host));
        Self { address: options.listen.ip(), names: given.chain(["localhost".into()]).collect() }
    }

    pub fn check(&self, request: &Parts) -> HttpResult<()> {
        let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header("host").unwrap_or_default();
        let mut named =
            request.headers.get_all("host").iter().map(|value| value.to_str().unwrap_or_default());
        let target = request.uri.authority().map_or(host, Authority::as_str);
        if !self.is_ours(host) || named.any(|other| other != host) || !target.eq_ignore_ascii_case(host) {
            let advice =
                "this server does not answer to that host name; start it with --host NAME to allow one";
            return Err(Failure::new(StatusCode::FORBIDDEN, advice));
        }
        let is_same =
            |origin: &str| origin.split_once("://").is_some_and(|(_, at)| at.eq_ignore_ascii_case(host));
        // A link from elsewhere may open the page: that reads nothing for the other site, and changes nothing.
        let follows_link = request.method == Method::GET
            && header("sec-fetch-dest") == Some("document")
            && !api::serves(request.uri.path());
        let is_ours = header("sec-fetch-site")
            .is_none_or(|site| matches!(site, "same-origin" | "none") || follows_link);
        if is_ours && header("origin").is_none_or(is_same) {
            return Ok(());
        }
        let advice =
            "requests from another site are refused; a reverse proxy must pass the Host header on unchanged";
        Err(Failure::new(StatusCode::FORBIDDEN, advice))
    }

    /// Any port will do, since a tunnel changes it.
    fn is_ours(&self, host: &str) -> bool {
        let is_our_address =
            |ip: IpAddr| ip.is_loopback() || ip == self.address || self.address.is_unspecified();
        name_in(host).is_some_and(|name| self.names.contains(&name) || name.parse().is_ok_and(is_our_address))
    }
}

fn name_in(host: &str) -> Option<String> {
    let authority: Authority = host.parse().ok().filter(|_| !host.contains('@'))?;
    Some(authority.host().trim_matches(['[', ']']).to_ascii_lowercase())
}
