//! Finds the records in a JSON value while it is parsed, so that a list of them is never held whole.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::Walk;
use crate::records::{Loose, advisory};
use crate::{AdvisoryFormat, Problem};

/// A record, or an array of them.
#[derive(Clone, Copy)]
pub(super) struct Records<'a>(pub &'a Walk<'a>);

impl<'de> DeserializeSeed<'de> for Records<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Records<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<(), E> {
        self.0.or_stop(self.0.record(serde_json::json!({ "text": text })))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (mut record, mut streamed) = (Map::new(), 0);
        while let Some(name) = fields.next_key::<String>()? {
            // These are the lists of NVD and KEV, and of OSV's API.
            let value = if matches!(name.as_str(), "vulnerabilities" | "vulns") && is_envelope(&record) {
                self.0.keep();
                fields.next_value_seed(Advisories { walk: self.0, streamed: &mut streamed })?
            } else {
                fields.next_value()?
            };
            record.insert(name, value);
        }
        self.0.envelope_memory.set(0);
        let is_list = is_envelope(&record)
            && ["totalResults", "catalogVersion"].iter().any(|field| record.contains_key(*field));
        match record.get("count").and_then(Value::as_u64) {
            Some(stated) if is_list && stated != streamed => {
                self.0.or_stop(Err(Problem::Miscounted { stated, found: streamed }.at(&self.0.out.name)))
            }
            _ if is_list || streamed > 0 => {
                let mut rest = ["vulnerabilities", "vulns"]
                    .iter()
                    .filter_map(|name| record.get(*name))
                    .flat_map(Loose::items);
                let no_id = |_| self.0.fail(Problem::malformed("as an advisory", "it has no id"));
                self.0.or_stop(rest.try_for_each(no_id))
            }
            _ => self.0.or_stop(self.0.record(record.into())),
        }
    }
}

fn is_envelope(fields_so_far: &Map<String, Value>) -> bool {
    !fields_so_far.contains_key("text") && !fields_so_far.contains_key("document")
}

/// Sends on the items that are advisories by themselves, and gives back the rest.
struct Advisories<'a> {
    walk: &'a Walk<'a>,
    streamed: &'a mut u64,
}

impl<'de> DeserializeSeed<'de> for Advisories<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Advisories<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of vulnerabilities")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut rest = Vec::new();
        while let Some(item) = items.next_element::<Value>()? {
            match advisory::format_of(&item) {
                Some(
                    AdvisoryFormat::Nvd | AdvisoryFormat::Kev | AdvisoryFormat::Osv | AdvisoryFormat::Cve5,
                ) => {
                    *self.streamed += 1;
                    self.walk.or_stop::<A::Error>(self.walk.record(item))?;
                }
                _ => {
                    self.walk.keep();
                    rest.push(item);
                }
            }
        }
        Ok(rest.into())
    }
}
