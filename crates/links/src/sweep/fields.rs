//! The fields of a log that matter, under the names that logs give them.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// What a field holds. The value indexes [`NAMES`] and [`Fields`].
#[derive(Clone, Copy)]
pub(super) enum Role {
    Url,
    Host,
    /// A DNS question, or a URL's query string.
    Query,
    Server,
    Client,
    Time,
    Date,
}

/// Each role's names, best first, as letters and digits only: `idorigh` is Zeek's `id.orig_h`.
#[rustfmt::skip]
pub(super) const NAMES: [&[&str]; 7] = [
    &["url", "urlfull", "urloriginal", "fullurl", "requesturl", "httpurl", "remoteurl", "uri", "csuri", "requesturi", "link", "urlpath", "csuristem", "path"],
    &[
        "servername", "sni", "tlssni", "qname", "queryname", "dnsquestionname", "dnsrrname", "httphostname", "urldomain",
        "destinationdomain", "desthost", "dsthost", "destinationhost", "cshost", "fqdn", "domain", "hostname", "host", "site",
    ],
    &["query"],
    &["idresph"],
    &["idorigh", "client", "clientip", "clientaddress", "srcip", "sourceip", "sourceaddress", "src", "cip", "ip", "user", "username", "source"],
    &["ts", "timestamp", "datetime", "eventtime", "timegenerated", "time"],
    &["date"],
];

const LONGEST_NAME: usize = 24;

/// The index of a field's role, and how good a name it has for it: 0 is best.
pub(super) fn role(path: &[&str]) -> Option<(usize, usize)> {
    static ROLES: LazyLock<HashMap<&[u8], (usize, usize)>> = LazyLock::new(|| {
        let ranked = |(role, names): (usize, &'static [&str])| {
            names.iter().enumerate().map(move |(rank, name)| (name.as_bytes(), (role, rank)))
        };
        NAMES.into_iter().enumerate().flat_map(ranked).collect()
    });
    // Zeek's `_path` names the log, not a page.
    if path == ["_path"] {
        return None;
    }
    let (mut name, mut length) = ([0; LONGEST_NAME], 0);
    for byte in path.iter().flat_map(|part| part.bytes()).filter(u8::is_ascii_alphanumeric) {
        *name.get_mut(length)? = byte.to_ascii_lowercase();
        length += 1;
    }
    ROLES.get(&name[..length]).copied()
}

/// One line's fields, by role. A missing one is empty.
#[derive(Default)]
pub(super) struct Fields<'a>(pub [Cow<'a, str>; NAMES.len()]);

impl<'a> Fields<'a> {
    pub fn set(&mut self, role: Role, value: &'a str) {
        self.0[role as usize] = value.into();
    }

    pub fn get(&self, role: Role) -> Option<&str> {
        Some(&*self.0[role as usize]).filter(|value| !matches!(*value, "" | "-" | "(empty)" | "*"))
    }

    /// The parts that spell the link that was asked for.
    pub fn target(&self) -> Option<[&str; 7]> {
        let (url, query) = (self.get(Role::Url), self.get(Role::Query));
        let question = query.filter(|query| url.is_none() && !query.contains('='));
        let host = question.or(self.get(Role::Host)).or(self.get(Role::Server));
        let parameters =
            query.filter(|query| query.contains('=') && url.is_some_and(|url| !url.contains('?')));
        let (mark, parameters) = parameters.map_or(("", ""), |query| ("?", query.trim_start_matches('?')));
        let [scheme, open, host, close] = match (url, host) {
            (Some(url), _) if !url.starts_with('/') => [""; 4],
            (_, Some(host)) if host.contains("://") => ["", "", host, ""],
            (_, Some(host)) if host.parse::<std::net::Ipv6Addr>().is_ok() => ["http://", "[", host, "]"],
            (_, host) => ["http://", "", host?, ""],
        };
        Some([scheme, open, host, close, url.unwrap_or_default(), mark, parameters])
    }

    pub fn time(&self) -> Option<Timestamp> {
        match (self.get(Role::Date), self.get(Role::Time)) {
            (Some(date), Some(time)) => timestamp(time).or_else(|| timestamp(&format!("{date} {time}"))),
            (date, time) => timestamp(time.or(date)?),
        }
    }
}

/// A Unix time in any usual unit, RFC 3339, or the web servers' form. A time without a zone is taken as UTC.
fn timestamp(text: &str) -> Option<Timestamp> {
    if let Ok(number) = text.parse::<f64>() {
        let seconds =
            [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| number / unit).find(|&seconds| seconds < 1e11)?;
        return Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok();
    }
    let civil = || {
        let text = text.trim_end_matches(" UTC");
        let civil = text.parse().or_else(|_| DateTime::strptime("%Y/%m/%d %H:%M:%S%.f", text)).ok()?;
        Offset::UTC.to_timestamp(civil).ok()
    };
    text.parse().or_else(|_| Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text)).ok().or_else(civil)
}
