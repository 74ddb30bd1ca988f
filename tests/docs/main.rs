//! The manual agrees with the program: its examples run, its reference is current, and its links lead somewhere.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "only the OpenAPI document is asked for")]
#[path = "../serve/served.rs"]
mod served;

mod commands;
mod examples;
mod fields;
mod limits;
mod links;
mod pages;
mod settings;
