//! Which story a document belongs to.

use sources::Kind;

use super::similar::{Recent, Sketch};
use crate::store::{Db, Word};
use crate::{Result, stories};

/// A text that names more CVEs than this, and none in its title, is a round-up and not about any one.
const MOST_CVES_OF_ONE_EVENT: usize = 3;

/// The flaws that a document speaks of.
#[derive(Debug, PartialEq)]
pub(crate) struct Subject {
    /// The one that it is about. A document has at most one, so that a round-up never chains stories together.
    pub flaw: Option<String>,
    pub cves: Vec<String>,
}

impl Subject {
    /// `cves` are those that the record is about, and not those that its description refers to.
    pub fn of_advisory(cves: Vec<String>, aliases: &[String]) -> Self {
        let flaw = match cves.as_slice() {
            [only] => Some(only),
            // Databases that have no CVE for a flaw mostly share its GitHub id.
            [] => aliases.iter().find(|alias| alias.starts_with("GHSA-")).or(aliases.first()),
            _ => None,
        };
        Self { flaw: flaw.cloned(), cves }
    }

    pub fn of_prose(title: &str, cves: &[String]) -> Self {
        let in_text = cves.first().filter(|_| cves.len() <= MOST_CVES_OF_ONE_EVENT).cloned();
        Self { flaw: analyzer::cve_ids(title).into_iter().next().or(in_text), cves: cves.to_vec() }
    }
}

/// Gives a stored document a story if it is shown and has none, or has come to be about another flaw. One from a
/// private source has none. Returns the stories that are now out of date.
pub(crate) fn place(db: Db, id: i64, recent: &mut Recent) -> Result<Vec<i64>> {
    let sql = "SELECT story, shown, private, flaw, kind FROM documents JOIN sources ON sources.id = source
               WHERE documents.id = ?";
    type Stored = (Option<i64>, bool, bool, Option<String>, Word<Kind>);
    let row: Option<Stored> = db.row(sql, [id], |row| row.try_into())?;
    let Some((before, shown, private, flaw, Word(kind))) = row else { return Ok(Vec::new()) };
    if private && before.is_some() {
        db.run("UPDATE documents SET story = NULL WHERE id = ?", [id])?;
    }
    if private || !shown {
        return Ok(Vec::from_iter(before));
    }
    let flaw = flaw.as_deref();
    let same_flaw = flaw.map(|flaw| stories::of_flaw(db, flaw)).transpose()?.flatten();
    // Advisories are written to a template, so their likeness means nothing.
    let sketch = if before.is_none() && kind != Kind::Advisory { Sketch::read(db, id)? } else { None };
    let story = match (same_flaw, before, &sketch) {
        (Some(story), ..) | (None, Some(story), _) => story,
        (None, None, Some(sketch)) => same_event(db, id, flaw, sketch, recent)?.unwrap_or(id),
        (None, None, None) => id,
    };
    db.run("INSERT OR IGNORE INTO stories (id) VALUES (?)", [story])?;
    if flaw.is_some() && same_flaw.is_none() {
        // A story takes the name of its first CVE, and follows a correction by its only document.
        let rename = "UPDATE stories SET flaw = ?1 WHERE id = ?2 AND (flaw IS NULL OR flaw NOT LIKE 'CVE-%'
                      OR NOT EXISTS (SELECT 1 FROM documents WHERE story = ?2 AND id != ?3))";
        db.run(rename, (flaw, story, id))?;
    }
    db.run("UPDATE documents SET story = ? WHERE id = ?", (story, id))?;
    if let Some(sketch) = sketch {
        recent.add(story, sketch);
    }
    Ok(before.into_iter().chain([story]).collect())
}

/// The story of a document at the same address, or else of a similar one, unless it is about another flaw.
fn same_event(db: Db, id: i64, flaw: Option<&str>, sketch: &Sketch, recent: &Recent) -> Result<Option<i64>> {
    // Within one source an address says nothing: some feeds give every item their home page.
    let same_address = "SELECT other.story FROM documents this JOIN documents other ON other.url = this.url
                        WHERE this.id = ? AND other.kind != 'advisory' AND other.source != this.source
                          AND other.story IS NOT NULL
                          AND (SELECT count(*) FROM (SELECT 1 FROM documents WHERE url = this.url
                               AND kind != 'advisory' AND source IN (this.source, other.source) LIMIT 3)) = 2
                        LIMIT 1";
    for story in db.value(same_address, [id])?.into_iter().chain(recent.most_similar(sketch)) {
        let fits = "SELECT flaw IS NULL OR ?2 IS NULL FROM stories WHERE id = ?1";
        if db.value(fits, (story, flaw))? == Some(true) {
            return Ok(Some(story));
        }
    }
    Ok(None)
}
