//! Logs in columns, which Zeek and W3C name in a comment.

use std::net::IpAddr;

use crate::sweep::fields::{Fields, Meaning, Role, meaning};

const LONGEST_PREFIX_BYTES: usize = 128;
const W3C_DIRECTIVES: [&str; 7] =
    ["#Fields:", "#Software:", "#Version:", "#Date:", "#Start-Date:", "#End-Date:", "#Remark:"];

/// The cells of a line, without their quotes.
pub(super) fn cells(line: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        // Devices pad cells with spaces, also where a space is the separator.
        let text = rest?.trim_start_matches(' ');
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

pub(super) fn is_ip(cell: &str) -> bool {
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

/// Splits a comment from the syslog prefix before it, if there is one.
pub(super) fn comment(line: &str) -> Option<(&str, &str)> {
    let head = &line.as_bytes()[..line.len().min(LONGEST_PREFIX_BYTES)];
    let (prefix, comment) = line.split_at(memchr::memchr(b'#', head)?);
    // After a quote, a slash or a `=`, the text may be a client's.
    let is_syslog = || prefix.ends_with(' ') && !prefix.contains(['"', '/', '=']);
    let is_directive = || W3C_DIRECTIVES.iter().any(|directive| comment.starts_with(directive));
    (prefix.trim().is_empty() || is_directive() && is_syslog()).then_some((prefix, comment))
}

pub(super) struct Header {
    columns: Vec<Option<Meaning>>,
    separator: u8,
}

impl Header {
    /// From Zeek's `#fields` or W3C's `#Fields:`. The rows will have as long a syslog prefix as this line has.
    pub fn read(prefix: &str, comment: &str, chosen: Option<&'static str>) -> Option<Self> {
        let names = comment.strip_prefix("#fields\t").or_else(|| comment.strip_prefix("#Fields:"))?.trim();
        let separator = if names.contains('\t') { b'\t' } else { b' ' };
        let skipped = prefix.split_ascii_whitespace().filter(|_| separator == b' ').map(|_| None);
        let named = cells(names, separator).map(|name| meaning(&[name], chosen));
        Some(Self { columns: skipped.chain(named).collect(), separator })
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
    let cell = by_separator.or_else(|| cells(line, b' ').nth(place));
    Fields::of([(Role::Chosen, cell.unwrap_or_default())])
}
