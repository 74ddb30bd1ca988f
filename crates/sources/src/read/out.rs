//! Where a parser puts the documents and the problems that it finds.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use url::Url;

use super::MAX_TEXT_BYTES;
use super::budget::Budget;
use crate::error::place;
use crate::memory::MAX_JSON_MEMORY;
use crate::{Document, Error, Problem, Result};

/// How much is kept of a text that is too long.
const START_BYTES: usize = 1 << 20;
/// Nothing is read ahead of a document of this size.
const LARGE_BYTES: usize = 2 << 20;

/// What was read. The reader waits for a receipt to be dropped.
pub(super) type Item = (Result<Document>, Option<SyncSender<()>>);

/// What a server said about the bytes that it sent.
#[derive(Clone)]
pub(super) struct Served {
    pub url: Url,
    pub charset: Option<String>,
}

/// Where a parser puts what it finds in one file. Sending fails only when nobody is listening any more.
#[derive(Clone)]
pub(super) struct Out {
    pub name: Arc<str>,
    pub sender: SyncSender<Item>,
    pub served: Option<Served>,
    /// The largest thing that may be held whole.
    pub max_bytes: usize,
}

impl Out {
    pub fn document(&self, mut document: Document) -> Result<()> {
        if document.text.len() > MAX_TEXT_BYTES {
            let start = |text: &str| text[..text.floor_char_boundary(START_BYTES)].to_owned();
            (document.title, document.text) = (start(&document.title), start(&document.text));
            let (kept, limit) = (START_BYTES >> 20, MAX_TEXT_BYTES >> 20);
            document.leave_out(format!(
                "the text after the first {kept} MB, since there is more than {limit} MB"
            ));
        }
        self.send(Ok(Document { origin: self.name.to_string(), ..document }))
    }

    pub fn problem(&self, problem: Problem, line: Option<u64>) -> Result<()> {
        self.report(problem.at(place(&self.name, line)))
    }

    pub fn report(&self, error: Error) -> Result<()> {
        self.send(Err(Error { is_bad_record: true, ..error }))
    }

    /// Reports a bad row, and gives back any graver error.
    pub fn bad_row(&self, error: tables::Error) -> Result<()> {
        if error.is_bad_row() { self.report(error.into()) } else { Err(error.into()) }
    }

    pub fn or_report(&self, outcome: Result<()>) -> Result<()> {
        outcome.or_else(|error| self.report(error))
    }

    pub fn send(&self, item: Result<Document>) -> Result<()> {
        let is_large = item.as_ref().is_ok_and(|document| document.memory_bytes() > LARGE_BYTES);
        let (receipt, taken) = is_large.then(|| sync_channel(0)).unzip();
        self.sender.send((item, receipt)).map_err(|_| Problem::Stopped.at(&self.name))?;
        if let Some(taken) = taken {
            _ = taken.recv();
        }
        Ok(())
    }

    pub fn budget(&self) -> Budget {
        Budget::new(self.max_bytes)
    }

    /// The most memory that one parsed JSON value may take.
    pub fn max_json_memory(&self) -> usize {
        MAX_JSON_MEMORY.min(3 * self.max_bytes)
    }

    pub fn base(&self) -> Option<&Url> {
        self.served.as_ref().map(|served| &served.url)
    }

    pub fn charset(&self) -> Option<&str> {
        self.served.as_ref()?.charset.as_deref()
    }
}
