//! Each collector against a loopback server that enforces its service's rules.

mod advisories;
mod client;
mod csaf;
mod feeds;
mod forums;
mod local;
mod nvd;
mod samples;
mod server;
#[path = "../shared/mod.rs"]
mod shared;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use sources::{Client, Clock, Document, Epss, Network, Options, Page, Progress, Source};

const START: i64 = 1_770_000_000;
const DAY: i64 = 86_400;

/// Time that passes only while someone sleeps, so that rate limits are tested without waiting.
#[derive(Default)]
struct Time(Mutex<Duration>);

impl Clock for Time {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(START).unwrap() + *self.0.lock().unwrap()
    }

    fn sleep(&self, duration: Duration) {
        *self.0.lock().unwrap() += duration;
    }
}

/// Stores pages as a caller is meant to. Each collection is a new process, with a new client.
#[derive(Default)]
struct Desk {
    time: Arc<Time>,
    options: Options,
    network: Network,
    secrets: Vec<(&'static str, &'static str)>,
    /// How many more pages fit before the disk is full.
    room: Option<usize>,
    cursor: Option<String>,
    documents: BTreeMap<String, Document>,
    /// How many documents the last collection gave.
    given: usize,
    /// How many documents came as history.
    history: usize,
    progress: Vec<Progress>,
    timeout: Option<Duration>,
    scores: Vec<Epss>,
    problems: Vec<String>,
}

impl Desk {
    fn client(&self) -> Client {
        let network =
            Network { proxy: self.network.proxy.clone().or(Some("none".into())), ..self.network.clone() };
        let client = Client::new(&network).unwrap().with_clock(self.time.clone());
        let client = self.timeout.into_iter().fold(client, Client::with_timeout);
        self.secrets.iter().fold(client, |client, (name, value)| client.with_secret(name, value))
    }

    fn try_collect(&mut self, address: &str) -> Result<(), Box<dyn std::error::Error>> {
        let (client, options, cursor) = (self.client(), self.options.clone(), self.cursor.clone());
        self.given = 0;
        address.parse::<Source>()?.collect(&client, &options, cursor.as_deref(), |page| self.store(page))
    }

    fn store(&mut self, page: Page) -> Result<(), Box<dyn std::error::Error>> {
        self.room = self.room.map(|room| room.checked_sub(1).ok_or("the disk is full")).transpose()?;
        assert!(page.documents.len() <= 500 && page.documents.iter().all(|document| !document.id.is_empty()));
        self.given += page.documents.len();
        self.history += if page.is_history { page.documents.len() } else { 0 };
        self.progress.extend(page.progress);
        self.documents.extend(page.documents.into_iter().map(|document| (document.id.clone(), document)));
        page.removed.iter().for_each(|id| drop(self.documents.remove(id)));
        self.scores.extend(page.scores);
        self.problems.extend(page.problems);
        self.cursor = page.cursor.or(self.cursor.take());
        Ok(())
    }

    /// Returns how many documents are stored afterwards.
    #[track_caller]
    fn collect(&mut self, address: &str) -> usize {
        self.try_collect(address).unwrap();
        self.documents.len()
    }

    #[track_caller]
    fn fails_with(&mut self, address: &str, words: &str) -> String {
        let message = self.try_collect(address).unwrap_err().to_string();
        assert!(message.contains(words), "expected {words:?} in {message:?}");
        message
    }

    /// Collects with a disk that fills after one page, then after two, until a run gets through.
    fn collect_despite_stops(&mut self, address: &str) -> usize {
        for room in 1.. {
            self.room = Some(room);
            match self.try_collect(address) {
                Ok(()) => break,
                Err(error) => assert_eq!(error.to_string(), "the disk is full"),
            }
            self.wait(60);
        }
        self.room = None;
        self.documents.len()
    }

    fn wait(&self, seconds: i64) {
        self.time.sleep(Duration::from_secs(seconds.unsigned_abs()));
    }

    fn titles(&self) -> Vec<&str> {
        let mut titles: Vec<_> = self.documents.values().map(|document| document.title.as_str()).collect();
        titles.sort_unstable();
        titles
    }
}

fn rss(items: &[(&str, &str, &str)]) -> String {
    let item = |(title, guid, link): &(&str, &str, &str)| {
        format!("<item><title>{title}</title><guid>{guid}</guid><link>{link}</link></item>")
    };
    format!("<rss><channel>{}</channel></rss>", items.iter().map(item).collect::<String>())
}

fn date(second: i64) -> String {
    Timestamp::from_second(second).unwrap().to_string()
}
