//! Finds where the body starts in a mail that was pasted or typed. A parser takes every line before the first
//! empty one for a header, and nobody sees what stands in a header that it does not know.

use std::borrow::Cow;

/// The headers that a mail program shows.
const SHOWN: [&str; 9] = ["from", "to", "cc", "bcc", "reply-to", "sender", "subject", "date", "sent"];
/// How the names start of the headers that only programs write.
const MACHINE: [&str; 10] = [
    "received",
    "return-path",
    "delivered-to",
    "message-id",
    "mime-version",
    "content-",
    "authentication-results",
    "dkim-",
    "list-",
    "x-",
];

/// `mail` with an empty line between its headers and all the rest.
pub(super) fn with_body_apart(mail: &[u8]) -> Cow<'_, [u8]> {
    let block = || mail.split_inclusive(|&byte| byte == b'\n').take_while(|line| !is_empty(line));
    let is_pasted = !block().filter_map(name).any(|name| is_machine(&name));
    if is_pasted {
        return tidy_pasted(mail).into();
    }
    // Where the last known header ends, and whether a line after it is no header at all.
    let (mut end, mut known_end, mut in_known, mut has_prose) = (0, 0, false, false);
    for line in block() {
        end += line.len();
        if !is_continuation(line) {
            let name = name(line);
            has_prose |= name.is_none();
            in_known = name.is_some_and(|name| is_machine(&name) || SHOWN.contains(&&*name));
        }
        if in_known {
            (known_end, has_prose) = (end, false);
        }
    }
    if known_end < end && (has_prose || mail[end..].trim_ascii().is_empty()) {
        [&mail[..known_end], b"\n", &mail[known_end..]].concat().into()
    } else {
        mail.into()
    }
}

/// A line leaves the text only if the document keeps it elsewhere: as its subject, its date or an address.
fn tidy_pasted(mail: &[u8]) -> Vec<u8> {
    let (mut headers, mut body, mut seen) = (Vec::<u8>::new(), Vec::<u8>::new(), Vec::new());
    let mut lines = mail.split_inclusive(|&byte| byte == b'\n');
    let mut is_open = false;
    for line in lines.by_ref().take_while(|line| !is_empty(line)) {
        let name = name(line).filter(|name| SHOWN.contains(&&**name) && !seen.contains(name));
        match name.as_deref() {
            None if is_open && is_continuation(line) => headers.extend(line),
            None => body.extend(line),
            Some("subject" | "date" | "sent") => headers.extend(line),
            Some(_) => {
                let addresses = String::from_utf8_lossy(line);
                // Outlook writes `Name [mailto:a@b]`, and parts recipients with semicolons.
                let standard = addresses.replace("[mailto:", "<").replace("]\r", ">\r").replace("]\n", ">\n");
                headers.extend(standard.replace(';', ",").bytes());
                if !line.contains(&b'@') || addresses.contains("://") {
                    body.extend(line);
                }
            }
        }
        let ends_list = line.trim_ascii_end().ends_with(b",") || line.trim_ascii_end().ends_with(b";");
        is_open = match name.as_deref() {
            Some(name) => name == "subject" || ends_list,
            None => is_open && is_continuation(line),
        };
        seen.extend(name);
    }
    if !headers.ends_with(b"\n") {
        headers.push(b'\n');
    }
    headers.push(b'\n');
    if !body.is_empty() {
        headers.extend(body);
        headers.push(b'\n');
    }
    lines.for_each(|line| headers.extend(line));
    headers
}

fn is_empty(line: &[u8]) -> bool {
    matches!(line, b"\n" | b"\r\n")
}

fn is_continuation(line: &[u8]) -> bool {
    matches!(line, [b' ' | b'\t', ..])
}

fn is_machine(name: &str) -> bool {
    MACHINE.iter().any(|start| name.starts_with(start))
}

/// The header's name in lower case; `None` for prose or a link.
fn name(line: &[u8]) -> Option<String> {
    let (name, rest) = line.split_at(line.iter().position(|&byte| byte == b':')?);
    let is_name = !name.is_empty() && name.iter().all(u8::is_ascii_graphic) && !rest.starts_with(b"://");
    is_name.then(|| String::from_utf8_lossy(name).to_lowercase())
}
