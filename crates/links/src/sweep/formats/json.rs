//! One JSON object on a line.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Line;
use crate::sweep::fields::{Fields, meaning};

/// How deep a field is looked for, as in `result.dns.question.name`.
const MAX_DEPTH: usize = 4;
/// What Splunk, Elastic, Azure and Windows put around an event. These are no part of a field's name.
const ENVELOPES: [&str; 9] =
    ["result", "_source", "fields", "event", "Event", "EventData", "event_data", "winlog", "properties"];

pub(super) fn read<'a>(line: &'a str, chosen: Option<&'static str>) -> Line<'a> {
    let mut fields = Fields::default();
    let mut parser = serde_json::Deserializer::from_str(line);
    let object = Object { fields: &mut fields, path: &[], chosen };
    match parser.deserialize_map(object).and_then(|()| parser.end()) {
        Err(_) => Line::Unreadable("not valid JSON"),
        // Splunk's export has lines for its messages and its end.
        Ok(()) if line.starts_with(r#"{"preview":"#) && !line.contains(r#""result"#) => Line::NoRequest,
        Ok(()) => fields.into(),
    }
}

/// Picks the wanted fields of a JSON object without building the rest.
struct Object<'a, 'b> {
    fields: &'b mut Fields<'a>,
    path: &'b [&'b str],
    chosen: Option<&'static str>,
}

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn scalar(value: &str) -> Option<Cow<'_, str>> {
    match value.as_bytes()[0] {
        b'"' => Some(serde_json::from_str::<Text>(value).ok()?.0),
        b'0'..=b'9' => Some(value.into()),
        // Splunk and Elastic make a list of any field.
        b'[' => serde_json::from_str::<Vec<Text>>(value).ok()?.into_iter().next().map(|text| text.0),
        _ => None,
    }
}

impl<'a> Visitor<'a> for Object<'a, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let depth = self.path.len();
        let envelopes = self.path.iter().take_while(|part| ENVELOPES.contains(part)).count();
        while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
            let mut path = [&*key; MAX_DEPTH];
            path[..depth].copy_from_slice(self.path);
            let (path, value) = (&path[..=depth], value.get());
            let unwrapped = || meaning(&path[envelopes..], self.chosen).filter(|_| envelopes > 0);
            if value.starts_with('{') && path.len() < MAX_DEPTH {
                let inner = Object { fields: self.fields, path, chosen: self.chosen };
                serde_json::Deserializer::from_str(value).deserialize_map(inner).map_err(Error::custom)?;
            } else if let Some(meaning) = meaning(path, self.chosen).or_else(unwrapped) {
                self.fields.offer(meaning, scalar(value).unwrap_or_default());
            } else if value.starts_with("\"http") {
                self.fields.offer_unknown(path.join(".").into(), scalar(value).unwrap_or_default());
            }
        }
        Ok(())
    }
}
