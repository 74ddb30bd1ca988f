//! Full-text search.

use std::cmp::Reverse;

use crate::store::Db;
use crate::{Desk, Error, Result, StoredDocument, documents};

/// Only the latest matches are ranked, so a common word costs no more than a rare one.
const RANKED: u32 = 1000;
const MOST_WORDS: usize = 32;

pub(crate) struct Match {
    id: i64,
    pub story: Option<i64>,
    title: String,
    shown: bool,
    published: i64,
}

impl Desk {
    /// Documents that hold all of `words`, rejected ones too: those with more of the words in their title first,
    /// then the kept ones, then the latest. Double quotes make a phrase and a final `*` a prefix; nothing else
    /// has a special meaning.
    pub fn search(&self, words: &str, limit: u32) -> Result<Vec<StoredDocument>> {
        let wanted: Vec<String> =
            terms(words).map(|term| term.trim_end_matches('*').to_lowercase()).collect();
        self.store.read(|db| {
            let mut found = matches(db, words, limit)?;
            found.sort_by_cached_key(|found| {
                let title = found.title.to_lowercase();
                let in_title = wanted.iter().filter(|term| title.contains(term.as_str())).count();
                Reverse((in_title, found.shown, found.published, found.id))
            });
            documents::read(db, &found.iter().take(limit as usize).map(|found| found.id).collect::<Vec<_>>())
        })
    }
}

/// The latest matches: `least` of them, or as many as are ranked if that is more.
pub(crate) fn matches(db: Db, words: &str, least: u32) -> Result<Vec<Match>> {
    // Each term is quoted, so that the index takes none of it for its own query language.
    let quote =
        |term: &str| format!("\"{}\"{}", term.replace('\0', " "), if term.ends_with('*') { "*" } else { "" });
    let quoted: Vec<String> = terms(words).map(quote).collect();
    if quoted.len() > MOST_WORDS {
        return Err(Error::Refused(format!("a search takes {MOST_WORDS} words at most")));
    }
    if quoted.is_empty() {
        return Ok(Vec::new());
    }
    let sql = "SELECT id, story, title, shown, published FROM documents
               WHERE id IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)";
    db.rows(sql, (quoted.join(" "), least.max(RANKED)), |row| {
        let (id, story, title, shown, published) = row.try_into()?;
        Ok(Match { id, story, title, shown, published })
    })
}

/// Words and quoted phrases.
fn terms(words: &str) -> impl Iterator<Item = &str> {
    let parts = words.split('"').enumerate();
    parts
        .flat_map(|(at, part)| part.split(move |c: char| at % 2 == 0 && c.is_whitespace()))
        .filter(|term| term.contains(char::is_alphanumeric))
}
