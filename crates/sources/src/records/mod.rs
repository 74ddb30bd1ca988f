//! The JSON records of advisories and forums, which are the same in a file and in a service's reply.

pub(crate) mod advisory;
pub(crate) mod post;

use jiff::Timestamp;
use serde_json::Value;

use crate::{Document, dates};

/// The documents in `record`, or the record back if its shape is none that is known.
pub(crate) fn documents(record: Value) -> Result<Vec<Document>, Value> {
    match advisory::format_of(&record) {
        Some(format) => Ok(vec![advisory::document(format, record)]),
        None => post::documents(&record).ok_or(record),
    }
}

/// Reads JSON whose every part may be missing.
pub(crate) trait Loose {
    /// The string; empty for anything else.
    fn text(&self) -> &str;
    /// The items; none for anything but an array.
    fn items(&self) -> &[Value];
    /// A string or a number, as text.
    fn label(&self) -> String;
    /// A date, or seconds since 1970 as a number or a string.
    fn time(&self) -> Option<Timestamp>;
}

impl Loose for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn label(&self) -> String {
        if self.is_number() { self.to_string() } else { self.text().to_owned() }
    }

    fn time(&self) -> Option<Timestamp> {
        match self.as_f64().or_else(|| self.text().parse().ok()) {
            Some(seconds) => Timestamp::from_second(seconds as i64).ok(),
            None => dates::parse(self.as_str()?),
        }
    }
}

/// The first of the fields `names` that `record` has and that is not null or empty.
pub(crate) fn first<'a>(record: &'a Value, names: &[&str]) -> &'a Value {
    let mut fields = names.iter().map(|name| &record[name]);
    fields.find(|field| !field.is_null() && *field != "").unwrap_or(&Value::Null)
}
