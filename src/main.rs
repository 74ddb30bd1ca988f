//! The `threatsift` command: parses flags, then calls the libraries.

mod choices;
mod commands;
mod excerpt;
mod global;
mod help;
mod input;
mod output;
mod version;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{FromArgMatches, Parser};

use crate::commands::Command;
use crate::global::Global;

// Training allocates and frees large buffers at every step, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tells which texts are about security, which touch the products you run, and which links are dangerous.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

fn main() -> ExitCode {
    // candle has no other switch for its own pool, whose spinning threads would fight ours for the cores.
    #[allow(unsafe_code)]
    // SAFETY: no other thread exists yet.
    unsafe {
        std::env::set_var("CANDLE_NUM_THREADS", "1");
    }
    let matches = match help::command().try_get_matches() {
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
