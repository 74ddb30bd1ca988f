//! Keeps text from steering a terminal.

use std::borrow::Cow;

/// `text` with each control and bidirectional character spelt out, such as `\u001b`. Line breaks are too.
///
/// ```
/// assert_eq!(tables::printable("a\x1b[2J\u{202e}b"), r"a\u001b[2J\u202eb");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_except(text, &[])
}

/// The spelling is JSON's, so this also serves on serialised JSON.
pub(crate) fn escape_except<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let escapes = |c: char| steers_terminal(c) && !kept.contains(&c);
    // No early exit, so that the check is vectorised.
    let plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if plain || !text.contains(escapes) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if escapes(c) { escaped += &format!("\\u{:04x}", u32::from(c)) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}

fn steers_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
