//! `Posts.xml` and `Comments.xml` of a Stack Exchange dump, which have one row on each line.

use quick_xml::events::{BytesStart, Event};
use tables::Input;

use super::Out;
use super::xml::{attribute, lenient_reader};
use crate::content::{Content, filled};
use crate::{Document, Kind, Problem, Result, dates, html};

pub(super) fn read(input: Input, out: &Out) -> Result<()> {
    let mut lines = input.lines();
    while let Some(line) = lines.next_line() {
        match line {
            Ok(line) => read_line(&String::from_utf8_lossy(line.bytes), line.number, out)?,
            Err(error) => out.bad_row(error)?,
        }
    }
    Ok(())
}

fn read_line(xml: &str, number: u64, out: &Out) -> Result<()> {
    let mut reader = lenient_reader(xml);
    loop {
        match reader.read_event() {
            Ok(Event::Empty(row)) => document(&row).map_or(Ok(()), |post| out.document(post))?,
            Err(error) if xml.contains("<row") => {
                return out.problem(Problem::malformed("XML", error), Some(number));
            }
            // Newer dumps open with a licence in a comment of several lines.
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
    }
}

fn document(row: &BytesStart) -> Option<Document> {
    let field = |name| attribute(row, name);
    let (kind, body) = match field("PostTypeId").as_str() {
        "" => ("comment", Content::plain(&field("Text"))),
        "1" | "2" => ("post", html::parse(&field("Body"), None).content),
        // Tag wikis and election pages.
        _ => return None,
    };
    Some(Document {
        id: format!("{kind}/{}", filled(&field("Id"))?),
        published: dates::parse(&field("CreationDate")),
        updated: dates::parse(&field("LastEditDate")),
        ..Document::titled(Kind::Post, &field("Title"), body)
    })
}
