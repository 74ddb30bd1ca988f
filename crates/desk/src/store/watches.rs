//! Watches, and the documents that they match.

use rusqlite::named_params;

use super::stories::FAMILY;
use super::{Db, Json};
use crate::Result;

pub(crate) struct StoredWatch {
    pub id: i64,
    pub name: String,
    pub aliases: Vec<String>,
    pub search: Option<String>,
}

pub(crate) fn all(db: Db) -> Result<Vec<StoredWatch>> {
    db.rows("SELECT id, name, aliases, search FROM watches ORDER BY id", [], |row| {
        let (id, name, Json(aliases), search) = row.try_into()?;
        Ok(StoredWatch { id, name, aliases, search })
    })
}

pub(crate) fn insert(db: Db, name: &str, aliases: &[String], search: Option<&str>) -> Result<i64> {
    db.insert("INSERT INTO watches (name, aliases, search) VALUES (?, ?, ?)", (name, Json(aliases), search))
}

pub(crate) fn delete(db: Db, watch: i64) -> Result<()> {
    db.run("DELETE FROM watches WHERE id = ?", [watch]).map(drop)
}

/// Notes every document with a story that the full-text query finds.
pub(crate) fn match_all(db: Db, watch: i64, query: &str) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO watched SELECT ?, id FROM words CROSS JOIN documents ON id = words.rowid
               WHERE words MATCH ? AND story IS NOT NULL";
    db.run(sql, (watch, query)).map(drop)
}

/// Notes which of `documents` the full-text query now finds.
pub(crate) fn match_among(db: Db, watch: i64, query: &str, documents: &[i64]) -> Result<()> {
    let among = Json(documents);
    db.run(
        "DELETE FROM watched WHERE watch = ? AND document IN (SELECT value FROM json_each(?))",
        (watch, &among),
    )?;
    let sql = "INSERT INTO watched SELECT ?1, rowid FROM words
               WHERE words MATCH ?2 AND rowid BETWEEN ?3 AND ?4 AND +rowid IN (SELECT value FROM json_each(?5))";
    db.run(sql, (watch, query, documents.iter().min(), documents.iter().max(), &among)).map(drop)
}

/// The stories whose own documents a watch matches.
pub(crate) fn stories(db: Db, watch: i64) -> Result<Vec<i64>> {
    let sql = "SELECT DISTINCT story FROM watched CROSS JOIN documents ON id = document
               WHERE watch = ? AND story IS NOT NULL";
    db.values(sql, [watch])
}

/// The names of the watches that match a story.
pub(crate) fn of_story(db: Db, story: i64) -> Result<Vec<String>> {
    let sql = format!(
        "{FAMILY} SELECT DISTINCT name FROM family CROSS JOIN documents USING (story)
         CROSS JOIN watched ON document = documents.id JOIN watches ON watches.id = watch ORDER BY name"
    );
    db.values(&sql, named_params! {":story": story})
}
