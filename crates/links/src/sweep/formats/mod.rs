//! The logs that have one request on each line.

mod columns;
mod dns;
mod headless;
mod json;
mod key_value;
mod proxy;

use self::columns::Header;
use super::fields::Fields;

/// What a line holds.
#[allow(clippy::large_enum_variant, reason = "nearly every line is a request, and none is stored")]
pub(super) enum Line<'a> {
    Request(Fields<'a>),
    /// A blank line or a header.
    Blank,
    /// A line of a known log that records no request, such as a DNS answer.
    NoRequest,
    /// With the reason.
    Unreadable(&'static str),
}

impl<'a> From<Fields<'a>> for Line<'a> {
    fn from(fields: Fields<'a>) -> Self {
        Self::Request(fields)
    }
}

/// Reads each line by its own look, so that logs of several kinds may be joined in one stream.
pub(super) struct LineReader {
    /// The name or the number of the field that the user wants judged.
    chosen: Option<&'static str>,
    /// The last `#fields` line.
    header: Option<Header>,
    in_windows_dns: bool,
}

impl LineReader {
    pub fn new(chosen: Option<&'static str>) -> Self {
        Self { chosen, header: None, in_windows_dns: false }
    }

    /// Whether the first lines of a file show that it is for this reader, and not a table or a list.
    pub fn recognises(head: &str, chosen: Option<&'static str>) -> bool {
        let mut reader = Self::new(chosen);
        let is_numbered = chosen.is_some_and(|field| field.parse::<usize>().is_ok());
        let is_table = || head.lines().take(5).any(|line| columns::heads_a_table(line, chosen));
        let is_known = |line| matches!(reader.read(line), Line::Request(_) | Line::NoRequest);
        is_numbered || !is_table() && (head.lines().take(100).any(is_known) || reader.header.is_some())
    }

    pub fn read<'a>(&mut self, line: &'a str) -> Line<'a> {
        match line.trim_ascii_start().bytes().next() {
            None => Line::Blank,
            Some(b'{') => json::read(line, self.chosen),
            Some(_) => self.read_text(line),
        }
    }

    fn read_text<'a>(&mut self, line: &'a str) -> Line<'a> {
        if let Some((prefix, comment)) = columns::comment(line) {
            self.header = Header::read(prefix, comment, self.chosen).or(self.header.take());
            return Line::Blank;
        }
        if let Some(number) = self.chosen.and_then(|field| field.parse().ok()) {
            return columns::numbered(line, number).into();
        }
        let by_header = self.header.as_ref().and_then(|header| header.row(line));
        let known = (by_header.map(Line::from))
            .or_else(|| proxy::read(line))
            .or_else(|| dns::read(line, &mut self.in_windows_dns))
            .or_else(|| headless::read(line))
            .or_else(|| key_value::read(line, self.chosen));
        known.unwrap_or(Line::Unreadable(match self.header {
            Some(_) => "not as many fields as the header names",
            None => "not a line of any known log",
        }))
    }
}
