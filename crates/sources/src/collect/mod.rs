//! Collects what is new in a source, a page at a time.

mod article;
mod csaf;
mod epss;
mod files;
mod hacker_news;
mod item_ids;
mod listing;
mod mastodon;
mod nvd;
mod osv;
mod reddit;
mod run;
mod secrets;
mod snapshot;
mod source;
mod stack_exchange;
mod starter;
mod web;

use serde::{Deserialize, Serialize};

pub use self::listing::Listing;
use self::run::Run;
use self::source::Service;
pub use self::source::{Source, name_without_path};
pub use self::starter::{STARTER, Starter};
use crate::{Client, Document, Error};

/// How one source is collected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Replaces a feed item's summary with its article, if that is on the feed's own site.
    pub full_text: bool,
    /// How far back a service's first collection looks. Each service has its own default.
    pub days: Option<u32>,
}

/// What is to be stored in one transaction.
#[derive(Debug, Default)]
pub struct Page {
    /// New and changed documents, each with an id. Pages overlap, so unchanged ones may come again.
    pub documents: Vec<Document>,
    /// The ids of documents that the source no longer has, to be deleted. Some may never have been collected.
    pub removed: Vec<String>,
    /// Chances of exploitation.
    pub scores: Vec<Epss>,
    /// What was passed over, and why.
    pub problems: Vec<String>,
    /// Where to go on from once this page is stored; `None` leaves the cursor as it was. It holds no secret.
    pub cursor: Option<String>,
    /// Whether the documents are a source's past, fetched in bulk, and so no news. They may be older than
    /// versions of them that are already stored.
    pub is_history: bool,
    /// How far a long collection has come.
    pub progress: Option<Progress>,
}

/// How far a long collection has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is being fetched, such as `CVEs of 2024`.
    pub step: String,
    /// How many of the source's files are in.
    pub done: u64,
    /// How many there are.
    pub total: u64,
}

/// FIRST's estimate that a flaw is exploited within 30 days.
#[derive(Clone, Debug, PartialEq)]
pub struct Epss {
    /// The flaw's id.
    pub cve: String,
    /// From 0 to 1.
    pub probability: f32,
}

impl Source {
    /// Hands `store` what has changed since `cursor`. If each page is stored together with its cursor,
    /// a run may stop anywhere and nothing is lost. The pages before an error are good.
    pub fn collect<E: From<Error>>(
        &self,
        client: &Client,
        options: &Options,
        cursor: Option<&str>,
        mut store: impl FnMut(Page) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut refusal = None;
        let mut keep = |page| {
            refusal = refusal.take().or_else(|| store(page).err());
            refusal.is_none()
        };
        let mut run = Run::new(self, client, options, cursor, &mut keep)?;
        let outcome = match &self.service {
            Service::Files(path) => files::collect(&mut run, path),
            Service::Web(url) => web::collect(&mut run, url),
            Service::Kev(urls) => web::collect_from_any(&mut run, urls),
            Service::Csaf(url) => csaf::collect(&mut run, url),
            Service::Nvd(url) => nvd::collect(&mut run, url),
            Service::Epss(url) => epss::collect(&mut run, url),
            Service::Osv(folder) => osv::collect(&mut run, folder),
            Service::HackerNews { api, with_comments } => hacker_news::collect(&mut run, api, *with_comments),
            Service::StackExchange { api, site } => stack_exchange::collect(&mut run, api, site),
            Service::Reddit { api, subreddit } => reddit::collect(&mut run, api, subreddit),
            Service::Mastodon { server, tag } => mastodon::collect(&mut run, server, tag),
        };
        let outcome = outcome.and(run.finish());
        refusal.map_or(outcome.map_err(E::from), Err)
    }
}

/// `base` with more path and more query.
fn address(base: &url::Url, path: &[&str], query: &[(&str, &str)]) -> url::Url {
    let mut url = base.clone();
    if let (Ok(mut segments), false) = (url.path_segments_mut(), path.is_empty()) {
        segments.pop_if_empty().extend(path);
    }
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}
