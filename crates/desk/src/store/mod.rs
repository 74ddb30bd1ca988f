//! The SQLite database: connections, migrations and transactions.

mod values;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Params, Row, TransactionBehavior};
use rusqlite_migration::{M, Migrations};
pub(crate) use values::{DAY, Json, Time, Word, now};

use crate::home::{Home, Job};
use crate::{Error, Result};

pub(crate) const FILE: &str = "desk.sqlite";
const MIGRATIONS: [M<'static>; 2] =
    [M::up(include_str!("001-create.sql")), M::up(include_str!("002-privacy.sql"))];
const IDLE_CONNECTIONS: usize = 8;

pub(crate) struct Store {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Store {
    /// Opens or creates the database, and brings its schema up to date.
    pub fn open(home: &Home) -> Result<Self> {
        let store = Self { path: home.path(FILE), idle: Mutex::default() };
        home.create_private(FILE)?;
        let version: usize =
            store.read(|db| db.value::<u32>("PRAGMA user_version", []))?.unwrap_or(0) as usize;
        if version > MIGRATIONS.len() {
            return Err(Error::at(&store.path)(format!(
                "its version is {version}, and this threatsift reads up to {}: upgrade threatsift",
                MIGRATIONS.len()
            )));
        }
        if version < MIGRATIONS.len() {
            let _lock = home.lock(Job::Setup, || ())?;
            let mut connection = store.connect()?;
            connection.pragma_update(None, "journal_mode", "WAL")?;
            Migrations::from_slice(&MIGRATIONS).to_latest(&mut connection).map_err(Error::at(&store.path))?;
        }
        Ok(store)
    }

    fn connect(&self) -> Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(Duration::from_secs(60))?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;
             PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864;",
        )?;
        Ok(connection)
    }

    /// Runs `work` on one snapshot, which no writer blocks.
    pub fn read<T>(&self, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Runs `work` in one transaction, which is stored whole or not at all.
    pub fn write<T>(&self, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(&self, behavior: TransactionBehavior, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut connection = reused.map_or_else(|| self.connect(), Ok)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        let result = work(Db(&transaction))?;
        transaction.commit()?;
        let mut idle = idle();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(connection);
        }
        Ok(result)
    }
}

/// An open transaction, whose statements are prepared once.
#[derive(Clone, Copy)]
pub(crate) struct Db<'a>(&'a Connection);

impl Db<'_> {
    /// Returns the number of rows changed.
    pub fn run(self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    /// Returns the new row's id. Unlike `RETURNING`, this does not make the full-text index flush its buffer.
    pub fn insert(self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.0.prepare_cached(sql)?.insert(params)?)
    }

    pub fn rows<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn row<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// The first column of every row.
    pub fn values<T: rusqlite::types::FromSql>(self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// The first column of the first row, unless there is none or it is NULL.
    pub fn value<T: rusqlite::types::FromSql>(self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.row(sql, params, |row| row.get(0))?.flatten())
    }

    pub fn counter(self, counter: Counter) -> Result<i64> {
        Ok(self.value("SELECT value FROM counters WHERE name = ?", [Word(counter)])?.unwrap_or(0))
    }

    pub fn set_counter(self, counter: Counter, value: i64) -> Result<()> {
        self.run("INSERT OR REPLACE INTO counters VALUES (?, ?)", (Word(counter), value)).map(drop)
    }

    /// Tells every process that its scanner is out of date.
    pub fn advance_revision(self) -> Result<()> {
        self.set_counter(Counter::Revision, self.counter(Counter::Revision)? + 1)
    }
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Counter {
    /// A random number that tells this desk from others.
    Identity,
    /// Grows when the inventory or a model changes.
    Revision,
    /// Documents up to this id have not been checked against the present inventory.
    Unchecked,
    /// When retention last ran.
    Expired,
}
