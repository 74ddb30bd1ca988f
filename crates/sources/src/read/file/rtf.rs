//! The text and links of RTF. Outlook also keeps a mail's HTML inside RTF (MS-OXRTFEX).

use encoding_rs::{Encoding, WINDOWS_1252};

use super::word::field_link;
use crate::content::Content;
use crate::html;

const MAX_DEPTH: usize = 1000;
/// Groups that hold no text, beside those that `\*` marks.
const NO_TEXT: [&str; 7] = ["fonttbl", "colortbl", "stylesheet", "info", "pict", "objdata", "pntext"];

#[derive(Clone, Copy, Default)]
struct Group {
    is_skipped: bool,
    /// Inside a field's instruction, such as `HYPERLINK "…"`.
    is_instruction: bool,
    /// Between `\htmlrtf` and `\htmlrtf0`, which only repeats the HTML.
    is_repeat: bool,
    /// How many characters stand in for each `\u`, if not one.
    stand_ins: Option<usize>,
}

struct Reader {
    content: Content,
    instructions: String,
    group: Group,
    encoding: &'static Encoding,
    /// Bytes in `encoding` that are not yet text, and stand-ins that are still to come.
    pending: Vec<u8>,
    to_skip: usize,
    holds_html: bool,
}

pub(in crate::read) fn is_rtf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"{\\rtf")
}

pub(in crate::read) fn read(rtf: &[u8]) -> Content {
    let mut reader = Reader {
        content: Content::default(),
        instructions: String::new(),
        group: Group::default(),
        encoding: WINDOWS_1252,
        pending: Vec::new(),
        to_skip: 0,
        holds_html: false,
    };
    let (mut outer, mut rest) = (Vec::new(), rtf);
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'{' if outer.len() == MAX_DEPTH => {
                reader.content.unread.push(format!("the RTF that is nested over {MAX_DEPTH} deep"));
                break;
            }
            b'{' => outer.push(reader.group),
            b'}' => {
                reader.flush();
                reader.group = outer.pop().unwrap_or_default();
            }
            b'\\' => rest = reader.control(rest),
            b'\r' | b'\n' | 0 => {}
            _ => reader.byte(byte),
        }
    }
    reader.finish()
}

impl Reader {
    /// Takes what follows a backslash, and returns the rest.
    fn control<'a>(&mut self, rtf: &'a [u8]) -> &'a [u8] {
        let (word, rest) = rtf.split_at(rtf.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        if !word.is_empty() {
            let sign = usize::from(rest.starts_with(b"-"));
            let (number, rest) =
                rest.split_at(sign + rest[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count());
            let number = str::from_utf8(number).ok().and_then(|number| number.parse::<i32>().ok());
            self.word(str::from_utf8(word).unwrap_or_default(), number);
            let raw_bytes = if word == b"bin" { number.unwrap_or(0).max(0) as usize } else { 0 };
            return rest.strip_prefix(b" ").unwrap_or(rest).get(raw_bytes..).unwrap_or_default();
        }
        match rest {
            [b'\'', high, low, rest @ ..] => {
                let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
                self.byte(digit(high) << 4 | digit(low));
                return rest;
            }
            [b'*', name @ ..] => {
                self.flush();
                let name = name.trim_ascii_start();
                self.group.is_skipped |= !name.starts_with(b"\\htmltag") && !name.starts_with(b"\\fldinst");
            }
            [b'\r' | b'\n', ..] => self.text("\n"),
            [b'~', ..] => self.text(" "),
            [b'_', ..] => self.text("-"),
            [byte @ (b'\\' | b'{' | b'}'), ..] => self.byte(*byte),
            _ => {}
        }
        rest.get(1..).unwrap_or_default()
    }

    fn word(&mut self, word: &str, number: Option<i32>) {
        self.flush();
        match word {
            "par" | "line" | "row" | "page" => self.text("\n"),
            "tab" | "cell" => self.text("\t"),
            "emdash" | "endash" => self.text("-"),
            "lquote" | "rquote" => self.text("'"),
            "ldblquote" | "rdblquote" => self.text("\""),
            "u" => {
                let character = char::from_u32((number.unwrap_or(0) as u16).into());
                self.text(&character.map(String::from).unwrap_or_default());
                self.to_skip = self.group.stand_ins.unwrap_or(1);
            }
            "uc" => self.group.stand_ins = number.map(|count| count.clamp(0, 4) as usize),
            "ansicpg" => {
                self.encoding =
                    number.and_then(|page| codepage::to_encoding(page as u16)).unwrap_or(self.encoding)
            }
            "fromhtml" => self.holds_html = true,
            "htmlrtf" => self.group.is_repeat = self.holds_html && number != Some(0),
            "htmltag" => self.group.is_repeat = false,
            "fldinst" => self.group.is_instruction = true,
            "object" if self.content.unread.is_empty() => {
                self.content.unread.push("an embedded object".into())
            }
            _ => self.group.is_skipped |= NO_TEXT.contains(&word),
        }
    }

    fn byte(&mut self, byte: u8) {
        match self.to_skip.checked_sub(1) {
            Some(left) => self.to_skip = left,
            None if self.group.is_skipped => {}
            None => self.pending.push(byte),
        }
    }

    fn flush(&mut self) {
        if !self.pending.is_empty() {
            let bytes = std::mem::take(&mut self.pending);
            self.text(&self.encoding.decode_without_bom_handling(&bytes).0);
        }
    }

    fn text(&mut self, text: &str) {
        self.flush();
        match self.group {
            Group { is_skipped: true, .. } | Group { is_repeat: true, .. } => {}
            Group { is_instruction: true, .. } => self.instructions += text,
            _ => self.content.text += text,
        }
    }

    fn finish(mut self) -> Content {
        self.flush();
        let Content { text, unread, .. } = self.content;
        let mut content =
            if self.holds_html { html::parse(&text, None).content } else { Content::plain(&text) };
        field_link(&self.instructions).for_each(|url| content.link(&url));
        content.unread.extend(unread);
        content
    }
}
