//! Judges every request of proxy, DNS and firewall logs, and sums them up by site.

mod fields;
mod formats;
mod indicators;
mod log;
mod site;
mod store;
mod time;

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::net::Ipv6Addr;
use std::sync::{Arc, mpsc};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use tables::Input;

use self::indicators::Indicators;
use self::log::{Batch, Batcher};
use self::site::SiteCounter;
pub use self::site::{Basis, Site};
use self::store::Store;
use crate::{Address, Assessment, Error, Invalid, Judge, Judgement, Link, Result, Verdict, host};

/// The memory that sites may take, unless [`Sweep::with_memory`] says otherwise.
const SITES_BYTES: usize = 160 << 20;
/// How many links' outcomes are remembered: the most that a table of 2^20 places holds, less a batch.
const REMEMBERED_LINKS: usize = 900_000;
const MAX_ERRORS: usize = 10;

/// What became of the lines. Blank lines and headers are not counted.
#[derive(Clone, Debug, Default)]
pub struct LineCounts {
    /// Requests that are in the report.
    pub scored: u64,
    /// Requests for private addresses and names, and reverse look-ups.
    pub internal: u64,
    /// Lines of a known log that record no request, such as DNS answers.
    pub without_request: u64,
    /// Lines with no link that can be judged.
    pub unreadable: u64,
    /// The place and cause of the first ten of those.
    pub errors: Vec<String>,
}

impl LineCounts {
    /// All lines.
    pub fn lines(&self) -> u64 {
        self.scored + self.internal + self.without_request + self.unreadable
    }
}

#[derive(Clone, Copy)]
enum Outcome {
    Scored { site: u32, is_flagged: bool },
    Internal,
    Invalid,
}

/// A sweep in progress.
///
/// ```
/// let log = "1700000000.5 12 10.0.0.7 TCP_TUNNEL/200 39 CONNECT www.wikipedia.org:443 - HIER_DIRECT/- -\n";
/// let judge = links::Judge::built_in()?;
/// let mut sweep = links::Sweep::new(&judge);
/// sweep.read(tables::Input::new("access.log", log.as_bytes())?)?;
/// let (count, mut sites) = sweep.finish()?;
/// assert_eq!((count, &*sites.next().unwrap()?.site), (1, "wikipedia.org"));
/// # Ok::<(), links::Error>(())
/// ```
pub struct Sweep<'a> {
    judge: &'a Judge,
    indicators: Arc<Indicators>,
    field: Option<&'static str>,
    worst: Option<Verdict>,
    store: Store,
    sites_bytes: usize,
    /// By two hashes of the link, which take less room than the link.
    outcomes: HashMap<[u64; 2], Outcome>,
    hashers: [RandomState; 2],
    counts: LineCounts,
}

impl<'a> Sweep<'a> {
    /// An empty sweep.
    pub fn new(judge: &'a Judge) -> Self {
        Self {
            judge,
            indicators: Arc::default(),
            field: None,
            worst: None,
            store: Store::default(),
            sites_bytes: SITES_BYTES,
            outcomes: HashMap::default(),
            hashers: Default::default(),
            counts: LineCounts::default(),
        }
    }

    /// Sets how much memory the sites take before they move to temporary files.
    pub fn with_memory(self, sites_bytes: usize) -> Self {
        Self { sites_bytes, ..self }
    }

    /// Names the field to judge, or gives its number, counted from 1, in a log with no header.
    pub fn with_field(self, field: Option<&'static str>) -> Self {
        Self { field, ..self }
    }

    /// Notes that a report names a URL, a domain or an address as an indicator. Requests for it are then at least
    /// `suspicious`. Other kinds of indicator, and what the user allows, are passed over. Call this before [`Sweep::read`].
    pub fn add_indicator(&mut self, indicator: &str, report: &str) {
        if let Ok(indicator) = Address::read(indicator)
            && !self.judge.is_allowed(&indicator)
        {
            Arc::make_mut(&mut self.indicators).add(&indicator, report);
        }
    }

    /// What became of the lines so far.
    pub fn counts(&self) -> &LineCounts {
        &self.counts
    }

    /// The worst verdict so far.
    pub fn worst(&self) -> Option<Verdict> {
        self.worst
    }

    /// Reads one log, and gives the names of the fields that were judged, if its format has names.
    /// After an error, the lines before it still count, and other logs can be read.
    pub fn read(&mut self, log: Input) -> Result<Vec<String>> {
        let (name, before) = (log.name().clone(), self.counts.clone());
        let (judge, indicators, field) = (self.judge, Arc::clone(&self.indicators), self.field);
        let is_listed_host = move |host: &str| indicators.has_host(host) || judge.is_blocked(host);
        let is_listed = move |address: &str| match address.contains(':') {
            true => address.parse::<Ipv6Addr>().is_ok_and(|address| is_listed_host(&format!("[{address}]"))),
            false => is_listed_host(address),
        };
        let fields = std::thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(1);
            let reader = scope
                .spawn(move || Batcher::new(field, is_listed, |batch| sender.send(batch).is_ok()).read(log));
            batches.into_iter().try_for_each(|batch| self.take(batch, &name))?;
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        let LineCounts { scored, internal, .. } = self.counts;
        let is_foreign =
            (scored, internal) == (before.scored, before.internal) && self.counts.lines() > before.lines();
        if is_foreign { Err(Error::NoRequests(name)) } else { Ok(fields) }
    }

    /// How many sites there are, and all of them: those that reports name first, then the worst.
    pub fn finish(self) -> Result<(usize, impl Iterator<Item = Result<Site>> + use<>)> {
        drop(self.outcomes);
        let (count, sites) = self.store.finish().map_err(Error::Temporary)?;
        Ok((count, sites.map(|site| site.map_err(Error::Temporary))))
    }

    fn take(&mut self, batch: Batch, file: &Arc<str>) -> Result<()> {
        let Batch { text, requests, without_request, mut unreadable, sheet } = batch;
        self.counts.without_request += without_request;
        if self.store.bytes > self.sites_bytes {
            self.store.spill().map_err(Error::Temporary)?;
            self.outcomes.clear();
        } else if self.outcomes.len() > REMEMBERED_LINKS {
            self.outcomes.clear();
        }
        let (mut keys, mut new_keys, mut new_links) =
            (Vec::with_capacity(requests.len()), Vec::new(), Vec::new());
        for target in requests.iter().map(|request| &text[request.target.clone()]) {
            let key = self.hashers.each_ref().map(|hasher| hasher.hash_one(target));
            if let Entry::Vacant(entry) = self.outcomes.entry(key) {
                entry.insert(Outcome::Invalid);
                new_keys.push(key);
                new_links.push(Link::from(target));
            }
            keys.push(key);
        }
        for (key, assessment) in new_keys.into_iter().zip(self.judge.assess(&new_links)) {
            let outcome = self.enter(assessment);
            self.outcomes.insert(key, outcome);
        }
        for (request, key) in requests.iter().zip(keys) {
            match self.outcomes[&key] {
                Outcome::Scored { site, is_flagged } => {
                    self.store.count(site, &text[request.client.clone()], request.time, is_flagged);
                    self.counts.scored += u64::from(!request.is_extra);
                }
                _ if request.is_extra => {}
                Outcome::Internal => self.counts.internal += 1,
                Outcome::Invalid => unreadable.push((request.line, Invalid::Malformed.to_string())),
            }
        }
        self.counts.unreadable += unreadable.len() as u64;
        unreadable.sort_unstable();
        let told = unreadable.iter().take(MAX_ERRORS - self.counts.errors.len());
        let sheet = sheet.map(|sheet| format!("sheet {sheet}, ")).unwrap_or_default();
        self.counts.errors.extend(told.map(|(line, cause)| format!("{file}, {sheet}line {line}: {cause}")));
        Ok(())
    }

    fn enter(&mut self, assessment: Assessment) -> Outcome {
        let judgement = &assessment.judgement;
        let report = self.indicators.find(judgement).cloned();
        if judgement.verdict == Verdict::Internal || is_reverse_look_up(judgement) {
            return Outcome::Internal;
        }
        let Some(counter) = SiteCounter::new(assessment, report) else { return Outcome::Invalid };
        let verdict = counter.site.verdict;
        self.worst = self.worst.max(Some(verdict));
        Outcome::Scored { site: self.store.add(counter), is_flagged: verdict >= Verdict::Suspicious }
    }
}

/// A name under `.arpa` that resolvers ask for. One with a path, or with words for an address, is a web site's.
fn is_reverse_look_up(link: &Judgement) -> bool {
    let (Some(url), Some(name)) = (&link.url, &link.host) else { return false };
    let is_number =
        |label: &str| label.len() == 1 || label.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    let spells_address =
        |labels: &str| labels.rsplit("._dns-sd._udp.").next().unwrap_or(labels).split('.').all(is_number);
    name.ends_with(".arpa")
        && url.strip_prefix("http://").and_then(|rest| rest.strip_suffix('/')) == Some(name)
        && host::reverse_labels(name).is_none_or(spells_address)
}
