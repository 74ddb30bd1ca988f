//! Results on standard output, messages on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Stdout, Write};

use serde::Serialize;
use tables::{Writer, printable};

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
        Self(Writer::new(io::stdout(), format))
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

/// Writes a message, which may quote the user's data, to standard error.
pub fn message(text: impl Display) {
    let mut stderr = io::stderr().lock();
    for line in text.to_string().split('\n') {
        // There is nowhere left to report a closed standard error.
        let _ = writeln!(stderr, "{}", printable(line));
    }
}
