//! Stored documents.

use std::io;

use jiff::Timestamp;
use scan::Scan;
use serde::Serialize;
use sources::{Advisory, Document, Kind};

use crate::store::{Db, Json, Time, Word};
use crate::{Desk, Error, Result, decisions};

const HEADLINE_CHARS: usize = 160;

/// A document with its `scan` result, as analysts' marks have corrected it.
#[derive(Clone, Debug, Serialize)]
pub struct StoredDocument {
    /// The number to mark it by.
    pub id: i64,
    /// The name of its source.
    pub source: String,
    /// What was found in it. `published` is when it was first seen, if it gave no date.
    #[serde(flatten)]
    pub scan: Scan,
    /// Its title, or else its first words.
    #[serde(skip)]
    pub headline: String,
    /// The kind of source.
    pub kind: Kind,
    /// When it was collected.
    pub first_seen: Timestamp,
    /// Its story; none if the filter rejected it.
    pub story: Option<i64>,
}

impl Desk {
    /// One document.
    pub fn document(&self, id: i64) -> Result<StoredDocument> {
        let found = self.store.read(|db| read(db, &[id]))?.pop();
        found.ok_or_else(|| Error::NotFound(format!("there is no document {id}")))
    }
}

/// The documents that exist, in the order given.
pub(crate) fn read(db: Db, ids: &[i64]) -> Result<Vec<StoredDocument>> {
    let sql = "SELECT name, scan, text, title, kind, published, first_seen, story, coalesce(label, kept)
               FROM documents JOIN bodies ON document = documents.id JOIN sources ON sources.id = source
               WHERE documents.id = ?";
    let link_marks = decisions::on_links(db)?;
    let mut documents = Vec::with_capacity(ids.len());
    for &id in ids {
        documents.extend(db.row(sql, [id], |row| {
            let (
                source,
                Json::<Scan>(mut scan),
                text,
                headline,
                Word(kind),
                Time(published),
                Time(first_seen),
                story,
                relevant,
            ) = row.try_into()?;
            (scan.text, scan.published, scan.relevance.relevant) = (text, Some(published), relevant);
            link_marks.apply(&mut scan.links);
            Ok(StoredDocument { id, source, scan, headline, kind, first_seen, story })
        })?);
    }
    Ok(documents)
}

/// Deletes a document with all that was drawn from it. Returns its story, which is now out of date.
pub(crate) fn delete(db: Db, id: i64) -> Result<Option<i64>> {
    let story = db.value("SELECT story FROM documents WHERE id = ?", [id])?;
    // A mark quotes a title, and what its source deleted must go everywhere.
    db.run("UPDATE marks SET subject = '' WHERE id IN (SELECT mark FROM marked WHERE document = ?)", [id])?;
    db.run("DELETE FROM documents WHERE id = ?", [id])?;
    Ok(story)
}

/// The title, or else the first words. A record's bare id is no title.
pub(crate) fn headline(document: &Document) -> String {
    let title = document.title.trim();
    let is_missing = title.is_empty() || (document.advisory.is_some() && !title.contains(' '));
    excerpt(if is_missing { &document.text } else { title }, HEADLINE_CHARS)
}

/// The start of a text on one line, cut between words where it can be.
pub(crate) fn excerpt(text: &str, most_chars: usize) -> String {
    let (mut excerpt, mut room) = (String::new(), most_chars);
    for word in text.split_whitespace() {
        let chars = word.chars().count();
        if chars > room {
            if room > most_chars / 2 {
                excerpt.extend(word.chars().take(room));
            }
            return format!("{}…", excerpt.trim_end());
        }
        excerpt.extend([word, " "]);
        room = room.saturating_sub(chars + 1);
    }
    excerpt.trim_end().to_owned()
}

pub(crate) fn pack(advisory: &Advisory) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(&serde_json::to_vec(advisory)?, 1)
}

pub(crate) fn unpack(packed: &[u8]) -> io::Result<Advisory> {
    Ok(serde_json::from_slice(&zstd::decode_all(packed)?)?)
}
