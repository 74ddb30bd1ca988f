//! An Atom feed (RFC 4287).

use std::io::{self, Write};

use askama::Template;
use jiff::Timestamp;

use super::Export;

#[derive(Template)]
#[template(path = "feed.xml")]
struct Feed<'a> {
    batch: &'a Export,
    updated: Timestamp,
}

impl Feed<'_> {
    /// XML has no way to write a control character, U+FFFE or U+FFFF.
    fn text(text: &str) -> String {
        let lines: Vec<_> = text.lines().map(tables::printable).collect();
        lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
    }
}

pub(super) fn write(batch: &Export, mut out: impl Write) -> io::Result<()> {
    let updated = batch.entries.first().map_or_else(Timestamp::now, |latest| latest.story.updated);
    writeln!(out, "{}", Feed { batch, updated })?;
    out.flush()
}
