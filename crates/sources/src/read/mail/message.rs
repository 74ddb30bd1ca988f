//! A message as it is gathered from its parts, whichever format it was saved in.

use jiff::Timestamp;

use crate::content::{Content, MAX_LINKS};
use crate::{Document, Kind, MAX_TEXT_BYTES, Mail};

#[derive(Default)]
pub(super) struct Message {
    pub id: String,
    pub date: Option<Timestamp>,
    pub mail: Mail,
    /// All that it shows, with its inner messages.
    pub shown: Content,
    /// Parts that were not read, but hide no text or link from a reader.
    pub harmless: Vec<String>,
}

impl Message {
    /// Adds a part of its own.
    pub fn add(&mut self, part: Content) {
        let part = self.what_fits(part);
        self.add_own(&part);
        self.shown.append(part);
    }

    pub fn add_inner(&mut self, mut inner: Self) {
        if self.shown.text.len() > MAX_TEXT_BYTES || self.shown.links.len() > MAX_LINKS {
            return self.shown.unread.push("an attached message, since the mail is too long".into());
        }
        self.shown.push(&inner.mail.subject);
        let shown = self.what_fits(inner.shown);
        self.shown.append(shown);
        self.harmless.append(&mut inner.harmless);
        self.mail.inner.push(inner.mail);
    }

    /// Adds the body and the attachments of `rest`, which carries them for this message.
    pub fn absorb(&mut self, mut rest: Self) {
        let own =
            self.what_fits(Content { text: rest.mail.text, links: rest.mail.links, unread: Vec::new() });
        self.add_own(&own);
        let shown = self.what_fits(rest.shown);
        self.shown.append(shown);
        self.harmless.append(&mut rest.harmless);
        self.mail.attachments.append(&mut rest.mail.attachments);
        self.mail.inner.append(&mut rest.mail.inner);
    }

    fn add_own(&mut self, part: &Content) {
        if !self.mail.text.is_empty() && !part.text.is_empty() {
            self.mail.text.push('\n');
        }
        self.mail.text += &part.text;
        self.mail.links.extend_from_slice(&part.links);
    }

    /// Keeps one character more than a document may have, so that the document is cut, and says so.
    fn what_fits(&self, mut part: Content) -> Content {
        let room = (MAX_TEXT_BYTES + 1).saturating_sub(self.shown.text.len());
        part.text.truncate(part.text.ceil_char_boundary(room));
        if self.shown.links.len() > MAX_LINKS && !part.links.is_empty() {
            part.links.clear();
            part.unread.push(format!("the links after the first {MAX_LINKS}"));
        }
        part
    }

    pub fn into_document(mut self) -> Document {
        let mut document = Document::titled(Kind::Mail, &self.mail.subject, self.shown);
        let mut seen = std::collections::HashSet::new();
        self.harmless.retain(|note| seen.insert(note.clone()));
        document.unread.append(&mut self.harmless);
        Document {
            id: self.id,
            author: self.mail.from.first().map(ToString::to_string),
            published: self.date,
            mail: Some(self.mail.into()),
            ..document
        }
    }
}
