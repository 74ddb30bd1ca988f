//! Squid's logs, and the common format that it shares with web servers.

use super::Line;
use crate::sweep::fields::{Fields, Role};

pub(super) fn read(line: &str) -> Option<Line<'_>> {
    let [time, client, url, server] = native(line).or_else(|| common(line))?;
    // Squid's name for a connection on which no request came.
    if url.starts_with("error:") {
        return Some(Line::NoRequest);
    }
    Some(
        Fields::of([(Role::Time, time), (Role::Client, client), (Role::Url, url), (Role::Server, server)])
            .into(),
    )
}

/// `time elapsed client code/status bytes method URL user route/server …`, after any prefix that syslog added.
fn native(line: &str) -> Option<[&str; 4]> {
    let is_result = |word: &str| match word.as_bytes() {
        [b'A'..=b'Z', .., b'/', a, b, c] => [a, b, c].iter().all(|digit| digit.is_ascii_digit()),
        _ => false,
    };
    let (mut words, mut before) = (line.split_ascii_whitespace(), [""; 3]);
    for word in words.by_ref().take_while(|word| !is_result(word)) {
        // Other formats quote headers, in which a client can write anything.
        if word.starts_with('"') || word.contains('=') {
            return None;
        }
        before = [before[1], before[2], word];
    }
    let [time, elapsed, client] = before;
    let url =
        words.nth(2).filter(|_| elapsed.bytes().all(|byte| byte.is_ascii_digit()) && !time.is_empty())?;
    let server = words.nth(1).and_then(|route| route.split_once('/')).filter(|_| !url.starts_with('/'));
    Some([time, client, url, server.map_or("", |(_, server)| server)])
}

/// `client ident user [time] "method URL version" …`, which is Squid's `common` and `combined`.
fn common(line: &str) -> Option<[&str; 4]> {
    let (who, rest) = line.split_once(" [").filter(|(who, _)| !who.contains('"'))?;
    let (time, rest) = rest.split_once("] \"")?;
    Some([time, who.split(' ').next()?, rest.split(' ').nth(1)?.trim_end_matches('"'), ""])
}
