//! The logs of Palo Alto and Umbrella, whose columns have no names.

use super::Line;
use super::columns::{cells, is_ip};
use crate::host;
use crate::sweep::fields::{Fields, Role};

/// Where Palo Alto's syslog has these, counted from 0.
const TIME: usize = 1;
const TYPE: usize = 3;
const SUBTYPE: usize = 4;
const SOURCE: usize = 7;
const APPLICATION: usize = 14;
const URL_OR_FILE: usize = 31;
const THREAT_NAME: usize = 32;
const SERVER_NAME: usize = 63;

pub(super) fn read(line: &str) -> Option<Line<'_>> {
    let cells: Vec<&str> = cells(line, b',').collect();
    palo_alto(&cells).or_else(|| umbrella(&cells).map(Line::from))
}

fn palo_alto<'a>(cells: &[&'a str]) -> Option<Line<'a>> {
    let cell = |place: usize| cells.get(place).copied().unwrap_or_default();
    let is_type =
        |word: &str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-');
    if !is_type(cell(TYPE)) || jiff::civil::DateTime::strptime("%Y/%m/%d %H:%M:%S", cell(TIME)).is_err() {
        return None;
    }
    let [client, server] = [cell(SOURCE), cell(SOURCE + 1)];
    // Only the types that record a connection have two addresses there.
    if !is_ip(client) || !is_ip(server) {
        return Some(Line::NoRequest);
    }
    let target = match cell(TYPE) {
        "THREAT" if cell(APPLICATION).starts_with("dns") => {
            (Role::Host, queried_name(cell(URL_OR_FILE), cell(THREAT_NAME)).unwrap_or_default())
        }
        "THREAT" if cell(SUBTYPE) == "url" || is_link(cell(URL_OR_FILE)) => (Role::Url, cell(URL_OR_FILE)),
        "DECRYPTION" => (Role::Host, cell(SERVER_NAME)),
        _ => (Role::Host, ""),
    };
    Some(
        Fields::of([(Role::Time, cell(TIME)), (Role::Client, client), (Role::Server, server), target]).into(),
    )
}

/// Other threats have a file's name in the same column, and `report.zip` is no site.
fn is_link(cell: &str) -> bool {
    cell.contains("://") || cell.split_once('/').is_some_and(|(name, _)| host::has_public_ending(name))
}

/// Older releases have the name only in the threat's: `Suspicious DNS Query (generic:example.org)(1234)`.
fn queried_name<'a>(cell: &'a str, threat: &'a str) -> Option<&'a str> {
    [cell].into_iter().chain(threat.split([':', '(', ')']).rev()).find(|name| host::has_public_ending(name))
}

/// A time, identities and the client's address. Then comes a query's type, its result and its name; or a URL; or,
/// from a firewall, a port and the server's address.
fn umbrella<'a>(cells: &[&'a str]) -> Option<Fields<'a>> {
    let (&time, rest) =
        cells.split_first().filter(|(time, _)| time.parse::<jiff::civil::DateTime>().is_ok())?;
    let rest = &rest[rest.iter().position(|cell| is_ip(cell))?..];
    let is_query_type =
        |cell: &str| cell.split_once(" (").is_some_and(|(code, _)| code.parse::<u16>().is_ok());
    let is_port = |cell: &str| cell.is_empty() || cell.parse::<u16>().is_ok();
    let query = rest.windows(3).find(|three| is_query_type(three[0]));
    let target = match (query, rest.iter().find(|cell| cell.contains("://")), rest) {
        (Some(three), ..) => (Role::Host, three[2]),
        (_, Some(&url), _) => (Role::Url, url),
        (.., &[_, from, server, to, ..]) if is_port(from) && is_ip(server) && is_port(to) => {
            (Role::Server, server)
        }
        _ => return None,
    };
    Some(Fields::of([(Role::Time, time), (Role::Client, rest[0]), target]))
}
