//! What a sweep knows about one site.

use std::cmp::Ordering;

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::log::Request;
use crate::{Judgement, Verdict};

const MAX_EXAMPLE_BYTES: usize = 2048;
const MAX_REPORTS: usize = 3;

/// One site of a sweep. Its verdict, score, example and reasons are those of its worst request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// The registrable domain, or an IP address.
    pub site: String,
    /// What to do about it.
    pub verdict: Verdict,
    /// From 0 to 1.
    pub phishing: f32,
    /// How many lines name it.
    pub requests: u64,
    /// How many of those are `suspicious` or `phishing`.
    pub flagged_requests: u64,
    /// How many different clients asked for it.
    pub clients: usize,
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
        self.verdict.cmp(&other.verdict).then(self.phishing.total_cmp(&other.phishing))
    }

    /// The order of a report: worst first, then busiest first.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        other.badness(self).then(other.requests.cmp(&self.requests)).then_with(|| self.site.cmp(&other.site))
    }
}

/// A site that is still being counted.
#[derive(Serialize, Deserialize)]
pub(super) struct Tally {
    pub site: Site,
    clients: HashSet<u64>,
}

impl Tally {
    /// A site with no requests yet; `None` for a link that has no score.
    pub fn new(judgement: Judgement, reported: Vec<String>) -> Option<Self> {
        let mut example = judgement.url?;
        example.truncate(example.floor_char_boundary(MAX_EXAMPLE_BYTES));
        example.shrink_to_fit();
        let site = Site {
            site: judgement.site?,
            verdict: judgement.verdict,
            phishing: judgement.phishing?,
            requests: 0,
            flagged_requests: 0,
            clients: 0,
            first_seen: None,
            last_seen: None,
            example,
            reasons: judgement.reasons,
            reported,
        };
        Some(Self { site, clients: HashSet::default() })
    }

    /// Counts a request, and says whether its client is new to the site.
    pub fn count(&mut self, request: &Request, is_flagged: bool) -> bool {
        self.site.requests += 1;
        self.site.flagged_requests += u64::from(is_flagged);
        self.see(request.time);
        request.client.is_some_and(|client| self.clients.insert(client))
    }

    fn see(&mut self, time: Option<Timestamp>) {
        self.site.first_seen = self.site.first_seen.into_iter().chain(time).min();
        self.site.last_seen = self.site.last_seen.max(time);
    }

    /// Adds what was counted later for the same site.
    pub fn merge(&mut self, Self { site: later, clients }: Self) {
        self.clients.extend(clients);
        self.see(later.first_seen);
        self.see(later.last_seen);
        let (is_worse, site) = (later.badness(&self.site).is_gt(), &mut self.site);
        site.requests += later.requests;
        site.flagged_requests += later.flagged_requests;
        if is_worse {
            (site.verdict, site.phishing) = (later.verdict, later.phishing);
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
        let Site { site, example, reasons, reported, .. } = &self.site;
        [site, site, example]
            .into_iter()
            .chain(reasons)
            .chain(reported)
            .map(|text| text.capacity() + 32)
            .sum()
    }

    pub fn finish(self) -> Site {
        Site { clients: self.clients.len(), ..self.site }
    }
}
