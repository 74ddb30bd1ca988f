//! Lines of `key=value`: FortiGate, Sophos, SonicWall, iptables, and the extensions of CEF and LEEF.

use std::borrow::Cow;

use super::Line;
use crate::sweep::fields::{Fields, Meaning, Role, meaning};
use crate::sweep::time;

const FEWEST_PAIRS: usize = 3;

pub(super) fn read<'a>(line: &'a str, chosen: Option<&'static str>) -> Option<Line<'a>> {
    let extension = extension(line);
    // CEF and LEEF carry events of every kind, of which only some are requests.
    let (mut fields, mut count, mut is_event) = (Fields::default(), 0, extension.is_some());
    let mut rest = extension.unwrap_or(line);
    let separator = if extension.is_none() && is_comma_separated(line) { b',' } else { b' ' };
    while let Some((key, value, after)) = next_pair(rest, separator) {
        (rest, count) = (after, count + 1);
        // FortiGate's notes on itself.
        is_event |= (key, value) == ("type", "event");
        let value: Cow<str> = if value.contains('\\') { unescape(value).into() } else { value.into() };
        match meaning(&[key], chosen) {
            Some(meaning) => fields.offer(meaning, value),
            None => fields.offer_unknown(key.into(), value),
        }
    }
    if fields.get(Role::Time).is_none() {
        fields.offer(Meaning { role: Role::Time, rank: 0, name: "" }, time::leading(line));
    }
    let line = if is_event && fields.target(false).is_none() && fields.get(Role::Chosen).is_none() {
        Line::NoRequest
    } else {
        fields.into()
    };
    (extension.is_some() || count >= FEWEST_PAIRS).then_some(line)
}

/// What follows the header of `CEF:0|vendor|product|version|id|name|severity|`, or the shorter one of LEEF.
fn extension(line: &str) -> Option<&str> {
    let (front, _) = line.split_once('|')?;
    let header_fields = match front.rsplit([' ', '>']).next()?.split_once(':')?.0 {
        "CEF" => 7,
        "LEEF" => 5,
        _ => return None,
    };
    let mut bars = line.match_indices('|').filter(|&(at, _)| !line[..at].ends_with('\\'));
    Some(&line[bars.nth(header_fields - 1)?.0 + 1..])
}

/// FortiGate's "CSV" has a comma between its pairs. The first pair is the device's own, so no client can feign that.
fn is_comma_separated(line: &str) -> bool {
    let value = line.split_once('=').and_then(|(_, rest)| rest.split([' ', '\t', '/', '"']).next());
    value.and_then(|value| find_key(value, b',')).is_some_and(|(start, _)| start > 0)
}

/// Where the next key starts, and where its `=` is.
fn find_key(text: &str, separator: u8) -> Option<(usize, usize)> {
    let is_key_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'=', bytes).find_map(|equals| {
        let start = equals - bytes[..equals].iter().rev().take_while(is_key_byte).count();
        let starts_word = start == 0 || [separator, b' ', b'\t', b'>', b'['].contains(&bytes[start - 1]);
        (start < equals && starts_word).then_some((start, equals))
    })
}

/// A key, its value and the rest. A value without quotes runs up to the next key.
fn next_pair(text: &str, separator: u8) -> Option<(&str, &str, &str)> {
    let (start, equals) = find_key(text, separator)?;
    let (key, rest) = (&text[start..equals], &text[equals + 1..]);
    if let Some(quoted) = rest.strip_prefix('"') {
        let mut is_escaped = false;
        let closes = |byte| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && byte == b'\\';
            !was_escaped && byte == b'"'
        };
        let (value, rest) = quoted.split_at(quoted.bytes().position(closes).unwrap_or(quoted.len()));
        return Some((key, value, rest));
    }
    let first_word = rest.find([separator.into(), ' ', '\t']).unwrap_or(rest.len());
    let end = find_key(&rest[first_word..], separator).map_or(rest.len(), |(start, _)| first_word + start);
    Some((key, rest[..end].trim_end_matches([' ', '\t', ',', ';']), &rest[end..]))
}

fn unescape(value: &str) -> String {
    value
        .split("\\\\")
        .map(|part| part.replace("\\=", "=").replace("\\\"", "\""))
        .collect::<Vec<_>>()
        .join("\\")
}
