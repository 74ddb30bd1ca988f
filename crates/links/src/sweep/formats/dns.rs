//! The query logs of BIND, dnsmasq and Pi-hole, Unbound, and Windows DNS.

use std::borrow::Cow;

use super::Line;
use crate::sweep::fields::{Fields, Meaning, Role};
use crate::sweep::time;

/// How the lines start that Windows writes around its packets.
const WINDOWS_NOTES: [&str; 7] = [" ", "\t", "UDP ", "TCP ", "DNS Server log", "Log file", "Message logging"];

/// `in_windows_dns` remembers that the log is Windows', whose other lines have no form of their own.
pub(super) fn read<'a>(line: &'a str, in_windows_dns: &mut bool) -> Option<Line<'a>> {
    *in_windows_dns |= line.starts_with("DNS Server log");
    if let Some(packet) = windows(line) {
        *in_windows_dns = true;
        return Some(packet);
    }
    let is_note = || {
        WINDOWS_NOTES.iter().any(|start| line.starts_with(start))
            || line.contains(" EVENT ")
            || line.contains(" Note: ")
    };
    if *in_windows_dns && is_note() {
        return Some(Line::NoRequest);
    }
    // Any text can stand between the quotes of another log.
    if line.contains('"') {
        return None;
    }
    bind(line).or_else(|| dnsmasq(line)).or_else(|| unbound(line))
}

fn query<'a>(line: &'a str, client: &'a str, name: impl Into<Cow<'a, str>>) -> Line<'a> {
    let name = name.into();
    if matches!(&*name, "" | ".") {
        return Line::NoRequest;
    }
    let mut fields = Fields::of([(Role::Time, time::leading(line)), (Role::Client, client)]);
    fields.offer(Meaning { role: Role::Host, rank: 0, name: "" }, name);
    fields.into()
}

/// `… client @0x7f00 10.0.0.5#53211 (example.org): query: example.org IN A …`
fn bind(line: &str) -> Option<Line<'_>> {
    let Some((front, question)) = line.split_once(" query: ").filter(|(front, _)| front.contains("client "))
    else {
        let has_own_time = || jiff::civil::Date::strptime("%d-%b-%Y", line.get(..11)?).ok();
        let is_note = line.contains(" named[") || has_own_time().is_some() && !line.contains(['=', ',']);
        return is_note.then_some(Line::NoRequest);
    };
    let client = front.split(' ').find_map(|word| word.split_once('#')).map_or("", |(client, _)| client);
    Some(query(line, client, question.split(' ').next()?))
}

/// `… dnsmasq[812]: query[A] example.org from 10.0.0.5`
fn dnsmasq(line: &str) -> Option<Line<'_>> {
    let (program, message) = line.split_once(": ")?;
    let program = program.rsplit(' ').next()?;
    if !program.starts_with("dnsmasq") && !program.starts_with("pihole-FTL") {
        return None;
    }
    let mut words = message.split(' ').skip_while(|word| !word.starts_with("query["));
    if words.next().is_none() {
        return Some(Line::NoRequest);
    }
    let name = words.next()?;
    Some(query(line, words.nth(1).unwrap_or_default(), name))
}

/// `… unbound[71:0] info: 10.0.0.5 example.org. A IN`
fn unbound(line: &str) -> Option<Line<'_>> {
    let (_, message) = line.split_once("unbound[").or_else(|| line.split_once("unbound: "))?;
    let mut words = message.rsplit(' ');
    Some(match [(); 4].map(|()| words.next().unwrap_or_default()) {
        ["IN", _, name, client] if client.parse::<std::net::IpAddr>().is_ok() => query(line, client, name),
        _ => Line::NoRequest,
    })
}

/// `… PACKET 01D2 UDP Rcv 10.0.0.5 1a2b Q [0001 D NOERROR] A (7)example(3)org(0)`
fn windows(line: &str) -> Option<Line<'_>> {
    let (_, packet) = line.split_once(" PACKET ").filter(|(front, _)| !front.contains('"'))?;
    let mut words = packet.split_ascii_whitespace().skip_while(|word| !matches!(*word, "Rcv" | "Snd"));
    let (direction, client, flag) = (words.next()?, words.next()?, words.nth(1)?);
    // Answers, and the server's own queries, repeat what a client asked.
    if direction == "Snd" || flag == "R" {
        return Some(Line::NoRequest);
    }
    // Collectors may have put dots for the labels' lengths.
    let name = words.find(|word| word.starts_with(['(', '.']))?;
    if let Some(dotted) = name.strip_prefix('.') {
        return Some(query(line, client, dotted));
    }
    let labels = name.split('(').filter_map(|part| Some(part.split_once(')')?.1));
    Some(query(line, client, labels.collect::<Vec<_>>().join(".")))
}
