//! A message as Outlook keeps it: numbered properties (MS-OXPROPS). Both `.msg` and `winmail.dat` hold these.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8, UTF_16LE, WINDOWS_1252};
use jiff::Timestamp;

use super::message::Message;
use super::mime;
use crate::content::{Content, one_line};
use crate::read::budget::Budget;
use crate::read::file::rtf;
use crate::{Attachment, Mailbox, Problem, charset};

pub(super) const SUBJECT: u16 = 0x0037;
pub(super) const BODY: u16 = 0x1000;
pub(super) const ATTACHMENT_DATA: u16 = 0x3701;
pub(super) const ATTACHMENT_SHORT_NAME: u16 = 0x3704;
pub(super) const MESSAGE_CODEPAGE: u16 = 0x3ffd;
const SENT: u16 = 0x0039;
const TRANSPORT_HEADERS: u16 = 0x007d;
const COMPRESSED_RTF: u16 = 0x1009;
const HTML: u16 = 0x1013;
const MESSAGE_ID: u16 = 0x1035;
const DISPLAY_NAME: u16 = 0x3001;
const ATTACHMENT_NAME: u16 = 0x3707;
const ATTACHMENT_TYPE: u16 = 0x370e;
const CONTENT_ID: u16 = 0x3712;
const INTERNET_CODEPAGE: u16 = 0x3fde;
/// A name, an SMTP address, and an address of any kind.
const AUTHOR: [u16; 3] = [0x0042, 0x5d02, 0x0065];
const SENDER: [u16; 3] = [0x0c1a, 0x5d01, 0x0c1f];
const RECIPIENT: [u16; 3] = [DISPLAY_NAME, 0x39fe, 0x3003];

/// The types of properties.
pub(super) const OBJECT: u16 = 0x000d;
pub(super) const TEXT: u16 = 0x001e;
pub(super) const UNICODE: u16 = 0x001f;
pub(super) const BINARY: u16 = 0x0102;

/// From the year 1601, where Windows starts counting, to 1970.
const SECONDS_BEFORE_1970: i64 = 11_644_473_600;

/// Each property's type and bytes, by its number.
pub(super) type Properties = HashMap<u16, (u16, Vec<u8>)>;

#[derive(Default)]
pub(super) struct Item {
    pub properties: Properties,
    pub recipients: Vec<Properties>,
    /// With the message in it, if it is one.
    pub attachments: Vec<(Properties, Option<Result<Item, Problem>>)>,
}

impl Item {
    pub fn into_message(mut self, budget: &Budget) -> Message {
        let mut message = self.heading();
        self.add_body(&mut message, budget);
        for (properties, inner) in std::mem::take(&mut self.attachments) {
            let text = |id| self.text(&properties, id);
            let names = [ATTACHMENT_NAME, ATTACHMENT_SHORT_NAME, DISPLAY_NAME].map(text);
            let file = Attachment {
                name: names.into_iter().find(|name| !name.is_empty()).unwrap_or_default(),
                content_type: text(ATTACHMENT_TYPE).to_lowercase(),
                inline: properties.contains_key(&CONTENT_ID),
                ..Attachment::default()
            };
            match inner {
                Some(Ok(inner)) => message.add_inner(inner.into_message(budget)),
                Some(Err(problem)) => message.shown.unread.push(format!("{file}: {problem}")),
                None => message.attach(file, bytes(&properties, ATTACHMENT_DATA), budget),
            }
        }
        message
    }

    /// A mail that came over the internet keeps its headers. One from a colleague has only properties.
    fn heading(&self) -> Message {
        let text = |id| self.text(&self.properties, id);
        let headers = text(TRANSPORT_HEADERS);
        let headers = headers.strip_prefix("Microsoft Mail Internet Headers Version 2.0").unwrap_or(&headers);
        let mut message = mime::of_headers(headers.trim_start());
        let mail = &mut message.mail;
        if mail.from.is_empty() {
            let [author, sender] = [AUTHOR, SENDER].map(|ids| self.mailbox(&self.properties, ids));
            mail.from.extend(author.or(sender));
        }
        if mail.to.is_empty() {
            mail.to.extend(self.recipients.iter().filter_map(|recipient| self.mailbox(recipient, RECIPIENT)));
        }
        if self.properties.contains_key(&SUBJECT) {
            let subject = text(SUBJECT);
            mail.subject = one_line(&subject[..subject.floor_char_boundary(1 << 20)]);
        }
        if message.id.is_empty() {
            message.id = text(MESSAGE_ID).trim_matches(['<', '>']).to_owned();
        }
        let ticks = bytes(&self.properties, SENT).first_chunk().map(|ticks| i64::from_le_bytes(*ticks));
        let sent =
            ticks.and_then(|ticks| Timestamp::from_second(ticks / 10_000_000 - SECONDS_BEFORE_1970).ok());
        message.date = message.date.or(sent);
        message
    }

    fn add_body(&self, message: &mut Message, budget: &Budget) {
        match (self.properties.get(&HTML), self.properties.get(&COMPRESSED_RTF)) {
            (Some((BINARY, markup)), _) => {
                let label = self.encoding(INTERNET_CODEPAGE).map(Encoding::name);
                message.add_html(&charset::decode_markup(markup, label).text, budget)
            }
            (Some(_), _) => message.add_html(&self.text(&self.properties, HTML), budget),
            (None, Some((_, packed))) => match unpack_rtf(packed, budget) {
                Ok(rtf) => message.add(rtf::read(&rtf)),
                Err(problem) => message.shown.unread.push(format!("the formatted body: {problem}")),
            },
            (None, None) => return message.add(Content::plain(&self.text(&self.properties, BODY))),
        }
        message.add_plain_twin(&self.text(&self.properties, BODY));
    }

    fn mailbox(&self, properties: &Properties, ids: [u16; 3]) -> Option<Mailbox> {
        let [name, smtp, other] = ids.map(|id| self.text(properties, id));
        // Exchange's own addresses look like `/O=CORP/CN=ANN`.
        let address = [smtp, other].into_iter().find(|address| address.contains('@')).unwrap_or_default();
        let name = if name.trim_matches('\'') == address { String::new() } else { name };
        Some(Mailbox { name, address }).filter(|mailbox| *mailbox != Mailbox::default())
    }

    fn encoding(&self, id: u16) -> Option<&'static Encoding> {
        codepage::to_encoding(u16::from_le_bytes(*bytes(&self.properties, id).first_chunk()?))
    }

    fn text(&self, properties: &Properties, id: u16) -> String {
        let Some((kind, bytes)) = properties.get(&id) else { return String::new() };
        let of_body = || self.encoding(INTERNET_CODEPAGE).filter(|encoding| *encoding != UTF_8);
        let encoding = match *kind {
            UNICODE => UTF_16LE,
            _ => self.encoding(MESSAGE_CODEPAGE).or_else(of_body).unwrap_or(WINDOWS_1252),
        };
        encoding.decode_without_bom_handling(bytes).0.trim_end_matches('\0').to_owned()
    }
}

fn bytes(properties: &Properties, id: u16) -> &[u8] {
    properties.get(&id).map_or(&[], |(_, bytes)| bytes)
}

fn unpack_rtf(packed: &[u8], budget: &Budget) -> Result<Vec<u8>, Problem> {
    let size = |at: usize| packed.get(at..)?.first_chunk().map(|size| u32::from_le_bytes(*size) as usize);
    let cut = || Problem::malformed("RTF", "it is cut off");
    let whole =
        size(0).and_then(|size| packed.get(..size + 4)).filter(|whole| whole.len() >= 16).ok_or_else(cut)?;
    if &whole[8..12] == b"MELA" {
        return Ok(whole[16..].to_vec());
    }
    // Two bytes give 17 at most, whatever size it claims, and the unpacker makes two more copies.
    budget.spend(size(4).unwrap_or(0).max(8 * whole.len()))?;
    let rtf = compressed_rtf::decompress_rtf(whole).map_err(|error| Problem::malformed("RTF", error))?;
    Ok(rtf.chars().map(|byte| byte as u8).collect())
}
