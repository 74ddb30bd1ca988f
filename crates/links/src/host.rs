//! Facts about a host name: its site, and whether it is private.

use std::net::{IpAddr, Ipv4Addr};

/// Endings that private networks use. A name with one counts as a host even without a scheme.
const PRIVATE_ENDINGS: [&str; 11] = [
    "localhost",
    "local",
    "localdomain",
    "internal",
    "intranet",
    "private",
    "corp",
    "lan",
    "home",
    "home.arpa",
    "svc",
];

/// Reports and exercises use these in place of public names, so they are judged as such.
const STAND_IN_ENDINGS: [&str; 3] = ["example", "test", "invalid"];

/// The registrable domain of a lower-case ASCII host, under the whole Public Suffix List.
/// An IP address, or a name that is itself a public suffix, is its own site.
pub fn site(host: &str) -> &str {
    if ip(host).is_some() { host } else { psl::domain_str(host).unwrap_or(host) }
}

pub fn ip(host: &str) -> Option<IpAddr> {
    let could_be = host.ends_with(|last: char| last.is_ascii_digit() || last == ']');
    could_be.then(|| host.trim_matches(['[', ']']).parse().ok()).flatten()
}

/// Whether `host` is `domain` or lies under it.
pub(crate) fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|front| front.is_empty() || front.ends_with('.'))
}

pub(crate) fn has_private_ending(host: &str) -> bool {
    PRIVATE_ENDINGS.iter().any(|ending| is_within(host, ending))
}

pub(crate) fn has_public_ending(host: &str) -> bool {
    host.rsplit_once('.').is_some_and(|(_, last)| {
        STAND_IN_ENDINGS.contains(&last)
            || psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known())
    })
}

pub(crate) fn is_internal(host: &str) -> bool {
    match ip(host).map(|address| address.to_canonical()) {
        Some(IpAddr::V4(address)) => is_private_v4(address),
        Some(IpAddr::V6(address)) => {
            address.is_loopback()
                || address.is_unspecified()
                || address.is_unique_local()
                || address.is_unicast_link_local()
                || address.is_multicast()
        }
        None => is_within(host, "home.arpa") || !has_public_ending(host),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    let carrier_grade_nat = matches!(address.octets(), [100, 64..=127, ..]);
    carrier_grade_nat
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_unspecified()
        || address.is_broadcast()
        || address.is_multicast()
}

/// What stands before the zone, in a name for reverse look-ups. Whoever holds the addresses can put any name there.
pub fn reverse_labels(host: &str) -> Option<&str> {
    host.strip_suffix(".in-addr.arpa").or(host.strip_suffix(".ip6.arpa"))
}

/// `host`, then each domain above it.
pub(crate) fn domains(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host), |domain| Some(domain.split_once('.')?.1))
}

/// The host's suffix, if a company had it listed as one under which others get names: `github.io`.
pub fn private_suffix(host: &str) -> Option<&str> {
    let suffix = psl::suffix(host.as_bytes()).filter(|suffix| suffix.typ() == Some(psl::Type::Private))?;
    host.get(host.len() - suffix.as_bytes().len()..)
}
