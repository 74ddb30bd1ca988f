//! Files that are one document each: text, web pages, PDF and the like.

use std::io::Read;

use tables::Input;

use super::file::{Opened, page, pdf, picture, rtf};
use super::{MAX_TEXT_BYTES, Out};
use crate::content::{Content, one_line};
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
    let content = Content { text, unread: decoded.complaint.into_iter().collect(), ..Content::default() };
    send(Opened { content, ..Opened::default() }, out)
}

pub(super) fn pdf(input: Input, out: &Out) -> Result<()> {
    let opened = pdf::read(input.read_all(out.max_bytes)?, &out.budget());
    send(opened.map_err(|problem| problem.at(&out.name))?, out)
}

pub(super) fn rtf(input: Input, out: &Out) -> Result<()> {
    send(Opened { content: rtf::read(&input.read_all(out.max_bytes)?), ..Opened::default() }, out)
}

pub(super) fn picture(input: Input, out: &Out) -> Result<()> {
    let codes = picture::qr_codes(input.read_all(out.max_bytes)?, &out.budget());
    let mut opened =
        Opened { harmless: vec!["the picture, apart from its QR codes".into()], ..Opened::default() };
    opened.add_qr_codes(codes.map_err(|problem| problem.at(&out.name))?);
    if opened.qr_codes.is_empty() {
        return Err(
            Problem::Unsupported { what: "an image with no QR code", advice: "give its text" }.at(&out.name)
        );
    }
    send(opened, out)
}

/// The first line is the title, unless Markdown's front matter gives one.
pub(super) fn send(opened: Opened, out: &Out) -> Result<()> {
    let Content { text, links, unread } = opened.content.without_repeats();
    let first_line = front_matter_title(&text).or(text.lines().next()).unwrap_or_default();
    let title = if first_line.len() > MAX_TITLE_BYTES { "" } else { first_line.trim_start_matches('#') };
    let mut document = Document { title: one_line(title), links, ..Document::from_text(text) };
    unread.into_iter().for_each(|part| document.leave_out(part));
    document.unread.extend(opened.harmless);
    out.document(document)
}

/// The `title` in the YAML or TOML that opens a page of a static site.
fn front_matter_title(text: &str) -> Option<&str> {
    let mut lines = text.lines();
    let fence = lines.next().filter(|line| matches!(*line, "---" | "+++"))?;
    let mut fields = lines.take_while(|line| *line != fence);
    let title = fields.find_map(|line| line.strip_prefix("title")?.trim_start().strip_prefix([':', '=']))?;
    Some(title.trim().trim_matches(['"', '\'']))
}

/// The same text however an editor ended its lines.
fn tidy(text: &str) -> String {
    text.trim().replace("\r\n", "\n").split(['\n', '\r']).map(str::trim_end).collect::<Vec<_>>().join("\n")
}

pub(super) fn page(input: Input, out: &Out) -> Result<()> {
    let decoded = charset::decode_markup(&input.read_all(out.max_bytes)?, None);
    let mut page = html::parse(&decoded.text, None);
    drop(decoded.text);
    let title = std::mem::take(&mut page.title);
    let Opened { mut content, harmless, has_script, .. } = page::read(page, &out.budget());
    content.unread.extend(decoded.complaint);
    if has_script && content.text.is_empty() {
        content.unread.push("the script that draws the page".into());
    }
    let mut document = Document::titled(Kind::Page, &title, content);
    document.unread.extend(harmless);
    out.document(document)
}
