//! Files that are one document each: text and web pages.

use std::io::Read;

use tables::Input;

use super::{MAX_TEXT_BYTES, Out};
use crate::content::one_line;
use crate::{Document, Kind, Problem, Result, charset, html};

/// A longer first line is no title.
const MAX_TITLE_BYTES: usize = 300;

pub(super) fn text(input: Input, out: &Out) -> Result<()> {
    let mut bytes = Vec::new();
    let mut start = input.decoded().take(MAX_TEXT_BYTES as u64 + 1);
    start.read_to_end(&mut bytes).map_err(|error| Problem::io(error).at(&out.name))?;
    let decoded = charset::decode(&bytes, None);
    let is_whole = bytes.len() <= MAX_TEXT_BYTES;
    let text = if is_whole { tidy(&decoded.text) } else { decoded.text };
    let first_line = text.lines().next().unwrap_or_default();
    let title = if first_line.len() > MAX_TITLE_BYTES { "" } else { first_line.trim_start_matches('#') };
    let mut document = Document { title: one_line(title), ..Document::from_text(text) };
    decoded.complaint.into_iter().for_each(|complaint| document.leave_out(complaint));
    out.document(document)
}

/// The same text however an editor ended its lines.
fn tidy(text: &str) -> String {
    text.trim().replace("\r\n", "\n").split(['\n', '\r']).map(str::trim_end).collect::<Vec<_>>().join("\n")
}

pub(super) fn page(input: Input, out: &Out) -> Result<()> {
    let decoded = charset::decode_markup(&input.read_all(out.max_bytes)?, None);
    let mut page = html::parse(&decoded.text, None);
    page.content.unread.extend(decoded.complaint);
    if page.has_script && page.content.text.is_empty() {
        page.content.unread.push("the script that draws the page".into());
    }
    out.document(Document::titled(Kind::Page, &page.title, page.content))
}
