//! How much memory things take. Dense JSON takes 55 times its size once parsed, so sizes alone bound nothing.

use serde_json::Value;

use crate::{Document, Link, Mail, Problem};

/// The most that one parsed JSON value may take.
pub(crate) const MAX_JSON_MEMORY: usize = 160 << 20;
/// What a parsed object, a parsed array and each further member take, with the room that they reserve.
const OBJECT_BYTES: usize = 450;
const ARRAY_BYTES: usize = 290;
const MEMBER_BYTES: usize = 140;

impl Document {
    /// About how much memory it takes, for a caller that gathers documents into batches.
    pub fn memory_bytes(&self) -> usize {
        let strings = [&self.id, &self.origin, &self.title, &self.text].into_iter();
        let strings = strings.chain(&self.guid).chain(&self.url).chain(&self.author).chain(&self.unread);
        size_of::<Self>()
            + strings.map(String::len).sum::<usize>()
            + of_links(&self.links)
            + self.mail.as_deref().map_or(0, of_mail)
            + self.advisory.as_ref().map_or(0, |advisory| of_value(&advisory.record))
    }
}

fn of_links(links: &[Link]) -> usize {
    links.iter().map(|link| size_of::<Link>() + link.url.len() + link.text.len()).sum()
}

fn of_mail(mail: &Mail) -> usize {
    size_of::<Mail>()
        + mail.text.len()
        + of_links(&mail.links)
        + mail.inner.iter().map(of_mail).sum::<usize>()
}

fn of_value(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => {
            items.capacity() * size_of::<Value>() + items.iter().map(of_value).sum::<usize>()
        }
        Value::Object(members) => {
            let own = OBJECT_BYTES.max(members.len() * MEMBER_BYTES);
            own + members.iter().map(|(name, member)| name.len() + of_value(member)).sum::<usize>()
        }
        _ => 0,
    }
}

/// Tells from JSON's bytes, as they pass, how much memory they will take once parsed.
#[derive(Default)]
pub(crate) struct JsonMeter {
    in_string: bool,
    after_backslash: bool,
}

impl JsonMeter {
    pub fn measure(&mut self, json: &[u8]) -> usize {
        let (mut memory, mut rest) = (0, json);
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                _ if self.after_backslash => self.after_backslash = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.after_backslash = true,
                _ if self.in_string => {
                    let plain = memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
                    memory += 1 + plain;
                    rest = &rest[plain..];
                }
                b'{' => memory += OBJECT_BYTES,
                b'[' => memory += ARRAY_BYTES,
                b',' => memory += MEMBER_BYTES,
                _ => {}
            }
        }
        memory
    }
}

/// Refuses JSON that would take more than `limit` once parsed.
pub(crate) fn check_json(json: &[u8], limit: usize) -> Result<(), Problem> {
    let may_pass_limit = json.len() > limit / OBJECT_BYTES;
    if may_pass_limit && JsonMeter::default().measure(json) > limit {
        return Err(Problem::TooDense(limit));
    }
    Ok(())
}
