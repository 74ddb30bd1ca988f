//! Tells a file's format from its first bytes, and from its extension where those leave doubt.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use tables::Input;

use super::file::{pdf, picture, rtf};
use super::mail;
use crate::{Problem, Result, charset};

const HEAD_BYTES: usize = 16 << 10;
/// JSON whose first line is longer is read as a stream of values.
const FIRST_LINE_BYTES: usize = 1 << 20;

pub(super) const SBOM: Problem =
    Problem::Unsupported { what: "a software bill of materials", advice: "give it as the inventory" };

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Zip,
    Feed,
    Html,
    Text,
    Pdf,
    Rtf,
    Picture,
    Outlook,
    Json,
    JsonLines,
    Table,
    Mail,
    Mbox,
    StackExchangeDump,
}

impl Format {
    pub fn of(input: &mut Input) -> Result<Self> {
        let (name, extension) = (input.name().clone(), input.extension());
        if input.is_parquet()? {
            return Ok(Self::Table);
        }
        let bytes = head(input)?;
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
            return Ok(Self::Zip);
        } else if mail::is_compound_file(bytes) || mail::is_tnef(bytes) {
            return Ok(Self::Outlook);
        } else if picture::is_picture(bytes) {
            return Ok(Self::Picture);
        } else if pdf::is_pdf(bytes) {
            return Ok(Self::Pdf);
        } else if rtf::is_rtf(bytes) {
            return Ok(Self::Rtf);
        }
        let text = charset::decode(bytes, None).text;
        match binary_kind(bytes, &text) {
            Some((what, advice)) => Err(Problem::Unsupported { what, advice }),
            None => of_text(text.trim_start(), &extension),
        }
        .map_err(|problem| problem.at(name))
    }
}

/// The first bytes. JSON Lines may trickle through a pipe, so there one whole line is enough.
fn head(input: &mut Input) -> Result<&[u8]> {
    let mut wanted = 1;
    loop {
        let live = input.is_live();
        let bytes = input.peek(wanted)?;
        let is_json = bytes.starts_with(b"{");
        let enough = match bytes.iter().position(|&byte| byte == b'\n') {
            Some(end) if is_json && is_object(&bytes[..end]) => true,
            None if is_json => bytes.len() >= FIRST_LINE_BYTES,
            _ => bytes.len() >= HEAD_BYTES,
        };
        if enough || bytes.len() < wanted {
            break;
        }
        wanted = if live { bytes.len() + 1 } else { bytes.len() * 2 };
    }
    Ok(input.peek(0)?)
}

fn is_object(line: &[u8]) -> bool {
    line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_ok()
}

fn binary_kind(bytes: &[u8], text: &str) -> Option<(&'static str, &'static str)> {
    let controls = text.chars().filter(|c| matches!(c, '\0'..='\x08' | '\x0e'..='\x1a')).count();
    Some(match bytes {
        [b'B', b'Z', b'h', b'1'..=b'9', ..]
        | [0xfd, b'7', b'z', ..]
        | [b'7', b'z', 0xbc, ..]
        | [b'R', b'a', b'r', b'!', 0x1a, ..] => ("a bzip2, xz, 7z or RAR archive", "unpack it first"),
        _ if controls > 2 && controls * 50 > text.len() => ("binary data", "give text, in UTF-8"),
        _ => return None,
    })
}

fn of_text(text: &str, extension: &str) -> Result<Format, Problem> {
    let first_line = text.lines().next().unwrap_or_default();
    Ok(match extension {
        _ if text.is_empty() => return Err(tables::Problem::Empty.into()),
        "csv" | "tsv" | "tab" => Format::Table,
        _ if text.starts_with("SPDXVersion:") => return Err(SBOM),
        _ if text.starts_with('<') && !matches!(extension, "md" | "markdown") => {
            return of_markup(text, extension);
        }
        "html" | "htm" => Format::Html,
        "jsonl" | "ndjson" if !text.starts_with('[') => Format::JsonLines,
        _ if extension == "json" || opens_json(text) => {
            if is_json_lines(text) {
                Format::JsonLines
            } else {
                Format::Json
            }
        }
        _ if text.starts_with("From ") && is_mail(text[first_line.len()..].trim_start()) => Format::Mbox,
        "mbox" if text.starts_with("From ") => Format::Mbox,
        "eml" | "mht" | "mhtml" => Format::Mail,
        _ if is_mail(text) => Format::Mail,
        // A server's warning sometimes comes before its feed.
        "rss" | "atom" | "rdf" | "xml" if text.contains("<rss") || text.contains("<feed") => Format::Feed,
        "" if names_text_column(first_line) => Format::Table,
        _ => Format::Text,
    })
}

fn is_json_lines(text: &str) -> bool {
    // A broken first row must not hide those below it.
    let is_broken = || serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_syntax());
    let mut whole_lines = text.split_inclusive('\n').take(3).filter(|line| line.ends_with('\n'));
    let first_row = whole_lines.position(|line| is_object(line.as_bytes()));
    text.starts_with('{') && first_row.is_some_and(|at| at == 0 || is_broken())
}

fn opens_json(text: &str) -> bool {
    let marks: String = text.chars().filter(|c| !c.is_whitespace()).take(3).collect();
    marks.starts_with("{\"") || marks == "[{\"" || marks == "[]"
}

pub(super) fn is_opml(input: &mut Input) -> Result<bool> {
    let text = charset::decode(head(input)?, None).text;
    Ok(text.trim_start().starts_with('<') && root_element(&text) == "opml")
}

/// The name of the first element, in lower case and without its prefix.
fn root_element(text: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<!--.*?-->|<(?:[A-Za-z]+:)?([A-Za-z][A-Za-z0-9]*)[ \t\r\n/>]")
            .expect("a valid pattern")
    });
    MARKUP
        .captures_iter(text)
        .find_map(|found| Some(found.get(1)?.as_str().to_lowercase()))
        .unwrap_or_default()
}

fn of_markup(text: &str, extension: &str) -> Result<Format, Problem> {
    Ok(match root_element(text).as_str() {
        "rss" | "feed" | "rdf" | "entry" | "channel" => Format::Feed,
        "posts" | "comments" => Format::StackExchangeDump,
        "bom" => return Err(SBOM),
        "opml" => {
            return Err(Problem::Unsupported { what: "a list of feeds", advice: "add it with `source add`" });
        }
        "html" | "svg" => Format::Html,
        _ if text.contains("<rss ") => Format::Feed,
        _ if text.starts_with("<?xml") => {
            return Err(Problem::Unsupported { what: "XML of an unknown kind", advice: "give RSS or Atom" });
        }
        _ if matches!(extension, "html" | "htm") => Format::Html,
        "" => Format::Text,
        _ if extension == "txt" || !text.contains("</") => Format::Text,
        _ => Format::Html,
    })
}

/// Whether `text` opens with headers, two of them of the kind that every mail has.
fn is_mail(text: &str) -> bool {
    const USUAL: [&str; 9] = [
        "from",
        "to",
        "subject",
        "date",
        "received",
        "message-id",
        "return-path",
        "delivered-to",
        "mime-version",
    ];
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let block = text
        .split(line_end)
        .map(str::trim_end)
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with([' ', '\t']));
    let names = block.map_while(|line| Some(line.split_once(':')?.0).filter(|name| !name.contains(' ')));
    let usual: Vec<String> =
        names.map(str::to_lowercase).filter(|name| USUAL.contains(&name.as_str())).collect();
    // Notes often open with a subject and a date.
    usual.len() >= 2 && usual.iter().any(|name| !matches!(name.as_str(), "subject" | "date" | "to"))
}

fn names_text_column(line: &str) -> bool {
    line.split([',', ';', '\t']).any(|cell| cell.trim_matches('"').eq_ignore_ascii_case("text"))
}
