//! Reads a log of any kind into batches of requests.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use tables::{Column, Input, Rows};

use super::fields::{Fields, Meaning, Role, meanings};
use super::formats::{Line, LineReader};
use super::time::Clock;
use crate::{Error, Result};

const BATCH_LINES: usize = 16_384;
const BATCH_BYTES: usize = 4 << 20;
/// How much of a log is searched for a line that tells its kind.
const HEAD_BYTES: usize = 64 << 10;
/// How many choices of fields are told for one log.
const MAX_FIELDS_TOLD: usize = 5;

pub(super) struct Request {
    pub line: u64,
    /// Where the link and the client are in [`Batch::text`].
    pub target: Range<usize>,
    pub client: Range<usize>,
    pub time: Option<Timestamp>,
    /// Whether it is a listed address that stood beside the line's own request.
    pub is_extra: bool,
}

#[derive(Default)]
pub(super) struct Batch {
    pub text: String,
    pub requests: Vec<Request>,
    pub without_request: u64,
    /// The lines that cannot be read, and why.
    pub unreadable: Vec<(u64, String)>,
    /// The sheet of all its lines, in a workbook, unless that is the first.
    pub sheet: Option<Arc<str>>,
}

impl Batch {
    fn add<'a>(&mut self, parts: impl IntoIterator<Item = &'a str>) -> Range<usize> {
        let start = self.text.len();
        self.text.extend(parts);
        start..self.text.len()
    }
}

/// Fills batches, and hands each to `send` until that returns false.
pub(super) struct Batcher<L, F> {
    batch: Batch,
    chosen: Option<&'static str>,
    /// Whether an address is reported or blocked.
    is_listed: L,
    send: F,
    is_wanted: bool,
    clock: Clock,
    /// The names of the fields that gave a host, and a path or a URL.
    judged: Vec<[String; 2]>,
}

impl<L: Fn(&str) -> bool, F: FnMut(Batch) -> bool> Batcher<L, F> {
    pub fn new(chosen: Option<&'static str>, is_listed: L, send: F) -> Self {
        let (batch, clock, judged) = Default::default();
        Self { batch, chosen, is_listed, send, is_wanted: true, clock, judged }
    }

    /// Gives the fields that were judged, in words. What was read before an error is still sent.
    pub fn read(mut self, mut input: Input) -> Result<Vec<String>> {
        let is_parquet = input.is_parquet()?;
        let mut input = if is_parquet { input } else { input.decoded() };
        // The lines before a damaged place still count.
        let failed = input.peek(HEAD_BYTES).err();
        let head = String::from_utf8_lossy(input.peek(0)?);
        let has_lines =
            head.trim().is_empty() || head.starts_with('{') || LineReader::recognises(&head, self.chosen);
        self.clock = Clock::for_log(&head);
        let has_urls = head.contains("://");
        let outcome =
            if has_lines && !is_parquet { self.read_lines(input) } else { self.read_table(input, has_urls) };
        (self.send)(self.batch);
        failed.map_or(outcome, |error| Err(error.into()))?;
        let in_words = |names: [String; 2]| {
            let names: Vec<_> =
                names.iter().filter(|name| !name.is_empty()).map(|name| format!("`{name}`")).collect();
            names.join(" with ")
        };
        Ok(self.judged.into_iter().map(in_words).collect())
    }

    fn read_lines(&mut self, input: Input) -> Result<()> {
        let (mut lines, mut reader) = (input.lines(), LineReader::new(self.chosen));
        while let Some(line) = lines.next_line().filter(|_| self.is_wanted) {
            match line {
                Ok(line) => {
                    let text = str::from_utf8(line.bytes)
                        .map_or_else(|_| String::from_utf8_lossy(line.bytes), Into::into);
                    self.push(line.number, &reader.read(&text));
                }
                Err(error) => self.push_error(error)?,
            }
        }
        Ok(())
    }

    fn read_table(&mut self, input: Input, has_urls: bool) -> Result<()> {
        let meanings: Vec<Meaning> = meanings(self.chosen).collect();
        let mut columns: Vec<_> = meanings.iter().map(|meaning| Column::optional(meaning.name)).collect();
        columns[0] = self.chosen.map_or(columns[0].or_lines(), Column::required);
        let mut rows = Rows::new(input, &columns)?;
        let present: Vec<_> =
            meanings.into_iter().enumerate().filter(|&(at, _)| rows.has_column(at)).collect();
        let has = |roles: &[Role]| present.iter().any(|(_, meaning)| roles.contains(&meaning.role));
        let names_a_target =
            has(&[Role::Chosen, Role::Url, Role::MaybeUrl, Role::Host, Role::Query, Role::Raw]);
        // With URLs in a column that has no known name, a host or an address beside them is the wrong thing to judge.
        if !names_a_target && (has_urls || !has(&[Role::MaybeHost, Role::Server])) {
            let columns = rows.headers().first().map(|names| names.join(", ")).unwrap_or_default();
            return Err(Error::NoColumn { file: rows.name().clone(), columns });
        }
        while let Some(row) = rows.next().filter(|_| self.is_wanted) {
            match row {
                Ok(row) => {
                    if row.sheet() != self.batch.sheet.as_ref() {
                        self.flush();
                        self.batch.sheet = row.sheet().cloned();
                    }
                    let mut fields = Fields::default();
                    present.iter().for_each(|&(at, meaning)| fields.offer(meaning, row.get(at)));
                    self.push(row.line(), &fields.into());
                }
                Err(error) => self.push_error(error)?,
            }
        }
        Ok(())
    }

    fn push_error(&mut self, error: tables::Error) -> Result<()> {
        let Some(line) = error.line else { return Err(error.into()) };
        self.batch.unreadable.push((line, error.problem.to_string()));
        self.send_if_full();
        Ok(())
    }

    fn push(&mut self, number: u64, line: &Line) {
        match line {
            Line::Request(fields) => match self.wrapped_line(fields) {
                Some(Line::Request(inner)) => self.push_request(number, &inner, Some(fields)),
                Some(Line::NoRequest) => self.batch.without_request += 1,
                _ => self.push_request(number, fields, None),
            },
            Line::Blank => {}
            Line::NoRequest => self.batch.without_request += 1,
            Line::Unreadable(cause) => self.batch.unreadable.push((number, (*cause).into())),
        }
        self.send_if_full();
    }

    /// The line that a collector kept whole, where it took no better fields out of it.
    fn wrapped_line<'a>(&self, fields: &'a Fields) -> Option<Line<'a>> {
        let raw = fields.get(Role::Raw)?;
        let lacks_target = fields.target(self.chosen.is_some()).is_none_or(|target| target.is_doubtful);
        lacks_target.then(|| LineReader::new(self.chosen).read(raw))
    }

    fn push_request(&mut self, line: u64, fields: &Fields, envelope: Option<&Fields>) {
        let Some(target) = fields.target(self.chosen.is_some()) else {
            let cause =
                self.chosen.map_or("no URL, host or address".into(), |name| format!("no field `{name}`"));
            return self.batch.unreadable.push((line, cause));
        };
        let is_named = target.names.iter().any(|name| !name.is_empty());
        if is_named
            && self.judged.len() < MAX_FIELDS_TOLD
            && !self.judged.iter().any(|told| *told == target.names)
        {
            self.judged.push(target.names.map(str::to_owned));
        }
        let time =
            envelope.and_then(|envelope| self.clock.read(envelope)).or_else(|| self.clock.read(fields));
        let [client, server] = [Role::Client, Role::Server].map(|role| fields.get(role).unwrap_or_default());
        let batch = &mut self.batch;
        let own = Request {
            line,
            target: batch.add(target.parts),
            client: batch.add([client]),
            time,
            is_extra: false,
        };
        batch.requests.push(own);
        // A listed address counts behind any name, and also when it was the one that called.
        for (address, peer) in [(server, client), (client, server)] {
            if (self.is_listed)(address) && address != target.parts[2] {
                let extra = Request {
                    line,
                    target: batch.add([address]),
                    client: batch.add([peer]),
                    time,
                    is_extra: true,
                };
                batch.requests.push(extra);
            }
        }
    }

    fn send_if_full(&mut self) {
        let batch = &self.batch;
        if batch.requests.len() + batch.unreadable.len() >= BATCH_LINES || batch.text.len() >= BATCH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let next = Batch { sheet: self.batch.sheet.clone(), ..Batch::default() };
        self.is_wanted = (self.send)(std::mem::replace(&mut self.batch, next));
    }
}
