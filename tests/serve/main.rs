//! `serve`, as a program and a browser meet it on loopback.

#![cfg(unix)]

mod api;
mod browser;
#[path = "../common/mod.rs"]
mod common;
mod morning;
mod page;
mod safety;
mod schedule;
mod served;
