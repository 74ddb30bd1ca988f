//! Mail. A message is one document, with the messages, pages and texts that are attached to it.

use std::collections::HashSet;

use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};
use tables::Input;

use super::{MAX_WHOLE_BYTES, Out};
use crate::content::{Content, filled};
use crate::{Document, Kind, Problem, Result, charset, html};

/// How deep forwarded messages are read.
const MAX_DEPTH: usize = 20;
const MAX_PARTS: usize = 5000;
/// Attachments that are read whatever type they claim, since a lure often claims none.
const PAGE_ENDINGS: [&str; 5] = [".html", ".htm", ".shtml", ".xhtml", ".svg"];

pub(super) fn read_one(input: Input, out: &Out) -> Result<()> {
    let mut bytes = input.decoded().read_all(MAX_WHOLE_BYTES)?;
    // The parser takes LF and CRLF, but not CR alone.
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    send(&bytes, None, out)
}

pub(super) fn read_mbox(input: Input, out: &Out) -> Result<()> {
    let mut lines = input.lines();
    let (mut message, mut start, mut after_blank) = (Vec::new(), None, true);
    while let Some(line) = lines.next_line() {
        let line = match line {
            Ok(line) => line,
            Err(error) => {
                out.bad_row(error)?;
                continue;
            }
        };
        if line.bytes.starts_with(b"From ") && (start.is_none() || is_envelope(line.bytes, after_blank)) {
            if start.is_some() {
                send(&message, start, out)?;
            }
            message.clear();
            start = Some(line.number);
        } else if message.len() <= MAX_WHOLE_BYTES {
            let quotes = line.bytes.iter().take_while(|&&byte| byte == b'>').count();
            let is_quoted_from = quotes > 0 && line.bytes[quotes..].starts_with(b"From ");
            message.extend_from_slice(&line.bytes[usize::from(is_quoted_from)..]);
            message.push(b'\n');
        }
        after_blank = line.bytes.is_empty();
    }
    send(&message, start, out)
}

/// Tells `From sender Tue Feb  3 13:03:47 2026` from a sentence that starts with "From".
fn is_envelope(line: &[u8], after_blank: bool) -> bool {
    let has_time = line.windows(6).any(|part| matches!(part, [b'0'..=b'9', b':', _, _, b':', b'0'..=b'9']));
    let mut words = line.trim_ascii().split(|&byte| byte == b' ').skip(1);
    let is_bare_sender =
        words.next().is_some_and(|word| word.contains(&b'@') || word == b"-") && words.next().is_none();
    has_time || after_blank && is_bare_sender
}

fn send(bytes: &[u8], line: Option<u64>, out: &Out) -> Result<()> {
    match parse(bytes) {
        Ok(message) => out.document(document(&message)),
        Err(problem) => out.problem(problem, line),
    }
}

fn parse(bytes: &[u8]) -> Result<Message<'_>, Problem> {
    if bytes.len() > MAX_WHOLE_BYTES {
        return Err(Problem::too_large(MAX_WHOLE_BYTES));
    }
    let opens_part =
        |line: &&[u8]| line.get(..12).is_some_and(|name| name.eq_ignore_ascii_case(b"content-type"));
    let lines = || bytes.split(|&byte| byte == b'\n');
    // A part needs no header, only a boundary; but a patch has many lines that start as one does.
    let may_be_boundaries = lines().filter(|line| line.starts_with(b"--")).count();
    if lines().filter(opens_part).count() > MAX_PARTS || may_be_boundaries > 20 * MAX_PARTS {
        return Err(Problem::malformed("mail", format_args!("it has more than {MAX_PARTS} parts")));
    }
    let message = MessageParser::default().parse(bytes.trim_ascii_start());
    message
        .filter(|message| !message.headers().is_empty())
        .ok_or(Problem::malformed("mail", "it has no headers"))
}

fn document(message: &Message) -> Document {
    let date = message.date().filter(|date| date.is_valid());
    Document {
        id: message.message_id().unwrap_or_default().to_owned(),
        author: sender(message),
        published: date.and_then(|date| jiff::Timestamp::from_second(date.to_timestamp()).ok()),
        ..Document::titled(Kind::Mail, message.subject().unwrap_or_default(), body(message, 0))
    }
}

fn sender(message: &Message) -> Option<String> {
    let from = message.from()?.first()?;
    match (from.name(), from.address()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => filled(name.or(address)?),
    }
}

fn body(message: &Message, depth: usize) -> Content {
    let shown: HashSet<u32> = message.html_body.iter().copied().collect();
    let is_twin = |id: &u32| !shown.contains(id);
    let twins: HashSet<u32> = message.text_body.iter().copied().filter(is_twin).collect();
    let mut content = Content::default();
    let mut plain = String::new();
    for (id, part) in (0..).zip(&message.parts) {
        match &part.body {
            PartType::Text(text) if twins.contains(&id) => plain += text,
            _ => content.append(read_part(part, depth)),
        }
    }
    let extra = lines_not_in(&plain, &content);
    content.push(&extra);
    content
}

/// The plain twin of an HTML body mostly repeats it, but a lure may stand in either alone.
fn lines_not_in(plain: &str, shown: &Content) -> String {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|c: char| c.is_whitespace() || "<>[]()".contains(c));
        words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty())
    }
    let known: HashSet<&str> =
        words(&shown.text).chain(shown.links.iter().flat_map(|link| words(&link.url))).collect();
    plain.lines().filter(|line| words(line).any(|word| !known.contains(word))).collect::<Vec<_>>().join("\n")
}

fn read_part(part: &MessagePart, depth: usize) -> Content {
    let name = part.attachment_name().unwrap_or_default().to_lowercase();
    let is_page =
        PAGE_ENDINGS.iter().any(|ending| name.ends_with(ending)) || part.is_content_type("image", "svg+xml");
    let mut content = match &part.body {
        PartType::Multipart(_) => Content::default(),
        PartType::Html(markup) => page(markup, part),
        PartType::Text(markup) if is_page => page(markup, part),
        PartType::Text(text) if part.is_content_type("text", "calendar") => {
            Content::plain(&text.replace("\r\n", "\n").replace("\n ", "").replace("\\n", "\n"))
        }
        PartType::Text(text) => Content::plain(text),
        PartType::Message(inner) if depth < MAX_DEPTH => forwarded(inner, depth + 1),
        _ if is_page => page(&charset::decode_markup(part.contents(), None).text, part),
        _ if name.ends_with(".txt") => Content::plain(&charset::decode(part.contents(), None).text),
        _ => match (name.ends_with(".eml") && depth < MAX_DEPTH).then(|| parse(part.contents())) {
            Some(Ok(inner)) => forwarded(&inner, depth + 1),
            _ => Content { unread: vec![describe(part)], ..Content::default() },
        },
    };
    if part.is_encoding_problem {
        content.unread.push(format!("the damaged encoding of {}", describe(part)));
    }
    content
}

fn forwarded(message: &Message, depth: usize) -> Content {
    let mut content = Content::plain(message.subject().unwrap_or_default());
    content.append(body(message, depth));
    content
}

fn page(markup: &str, part: &MessagePart) -> Content {
    let mut page = html::parse(markup, None);
    if page.has_script {
        page.content.unread.push(format!("the script in {}", describe(part)));
    }
    page.content
}

/// Such as `invoice.pdf (application/pdf)`.
fn describe(part: &MessagePart) -> String {
    let kind = part.content_type().map(|kind| format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or("*")));
    format!("{} ({})", part.attachment_name().unwrap_or("a part"), kind.as_deref().unwrap_or("no type"))
}
