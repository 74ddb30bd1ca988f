//! The `threatsift` command: parses flags, then calls the libraries.

mod commands;
mod global;
mod help;
mod input;
mod output;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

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
    let matches = help::with_examples(Cli::command()).get_matches();
    let Cli { command, global } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match global.start_processors().and_then(|()| command.run(&global)) {
        Ok(code) => code,
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::message(format_args!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

/// `threatsift … | head` closes the pipe early, which is no fault.
fn reader_left(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
