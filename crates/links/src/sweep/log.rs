//! Reads a log of any kind into batches of requests.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::RandomState;
use jiff::Timestamp;
use tables::{Column, Input, Rows};

use super::fields::{Fields, NAMES, Role};
use super::formats::LineReader;
use crate::{Error, Result};

const BATCH_LINES: usize = 16_384;
const BATCH_BYTES: usize = 4 << 20;
/// How much of a log is searched for a line that tells its kind.
const HEAD_BYTES: usize = 64 << 10;

pub(super) struct Request {
    pub line: u64,
    /// Where the link is in [`Batch::targets`].
    pub target: Range<usize>,
    /// A hash, since clients are only counted.
    pub client: Option<u64>,
    pub time: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub targets: String,
    pub requests: Vec<Request>,
    /// The lines that cannot be read, and why.
    pub unreadable: Vec<(u64, String)>,
}

/// Fills batches, and hands each to `send` until that returns false.
pub(super) struct Batcher<'a, F> {
    batch: Batch,
    clients: &'a RandomState,
    send: F,
    is_wanted: bool,
}

impl<'a, F: FnMut(Batch) -> bool> Batcher<'a, F> {
    pub fn new(clients: &'a RandomState, send: F) -> Self {
        Self { batch: Batch::default(), clients, send, is_wanted: true }
    }

    /// What was read before an error is still sent.
    pub fn read(mut self, mut input: Input) -> Result<()> {
        let is_parquet = input.is_parquet()?;
        let mut input = if is_parquet { input } else { input.decoded() };
        // The lines before a damaged place still count.
        let failed = input.peek(HEAD_BYTES).err();
        let head = String::from_utf8_lossy(input.peek(0)?);
        let has_lines = head.trim().is_empty()
            || head.starts_with('{')
            || head.lines().take(100).any(LineReader::recognises);
        let outcome = if has_lines && !is_parquet { self.read_lines(input) } else { self.read_table(input) };
        (self.send)(self.batch);
        failed.map_or(outcome, |error| Err(error.into()))
    }

    fn read_lines(&mut self, input: Input) -> Result<()> {
        let (mut lines, mut reader) = (input.lines(), LineReader::default());
        while let Some(line) = lines.next_line().filter(|_| self.is_wanted) {
            match line {
                Ok(line) => {
                    let text = str::from_utf8(line.bytes)
                        .map_or_else(|_| String::from_utf8_lossy(line.bytes), Into::into);
                    if let Some(fields) = reader.read(&text) {
                        self.push(line.number, fields.map_err(str::to_owned));
                    }
                }
                Err(error) => self.push_error(error)?,
            }
        }
        Ok(())
    }

    fn read_table(&mut self, input: Input) -> Result<()> {
        let mut columns = NAMES.map(|names| Column::optional(names[0]).aliases(&names[1..]));
        columns[Role::Url as usize] = columns[Role::Url as usize].or_lines();
        let mut rows = Rows::new(input, &columns)?;
        if ![Role::Url, Role::Host, Role::Query].into_iter().any(|role| rows.has_column(role as usize)) {
            return Err(Error::NoRequests(rows.name().clone()));
        }
        while let Some(row) = rows.next().filter(|_| self.is_wanted) {
            match row {
                Ok(row) => {
                    self.push(row.line(), Ok(Fields(std::array::from_fn(|role| row.get(role).into()))))
                }
                Err(error) => self.push_error(error)?,
            }
        }
        Ok(())
    }

    fn push_error(&mut self, error: tables::Error) -> Result<()> {
        let Some(line) = error.line else { return Err(error.into()) };
        self.push(line, Err(error.problem.to_string()));
        Ok(())
    }

    fn push(&mut self, line: u64, fields: Result<Fields, String>) {
        let batch = &mut self.batch;
        let request = fields.and_then(|fields| {
            let start = batch.targets.len();
            batch.targets.extend(fields.target().ok_or("no URL or host")?);
            let client = fields.get(Role::Client).map(|client| self.clients.hash_one(client));
            Ok(Request { line, target: start..batch.targets.len(), client, time: fields.time() })
        });
        match request {
            Ok(request) => batch.requests.push(request),
            Err(cause) => batch.unreadable.push((line, cause)),
        }
        if batch.requests.len() + batch.unreadable.len() >= BATCH_LINES || batch.targets.len() >= BATCH_BYTES
        {
            self.is_wanted = (self.send)(std::mem::take(batch));
        }
    }
}
