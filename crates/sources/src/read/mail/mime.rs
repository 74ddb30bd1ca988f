//! A message in the form that it travels in: headers, and MIME parts.

use std::borrow::Cow;
use std::collections::HashSet;

use mail_parser::{Address, HeaderName, MessageParser, MessagePart, MimeHeaders, PartType};

use super::message::Message;
use super::pasted;
use crate::content::{Content, one_line};
use crate::read::budget::Budget;
use crate::{Attachment, Mail, Mailbox, Problem};

pub(super) const MAX_PARTS: usize = 5000;
/// Each header, and each address in one, takes far more memory than its bytes.
const MAX_HEADER_BYTES: usize = 4 << 20;
/// Where the programs that run discussion lists give a list's address.
const LIST_HEADERS: [&str; 4] = ["list-post", "x-beenthere", "x-mailing-list", "mailing-list"];

pub(super) fn read(bytes: &[u8], budget: &Budget) -> Result<Message, Problem> {
    let bytes = pasted::with_body_apart(bytes.trim_ascii_start());
    check_size(&bytes)?;
    let parsed = MessageParser::default().parse(&bytes).filter(|parsed| !parsed.headers().is_empty());
    Ok(message(&parsed.ok_or(Problem::malformed("mail", "it has no headers"))?, budget))
}

/// A message of these headers, with no body yet.
pub(super) fn of_headers(headers: &str) -> Message {
    let headers = &headers[..headers.floor_char_boundary(MAX_HEADER_BYTES)];
    MessageParser::default().parse_headers(headers).as_ref().map(heading).unwrap_or_default()
}

fn check_size(bytes: &[u8]) -> Result<(), Problem> {
    let (mut types, mut boundaries, mut header_bytes, mut in_headers) = (0, 0, 0, true);
    let mut holds_message = false;
    for line in bytes.split(|&byte| byte == b'\n') {
        let is_type = line.get(..12).is_some_and(|name| name.eq_ignore_ascii_case(b"content-type"));
        types += usize::from(is_type);
        boundaries += usize::from(line.starts_with(b"--"));
        if line.trim_ascii().is_empty() {
            in_headers = std::mem::take(&mut holds_message);
        } else if in_headers {
            header_bytes += line.len();
            holds_message |= line.windows(8).any(|word| word.eq_ignore_ascii_case(b"message/"));
        } else {
            in_headers = types > 0 && line.starts_with(b"--");
        }
    }
    // A part needs no header, only a boundary; but a patch has many lines that start as one does.
    if types > MAX_PARTS || boundaries > 20 * MAX_PARTS {
        return Err(Problem::malformed("mail", format_args!("it has more than {MAX_PARTS} parts")));
    }
    if header_bytes > MAX_HEADER_BYTES {
        let limit = MAX_HEADER_BYTES >> 20;
        return Err(Problem::malformed("mail", format_args!("it has more than {limit} MB of headers")));
    }
    Ok(())
}

fn heading(parsed: &mail_parser::Message) -> Message {
    let named = |name: &'static str| {
        parsed.headers().iter().filter(move |header| header.name().eq_ignore_ascii_case(name))
    };
    let raw = |name| {
        named(name).map(|header| {
            let value = parsed.raw_message.get(header.offset_start as usize..header.offset_end as usize);
            one_line(&String::from_utf8_lossy(value.unwrap_or_default()))
        })
    };
    let mailboxes = |name: HeaderName<'static>| {
        let lists = parsed.header_values(name).filter_map(|value| value.as_address());
        let mailbox = |found: &mail_parser::Addr| Mailbox {
            name: found.name().unwrap_or_default().trim().to_owned(),
            address: found.address().unwrap_or_default().trim().to_owned(),
        };
        lists.flat_map(Address::iter).map(mailbox).filter(|mailbox| *mailbox != Mailbox::default())
    };
    let mail = Mail {
        from: mailboxes(HeaderName::From).collect(),
        reply_to: mailboxes(HeaderName::ReplyTo).collect(),
        to: mailboxes(HeaderName::To).chain(mailboxes(HeaderName::Cc)).collect(),
        return_path: raw("return-path")
            .next()
            .map(|path| path.trim_matches(['<', '>', ' ']).to_owned())
            .filter(|path| !path.is_empty()),
        subject: one_line(parsed.subject().unwrap_or_default()),
        authentication_results: raw("authentication-results").collect(),
        received_spf: raw("received-spf").next(),
        list_unsubscribe: named("list-unsubscribe").next().is_some(),
        list: LIST_HEADERS.into_iter().flat_map(raw).find_map(|value| address_in(&value)),
        ..Mail::default()
    };
    let date = parsed.date().filter(|date| date.is_valid());
    Message {
        id: parsed.message_id().unwrap_or_default().to_owned(),
        date: date.and_then(|date| jiff::Timestamp::from_second(date.to_timestamp()).ok()),
        mail,
        ..Message::default()
    }
}

/// The first address in a value such as `<mailto:users@lists.example>`.
fn address_in(value: &str) -> Option<String> {
    value.split([' ', '<', '>', ':', ';', ',', '?']).find(|word| word.contains('@')).map(str::to_owned)
}

fn message(parsed: &mail_parser::Message, budget: &Budget) -> Message {
    let mut message = heading(parsed);
    let shown: HashSet<u32> = parsed.html_body.iter().copied().collect();
    let twins: HashSet<u32> = parsed.text_body.iter().copied().filter(|id| !shown.contains(id)).collect();
    let mut plain = String::new();
    for (id, part) in (0..).zip(&parsed.parts) {
        let file = attachment(part);
        if part.is_encoding_problem {
            message.shown.unread.push(format!("the damaged encoding of {file}"));
        }
        let is_body = file.name.is_empty() && file.inline;
        match &part.body {
            PartType::Multipart(_) => {}
            PartType::Text(text) if twins.contains(&id) => plain += &unflowed(text, part),
            PartType::Text(text) if is_body && !part.is_content_type("text", "calendar") => {
                message.add(Content::plain(&unflowed(text, part)))
            }
            PartType::Html(markup) if is_body => message.add_html(markup, budget),
            PartType::Text(text) | PartType::Html(text) => message.attach_text(file, text, budget),
            PartType::Message(inner) => match budget.deeper() {
                Ok(budget) => message.add_inner(self::message(inner, &budget)),
                Err(_) => message.shown.unread.push(file.to_string()),
            },
            PartType::Binary(bytes) | PartType::InlineBinary(bytes) => message.attach(file, bytes, budget),
        }
    }
    message.add_plain_twin(&plain);
    message
}

fn attachment(part: &MessagePart) -> Attachment {
    let kind = part.content_type().map(|kind| format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or("*")));
    let name = part.attachment_name().unwrap_or_default().to_owned();
    let inline = match part.content_disposition() {
        Some(disposition) => !disposition.is_attachment(),
        None => name.is_empty() || part.content_id().is_some(),
    };
    Attachment {
        name,
        content_type: kind.unwrap_or_default().to_lowercase(),
        inline,
        ..Attachment::default()
    }
}

/// Joins the lines that `format=flowed` broke, even in the middle of a link (RFC 3676).
fn unflowed<'a>(text: &'a str, part: &MessagePart) -> Cow<'a, str> {
    let says = |name, value: &str| {
        part.content_type()
            .and_then(|kind| kind.attribute(name))
            .is_some_and(|it| it.eq_ignore_ascii_case(value))
    };
    if !says("format", "flowed") {
        return text.into();
    }
    let deletes_space = says("delsp", "yes");
    let (mut joined, mut open_depth) = (String::new(), None);
    for line in text.lines() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        let words = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        if open_depth != Some(depth) {
            joined.push('\n');
            joined += &line[..line.len() - if depth > 0 { words.len() } else { line.len() }];
        }
        let flows = words.ends_with(' ') && words != "-- ";
        joined += &words[..words.len() - usize::from(flows && deletes_space)];
        open_depth = flows.then_some(depth);
    }
    joined.into()
}
