//! A mail that was forwarded as quoted text, under the few headers that the mail program shows.

use sources::{Mail, Mailbox};

/// How mail programs start the subject of a forward.
const PREFIXES: [&str; 9] = ["fw", "fwd", "wg", "tr", "rv", "enc", "i", "doorst", "vs"];
const FROM: [&str; 6] = ["from", "von", "de", "van", "da", "från"];
const REPLY_TO: [&str; 4] = ["reply-to", "antwort an", "répondre à", "responder a"];
const TO: [&str; 7] = ["to", "an", "à", "para", "aan", "a", "till"];
const SUBJECT: [&str; 8] =
    ["subject", "betreff", "objet", "asunto", "assunto", "onderwerp", "oggetto", "ämne"];
/// How many lines the block of headers may have.
const MAX_HEADER_LINES: usize = 10;

/// The value of a line that is one of these headers.
fn value<'a>(line: &'a str, names: &[&str]) -> Option<&'a str> {
    let (name, value) =
        line.trim_start_matches(['>', ' ', '*']).split_once(':').filter(|(name, _)| name.len() < 16)?;
    names
        .contains(&name.trim().to_lowercase().as_str())
        .then(|| value.trim_matches([' ', '\t', '*', '\r', '\n']))
}

/// `Ann <ann@example.org>`, `Ann [mailto:ann@example.org]` or the address alone.
fn mailbox(text: &str) -> Option<Mailbox> {
    let (name, rest) = text.split_once(['<', '[']).unwrap_or(("", text));
    let address = rest.split([' ', '<', '>', '[', ']', ':', ',', ';']).find(|word| word.contains('@'))?;
    Some(Mailbox { name: name.trim_matches([' ', '"']).to_owned(), address: address.to_owned() })
}

/// Replies quote headers too, so the subject or a line above them must say that it is a forward.
pub(super) fn quoted_in(mail: &Mail) -> Option<Mail> {
    let lines: Vec<&str> = mail.text.split_inclusive('\n').collect();
    let start = lines.iter().position(|line| value(line, &FROM).and_then(mailbox).is_some())?;
    let is_announced = lines[start.saturating_sub(3)..start]
        .iter()
        .any(|line| line.to_lowercase().contains("forwarded message"));
    let untagged = mail
        .subject
        .rsplit_once(']')
        .filter(|_| mail.subject.starts_with('['))
        .map_or(&*mail.subject, |(_, rest)| rest);
    if !is_announced && value(untagged, &PREFIXES).is_none() {
        return None;
    }
    let headers = &lines[start..lines.len().min(start + MAX_HEADER_LINES)];
    let header = |names: &[&str]| headers.iter().find_map(|line| value(line, names));
    let last = headers.iter().rposition(|line| {
        [&FROM[..], &REPLY_TO, &TO, &SUBJECT].iter().any(|names| value(line, names).is_some())
    })?;
    Some(Mail {
        from: header(&FROM).and_then(mailbox).into_iter().collect(),
        reply_to: header(&REPLY_TO).and_then(mailbox).into_iter().collect(),
        to: header(&TO).and_then(mailbox).into_iter().collect(),
        subject: header(&SUBJECT).unwrap_or_default().to_owned(),
        text: lines[start + last + 1..].concat(),
        links: mail.links.clone(),
        attachments: mail.attachments.clone(),
        ..Mail::default()
    })
}
