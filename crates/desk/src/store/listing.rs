//! Lists and counts of the stories that meet some conditions.

use rusqlite::{ToSql, params_from_iter};
use serde::Serialize;

use super::{Db, Json, Word};
use crate::Result;

/// Conditions on stories, all of which must hold. What is said of a duplicate counts for its original.
#[derive(Clone)]
pub(crate) struct Conditions<State> {
    /// `None` is every state. Stories that were merged into another are then left out.
    pub state: Option<State>,
    pub tier: Option<i64>,
    pub asset: Option<i64>,
    pub source: Option<String>,
    pub watch: Option<i64>,
    /// From [`search`].
    pub among: Option<Vec<i64>>,
    pub changed_after: Option<i64>,
    pub changed_since: Option<i64>,
    pub unchanged_after: Option<i64>,
}

/// A query for the ids that the query `stories` gives, and for those of their originals.
fn with_originals(stories: &str) -> String {
    format!(
        "WITH RECURSIVE found (id) AS ({stories}
             UNION SELECT duplicate_of FROM found CROSS JOIN stories USING (id) WHERE duplicate_of IS NOT NULL)
         SELECT id FROM found"
    )
}

/// The stories that a query of the full-text index finds, in a document or among their flaws and assets.
pub(crate) fn search(db: Db, query: &str) -> Result<Vec<i64>> {
    // Most matches are routine records, which are passed over without reading their rows.
    let found = "SELECT story FROM documents WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?1
                     AND +rowid IN (SELECT id FROM documents WHERE story IS NOT NULL))
                 UNION SELECT rowid FROM story_words WHERE story_words MATCH ?1";
    db.values(&with_originals(found), [query])
}

/// A `WHERE` clause, and the values of its parameters.
#[derive(Default)]
struct Clause<'a> {
    parts: Vec<String>,
    values: Vec<Box<dyn ToSql + 'a>>,
}

impl<'a> Clause<'a> {
    /// Adds a condition with one parameter, if there is a value for it.
    fn require(&mut self, condition: &str, value: Option<impl ToSql + 'a>) {
        if let Some(value) = value {
            self.parts.push(condition.to_owned());
            self.values.push(Box::new(value));
        }
    }

    fn sql(&self) -> String {
        self.parts.join(" AND ")
    }
}

impl<State: Serialize> Conditions<State> {
    fn clause(&self) -> Clause<'_> {
        let of_source = "SELECT story FROM documents INDEXED BY documents_by_story
                         WHERE story IS NOT NULL AND source = (SELECT id FROM sources WHERE name = ?)";
        let watched = "SELECT story FROM watched CROSS JOIN documents ON documents.id = document
                       WHERE watch = ? AND story IS NOT NULL";
        let mut clause = Clause::default();
        clause.require("state = ?", self.state.as_ref().map(Word));
        clause.require("tier = ?", self.tier);
        clause.require("change > ?", self.changed_after);
        clause.require("changed >= ?", self.changed_since);
        clause.require("change <= ?", self.unchanged_after);
        clause.require("id IN (SELECT story FROM story_assets WHERE asset = ?)", self.asset);
        clause.require("id IN (SELECT value FROM json_each(?))", self.among.as_ref().map(Json));
        clause.require(&format!("id IN ({})", with_originals(of_source)), self.source.as_ref());
        clause.require(&format!("id IN ({})", with_originals(watched)), self.watch);
        if self.state.is_none() {
            clause.parts.push("duplicate_of IS NULL".into());
        }
        clause
    }

    /// Ids in reading order; across states, the open ones first.
    pub fn list(&self, db: Db, offset: u32, limit: u32) -> Result<Vec<i64>> {
        let mut clause = self.clause();
        let open_first = if self.state.is_none() { "state != 'open'," } else { "" };
        let sql = format!(
            "SELECT id FROM stories WHERE {} ORDER BY {open_first} tier DESC, rank DESC, id DESC LIMIT ? OFFSET ?",
            clause.sql()
        );
        clause.values.push(Box::new(limit));
        clause.values.push(Box::new(offset));
        db.values(&sql, params_from_iter(clause.values))
    }

    /// The lowest tier first.
    pub fn count_by_tier(&self, db: Db) -> Result<[i64; 4]> {
        let clause = self.clause();
        let sql = format!(
            "SELECT sum(tier = 0), sum(tier = 1), sum(tier = 2), sum(tier = 3) FROM stories WHERE {}
             HAVING count(*) > 0",
            clause.sql()
        );
        let counts: Option<(i64, i64, i64, i64)> =
            db.row(&sql, params_from_iter(clause.values), |row| row.try_into())?;
        Ok(counts.unwrap_or_default().into())
    }

    pub fn count(&self, db: Db) -> Result<i64> {
        Ok(self.count_by_tier(db)?.iter().sum())
    }
}
