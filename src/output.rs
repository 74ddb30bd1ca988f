//! Results on standard output, messages on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use tables::{Writer, printable};

static IS_GATE: AtomicBool = AtomicBool::new(false);

/// From now on the exit code is an answer, so the whole input is read even if nobody reads the output.
pub fn become_gate() {
    IS_GATE.store(true, Ordering::Relaxed);
}

/// Whether an error only says that the reader has gone, as `head` does. A gate cannot pass on that.
pub fn reader_left(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    !IS_GATE.load(Ordering::Relaxed) && causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// An input that got no result outranks `--fail-on`.
pub fn exit_code(errors: usize, fail_on_is_met: bool) -> ExitCode {
    ExitCode::from(if errors > 0 { 2 } else { u8::from(fail_on_is_met) })
}

/// Standard output. In a gate, what a closed pipe no longer takes is dropped.
pub struct Stdout;

impl Stdout {
    fn unless_closed<T>(outcome: io::Result<T>, otherwise: T) -> io::Result<T> {
        match outcome {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && IS_GATE.load(Ordering::Relaxed) => {
                Ok(otherwise)
            }
            outcome => outcome,
        }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::unless_closed(io::stdout().flush(), ())
    }
}

/// The value of `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    Csv,
}

/// Prints batches of results as they come.
pub struct Printer(Writer<Stdout>);

impl Printer {
    /// Without a format: a table on a terminal, JSON Lines in a pipe.
    pub fn new(format: Option<Format>) -> Self {
        let format = match format {
            Some(Format::Table) => tables::Format::Table,
            Some(Format::Csv) => tables::Format::Csv,
            None if io::stdout().is_terminal() => tables::Format::Table,
            Some(Format::Jsonl) | None => tables::Format::JsonLines,
        };
        Self(Writer::new(Stdout, format))
    }

    /// Names fields that only some results have, so that CSV has a column for them from the start.
    pub fn optional_fields(self, names: &[&str]) -> Self {
        Self(self.0.optional_fields(names))
    }

    pub fn is_table(&self) -> bool {
        self.0.format() == tables::Format::Table
    }

    /// Prints every field of `results`.
    pub fn print<T: Serialize>(&mut self, results: &[T]) -> io::Result<()> {
        self.0.write(results)
    }

    /// Like [`Printer::print`], but a table shows what `for_people` makes of each result,
    /// such as `json!({"verdict": result.verdict, "url": defang(&result.url)})`.
    pub fn print_with<T: Serialize, V: Serialize>(
        &mut self,
        results: &[T],
        for_people: impl FnMut(&T) -> V,
    ) -> io::Result<()> {
        if self.is_table() { self.0.write(results.iter().map(for_people)) } else { self.print(results) }
    }
}

/// Such as `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes a message, which may quote the user's data, to standard error.
pub fn message(text: impl Display) {
    let mut stderr = io::stderr().lock();
    for line in text.to_string().split('\n') {
        // There is nowhere left to report a closed standard error.
        let _ = writeln!(stderr, "{}", printable(line));
    }
}
