//! One collection of one source: gathers pages, and keeps the cursor.

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::secrets::Secrets;
use super::{Epss, Options, Page, Progress, Source};
use crate::{Client, Document, Error, Kind, Problem, Result};

const CURSOR_VERSION: u32 = 1;
const PAGE_DOCUMENTS: usize = 500;
const PAGE_BYTES: usize = 32 << 20;
const PAGE_SCORES: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    version: u32,
    /// The end of a pause that the server asked for.
    #[serde(default)]
    not_before: Option<Timestamp>,
    /// The collector's own.
    #[serde(default)]
    state: Value,
}

pub(super) struct Run<'a> {
    pub client: &'a Client,
    pub options: &'a Options,
    pub source: &'a Source,
    /// Each page is marked with these two.
    pub progress: Option<Progress>,
    pub is_history: bool,
    secrets: Secrets,
    cursor: Cursor,
    page: Page,
    page_bytes: usize,
    /// Says whether the page was stored.
    store: &'a mut dyn FnMut(Page) -> bool,
}

impl<'a> Run<'a> {
    pub fn new(
        source: &'a Source,
        client: &'a Client,
        options: &'a Options,
        cursor: Option<&str>,
        store: &'a mut dyn FnMut(Page) -> bool,
    ) -> Result<Self> {
        let cursor = match cursor.filter(|cursor| !cursor.is_empty()).map(serde_json::from_str::<Cursor>) {
            None => Cursor { version: CURSOR_VERSION, ..Cursor::default() },
            Some(Ok(cursor)) if cursor.version == CURSOR_VERSION => cursor,
            Some(Ok(Cursor { version, .. })) => {
                return Err(bad_cursor(source, format!("it has version {version}, not {CURSOR_VERSION}")));
            }
            Some(Err(error)) => return Err(bad_cursor(source, error)),
        };
        if let Some((url, time)) = source.url().zip(cursor.not_before) {
            client.hold(url, time);
        }
        let secrets = source.url().map(Secrets::of).unwrap_or_default();
        Ok(Self {
            client,
            options,
            source,
            progress: None,
            is_history: false,
            secrets,
            cursor,
            page: Page::default(),
            page_bytes: 0,
            store,
        })
    }

    /// What the last [`Run::commit`] was given.
    pub fn state<T: Default + DeserializeOwned>(&self) -> Result<T> {
        let state = Option::<T>::deserialize(&self.cursor.state);
        Ok(state.map_err(|error| bad_cursor(self.source, error))?.unwrap_or_default())
    }

    /// Where a first collection starts.
    pub fn look_back(&self, default_days: u32) -> Timestamp {
        let days = i64::from(self.options.days.unwrap_or(default_days));
        let start = self.client.now().checked_sub(SignedDuration::from_hours(24 * days));
        start.unwrap_or_default().max(Timestamp::UNIX_EPOCH)
    }

    /// `text` without the secrets of the source's address.
    pub fn public(&self, mut text: String) -> String {
        self.secrets.hide(&mut text);
        text
    }

    pub fn hide_secrets(&self, document: &mut Document) {
        self.secrets.hide_in(document);
    }

    pub fn add(&mut self, document: Document) -> Result<()> {
        // A withdrawn advisory is news, but a deleted post may not be kept.
        if document.retracted && document.kind == Kind::Post {
            return self.remove(self.public(document.id));
        }
        self.push(document);
        self.flush_if_full()
    }

    /// Like [`Run::add`] and then [`Run::commit`], but in one page.
    pub fn add_and_commit(&mut self, document: Document, state: &impl Serialize) -> Result<()> {
        self.push(document);
        self.commit(state)
    }

    fn push(&mut self, mut document: Document) {
        self.hide_secrets(&mut document);
        self.page_bytes += document.memory_bytes();
        self.page.documents.push(document);
    }

    pub fn add_all(&mut self, documents: impl IntoIterator<Item = Document>) -> Result<()> {
        documents.into_iter().try_for_each(|document| self.add(document))
    }

    pub fn remove(&mut self, id: String) -> Result<()> {
        self.page.documents.retain(|document| document.id != id);
        self.page.removed.push(id);
        self.flush_if_full()
    }

    pub fn score(&mut self, score: Epss) -> Result<()> {
        self.page.scores.push(score);
        self.flush_if_full()
    }

    pub fn pass_over(&mut self, problem: impl ToString) -> Result<()> {
        self.page.problems.push(self.public(problem.to_string()));
        self.flush_if_full()
    }

    /// Stores what has been gathered, and moves the cursor to `state` with it.
    pub fn commit(&mut self, state: &impl Serialize) -> Result<()> {
        self.cursor.state = serde_json::to_value(state).map_err(|error| bad_cursor(self.source, error))?;
        self.flush_with_cursor()
    }

    /// Stores what came before a failure, and a pause that the server asked for.
    pub fn finish(mut self) -> Result<()> {
        if self.held_until() > self.cursor.not_before {
            self.flush_with_cursor()
        } else if self.entries() + self.page.scores.len() > 0 {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn held_until(&self) -> Option<Timestamp> {
        self.client.held_until(self.source.url()?)
    }

    fn entries(&self) -> usize {
        self.page.documents.len() + self.page.removed.len() + self.page.problems.len()
    }

    fn flush_if_full(&mut self) -> Result<()> {
        let is_full = self.entries() >= PAGE_DOCUMENTS
            || self.page_bytes >= PAGE_BYTES
            || self.page.scores.len() >= PAGE_SCORES;
        if is_full { self.flush() } else { Ok(()) }
    }

    fn flush_with_cursor(&mut self) -> Result<()> {
        self.cursor.not_before = self.held_until();
        self.page.cursor =
            Some(serde_json::to_string(&self.cursor).map_err(|error| bad_cursor(self.source, error))?);
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        self.page_bytes = 0;
        (self.page.progress, self.page.is_history) = (self.progress.clone(), self.is_history);
        if (self.store)(std::mem::take(&mut self.page)) {
            Ok(())
        } else {
            Err(Problem::Stopped.at(self.source.name()))
        }
    }
}

fn bad_cursor(source: &Source, detail: impl std::fmt::Display) -> Error {
    Problem::Setting(format!("its cursor cannot be used: {detail}; remove the source and add it again"))
        .at(source.name())
}
