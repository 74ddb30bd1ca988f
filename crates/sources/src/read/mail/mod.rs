//! Mail. A message is one document, with the messages, pages and texts that are attached to it.

mod attachment;
mod mapi;
mod message;
mod mime;
mod outlook;
mod pasted;
mod tnef;

use tables::Input;

pub(super) use self::outlook::is_compound_file;
pub(super) use self::tnef::is_tnef;
use super::Out;
use super::budget::contained;
use crate::{Problem, Result};

pub(super) fn read_one(input: Input, out: &Out) -> Result<()> {
    let mut bytes = input.decoded().read_all(out.max_bytes)?;
    // The parser takes LF and CRLF, but not CR alone.
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    send(&bytes, None, out)
}

/// A `.msg` file, or `winmail.dat`.
pub(super) fn read_outlook(input: Input, out: &Out) -> Result<()> {
    let bytes = input.read_all(out.max_bytes)?;
    let message = if is_tnef(&bytes) { tnef::read } else { outlook::read }(&bytes, &out.budget());
    out.document(message.map_err(|problem| problem.at(&out.name))?.into_document())
}

pub(super) fn read_mbox(input: Input, out: &Out) -> Result<()> {
    let mut lines = input.lines();
    let (mut message, mut start, mut after_blank) = (Vec::new(), None, true);
    while let Some(line) = lines.next_line() {
        let line = match line {
            Ok(line) => line,
            Err(error) => {
                out.bad_row(error)?;
                continue;
            }
        };
        if line.bytes.starts_with(b"From ") && (start.is_none() || is_envelope(line.bytes, after_blank)) {
            if start.is_some() {
                send(&message, start, out)?;
            }
            message.clear();
            start = Some(line.number);
        } else if message.len() <= out.max_bytes {
            let quotes = line.bytes.iter().take_while(|&&byte| byte == b'>').count();
            let is_quoted_from = quotes > 0 && line.bytes[quotes..].starts_with(b"From ");
            message.extend_from_slice(&line.bytes[usize::from(is_quoted_from)..]);
            message.push(b'\n');
        }
        after_blank = line.bytes.is_empty();
    }
    send(&message, start, out)
}

/// Tells `From sender Tue Feb  3 13:03:47 2026` from a sentence that starts with "From".
fn is_envelope(line: &[u8], after_blank: bool) -> bool {
    let has_time = line.windows(6).any(|part| matches!(part, [b'0'..=b'9', b':', _, _, b':', b'0'..=b'9']));
    let mut words = line.trim_ascii().split(|&byte| byte == b' ').skip(1);
    let is_bare_sender =
        words.next().is_some_and(|word| word.contains(&b'@') || word == b"-") && words.next().is_none();
    has_time || after_blank && is_bare_sender
}

fn send(bytes: &[u8], line: Option<u64>, out: &Out) -> Result<()> {
    if bytes.len() > out.max_bytes {
        return out.problem(Problem::too_large(out.max_bytes), line);
    }
    match contained(|| mime::read(bytes, &out.budget())).flatten() {
        Ok(message) => out.document(message.into_document()),
        Err(problem) => out.problem(problem, line),
    }
}
