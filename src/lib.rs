//! The `threatsift` command: parses flags, then calls the libraries. The binary and the Python wheel both run it.

mod choices;
mod commands;
mod excerpt;
mod global;
mod help;
mod input;
mod output;
mod version;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{FromArgMatches, Parser};

use crate::commands::Command;
use crate::global::Global;

/// Tells which texts are about security, which touch the products you run, and which links are dangerous.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

/// Runs the command that `arguments` give, of which the first is the program's name.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let matches = match help::command().try_get_matches_from(arguments) {
        Err(error) if error.kind() == ErrorKind::DisplayVersion => return version::print(),
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    };
    if matches.subcommand().is_some_and(|(_, flags)| flags.try_contains_id("fail_on").unwrap_or(false)) {
        output::become_gate();
    }
    let Cli { command, global } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match global.start_processors().and_then(|()| learn::Device::guard(|| command.run(&global))?) {
        Ok(code) => code,
        Err(error) if output::reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::message(format_args!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}
