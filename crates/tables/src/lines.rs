//! Numbered lines, read without copying.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use memchr::memchr;

use crate::{Input, Problem, Result};

/// The longest line or row that is read. A longer one is a bad row.
pub const MAX_LINE_BYTES: usize = 32 << 20;

const CHUNK_BYTES: usize = 128 << 10;

/// One line, without its ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// UTF-8, unless the file is in a legacy encoding or damaged.
    pub bytes: &'a [u8],
}

/// The lines of an [`Input`], whether they end in LF, CRLF or CR.
pub struct Lines {
    input: Input,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read but not handed out.
    unread: Range<usize>,
    /// The offset and line count that [`Lines::rewind`] returns to.
    mark: Option<(usize, u64)>,
    count: u64,
    terminator: Option<u8>,
    ended: bool,
}

impl Lines {
    pub(crate) fn new(input: Input) -> Self {
        Self { input, buffer: Vec::new(), unread: 0..0, mark: None, count: 0, terminator: None, ended: false }
    }

    /// The name that errors use.
    pub fn name(&self) -> &Arc<str> {
        self.input.name()
    }

    /// The next line, blank ones included. Reading goes on after an error that [is a bad row](crate::Error::is_bad_row).
    pub fn next_line(&mut self) -> Option<Result<Line<'_>>> {
        let mut searched = 0;
        let mut too_long = false;
        let (length, ending) = loop {
            if let Some(at) = self.find_terminator(searched) {
                break (at, 1);
            }
            if self.ended {
                if self.unread.is_empty() && !too_long {
                    return None;
                }
                break (self.unread.len(), 0);
            }
            if self.unread.len() > MAX_LINE_BYTES && self.mark.is_none() {
                too_long = true;
                self.unread.start = self.unread.end;
            } else if self.unread.len() > MAX_LINE_BYTES {
                // Dropping bytes would break the rewind, after which this line is met again.
                return Some(Err(Problem::TooLarge(MAX_LINE_BYTES).at(self.name(), self.count + 1)));
            }
            searched = self.unread.len();
            if let Err(error) = self.fill() {
                (self.ended, self.unread.start, self.mark) = (true, self.unread.end, None);
                return Some(Err(Problem::Io(error).in_file(self.name())));
            }
        };
        let bytes = &self.buffer[self.unread.start..][..length];
        self.unread.start += length + ending;
        self.count += 1;
        Some(if too_long {
            Err(Problem::TooLarge(MAX_LINE_BYTES).at(self.input.name(), self.count))
        } else {
            Ok(Line { number: self.count, bytes: bytes.strip_suffix(b"\r").unwrap_or(bytes) })
        })
    }

    fn find_terminator(&mut self, searched: usize) -> Option<usize> {
        let unread = &self.buffer[self.unread.clone()];
        if self.terminator.is_none() {
            // A CR at the very end may be the first half of a CRLF.
            let from = searched.saturating_sub(1);
            let settled = &unread[from..unread.len().saturating_sub(1).max(from)];
            self.terminator = match memchr(b'\n', &unread[searched..]) {
                Some(_) => Some(b'\n'),
                None => memchr(b'\r', settled).map(|_| b'\r'),
            };
            return memchr(self.terminator?, unread);
        }
        memchr(self.terminator?, &unread[searched..]).map(|at| searched + at)
    }

    fn fill(&mut self) -> io::Result<()> {
        let keep = self.mark.map_or(self.unread.start, |(offset, _)| offset);
        if keep > 0 {
            self.buffer.copy_within(keep..self.unread.end, 0);
            self.unread = self.unread.start - keep..self.unread.end - keep;
            self.mark = self.mark.map(|(_, count)| (0, count));
        }
        if self.buffer.len() < self.unread.end + CHUNK_BYTES {
            self.buffer.resize(self.unread.end + CHUNK_BYTES, 0);
        }
        match self.input.read(&mut self.buffer[self.unread.end..]) {
            Ok(0) => self.ended = true,
            Ok(read) => self.unread.end += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Whether asking for another line may wait on a pipe.
    pub(crate) fn may_wait(&mut self) -> bool {
        self.input.is_live() && !self.ended && self.find_terminator(0).is_none()
    }

    /// Whether what has been read ahead starts with `bytes`.
    pub(crate) fn starts_with(&self, bytes: &[u8]) -> bool {
        self.buffer[self.unread.clone()].starts_with(bytes)
    }

    /// Keeps the lines from here on, until [`Lines::rewind`] or [`Lines::unmark`].
    pub(crate) fn mark(&mut self) {
        self.mark = Some((self.unread.start, self.count));
    }

    pub(crate) fn unmark(&mut self) {
        self.mark = None;
    }

    pub(crate) fn rewind(&mut self) {
        if let Some(mark) = self.mark.take() {
            (self.unread.start, self.count) = mark;
        }
    }

    /// Passes over lines until `count` have been read.
    pub(crate) fn skip_to(&mut self, count: u64) {
        while self.count < count && self.next_line().is_some() {}
    }
}
