//! How a mail is put together to get past filters, or to seem personal.

use sources::Mail;
use unicode_normalization::UnicodeNormalization;

use super::signal::Signal;

/// With fewer words, what the mail has to say is in a picture, a file or a page.
const FEWEST_WORDS: usize = 12;
/// How much of the text is its greeting.
const GREETING_BYTES: usize = 120;

/// `is_plain_lure`: its words, however few, have already given it away.
pub(super) fn signals(mail: &Mail, is_plain_lure: bool) -> impl Iterator<Item = Signal> {
    let words = mail.text.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic));
    let is_wordless = words.take(FEWEST_WORDS).count() < FEWEST_WORDS
        && !mail.text.chars().any(|c| c > '\u{2e80}' && c.is_alphabetic());
    let shows_something = mail.inner.is_empty() && !(mail.links.is_empty() && mail.attachments.is_empty());
    let opening = [&mail.subject, " ", &mail.text[..mail.text.floor_char_boundary(GREETING_BYTES)]]
        .concat()
        .to_lowercase();
    let greets_address = mail
        .to
        .iter()
        .take(10)
        .any(|to| to.address.contains('@') && opening.contains(&to.address.to_lowercase()));
    let signals = [
        (
            is_wordless && shows_something && !is_plain_lure,
            1.0,
            "it has hardly any text that a filter could read",
        ),
        (greets_address, 1.0, "it calls the reader by address, not by name"),
    ];
    signals.into_iter().filter(|(holds, ..)| *holds).map(|(_, points, reason)| Signal::new(points, reason))
}

/// Spelling that a person reads and a filter does not.
pub(super) fn disguise(text: &str, place: &str) -> Option<Signal> {
    let is_hidden = |c: char| matches!(c, '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}');
    let is_look_alike =
        |c: char| matches!(c, '\u{391}'..='\u{3c9}' | '\u{400}'..='\u{52f}' | '\u{13a0}'..='\u{13ff}');
    let is_styled =
        |c: char| c > '\u{2100}' && c.is_alphabetic() && c.nfkd().all(|plain| plain.is_ascii_alphabetic());
    let characters: Vec<char> = text.chars().take(500).collect();
    let splits_a_word = characters.windows(2).any(|pair| pair[0].is_ascii_alphabetic() && is_hidden(pair[1]));
    let mixes_scripts = characters.split(|c| !c.is_alphabetic()).any(|word| {
        word.len() > 3
            && word.iter().any(char::is_ascii_alphabetic)
            && word.iter().copied().any(is_look_alike)
    });
    let joins_words = characters
        .windows(3)
        .filter(|three| three[1] == '_' && three[0].is_lowercase() && three[2].is_alphabetic());
    if splits_a_word || mixes_scripts {
        Some(Signal::new(2.5, format!("{place} is disguised with invisible or look-alike characters")))
    } else if characters.iter().filter(|&&c| is_styled(c)).count() > 3 {
        Some(Signal::new(1.5, format!("{place} is written in symbols that look like letters")))
    } else {
        (joins_words.count() > 1)
            .then(|| Signal::new(0.75, format!("{place} joins its words to get past filters")))
    }
}
