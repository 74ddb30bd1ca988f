//! Collecting: a few threads fetch pages, one reads them on all cores, and one stores them.

mod intake;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use serde::Serialize;
use sources::{Client, Page, Source};

use self::intake::ReadPage;
use crate::home::Job;
use crate::subscriptions::{self, Subscription};
use crate::{Desk, Result, retention, store};

const FETCHERS: usize = 4;

/// Which sources to collect.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// All that are not paused.
    All,
    /// Those of them whose interval has passed. A failing source waits longer each time.
    Due,
    /// These, paused or not.
    Named(&'a [String]),
}

/// What one source gave.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Collected {
    /// The source's name.
    pub source: String,
    /// Documents that were not known.
    pub new: usize,
    /// How many of those the filter kept.
    pub kept: usize,
    /// Known documents that had changed.
    pub updated: usize,
    /// Documents that the source has taken back.
    pub removed: usize,
    /// Rows, items or files that could not be read.
    pub passed_over: usize,
    /// Why the source failed. What it gave before that is stored.
    pub error: Option<String>,
}

/// News from a collection in hand.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Another collection is running, and this one waits for it.
    Waiting,
    /// A source passed something over.
    Problem(&'a str),
    /// A page is stored. These are the source's totals so far, and how far it has come if it knows.
    Stored(&'a Collected, Option<&'a sources::Progress>),
    /// Every page is stored, and the stories and the plan are being brought up to date.
    Finishing,
}

/// One source's part in a collection.
struct Task {
    id: i64,
    subscription: Subscription,
    cursor: Option<String>,
}

/// A page, or the end of a source with its error.
enum Fetched<P> {
    Page(P),
    End(Option<String>),
}

enum Interruption {
    Failed(sources::Error),
    Unwanted,
}

impl From<sources::Error> for Interruption {
    fn from(error: sources::Error) -> Self {
        Self::Failed(error)
    }
}

impl Desk {
    /// Collects sources, then applies retention. Each page is stored together with its cursor, so a collection
    /// can die at any moment, or be stopped by `progress`, and the next one carries on.
    ///
    /// A source that fails is an entry with an `error`; only a failure of the desk itself is an `Err`.
    pub fn collect(
        &self,
        selection: Selection,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<Collected>> {
        let _lock = self.home.lock(Job::Collect, || _ = progress(Progress::Waiting))?;
        self.register_destinations()?;
        let retention_time = self.store.write(retention::check_clock)?;
        self.catch_up()?;
        let tasks = self.tasks(selection)?;
        let totals = if tasks.is_empty() { Vec::new() } else { self.run_tasks(&tasks, progress)? };
        self.catch_up()?;
        // Retention spares the evidence of open work, so the plan comes both before and after it.
        self.update_plan()?;
        if let Some(now) = retention_time {
            self.expire(now)?;
            self.catch_up()?;
            self.update_plan()?;
        }
        Ok(totals)
    }

    fn run_tasks(
        &self,
        tasks: &[Task],
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<Collected>> {
        let (client, next) = (&Client::new(&self.settings.network)?, &AtomicUsize::new(0));
        let totals = thread::scope(|scope| {
            // No buffer, so that memory holds one page for each thread and no more.
            let (sender, receiver) = mpsc::sync_channel(0);
            for sender in vec![sender; FETCHERS] {
                scope.spawn(move || Self::fetch(tasks, next, client, &sender));
            }
            let (read_sender, read_receiver) = mpsc::sync_channel(0);
            scope.spawn(move || self.read_all(tasks, receiver).all(|read| read_sender.send(read).is_ok()));
            self.store_all(tasks, read_receiver, &mut progress)
        })?;
        _ = progress(Progress::Finishing);
        Ok(totals)
    }

    fn tasks(&self, selection: Selection) -> Result<Vec<Task>> {
        let all = self.subscriptions()?;
        let named: Vec<usize> = match selection {
            Selection::Named(names) => {
                names.iter().map(|name| subscriptions::position(&all, name)).collect::<Result<_>>()?
            }
            _ => Vec::new(),
        };
        self.store.write(|db| {
            self.sync_sources(db)?;
            let mut tasks = Vec::new();
            for (at, subscription) in all.into_iter().enumerate() {
                let wanted = match selection {
                    Selection::Named(_) => named.contains(&at),
                    _ if subscription.options.paused => false,
                    Selection::Due => self.status(db, &subscription, false)?.is_due(self.interval()),
                    Selection::All => true,
                };
                if wanted {
                    let stored = store::sources::begin(db, &subscription.name)?;
                    tasks.extend(stored.map(|(id, cursor)| Task { id, subscription, cursor }));
                }
            }
            Ok(tasks)
        })
    }

    /// Takes tasks until none is left, or nobody listens.
    fn fetch(
        tasks: &[Task],
        next: &AtomicUsize,
        client: &Client,
        sender: &SyncSender<(usize, Fetched<Page>)>,
    ) {
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(Task { subscription, cursor, .. }) = tasks.get(at) else { return };
            let options = sources::Options {
                full_text: subscription.options.full_text,
                days: subscription.options.days,
            };
            let send = |fetched| sender.send((at, fetched)).map_err(|_| Interruption::Unwanted);
            let source = subscription.address.parse::<Source>().map_err(Interruption::Failed);
            let outcome = source.and_then(|source| {
                source.collect(client, &options, cursor.as_deref(), |page| send(Fetched::Page(page)))
            });
            let error = match outcome {
                Ok(()) => None,
                Err(Interruption::Failed(error)) => Some(error.to_string()),
                Err(Interruption::Unwanted) => return,
            };
            if send(Fetched::End(error)).is_err() {
                return;
            }
        }
    }

    fn read_all<'a>(
        &'a self,
        tasks: &'a [Task],
        fetched: Receiver<(usize, Fetched<Page>)>,
    ) -> impl Iterator<Item = Result<(usize, Fetched<ReadPage>)>> + 'a {
        let mut just_removed = Vec::new();
        fetched.into_iter().map(move |(at, fetched)| match fetched {
            Fetched::Page(page) => {
                let read = self.read_page(tasks[at].id, page, &just_removed)?;
                just_removed.clone_from(&read.page.removed);
                Ok((at, Fetched::Page(read)))
            }
            Fetched::End(error) => Ok((at, Fetched::End(error))),
        })
    }

    fn store_all(
        &self,
        tasks: &[Task],
        fetched: impl IntoIterator<Item = Result<(usize, Fetched<ReadPage>)>>,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<Collected>> {
        let named =
            |task: &Task| Collected { source: task.subscription.name.clone(), ..Collected::default() };
        let mut totals: Vec<Collected> = tasks.iter().map(named).collect();
        let mut first_problems = vec![None; tasks.len()];
        for fetched in fetched {
            let (at, fetched) = fetched?;
            let total = &mut totals[at];
            match fetched {
                Fetched::Page(read) => {
                    let page = &read.page;
                    total.passed_over += page.problems.len();
                    for problem in &page.problems {
                        first_problems[at].get_or_insert_with(|| problem.clone());
                        _ = progress(Progress::Problem(problem));
                    }
                    let position = page.progress.clone();
                    self.store_page(tasks[at].id, read, total)?;
                    if progress(Progress::Stored(total, position.as_ref())).is_break() {
                        break;
                    }
                }
                Fetched::End(error) => {
                    total.error = error;
                    self.record_end(tasks[at].id, total, first_problems[at].take())?;
                }
            }
        }
        Ok(totals)
    }

    fn record_end(&self, source: i64, total: &Collected, first_problem: Option<String>) -> Result<()> {
        let passed_over =
            first_problem.map(|first| format!("passed over {}, first: {first}", total.passed_over));
        let problem = total.error.clone().or(passed_over);
        self.store.write(|db| store::sources::end(db, source, total.error.is_some(), problem.as_deref()))
    }
}
