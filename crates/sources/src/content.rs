//! Text with its links, as it is gathered from the parts of a document.

use std::collections::HashSet;

use crate::Link;

/// The most links that are taken from one page, file or mail.
pub(crate) const MAX_LINKS: usize = 100_000;

#[derive(Default)]
pub(crate) struct Content {
    pub text: String,
    pub links: Vec<Link>,
    pub unread: Vec<String>,
}

impl Content {
    pub fn plain(text: &str) -> Self {
        Self { text: text.trim().replace("\r\n", "\n"), ..Self::default() }
    }

    /// Adds `text` on a new line.
    pub fn push(&mut self, text: &str) {
        self.append(Self::plain(text));
    }

    pub fn append(&mut self, other: Self) {
        if !self.text.is_empty() && !other.text.is_empty() {
            self.text.push('\n');
        }
        self.text += &other.text;
        self.links.extend(other.links);
        self.unread.extend(other.unread);
    }

    /// Adds a link that has no text of its own.
    pub fn link(&mut self, url: &str) {
        if !url.trim().is_empty() {
            self.links.push(Link { url: url.trim().to_owned(), text: String::new() });
        }
    }

    pub fn without_repeats(mut self) -> Self {
        let (mut links, mut notes) = (HashSet::new(), HashSet::new());
        self.links.retain(|link| links.insert(link.clone()));
        self.unread.retain(|note| notes.insert(note.clone()));
        self
    }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().flat_map(|word| [" ", word]).skip(1).collect()
}

/// `text` as an owned string, unless it is blank.
pub(crate) fn filled(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A short name for `text` that is the same in every release and on every machine (64-bit FNV-1a).
pub(crate) fn fingerprint(text: &str) -> String {
    format!("{:016x}", const_fnv1a_hash::fnv1a_hash_str_64(text))
}
