//! The fields of a log that matter, under the names that logs give them.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;

use crate::host;

/// What a field holds. The value indexes [`Fields`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The field that the user named.
    Chosen,
    Url,
    /// A URL or a path, if it looks like one: the name is also used for other things.
    MaybeUrl,
    Host,
    /// A host, but in many logs that of the device which wrote them.
    MaybeHost,
    /// A DNS question, or a URL's query string.
    Query,
    Server,
    Client,
    Time,
    Date,
    /// The line as it was before a collector wrapped it.
    Raw,
}

const ROLES: usize = Role::Raw as usize + 1;

/// Each role's names, best first. Letter case and punctuation do not count.
#[rustfmt::skip]
pub(super) const NAMES: [(Role, &[&str]); ROLES - 1] = [
    (Role::Url, &[
        "url", "url.full", "url.original", "full_url", "request_url", "http.url", "remote_url", "destination_url",
        "dest_url", "target_url", "ClientRequestURI",
    ]),
    (Role::MaybeUrl, &[
        "URL/Filename", "uri", "cs-uri", "request_uri", "request", "link", "url.path", "uri_path", "cs-uri-stem",
        "cs-uri-path", "path", "misc",
    ]),
    (Role::Host, &[
        "server_name", "sni", "tls.sni", "tls.client.server_name", "qname", "query_name", "dns.question.name",
        "dns.rrname", "dns_query", "domain_name", "http.hostname", "http_host", "url.domain", "destination.domain",
        "dest_host", "dst_host", "destination_host", "DestinationHostName", "dstname", "dhost", "cs-host", "r-host",
        "request_host", "destinationDnsDomain", "fqdn",
    ]),
    (Role::MaybeHost, &["domain", "hostname", "host", "site"]),
    (Role::Query, &["query", "cs-uri-query", "uri_query", "url.query"]),
    (Role::Server, &[
        "id.resp_h", "destination.ip", "destination_address", "dest_ip", "dst_ip", "dstaddr", "dst", "dest",
        "destination", "remote_ip", "server_ip", "r-ip", "c6a3",
    ]),
    (Role::Client, &[
        "id.orig_h", "client", "client_ip", "client_address", "internal_ip", "src_ip", "source.ip", "source_address",
        "srcaddr", "src", "c-ip", "c6a2", "ComputerName", "DeviceName", "ip", "user", "username", "suser", "source",
    ]),
    (Role::Time, &[
        "ts", "timestamp", "datetime", "eventtime", "TimeGenerated", "generate_time", "receive_time", "UtcTime", "rt",
        "devTime", "time",
    ]),
    (Role::Date, &["date"]),
    (Role::Raw, &["_raw", "event.original", "message"]),
];

const LONGEST_NAME: usize = 24;

/// A field's role, and how good its name is for that role: 0 is best.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub role: Role,
    pub rank: usize,
    /// Its usual spelling.
    pub name: &'static str,
}

fn letters<'a>(path: &'a [&str]) -> impl Iterator<Item = u8> + 'a {
    path.iter()
        .flat_map(|part| part.bytes())
        .filter(u8::is_ascii_alphanumeric)
        .map(|byte| byte.to_ascii_lowercase())
}

/// Every name that is known, after the user's.
pub(super) fn meanings(chosen: Option<&'static str>) -> impl Iterator<Item = Meaning> {
    let ranked = |(role, names): (Role, &'static [&str])| {
        names.iter().enumerate().map(move |(rank, name)| Meaning { role, rank, name })
    };
    let chosen = chosen.map(|name| Meaning { role: Role::Chosen, rank: 0, name });
    chosen.into_iter().chain(NAMES.into_iter().flat_map(ranked))
}

/// What the field with this name means. The name of a nested one has several parts.
pub(super) fn meaning(path: &[&str], chosen: Option<&'static str>) -> Option<Meaning> {
    static KNOWN: LazyLock<HashMap<Vec<u8>, Meaning>> = LazyLock::new(|| {
        meanings(None).map(|meaning| (letters(&[meaning.name]).collect(), meaning)).collect()
    });
    if chosen.is_some_and(|name| letters(&[name]).eq(letters(path))) {
        return meanings(chosen).next();
    }
    // Zeek's `_path` names the log, and Elastic's `host.name` the device.
    if matches!(path, ["_path" | "host.name"] | ["host", "name"]) {
        return None;
    }
    let (mut name, mut length) = ([0; LONGEST_NAME], 0);
    for byte in letters(path) {
        *name.get_mut(length)? = byte;
        length += 1;
    }
    KNOWN.get(&name[..length]).copied()
}

#[derive(Default)]
struct Field<'a> {
    value: Cow<'a, str>,
    /// Empty in a format that has no names.
    name: Cow<'a, str>,
    rank: usize,
}

/// One line's fields, by role. A missing one is empty.
#[derive(Default)]
pub(super) struct Fields<'a>([Field<'a>; ROLES]);

/// The link that a line asked for.
pub(super) struct Target<'a> {
    /// The parts that spell it.
    pub parts: [&'a str; 7],
    /// The names of the fields that hold its host, and its path or all of it.
    pub names: [&'a str; 2],
    /// Whether it may be the logging device's name.
    pub is_doubtful: bool,
}

impl<'a> Fields<'a> {
    /// The fields of a format in which each has a fixed place.
    pub fn of<const COUNT: usize>(values: [(Role, &'a str); COUNT]) -> Self {
        let mut fields = Self::default();
        for (role, value) in values {
            fields.0[role as usize].value = value.into();
        }
        fields
    }

    /// Takes a value if it fits its role, and has a better name than the one taken so far.
    pub fn offer(&mut self, meaning: Meaning, value: impl Into<Cow<'a, str>>) {
        self.offer_named(meaning.role, meaning.rank, meaning.name.into(), value.into());
    }

    /// Takes a URL under a name that is not known, for lack of anything better.
    pub fn offer_unknown(&mut self, name: Cow<'a, str>, value: Cow<'a, str>) {
        let is_url = value.starts_with("http://") || value.starts_with("https://");
        // CEF calls the referrer `requestContext`, and FortiGate's `ref` is the vendor's page on a signature.
        let is_aside =
            || name.to_ascii_lowercase().contains("refer") || matches!(&*name, "requestContext" | "ref");
        if is_url && !is_aside() {
            self.offer_named(Role::MaybeUrl, usize::MAX, name, value);
        }
    }

    fn offer_named(&mut self, role: Role, rank: usize, name: Cow<'a, str>, value: Cow<'a, str>) {
        let fits = match role {
            _ if is_blank(&value) => false,
            Role::MaybeUrl => value.split_once('/').is_some_and(|(start, _)| !start.contains([' ', '\\'])),
            // In other tables, a site is a building.
            Role::MaybeHost if name == "site" => value.contains('.'),
            Role::Host | Role::MaybeHost => !value.bytes().all(|byte| byte.is_ascii_digit()),
            // Splunk's `source` is the log's file.
            Role::Client => !value.starts_with('/'),
            _ => true,
        };
        let field = &mut self.0[role as usize];
        if fits && (field.value.is_empty() || rank < field.rank) {
            *field = Field { value, name, rank };
        }
    }

    pub fn get(&self, role: Role) -> Option<&str> {
        self.field(role).map(|field| &*field.value)
    }

    fn field(&self, role: Role) -> Option<&Field<'a>> {
        Some(&self.0[role as usize]).filter(|field| !is_blank(&field.value))
    }

    /// The field that names the host, and whether that may be the logging device.
    fn host(&self, has_path: bool) -> Option<(&Field<'a>, bool)> {
        let question = self.field(Role::Query).filter(|query| !has_path && !query.value.contains('='));
        if let Some(field) = question.or(self.field(Role::Host)) {
            return Some((field, false));
        }
        let is_device = |field: &Field| {
            !has_path && (field.name == "host" || !host::has_public_ending(field.value.trim_end_matches('.')))
        };
        match (self.field(Role::MaybeHost), self.field(Role::Server)) {
            (Some(field), Some(server)) if is_device(field) => Some((server, false)),
            (Some(field), _) => Some((field, !has_path)),
            (None, server) => Some((server?, false)),
        }
    }

    /// With `is_chosen`, only the field that the user named will do.
    pub fn target(&self, is_chosen: bool) -> Option<Target<'_>> {
        let has_host = self.field(Role::Host).or(self.field(Role::Query)).is_some();
        let guessed = self.field(Role::MaybeUrl).filter(|field| field.rank < usize::MAX || !has_host);
        let url = if is_chosen { Some(self.field(Role::Chosen)?) } else { self.field(Role::Url).or(guessed) };
        let path = url.map_or("", |url| &*url.value);
        let parameters = self.get(Role::Query).filter(|query| query.contains('='));
        let (mark, parameters) = match parameters.filter(|_| path.contains('/') && !path.contains('?')) {
            Some(query) => ("?", query.trim_start_matches('?')),
            None => ("", ""),
        };
        let url_name = url.map_or("", |url| &*url.name);
        if !path.is_empty() && !path.starts_with('/') {
            let parts = ["", "", "", "", path, mark, parameters];
            return Some(Target { parts, names: ["", url_name], is_doubtful: false });
        }
        let (host, is_doubtful) = self.host(url.is_some())?;
        let [scheme, open, close] = match &*host.value {
            host if host.contains("://") => [""; 3],
            host if host.parse::<std::net::Ipv6Addr>().is_ok() => ["http://", "[", "]"],
            _ => ["http://", "", ""],
        };
        let parts = [scheme, open, &host.value, close, path, mark, parameters];
        Some(Target { parts, names: [&host.name, url_name], is_doubtful })
    }
}

fn is_blank(value: &str) -> bool {
    matches!(value, "" | "-" | "(empty)" | "*" | "N/A" | "null")
}
