//! An Atom feed (RFC 4287).

use std::io::Write;

use askama::Template;
use jiff::Timestamp;
use uuid::Uuid;

use super::Export;
use crate::{Result, Story};

#[derive(Template)]
#[template(path = "atom-head.xml")]
struct Head<'a> {
    id: Uuid,
    organisation: &'a str,
    updated: Timestamp,
}

#[derive(Template)]
#[template(path = "atom-entry.xml")]
struct Item<'a> {
    id: Uuid,
    story: &'a Story,
}

/// XML has no way to write a control character, U+FFFE or U+FFFF.
fn xml_text(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(tables::printable).collect();
    lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

pub(super) fn write(export: &Export, mut out: impl Write) -> Result<usize> {
    let head = |updated| Head { id: export.namespace, organisation: export.organisation(), updated };
    let mut has_head = false;
    let stories = export.each_batch(false, |entries| {
        for entry in entries {
            if !std::mem::replace(&mut has_head, true) {
                writeln!(out, "{}", head(entry.story.updated))?;
            }
            writeln!(out, "{}", Item { id: export.story_uuid(entry), story: &entry.story })?;
        }
        Ok(())
    })?;
    if !has_head {
        writeln!(out, "{}", head(Timestamp::now()))?;
    }
    writeln!(out, "</feed>")?;
    out.flush()?;
    Ok(stories)
}
