//! XML as publishers really write it. No entity of a document type is ever expanded.

use std::sync::LazyLock;

use quick_xml::events::BytesStart;
use quick_xml::{Reader, XmlVersion};
use regex::Regex;

/// Stands for a `<` that opens no tag. `&lt;` would make a file of them four times as large.
const LESS_THAN: &str = "\u{1}";

/// Hides each `<` that opens no tag (`versions < 2.3`) until [`restored`], and drops control characters.
pub(super) fn repair(xml: String) -> String {
    static FAULT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\z)|<+[^A-Za-z_/!?<]").expect("a valid pattern")
    });
    let blanked = xml.replace(|c: char| c.is_ascii_control() && !matches!(c, '\t' | '\n' | '\r'), " ");
    drop(xml);
    let (mut repaired, mut end) = (String::with_capacity(blanked.len()), 0);
    for fault in FAULT.find_iter(&blanked).filter(|found| !found.as_str().starts_with("<![")) {
        repaired += &blanked[end..fault.start()];
        repaired += &fault.as_str().replace('<', LESS_THAN);
        end = fault.end();
    }
    repaired + &blanked[end..]
}

pub(super) fn restored(text: &str) -> String {
    text.replace(LESS_THAN, "<")
}

/// A reader that takes a bare `&` and tags that do not pair up.
pub(super) fn lenient_reader(xml: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    reader
}

/// An attribute's value; empty when the element lacks it.
pub(super) fn attribute(element: &BytesStart, name: &str) -> String {
    let mut attributes = element.html_attributes();
    let found = attributes.with_checks(false).flatten().find(|found| found.key.0.eq_ignore_ascii_case(name));
    found.map_or_else(String::new, |found| match found.normalized_value(XmlVersion::Implicit1_0) {
        Ok(value) => restored(&value),
        Err(_) => restored(&found.value).replace("&amp;", "&"),
    })
}
