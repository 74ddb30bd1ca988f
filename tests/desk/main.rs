//! The desk, through the real binary, SQLite and HTTP on loopback.

#[path = "../common/mod.rs"]
mod common;

mod alerts;
mod assets;
mod backup;
mod collecting;
mod decisions;
mod finding;
mod grouping;
mod learning;
mod output;
mod plan;
mod sources;
mod stories;
mod support;
