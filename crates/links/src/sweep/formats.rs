//! The logs that have one request on each line: Squid, Zeek and JSON.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::fields::{Fields, NAMES, Role, role};

/// How deep a JSON field is looked for, as in `dns.question.name`.
const MAX_DEPTH: usize = 3;

/// Reads each line by its own look, so that logs of several kinds may be joined in one stream.
#[derive(Default)]
pub(super) struct LineReader {
    /// The role of each column, from Zeek's last `#fields` line.
    zeek: Vec<Option<usize>>,
}

impl LineReader {
    /// Whether a line shows that its file is for this reader, and not a table.
    pub fn recognises(line: &str) -> bool {
        line.starts_with("#fields\t") || json(line).is_some() || proxy(line).is_some()
    }

    /// `None` for a blank line or a header; an error says why a line cannot be read.
    pub fn read<'a>(&mut self, line: &'a str) -> Option<Result<Fields<'a>, &'static str>> {
        if let Some(names) = line.strip_prefix("#fields\t") {
            self.zeek = names.split('\t').map(|name| Some(role(&[name])?.0)).collect();
            // Every connection has a server, so alone it would make any Zeek log look like one of names.
            if !self
                .zeek
                .iter()
                .flatten()
                .any(|&role| role == Role::Host as usize || role == Role::Query as usize)
            {
                self.zeek.fill(None);
            }
        }
        Some(match line.trim_ascii_start().bytes().next()? {
            b'#' => return None,
            b'{' => json(line).ok_or("not valid JSON"),
            _ if !self.zeek.is_empty() && line.contains('\t') => {
                self.zeek(line).ok_or("not as many fields as #fields names")
            }
            _ => proxy(line).ok_or("not a line of a Squid, Zeek or JSON log"),
        })
    }

    fn zeek<'a>(&self, line: &'a str) -> Option<Fields<'a>> {
        let (mut fields, mut start) = (Fields::default(), 0);
        let mut ends = memchr::memchr_iter(b'\t', line.as_bytes()).chain([line.len()]);
        for role in &self.zeek {
            let end = ends.next()?;
            if let Some(role) = *role {
                fields.0[role] = line[start..end].into();
            }
            start = end + 1;
        }
        Some(fields)
    }
}

fn proxy(line: &str) -> Option<Fields<'_>> {
    squid(line).or_else(|| common(line))
}

/// `time elapsed client code/status bytes method URL …`, after any prefix that syslog added.
fn squid(line: &str) -> Option<Fields<'_>> {
    let is_result = |word: &str| match word.as_bytes() {
        [b'A'..=b'Z', .., b'/', a, b, c] => [a, b, c].iter().all(|digit| digit.is_ascii_digit()),
        _ => false,
    };
    let (mut words, mut before) = (line.split_ascii_whitespace(), [""; 3]);
    for word in words.by_ref().take_while(|word| !is_result(word)) {
        // The common format quotes its request, and then headers, in which a client can write anything.
        if word.starts_with('"') {
            return None;
        }
        before = [before[1], before[2], word];
    }
    let [time, elapsed, client] = before;
    let url =
        words.nth(2).filter(|_| elapsed.bytes().all(|byte| byte.is_ascii_digit()) && !time.is_empty())?;
    Some(request(time, client, url))
}

/// `client ident user [time] "method URL version" …`, which is Squid's `common` and `combined`.
fn common(line: &str) -> Option<Fields<'_>> {
    let (who, rest) = line.split_once(" [")?;
    let (time, rest) = rest.split_once("] \"")?;
    Some(request(time, who.split(' ').next()?, rest.split(' ').nth(1)?.trim_end_matches('"')))
}

fn request<'a>(time: &'a str, client: &'a str, url: &'a str) -> Fields<'a> {
    let mut fields = Fields::default();
    fields.set(Role::Time, time);
    fields.set(Role::Client, client);
    fields.set(Role::Url, url);
    fields
}

fn json(line: &str) -> Option<Fields<'_>> {
    let mut found = Found { fields: Fields::default(), ranks: [usize::MAX; NAMES.len()], is_web: false };
    let mut parser = serde_json::Deserializer::from_str(line);
    parser.deserialize_map(Object { found: &mut found, path: &[] }).and_then(|()| parser.end()).ok()?;
    if !found.is_web {
        found.fields.set(Role::Server, "");
    }
    Some(found.fields)
}

struct Found<'a> {
    fields: Fields<'a>,
    /// How good a name each field had.
    ranks: [usize; NAMES.len()],
    /// Whether it is a row of Zeek's `http` or `ssl` log. Any other connection has a server too.
    is_web: bool,
}

/// Picks the wanted fields of a JSON object without building the rest.
struct Object<'a, 'b> {
    found: &'b mut Found<'a>,
    path: &'b [&'b str],
}

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Object<'a, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let depth = self.path.len();
        while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
            self.found.is_web |= matches!(&*key, "uri" | "trans_depth" | "server_name" | "established");
            let mut path = [&*key; MAX_DEPTH];
            path[..depth].copy_from_slice(self.path);
            let (path, value) = (&path[..=depth], value.get());
            if value.starts_with('{') && path.len() < MAX_DEPTH {
                let inner = Object { found: self.found, path };
                serde_json::Deserializer::from_str(value)
                    .deserialize_map(inner)
                    .map_err(serde::de::Error::custom)?;
            } else if let Some((role, rank)) =
                role(path).filter(|&(role, rank)| rank < self.found.ranks[role])
            {
                self.found.fields.0[role] = match value.as_bytes()[0] {
                    b'"' => serde_json::from_str::<Text>(value).map_err(serde::de::Error::custom)?.0,
                    b'0'..=b'9' => value.into(),
                    _ => continue,
                };
                self.found.ranks[role] = rank;
            }
        }
        Ok(())
    }
}
