//! Opening the database, and its transactions.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, TransactionBehavior};
use tempfile::NamedTempFile;
use url::Url;

use super::{FILE, migrations};
use crate::home::{Home, Job};
use crate::{Error, Result};

const IDLE_CONNECTIONS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    ReadWrite,
    ReadOnly,
}

pub(crate) struct Store {
    pub(super) path: PathBuf,
    access: Access,
    idle: Mutex<Vec<Connection>>,
}

impl Store {
    /// Creates the database unless it is there. It appears whole, so an empty file is always a damaged one.
    pub fn create(home: &Home) -> Result<()> {
        let (_lock, path) = (home.lock(Job::Setup, || ())?, home.path(FILE));
        if path.exists() {
            return Ok(());
        }
        let file = NamedTempFile::new_in(home.folder()).map_err(Error::at(&path))?.into_temp_path();
        let mut connection = Connection::open(&file)?;
        // A record fills a third of a page of the default size, and what is left over is lost.
        connection.pragma_update(None, "page_size", 8192)?;
        migrations::run(&mut connection, &path)?;
        drop(connection);
        file.persist(&path).map_err(Error::at(&path))
    }

    /// Opens the database, and brings its format up to date.
    pub fn open(home: &Home) -> Result<Self> {
        let store = Self { path: home.path(FILE), access: Access::ReadWrite, idle: Mutex::default() };
        let mut connection = store.connect()?;
        if migrations::is_needed(&connection, &store.path)? {
            let _lock = home.lock(Job::Setup, || ())?;
            migrations::run(&mut connection, &store.path)?;
        }
        store.keep(connection);
        Ok(store)
    }

    /// Opens the database as it is, which may be in an earlier format.
    pub fn open_read_only(home: &Home) -> Result<Self> {
        let store = Self { path: home.path(FILE), access: Access::ReadOnly, idle: Mutex::default() };
        migrations::is_needed(&store.connect()?, &store.path)?;
        Ok(store)
    }

    pub(super) fn connect(&self) -> Result<Connection> {
        let connection = match self.access {
            Access::ReadWrite => Connection::open(&self.path)?,
            Access::ReadOnly => connect_read_only(&self.path)?,
        };
        connection.busy_timeout(Duration::from_secs(60))?;
        connection.set_prepared_statement_cache_capacity(128);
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
        let reused = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut connection = reused.map_or_else(|| self.connect(), Ok)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        let result = work(Db(&transaction))?;
        transaction.commit()?;
        self.keep(connection);
        Ok(result)
    }

    pub(super) fn close_idle(&self) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    fn keep(&self, connection: Connection) {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        // A connection that cannot make the log's files would never see a later change.
        if idle.len() < IDLE_CONNECTIONS && self.access == Access::ReadWrite {
            idle.push(connection);
        }
    }
}

/// SQLite reads a database through its log's files, and makes them if they are missing. They are missing only
/// while nobody has the database open, so a reader who may not make them can take the file as it stands.
fn connect_read_only(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    let Err(failure) = connection.pragma_query(None, "user_version", |_| Ok(())) else {
        return Ok(connection);
    };
    let cannot_make_log =
        matches!(failure.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen));
    let url = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok());
    match url {
        Some(url) if cannot_make_log && !path.with_extension("sqlite-wal").exists() => {
            Ok(Connection::open_with_flags(format!("{url}?immutable=1"), flags | OpenFlags::SQLITE_OPEN_URI)?)
        }
        _ => Err(failure.into()),
    }
}

/// An open transaction, whose statements are prepared once.
#[derive(Clone, Copy)]
pub(crate) struct Db<'a>(pub(super) &'a Connection);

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
}
