//! The desk, through the real binary, SQLite and HTTP on loopback.

#[path = "../common/mod.rs"]
mod common;

mod collecting;
mod learning;
mod output;
mod stories;
mod support;
