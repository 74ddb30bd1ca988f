//! `serve`, as a program and a browser meet it on loopback.

#![cfg(unix)]

mod api;
mod browser;
#[path = "../common/mod.rs"]
mod common;
mod firefox;
mod morning;
mod openapi;
mod page;
mod people;
mod restoring;
mod safety;
mod schedule;
mod screens;
mod served;
mod team;
