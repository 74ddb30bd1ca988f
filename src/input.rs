//! A command's inputs, from its arguments or a file, in bounded batches.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use tables::{Column, Rows};

use crate::output;

/// The column that `url` reads.
pub const URL: Column = Column::required("url").aliases(learn::URL_HEADINGS).or_lines();
/// The column that `text` reads.
pub const TEXT: Column = Column::required("text").aliases(learn::TEXT_HEADINGS).or_lines();

const BATCH_ITEMS: usize = 8192;
const BATCH_BYTES: usize = 2 << 20;
/// How long the first item of a batch waits for others, when a pipe is slow.
const LINGER: Duration = Duration::from_millis(50);

/// The texts of a command, as arguments or in a file.
#[derive(clap::Args)]
pub struct Texts {
    /// The texts
    #[arg(value_name = "TEXT")]
    pub texts: Vec<String>,
    /// Read texts from lines, CSV, TSV, xlsx or JSON Lines (column `text`); `-` is standard input
    #[arg(long, short, value_name = "FILE")]
    pub input: Option<PathBuf>,
}

impl Texts {
    pub fn for_each_batch(self, handle: impl FnMut(Vec<String>) -> Result<()>) -> Result<ExitCode> {
        for_each_batch(self.texts, self.input.as_deref(), TEXT, handle)
    }
}

/// Parses a flag's value from 0 to 1.
pub fn score(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("it must be a number from 0 to 1")
}

/// The arguments, then the rows of `file`, in order. With neither, a pipe on standard input is read.
pub fn cells(
    arguments: Vec<String>,
    file: Option<&Path>,
    column: Column,
) -> Result<impl Iterator<Item = tables::Result<String>> + Send + use<>> {
    let file = match file {
        None if arguments.is_empty() && io::stdin().is_terminal() => {
            bail!("nothing to read: give arguments, or --input FILE")
        }
        None if arguments.is_empty() => Some(Path::new("-")),
        file => file,
    };
    if let Some(name) = arguments.iter().take(1).find(|name| Path::new(name).is_file()) {
        output::message(format_args!(
            "warning: {name} is taken as it is written; to read that file, give --input"
        ));
    }
    let rows = file.map(|file| Rows::open(file, &[column])).transpose()?;
    let cells = rows.into_iter().flatten().map(|row| row.map(|mut row| row.take(0)));
    Ok(arguments.into_iter().map(Ok).chain(cells))
}

/// Hands `handle` the [`cells`]. Bad rows are reported and passed over; the exit code is then 2.
pub fn for_each_batch(
    arguments: Vec<String>,
    file: Option<&Path>,
    column: Column,
    handle: impl FnMut(Vec<String>) -> Result<()>,
) -> Result<ExitCode> {
    let skipped = for_each_good_batch(cells(arguments, file, column)?, String::len, handle)?;
    Ok(output::exit_code(skipped, false))
}

/// Reads `items` on another thread and hands them to `handle` in order. Errors are reported and counted.
pub fn for_each_good_batch<T: Send + 'static, E: std::fmt::Display + Send + 'static>(
    items: impl Iterator<Item = Result<T, E>> + Send + 'static,
    bytes: fn(&T) -> usize,
    mut handle: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<usize> {
    let queue = Arc::new(Queue::default());
    let filler = Filler(queue.clone());
    // Not joined on an early return: the thread may be waiting on a pipe, and ends with the process.
    let reader = std::thread::spawn(move || {
        for item in items {
            let bytes = item.as_ref().map_or(0, bytes);
            filler.0.push(item, bytes);
        }
    });
    let mut errors = 0;
    while let Some(batch) = queue.take() {
        let mut good = Vec::with_capacity(batch.len());
        for item in batch {
            match item {
                Ok(item) => good.push(item),
                Err(error) => {
                    errors += 1;
                    output::message(format_args!("error: {error}"));
                }
            }
        }
        if !good.is_empty() {
            handle(good)?;
        }
    }
    if reader.join().is_err() {
        bail!("reading stopped before the end of the input");
    }
    Ok(errors)
}

/// The one batch that is being filled.
struct Queue<T> {
    batch: Mutex<Batch<T>>,
    changed: Condvar,
}

struct Batch<T> {
    items: Vec<T>,
    bytes: usize,
    ended: bool,
}

impl<T> Batch<T> {
    fn is_full(&self) -> bool {
        self.items.len() >= BATCH_ITEMS || self.bytes >= BATCH_BYTES
    }
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self {
            batch: Mutex::new(Batch { items: Vec::new(), bytes: 0, ended: false }),
            changed: Condvar::new(),
        }
    }
}

impl<T> Queue<T> {
    fn wait_while(&self, blocked: impl FnMut(&mut Batch<T>) -> bool) -> MutexGuard<'_, Batch<T>> {
        let batch = self.batch.lock().unwrap_or_else(PoisonError::into_inner);
        self.changed.wait_while(batch, blocked).unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, item: T, bytes: usize) {
        let mut batch = self.wait_while(|batch| batch.is_full());
        batch.items.push(item);
        batch.bytes += bytes;
        if batch.items.len() == 1 || batch.is_full() {
            self.changed.notify_all();
        }
    }

    fn take(&self) -> Option<Vec<T>> {
        let batch = self.wait_while(|batch| batch.items.is_empty() && !batch.ended);
        let waited = self.changed.wait_timeout_while(batch, LINGER, |batch| !batch.is_full() && !batch.ended);
        let (mut batch, _) = waited.unwrap_or_else(PoisonError::into_inner);
        batch.bytes = 0;
        self.changed.notify_all();
        Some(std::mem::take(&mut batch.items)).filter(|items| !items.is_empty())
    }
}

/// Ends the queue when the reading thread ends, even by a panic.
struct Filler<T>(Arc<Queue<T>>);

impl<T> Drop for Filler<T> {
    fn drop(&mut self) {
        self.0.wait_while(|_| false).ended = true;
        self.0.changed.notify_all();
    }
}
