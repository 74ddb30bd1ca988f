//! Named people, and their sessions on the page.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Db, Time, now};
use crate::Result;

/// A named person with a token of their own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct User {
    /// The name that their marks carry.
    pub name: String,
    /// The owner in the inventory whose assets they look after. Without one, they act for all.
    pub owner: Option<String>,
    /// When they were added.
    #[schemars(with = "String")]
    pub added: Timestamp,
}

/// A session that has not ended.
pub(crate) struct Session {
    pub user: Option<User>,
    pub proof: Vec<u8>,
}

fn select(db: Db, condition: &str, params: impl rusqlite::Params) -> Result<Vec<User>> {
    db.rows(&format!("SELECT name, owner, added FROM users WHERE {condition} ORDER BY name"), params, |row| {
        let (name, owner, Time(added)) = row.try_into()?;
        Ok(User { name, owner, added })
    })
}

pub(crate) fn all(db: Db) -> Result<Vec<User>> {
    select(db, "1", [])
}

pub(crate) fn named(db: Db, name: &str) -> Result<Option<User>> {
    Ok(select(db, "name = ?", [name])?.pop())
}

pub(crate) fn with_token(db: Db, token_hash: &[u8]) -> Result<Option<User>> {
    Ok(select(db, "token_hash = ?", [token_hash])?.pop())
}

/// Returns whether the name was free.
pub(crate) fn insert(db: Db, name: &str, owner: Option<&str>, token_hash: &[u8]) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO users (name, owner, token_hash, added) VALUES (?, ?, ?, ?)";
    Ok(db.run(sql, (name, owner, token_hash, now()))? > 0)
}

/// Their sessions go with them. Returns whether there was such a user.
pub(crate) fn delete(db: Db, name: &str) -> Result<bool> {
    Ok(db.run("DELETE FROM users WHERE name = ?", [name])? > 0)
}

pub(crate) fn open_session(
    db: Db,
    secret_hash: &[u8],
    proof: &[u8],
    token_hash: &[u8],
    seconds: i64,
) -> Result<()> {
    db.run("DELETE FROM sessions WHERE expires <= ?", [now()])?;
    let sql = "INSERT INTO sessions VALUES (?1, (SELECT id FROM users WHERE token_hash = ?2), ?3, ?4)";
    db.run(sql, (secret_hash, token_hash, proof, now() + seconds)).map(drop)
}

pub(crate) fn session(db: Db, secret_hash: &[u8]) -> Result<Option<Session>> {
    let sql = "SELECT user, proof FROM sessions WHERE secret_hash = ? AND expires > ?";
    let found: Option<(Option<i64>, Vec<u8>)> = db.row(sql, (secret_hash, now()), |row| row.try_into())?;
    found.map(|(user, proof)| Ok(Session { user: select(db, "id = ?", [user])?.pop(), proof })).transpose()
}

pub(crate) fn close_session(db: Db, secret_hash: &[u8]) -> Result<()> {
    db.run("DELETE FROM sessions WHERE secret_hash = ?", [secret_hash]).map(drop)
}

pub(crate) fn close_all_sessions(db: Db) -> Result<()> {
    db.run("DELETE FROM sessions", []).map(drop)
}
