//! What a sweep knows about one site.

use std::cmp::Ordering;

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Assessment, Trust, Verdict};

const MAX_EXAMPLE_BYTES: usize = 2048;
/// What a client in a set, and a text beyond its bytes, take in memory.
const CLIENT_BYTES: usize = 24;
const TEXT_BYTES: usize = 32;
const MAX_REPORTS: usize = 3;
const MAX_NAMED_CLIENTS: usize = 100;
const MAX_CLIENT_BYTES: usize = 256;

/// What a site's verdict rests on, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The model, on an IP address. Updates, calls and games connect to those all day.
    Address,
    /// The model, on one page of a site that many use.
    PopularSite,
    /// The model, on a site that no list knows.
    Model,
    /// The user's lists, or a signal of deceit.
    Rule,
    /// A collected report.
    Report,
}

impl Basis {
    fn of(assessment: &Assessment) -> Self {
        match assessment.trust {
            _ if assessment.breaks_a_rule => Self::Rule,
            Trust::Address => Self::Address,
            Trust::Trusted | Trust::Established | Trust::SharedPage | Trust::Shortener => Self::PopularSite,
            Trust::Blocked | Trust::Unlisted | Trust::Tenant | Trust::Tracker => Self::Model,
        }
    }
}

/// One site of a sweep. Its verdict, score, example and reasons are those of its worst request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// The registrable domain, or an IP address.
    pub site: String,
    /// What to do about it.
    pub verdict: Verdict,
    /// What the verdict rests on.
    pub basis: Basis,
    /// From 0 to 1.
    pub phishing: f32,
    /// How many lines name it.
    pub requests: u64,
    /// How many of those are `suspicious` or `phishing`.
    pub flagged_requests: u64,
    /// How many different clients asked for it.
    pub clients: usize,
    /// The first 100 clients that made a flagged request.
    pub flagged_clients: Vec<String>,
    /// The earliest time of a request, if the log has times.
    pub first_seen: Option<Timestamp>,
    /// The latest.
    pub last_seen: Option<Timestamp>,
    /// The worst URL, cut to 2 kB.
    pub example: String,
    /// Why that URL has its verdict.
    pub reasons: Vec<String>,
    /// Up to three reports that name it as an indicator.
    pub reported: Vec<String>,
}

impl Site {
    fn badness(&self, other: &Self) -> Ordering {
        let key = |site: &Self| (site.verdict, (site.verdict >= Verdict::Suspicious).then_some(site.basis));
        key(self).cmp(&key(other)).then(self.phishing.total_cmp(&other.phishing))
    }

    /// The order of a report: what reports name, then the worst, then the busiest.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        let by_report = self.reported.is_empty().cmp(&other.reported.is_empty());
        let by_requests = other.requests.cmp(&self.requests);
        by_report.then(other.badness(self)).then(by_requests).then_with(|| self.site.cmp(&other.site))
    }
}

/// A site that is still being counted.
#[derive(Serialize, Deserialize)]
pub(super) struct SiteCounter {
    pub site: Site,
    clients: HashSet<u64>,
}

impl SiteCounter {
    /// A site with no requests yet; `None` for a link that has no score.
    pub fn new(assessment: Assessment, report: Option<String>) -> Option<Self> {
        let basis = if report.is_some() { Basis::Report } else { Basis::of(&assessment) };
        let mut judgement = assessment.judgement;
        let mut example = judgement.url?;
        let is_bare = example.splitn(4, '/').nth(3).is_none_or(str::is_empty);
        // A day's traffic has so many harmless requests of these kinds that the model alone must not condemn them.
        match basis {
            Basis::Report => {
                judgement.verdict = judgement.verdict.max(Verdict::Suspicious);
                judgement.reasons.insert(0, "a report names it as an indicator".into());
            }
            Basis::Address if is_bare => {
                judgement.verdict = Verdict::Unknown;
                judgement.phishing = judgement.phishing.map(|score| score.min(0.5));
                judgement.reasons = vec!["an address with no name, which no report or list names".into()];
            }
            Basis::Address | Basis::PopularSite => {
                judgement.verdict = judgement.verdict.min(Verdict::Suspicious)
            }
            Basis::Model | Basis::Rule => {}
        }
        example.truncate(example.floor_char_boundary(MAX_EXAMPLE_BYTES));
        example.shrink_to_fit();
        let site = Site {
            site: judgement.site?,
            verdict: judgement.verdict,
            basis,
            phishing: judgement.phishing?,
            requests: 0,
            flagged_requests: 0,
            clients: 0,
            flagged_clients: Vec::new(),
            first_seen: None,
            last_seen: None,
            example,
            reasons: judgement.reasons,
            reported: report.into_iter().collect(),
        };
        Some(Self { site, clients: HashSet::default() })
    }

    /// Counts a request, and gives roughly the memory that this took. A client is a name and its hash.
    pub fn count(&mut self, client: Option<(&str, u64)>, time: Option<Timestamp>, is_flagged: bool) -> usize {
        self.site.requests += 1;
        self.site.flagged_requests += u64::from(is_flagged);
        self.see(time);
        let Some((name, hash)) = client else { return 0 };
        let named = if is_flagged { self.name_client(name) } else { 0 };
        named + CLIENT_BYTES * usize::from(self.clients.insert(hash))
    }

    fn name_client(&mut self, name: &str) -> usize {
        let (names, name) =
            (&mut self.site.flagged_clients, &name[..name.floor_char_boundary(MAX_CLIENT_BYTES)]);
        if names.len() == MAX_NAMED_CLIENTS || names.iter().any(|known| known == name) {
            return 0;
        }
        names.push(name.to_owned());
        name.len() + TEXT_BYTES
    }

    fn see(&mut self, time: Option<Timestamp>) {
        self.site.first_seen = self.site.first_seen.into_iter().chain(time).min();
        self.site.last_seen = self.site.last_seen.max(time);
    }

    /// Adds what was counted later for the same site.
    pub fn merge(&mut self, Self { site: later, clients }: Self) {
        self.clients.extend(clients);
        for name in &later.flagged_clients {
            self.name_client(name);
        }
        self.see(later.first_seen);
        self.see(later.last_seen);
        let (is_worse, site) = (later.badness(&self.site).is_gt(), &mut self.site);
        site.requests += later.requests;
        site.flagged_requests += later.flagged_requests;
        if is_worse {
            (site.verdict, site.basis, site.phishing) = (later.verdict, later.basis, later.phishing);
            (site.example, site.reasons) = (later.example, later.reasons);
        }
        for report in later.reported {
            if site.reported.len() < MAX_REPORTS && !site.reported.contains(&report) {
                site.reported.push(report);
            }
        }
    }

    /// Roughly the memory that its texts take.
    pub fn text_bytes(&self) -> usize {
        let Site { site, example, reasons, reported, flagged_clients, .. } = &self.site;
        [site, site, example]
            .into_iter()
            .chain(reasons)
            .chain(reported)
            .chain(flagged_clients)
            .map(|text| text.capacity() + TEXT_BYTES)
            .sum()
    }

    pub fn finish(self) -> Site {
        Site { clients: self.clients.len(), ..self.site }
    }
}
