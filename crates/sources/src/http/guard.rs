//! Keeps addresses that strangers chose out of private networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;
use url::Url;

use crate::Problem;

/// Checks the very addresses that are then connected to, so a name cannot change its answer in between.
#[derive(Debug)]
pub(super) struct PublicOnly;

impl Resolver for PublicOnly {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        all_public(&addresses).map_err(|problem| ureq::Error::Other(problem.into()))?;
        Ok(addresses)
    }
}

/// A proxy resolves names by itself, so they are checked here first. One that cannot be checked is refused.
pub(super) fn check_for_proxy(url: &Url) -> Result<(), Problem> {
    let is_public_name =
        |name: &str| psl::domain(name.as_bytes()).is_some_and(|site| site.suffix().is_known());
    if url.domain().is_some_and(|name| !is_public_name(name)) {
        return Err(Problem::PrivateNetwork);
    }
    let unknown =
        "its name has no address here, so it may be private; to trust it, add its address as the source";
    all_public(&url.socket_addrs(|| None).map_err(|_| Problem::Refused(unknown))?)
}

/// Whether `url` is on the server that the user named, or on its twin with TLS.
pub(super) fn is_same_server(configured: &Url, url: &Url) -> bool {
    let upgraded = url.scheme() == "https" && url.port().is_none() && configured.port().is_none();
    url.origin() == configured.origin() || upgraded && url.host() == configured.host()
}

/// The registrable domain, or the host if it has none.
pub(super) fn site(url: &Url) -> Option<&str> {
    url.domain().and_then(psl::domain_str).or(url.host_str())
}

fn all_public(addresses: &[SocketAddr]) -> Result<(), Problem> {
    if addresses.iter().all(|address| is_public(address.ip())) {
        Ok(())
    } else {
        Err(Problem::PrivateNetwork)
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier-grade NAT, protocol assignments, benchmarking, multicast and reserved.
    let special = matches!(
        address.octets(),
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [224..=255, ..]
    );
    !(special || address.is_private() || address.is_loopback() || address.is_link_local())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| is_public_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address inside them, and Teredo hides one.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
        [0x2001, 0, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_known_in_every_spelling() {
        let private = "10.0.0.1 172.31.0.1 192.168.1.1 127.9.9.9 169.254.1.1 100.64.0.1 0.1.2.3 255.255.255.255 \
            :: ::1 fd00::1 fe80::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::";
        for (addresses, expected) in
            [(private, false), ("203.0.113.7 172.32.0.1 2001:db8::1 64:ff9b::203.0.113.7", true)]
        {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_server_is_the_same_only_on_its_own_port_or_with_tls_added() {
        let same =
            |configured: &str, url: &str| is_same_server(&configured.parse().unwrap(), &url.parse().unwrap());
        assert!(
            same("http://a.example/feed", "http://a.example/new")
                && same("http://a.example", "https://a.example")
        );
        assert!(
            !same("https://a.example", "http://a.example")
                && !same("http://a.example", "http://a.example:81")
        );
        assert!(!same("https://a.example", "https://b.a.example"));
    }
}
