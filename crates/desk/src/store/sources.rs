//! What the database knows of each source. Its address is kept only as a hash.

use super::{Db, Time, now};
use crate::Result;

/// Who a source is, and who may see its documents.
#[derive(Clone, PartialEq)]
pub(crate) struct StoredSource {
    pub id: i64,
    pub name: String,
    pub address: Option<[u8; 16]>,
    pub private: bool,
    pub local: bool,
    pub shared: bool,
    pub removed: bool,
}

pub(crate) fn all(db: Db) -> Result<Vec<StoredSource>> {
    db.rows("SELECT id, name, address, private, local, shared, removed FROM sources ORDER BY id", [], |row| {
        let (id, name, address, private, local, shared, removed) = row.try_into()?;
        Ok(StoredSource { id, name, address, private, local, shared, removed })
    })
}

pub(crate) fn next_id(db: Db) -> Result<i64> {
    Ok(db.value::<i64>("SELECT max(id) FROM sources", [])?.unwrap_or(0) + 1)
}

/// Stores sources that may have exchanged their names.
pub(crate) fn save(db: Db, sources: &[&StoredSource]) -> Result<()> {
    for source in sources {
        db.run("UPDATE sources SET name = char(0) || id WHERE id = ?", [source.id])?;
    }
    let sql = "INSERT INTO sources (id, name, address, private, local, shared, removed) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
               ON CONFLICT (id) DO UPDATE SET (name, address, private, local, shared, removed) = (?2, ?3, ?4, ?5, ?6, ?7)";
    for StoredSource { id, name, address, private, local, shared, removed } in sources {
        db.run(sql, (id, name, address, private, local, shared, removed))?;
    }
    Ok(())
}

/// Also in the cards of stories, which quote it, and are still text when the first release's names are replaced.
pub(crate) fn rename(db: Db, old: &str, new: &str) -> Result<()> {
    db.run("UPDATE sources SET name = ?2 WHERE name = ?1", (old, new))?;
    let sql = "UPDATE stories SET card = replace(card, json_quote(?1), json_quote(?2))
               WHERE typeof(card) = 'text' AND instr(card, json_quote(?1))";
    db.run(sql, (old, new)).map(drop)
}

/// Makes its next collection a first one.
pub(crate) fn reset(db: Db, source: i64) -> Result<()> {
    let sql =
        "UPDATE sources SET cursor = NULL, attempted = NULL, succeeded = NULL, failures = 0, problem = NULL,
               unfinished = 0 WHERE id = ?";
    db.run(sql, [source]).map(drop)
}

pub(crate) fn clear_problems(db: Db, replacement: &str) -> Result<()> {
    db.run("UPDATE sources SET problem = iif(failures > 0, ?, NULL)", [replacement]).map(drop)
}

pub(crate) fn documents(db: Db, source: i64) -> Result<Vec<i64>> {
    db.values("SELECT id FROM documents WHERE source = ?", [source])
}

/// Notes the start of a collection. Returns the source's id and cursor.
pub(crate) fn begin(db: Db, name: &str) -> Result<Option<(i64, Option<String>)>> {
    db.run("UPDATE sources SET unfinished = 1 WHERE name = ?", [name])?;
    db.row("SELECT id, cursor FROM sources WHERE name = ?", [name], |row| row.try_into())
}

pub(crate) fn save_cursor(db: Db, source: i64, cursor: &str) -> Result<()> {
    db.run("UPDATE sources SET cursor = ? WHERE id = ?", (cursor, source)).map(drop)
}

/// Notes the end of a collection. `problem` is why it failed, or what it passed over.
pub(crate) fn end(db: Db, source: i64, has_failed: bool, problem: Option<&str>) -> Result<()> {
    let sql = "UPDATE sources SET unfinished = 0, attempted = ?1, problem = ?2,
               failures = iif(?3, failures + 1, 0), succeeded = iif(?3, succeeded, ?1) WHERE id = ?4";
    db.run(sql, (now(), problem, has_failed, source)).map(drop)
}

/// How a source's collections have gone.
#[derive(Default)]
pub(crate) struct History {
    pub problem: Option<String>,
    pub failures: u32,
    pub attempted: Option<Time>,
    pub succeeded: Option<Time>,
    pub unfinished: bool,
    pub documents: i64,
}

pub(crate) fn history(db: Db, name: &str) -> Result<History> {
    let sql = "SELECT problem, failures, attempted, succeeded, unfinished,
                      (SELECT coalesce(sum(documents), 0) FROM days WHERE source = sources.id)
               FROM sources WHERE name = ? AND NOT removed";
    let history = db.row(sql, [name], |row| {
        let (problem, failures, attempted, succeeded, unfinished, documents) = row.try_into()?;
        Ok(History { problem, failures, attempted, succeeded, unfinished, documents })
    })?;
    Ok(history.unwrap_or_default())
}
