//! `winmail.dat` (MS-OXTNEF), in which Outlook sends a mail's formatted body and attachments.

use super::mapi::{self, Item, Properties};
use super::message::Message;
use super::mime::MAX_PARTS;
use crate::Problem;
use crate::read::budget::Budget;

const SIGNATURE: &[u8] = b"\x78\x9f\x3e\x22";
const GUID_BYTES: usize = 16;
/// The flag of a property that has a list of values.
const LIST: u16 = 0x1000;

/// The attributes that are read.
const SUBJECT: u16 = 0x8004;
const BODY: u16 = 0x800c;
const ATTACHMENT_DATA: u16 = 0x800f;
const ATTACHMENT_NAME: u16 = 0x8010;
const ATTACHMENT_START: u16 = 0x9002;
const MESSAGE_PROPERTIES: u16 = 0x9003;
const ATTACHMENT_PROPERTIES: u16 = 0x9005;
const CODEPAGE: u16 = 0x9007;

pub(in crate::read) fn is_tnef(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

pub(super) fn read(bytes: &[u8], budget: &Budget) -> Result<Message, Problem> {
    Ok(item(bytes, budget)?.into_message(budget))
}

fn item(bytes: &[u8], budget: &Budget) -> Result<Item, Problem> {
    budget.spend(bytes.len())?;
    let (mut input, mut item) = (Bytes(bytes), Item::default());
    input.take(SIGNATURE.len() + 2)?;
    // Some senders add a line break at the end.
    while input.0.len() > 10 {
        let (level, id, _kind) = (input.take(1)?[0], input.short()?, input.short()?);
        let length = input.long()?;
        let data = input.take(length)?;
        let _checksum = input.short()?;
        if id == ATTACHMENT_START {
            if item.attachments.len() == MAX_PARTS {
                return Err(Problem::malformed("mail", format_args!("it has more than {MAX_PARTS} parts")));
            }
            item.attachments.push(Default::default());
        }
        let properties = match item.attachments.last_mut() {
            Some((properties, _)) if level == 2 => properties,
            _ => &mut item.properties,
        };
        let (id, kind) = match id {
            SUBJECT => (mapi::SUBJECT, mapi::TEXT),
            BODY => (mapi::BODY, mapi::TEXT),
            CODEPAGE => (mapi::MESSAGE_CODEPAGE, mapi::BINARY),
            ATTACHMENT_DATA => (mapi::ATTACHMENT_DATA, mapi::BINARY),
            ATTACHMENT_NAME => (mapi::ATTACHMENT_SHORT_NAME, mapi::TEXT),
            MESSAGE_PROPERTIES | ATTACHMENT_PROPERTIES => {
                read_properties(Bytes(data), properties, budget)?;
                continue;
            }
            _ => continue,
        };
        properties.entry(id).or_insert_with(|| (kind, data.to_vec()));
    }
    for (properties, inner) in &mut item.attachments {
        if let Some((mapi::OBJECT, object)) = properties.get(&mapi::ATTACHMENT_DATA) {
            let message = object.get(GUID_BYTES..).filter(|message| is_tnef(message));
            *inner = message.map(|message| self::item(message, &budget.deeper()?));
        }
    }
    Ok(item)
}

fn read_properties(mut input: Bytes, properties: &mut Properties, budget: &Budget) -> Result<(), Problem> {
    for _ in 0..input.long()? {
        let (kind, id) = (input.short()?, input.short()?);
        let is_named = id >= 0x8000;
        if is_named {
            input.take(GUID_BYTES)?;
            let (is_text, length) = (input.long()? == 1, input.long()?);
            input.padded(if is_text { length } else { 0 })?;
        }
        let fixed_bytes = match kind & !LIST {
            mapi::OBJECT | mapi::TEXT | mapi::UNICODE | mapi::BINARY => None,
            0x0005..=0x0007 | 0x0014 | 0x0040 => Some(8),
            0x0048 => Some(GUID_BYTES),
            _ => Some(4),
        };
        let count = if kind & LIST != 0 || fixed_bytes.is_none() { input.long()? } else { 1 };
        for at in 0..count {
            let length = fixed_bytes.map_or_else(|| input.long(), Ok)?;
            let value = input.padded(length)?;
            if at == 0 && !is_named {
                budget.spend(64)?;
                properties.insert(id, (kind, value.to_vec()));
            }
        }
    }
    Ok(())
}

/// What is still to be read. Numbers are little-endian.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Problem> {
        self.0.split_off(..count).ok_or_else(|| Problem::malformed("as winmail.dat", "it is cut off"))
    }

    /// A value, which is filled up to a multiple of four bytes.
    fn padded(&mut self, count: usize) -> Result<&'a [u8], Problem> {
        let value = self.take(count)?;
        self.take((count.next_multiple_of(4) - count).min(self.0.len()))?;
        Ok(value)
    }

    fn short(&mut self) -> Result<u16, Problem> {
        self.take(2).map(|bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
    }

    fn long(&mut self) -> Result<usize, Problem> {
        Ok(usize::from(self.short()?) | usize::from(self.short()?) << 16)
    }
}
