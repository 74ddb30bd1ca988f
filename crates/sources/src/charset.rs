//! Bytes into text, in the encoding that they declare.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

const DECLARATION_BYTES: usize = 2048;

pub(crate) struct Decoded {
    pub text: String,
    /// Says so when some bytes were not valid.
    pub complaint: Option<String>,
}

/// A byte-order mark comes first, then `label`, then UTF-8.
pub(crate) fn decode(bytes: &[u8], label: Option<&[u8]>) -> Decoded {
    // True UTF-16 has a mark, so a label that says UTF-16 is stale; `output_encoding` reads it as UTF-8.
    let encoding = label.and_then(Encoding::for_label).map_or(UTF_8, Encoding::output_encoding);
    let (text, encoding, damaged) = encoding.decode(bytes);
    let complaint = || format!("characters that are not {}; save the file as UTF-8", encoding.name());
    Decoded { text: text.into_owned(), complaint: damaged.then(complaint) }
}

/// Like [`decode`]; without a `label`, an XML prolog or a `<meta>` element gives it.
pub(crate) fn decode_markup(bytes: &[u8], label: Option<&str>) -> Decoded {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)<(?:\?xml|meta)\s[^>]*?(?:encoding|charset)\s*=\s*["']?([\w:.-]+)"#)
            .expect("a valid pattern")
    });
    let declared = DECLARATION.captures(&bytes[..bytes.len().min(DECLARATION_BYTES)]);
    let declared = declared.and_then(|found| found.get(1)).map(|label| label.as_bytes());
    decode(bytes, label.map(str::as_bytes).or(declared))
}
