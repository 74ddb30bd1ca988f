//! Logs in columns: Zeek's and W3C's, which name them in a comment, and those of Umbrella and Palo Alto, which do not.

use std::net::IpAddr;

use super::Line;
use crate::sweep::fields::{Fields, Meaning, Role, meaning};

/// Where Palo Alto's syslog has these, counted from 0.
const PALO_ALTO_TIME: usize = 1;
const PALO_ALTO_TYPE: usize = 3;
const PALO_ALTO_SOURCE: usize = 7;
const PALO_ALTO_URL: usize = 31;

/// The cells of a line, without their quotes.
fn cells(line: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest?;
        // A tab never stands in a cell, so there a quote is only text.
        let quoted = text.strip_prefix('"').filter(|_| separator != b'\t');
        if let Some(quoted) = quoted {
            let end = memchr::memmem::find(quoted.as_bytes(), &[b'"', separator]);
            rest = end.map(|end| &quoted[end + 2..]);
            return Some(end.map_or(quoted.trim_end_matches('"'), |end| &quoted[..end]));
        }
        let end = memchr::memchr(separator, text.as_bytes());
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

fn is_ip(cell: &str) -> bool {
    cell.parse::<IpAddr>().is_ok()
}

/// Whether a line names the columns of a table, among them one to judge.
pub(super) fn heads_a_table(line: &str, chosen: Option<&'static str>) -> bool {
    let names = || line.split([',', ';', '\t', '|']);
    let is_target =
        |name| meaning(&[name], chosen).is_some_and(|meaning| meaning.role as u8 <= Role::Server as u8);
    !line.starts_with(['#', '{'])
        && !line.contains('=')
        && names().any(is_target)
        && !names().any(|name| is_ip(name.trim_matches('"')))
}

pub(super) struct Header {
    columns: Vec<Option<Meaning>>,
    separator: u8,
}

impl Header {
    /// From Zeek's `#fields` or W3C's `#Fields:`.
    pub fn read(line: &str, chosen: Option<&'static str>) -> Option<Self> {
        let names = line.strip_prefix("#fields\t").or_else(|| line.strip_prefix("#Fields:"))?.trim();
        let separator = if names.contains('\t') { b'\t' } else { b' ' };
        Some(Self {
            columns: cells(names, separator).map(|name| meaning(&[name], chosen)).collect(),
            separator,
        })
    }

    /// `None` if the line has too few cells.
    pub fn row<'a>(&self, line: &'a str) -> Option<Fields<'a>> {
        // Some servers put spaces between the names, and tabs between the values.
        let separator = if line.contains('\t') { b'\t' } else { self.separator };
        let (mut fields, mut cells) = (Fields::default(), cells(line, separator));
        for column in &self.columns {
            let cell = cells.next()?;
            column.iter().for_each(|&meaning| fields.offer(meaning, cell));
        }
        Some(fields)
    }
}

/// The cell with this number, counted from 1, between tabs, else commas, else spaces.
pub(super) fn numbered(line: &str, number: usize) -> Fields<'_> {
    let place = number.wrapping_sub(1);
    let by_separator = b"\t,".iter().find_map(|&separator| {
        cells(line, separator).nth(place).filter(|_| line.as_bytes().contains(&separator))
    });
    let cell = by_separator.or_else(|| line.split_ascii_whitespace().nth(place));
    Fields::of([(Role::Chosen, cell.unwrap_or_default())])
}

pub(super) fn headless(line: &str) -> Option<Line<'_>> {
    let cells: Vec<&str> = cells(line, b',').collect();
    palo_alto(&cells).or_else(|| umbrella(&cells).map(Line::from))
}

fn palo_alto<'a>(cells: &[&'a str]) -> Option<Line<'a>> {
    match *cells.get(PALO_ALTO_TYPE)? {
        "THREAT" | "TRAFFIC" | "DECRYPTION" => {}
        "SYSTEM" | "CONFIG" | "HIPMATCH" | "USERID" | "GLOBALPROTECT" => return Some(Line::NoRequest),
        _ => return None,
    }
    let &[client, server] =
        cells.get(PALO_ALTO_SOURCE..)?.first_chunk().filter(|[client, _]| is_ip(client))?;
    let url = if cells[PALO_ALTO_TYPE + 1] == "url" { cells.get(PALO_ALTO_URL)? } else { "" };
    let time = cells[PALO_ALTO_TIME];
    Some(
        Fields::of([(Role::Time, time), (Role::Client, client), (Role::Server, server), (Role::Url, url)])
            .into(),
    )
}

/// A time, identities, the client's address, and then a URL, or a query's type, its result and its name.
fn umbrella<'a>(cells: &[&'a str]) -> Option<Fields<'a>> {
    let (&time, rest) =
        cells.split_first().filter(|(time, _)| time.parse::<jiff::civil::DateTime>().is_ok())?;
    let client = rest.iter().copied().find(|cell| is_ip(cell))?;
    let is_query_type =
        |cell: &str| cell.split_once(" (").is_some_and(|(code, _)| code.parse::<u16>().is_ok());
    let target = match rest.windows(3).find(|three| is_query_type(three[0])) {
        Some(three) => (Role::Host, three[2]),
        None => (Role::Url, *rest.iter().find(|cell| cell.contains("://"))?),
    };
    Some(Fields::of([(Role::Time, time), (Role::Client, client), target]))
}
