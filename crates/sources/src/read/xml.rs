//! XML as publishers really write it. No entity of a document type is ever expanded.

use std::sync::LazyLock;

use quick_xml::events::BytesStart;
use quick_xml::{Reader, XmlVersion};
use regex::{Captures, Regex};

/// Escapes each `<` that opens no tag (`versions < 2.3`), and drops control characters.
pub(super) fn repair(xml: &str) -> String {
    static FAULT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\z)|<+([^A-Za-z_/!?<])").expect("a valid pattern")
    });
    let xml = xml.replace(|c: char| c.is_ascii_control() && !matches!(c, '\t' | '\n' | '\r'), " ");
    let mend = |found: &Captures| match found.get(1) {
        Some(_) => found[0].replace('<', "&lt;"),
        None => found[0].to_owned(),
    };
    FAULT.replace_all(&xml, mend).into_owned()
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
        Ok(value) => value.into_owned(),
        Err(_) => found.value.replace("&amp;", "&"),
    })
}
