//! Lenient access to JSON, whose publishers leave out or mistype any field.

use serde_json::Value;

use crate::identify::asset::filled;

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().and_then(filled).map(str::to_owned)
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn texts(value: &Value) -> Vec<String> {
    list(value).iter().filter_map(text).collect()
}

/// Whether a field can be left out of what is stored.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
