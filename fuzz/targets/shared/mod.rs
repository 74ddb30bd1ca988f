//! Any bytes as a file, behind the signature of one format: no reader panics, and every document is within its limits.

use sources::{MAX_TEXT_BYTES, Problem};

pub fn read(name: &str, signature: &[u8], bytes: &[u8]) {
    for item in sources::read_upload(name, [signature, bytes].concat(), 4 << 20) {
        match item {
            Ok(document) => {
                assert!(document.text.len() <= MAX_TEXT_BYTES);
                assert!(!document.incomplete || !document.unread.is_empty());
            }
            Err(error) => assert!(!matches!(error.problem, Problem::Crashed | Problem::Stopped), "{error}"),
        }
    }
}
