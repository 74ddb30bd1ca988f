//! The SQLite database, and all the SQL. Each file holds the queries of one group of tables.

pub(crate) mod alerts;
pub(crate) mod assets;
pub(crate) mod backlog;
mod backup;
pub(crate) mod claims;
mod compression;
mod connection;
mod counters;
pub(crate) mod documents;
pub(crate) mod exports;
pub(crate) mod grouping;
pub(crate) mod indicators;
pub(crate) mod listing;
pub(crate) mod marks;
mod migrations;
pub(crate) mod models;
pub(crate) mod search;
pub(crate) mod sources;
pub(crate) mod stories;
pub(crate) mod training;
pub(crate) mod trend;
pub(crate) mod users;
mod values;
pub(crate) mod watches;
pub(crate) mod work;

pub(crate) use compression::{pack, unpack};
pub(crate) use connection::{Db, Store};
pub(crate) use counters::Counter;
pub(crate) use values::{DAY, Json, Time, Word, now};

pub(crate) use crate::home::DATABASE as FILE;
