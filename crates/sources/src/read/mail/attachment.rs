//! Reads a message's bodies and files.

use std::collections::HashSet;

use super::message::Message;
use super::mime;
use crate::content::Content;
use crate::{Attachment, charset, html};

/// How deep attached messages and archives are read.
const MAX_DEPTH: usize = 20;
/// Attachments that are read whatever type they claim, since a lure often claims none.
const PAGE_ENDINGS: [&str; 5] = [".html", ".htm", ".shtml", ".xhtml", ".svg"];

#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    depth: usize,
}

impl Scope {
    pub fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1 })
    }
}

impl Message {
    pub fn add_html(&mut self, markup: &str, _scope: Scope) {
        let page = html::parse(markup, None);
        if page.has_script {
            self.harmless.push("a script in the body, which mail programs do not run".into());
        }
        self.add(page.content);
    }

    /// The plain twin of an HTML body mostly repeats it, but a lure may stand in either alone.
    pub fn add_plain_twin(&mut self, plain: &str) {
        fn words(text: &str) -> impl Iterator<Item = &str> {
            let words = text.split(|c: char| c.is_whitespace() || "<>[]()".contains(c));
            words
                .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
                .filter(|word| !word.is_empty())
        }
        if plain.is_empty() {
            return;
        }
        let shown = &self.shown;
        let known: HashSet<&str> =
            words(&shown.text).chain(shown.links.iter().flat_map(|link| words(&link.url))).collect();
        let new = plain.lines().filter(|line| words(line).any(|word| !known.contains(word)));
        let new: String = new.flat_map(|line| [line, "\n"]).collect();
        self.add(Content::plain(&new));
    }

    pub fn attach_text(&mut self, mut file: Attachment, text: &str, _scope: Scope) {
        if is_page(&file) {
            let mut page = html::parse(text, None);
            file.has_script = page.has_script;
            if page.has_script {
                page.content.unread.push(format!("the script in {file}"));
            }
            self.add(page.content);
        } else if file.content_type == "text/calendar" {
            self.add(Content::plain(&text.replace("\r\n", "\n").replace("\n ", "").replace("\\n", "\n")));
        } else {
            self.add(Content::plain(text));
        }
        self.mail.attachments.push(file);
    }

    pub fn attach(&mut self, file: Attachment, bytes: &[u8], scope: Scope) {
        let name = file.name.to_lowercase();
        if is_page(&file) || name.ends_with(".txt") {
            return self.attach_text(file, &charset::decode_markup(bytes, None).text, scope);
        }
        match scope.deeper().filter(|_| name.ends_with(".eml")).map(|scope| mime::read(bytes, scope)) {
            Some(Ok(inner)) => return self.add_inner(inner),
            _ if file.content_type.starts_with("image/") => self.harmless.push(file.to_string()),
            _ => self.shown.unread.push(file.to_string()),
        }
        self.mail.attachments.push(file);
    }
}

fn is_page(file: &Attachment) -> bool {
    let name = file.name.to_lowercase();
    PAGE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || matches!(&*file.content_type, "text/html" | "image/svg+xml" | "application/xhtml+xml")
}
