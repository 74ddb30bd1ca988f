//! The command line, so that a wheel holds the code and the models once for both.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Returns the exit code. The command sets up the whole process, so this is called only once.
#[pyfunction]
pub fn run_command(python: Python, arguments: Vec<OsString>) -> u8 {
    let code = python.detach(|| threatsift::run(arguments));
    // A Rust program does this when it ends, but Python does not know of this buffer.
    let _ = std::io::stdout().flush();
    // `ExitCode` does not tell its number.
    (0..=u8::MAX).find(|number| ExitCode::from(*number) == code).unwrap_or(u8::MAX)
}
