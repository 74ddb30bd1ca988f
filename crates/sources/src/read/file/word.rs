//! The text and links of one part of a Word document.

use std::collections::HashMap;
use std::sync::LazyLock;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use regex::Regex;

use crate::content::{Content, MAX_LINKS, one_line};
use crate::read::xml::{attribute, lenient_reader};
use crate::{Link, MAX_TEXT_BYTES, Problem, html};

/// `targets` are the addresses of the part's links, by id.
pub(super) fn read_part(xml: &str, targets: Option<&HashMap<String, String>>) -> Result<Content, Problem> {
    Text { targets, ..Text::default() }.read(xml)
}

/// The links in fields' instructions, such as `HYPERLINK "https://a.example/"`.
pub(super) fn field_link(instructions: &str) -> impl Iterator<Item = String> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:HYPERLINK|INCLUDETEXT)\s+(?:"([^"]+)"|([^\s"]+))"#).expect("a valid pattern")
    });
    let targets = FIELD.captures_iter(instructions).take(MAX_LINKS);
    targets.filter_map(|found| html::absolute(found.get(1).or(found.get(2))?.as_str(), None))
}

/// One part of a Word document, laid out as HTML is: a row on a line, `#` for a heading and `-` for an item.
#[derive(Default)]
struct Text<'a> {
    targets: Option<&'a HashMap<String, String>>,
    content: Content,
    instructions: String,
    /// Whether `t` is open, and whether `instrText` is.
    in_text: bool,
    in_instruction: bool,
    /// How many elements are open whose content is given twice, or is no text.
    hidden: usize,
    open_cells: usize,
    /// What the paragraph's first text is to follow.
    marker: String,
    /// The open link's target, and where its text starts.
    anchor: Option<(String, usize)>,
}

impl Text<'_> {
    fn read(mut self, xml: &str) -> Result<Content, Problem> {
        let mut reader = lenient_reader(xml);
        reader.config_mut().expand_empty_elements = true;
        while self.content.text.len() <= MAX_TEXT_BYTES {
            match reader.read_event().map_err(|error| Problem::malformed("docx", error))? {
                Event::Start(element) => self.start(&element),
                Event::End(element) => self.end(local(element.name().0)),
                Event::Text(text) => self.characters(&text),
                Event::CData(text) => self.characters(&text),
                Event::GeneralRef(name) => match name.resolve_char_ref() {
                    Ok(Some(character)) => self.characters(&character.to_string()),
                    _ => self.characters(resolve_xml_entity(&name).unwrap_or_default()),
                },
                Event::Eof => {
                    self.content.text.truncate(self.content.text.trim_end().len());
                    break;
                }
                _ => {}
            }
        }
        field_link(&self.instructions).for_each(|url| self.content.link(&url));
        Ok(self.content)
    }

    fn start(&mut self, element: &BytesStart) {
        let value = || attribute(element, "w:val");
        match local(element.name().0) {
            "Fallback" | "tabs" | "moveFrom" => self.hidden += 1,
            _ if self.hidden > 0 => {}
            "t" => self.in_text = true,
            "instrText" => self.in_instruction = true,
            "fldChar" => self.instructions.push(' '),
            "fldSimple" => self.instructions += &format!(" {} ", attribute(element, "w:instr")),
            "tab" => self.content.text.push(if self.open_cells > 0 { ' ' } else { '\t' }),
            "br" | "cr" => self.end_line(),
            "noBreakHyphen" => self.content.text.push('-'),
            "tc" => self.open_cells += 1,
            "pStyle" => {
                let style = value().to_lowercase();
                if let Some(level) =
                    style.strip_prefix("heading").and_then(|level| level.parse::<usize>().ok())
                {
                    self.marker = "#".repeat(level.clamp(1, 6)) + " ";
                } else if style.starts_with("listbullet") || style.starts_with("listnumber") {
                    self.marker = "- ".into();
                }
            }
            "ilvl" if !self.marker.starts_with('#') => {
                self.marker = "  ".repeat(value().parse().unwrap_or(0).min(8)) + "- "
            }
            "hyperlink" => {
                let target = self.targets.and_then(|targets| targets.get(&attribute(element, "r:id")));
                self.put_marker();
                self.anchor = target.map(|url| (url.clone(), self.content.text.len()));
            }
            "altChunk" if self.content.unread.is_empty() => {
                self.content.unread.push("an embedded file".into())
            }
            _ => {}
        }
    }

    fn end(&mut self, name: &str) {
        match name {
            "Fallback" | "tabs" | "moveFrom" => self.hidden = self.hidden.saturating_sub(1),
            _ if self.hidden > 0 => {}
            "t" | "instrText" => (self.in_text, self.in_instruction) = (false, false),
            "p" => {
                self.marker.clear();
                self.end_line();
            }
            "tc" | "tr" => {
                self.open_cells = self.open_cells.saturating_sub(usize::from(name == "tc"));
                let (before, separator) = if name == "tc" { (' ', '\t') } else { ('\t', '\n') };
                if self.content.text.ends_with(before) {
                    self.content.text.pop();
                }
                self.content.text.push(separator);
            }
            "hyperlink" => {
                // Many links may share one long target, so a target that is cut here is still listed without text.
                let has_room =
                    |(url, _): &(String, usize)| self.content.links.len() * url.len() < MAX_TEXT_BYTES;
                if let Some((url, start)) = self.anchor.take().filter(has_room) {
                    let text = one_line(self.content.text.get(start..).unwrap_or_default());
                    self.content.links.push(Link { url, text });
                }
            }
            _ => {}
        }
    }

    fn characters(&mut self, text: &str) {
        if self.in_instruction {
            self.instructions += text;
        } else if self.in_text {
            self.put_marker();
            self.content.text += text;
        }
    }

    fn put_marker(&mut self) {
        let marker = std::mem::take(&mut self.marker);
        if self.open_cells == 0 {
            self.content.text += &marker;
        }
    }

    fn end_line(&mut self) {
        let text = &mut self.content.text;
        match self.open_cells {
            0 if text.is_empty() || text.ends_with('\n') => {}
            0 => text.push('\n'),
            _ if text.ends_with([' ', '\t', '\n']) => {}
            _ => text.push(' '),
        }
    }
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
