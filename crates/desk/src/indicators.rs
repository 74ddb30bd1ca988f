//! The addresses, names and hashes that collected reports give as indicators.

use std::ops::Range;

use links::{Address, Indicator, IndicatorKind, Verdict};
use scan::Scan;
use sources::Document;

use crate::store::stories::Scope;
use crate::store::{self, Db};
use crate::{Desk, LinkMarks, Reported, Result};

const LIST_HEADINGS: [&str; 3] = ["indicators of compromise", "iocs", "indicators"];
const OTHER_HEADINGS: [&str; 8] =
    ["reference", "resource", "related", "learn more", "read more", "acknowledg", "about ", "contact"];
const HEADING_BYTES: usize = 60;

impl Desk {
    /// The URLs, names and addresses that kept reports give as indicators. A post counts only if its source is
    /// trusted or an analyst has confirmed it.
    pub fn indicators(&self) -> Result<Vec<Reported>> {
        let trusted = self.subscriptions()?.into_iter().filter(|source| source.options.trusted);
        let trusted: Vec<String> = trusted.map(|source| source.name).collect();
        self.store.read(|db| Ok(sort_out(db, store::indicators::with_hosts(db, &trusted)?)?.live))
    }
}

/// Indicators that reports name.
#[derive(Default)]
pub(crate) struct Indicators {
    pub live: Vec<Reported>,
    /// Those that an analyst has marked as benign.
    pub benign: Vec<Reported>,
}

/// Each value once.
pub(crate) fn of_story(db: Db, story: i64, scope: Scope) -> Result<Indicators> {
    let (mut all, mut seen) = (store::indicators::of_story(db, story, scope)?, foldhash::HashSet::default());
    all.retain(|reported| seen.insert(reported.value.clone()));
    sort_out(db, all)
}

fn sort_out(db: Db, all: Vec<Reported>) -> Result<Indicators> {
    if all.is_empty() {
        return Ok(Indicators::default());
    }
    let link_marks = LinkMarks::read(db)?;
    let mut indicators = Indicators::default();
    for reported in all {
        match link_marks.verdict(&reported.value) {
            Some(Verdict::Benign) => indicators.benign.push(reported),
            None if is_well_known_site(&reported.value) => {}
            _ => indicators.live.push(reported),
        }
    }
    Ok(indicators)
}

/// Reports defang every name, also that of a site which malware merely calls. Blocking it would do harm.
fn is_well_known_site(value: &str) -> bool {
    Address::read(value).is_ok_and(|address| address.tail().is_empty() && address.is_well_known())
}

/// Stores what the author means as an indicator: whatever is defanged, a SHA-256 hash, and what stands
/// unlinked under a heading such as "Indicators of compromise". The publisher's own site never counts.
pub(crate) fn store(db: Db, id: i64, document: &Document, scan: &Scan) -> Result<()> {
    if scan.indicators.is_empty() {
        return Ok(());
    }
    let site = |url: &str| Address::read(url).ok().map(|address| address.site().to_owned());
    let own_site = document.url.as_deref().and_then(site);
    let lists = indicator_lists(&document.text);
    let linked: foldhash::HashSet<String> =
        document.links.iter().filter(|_| !lists.is_empty()).filter_map(|link| site(&link.url)).collect();
    for Indicator { kind, value, host, defanged, range } in &scan.indicators {
        let list = lists.get(lists.partition_point(|list| list.end <= range.start));
        let listed = list.is_some_and(|list| list.contains(&range.start));
        let counts = match host.as_deref().map(links::site) {
            // Elsewhere 40 or 32 hexadecimal digits are mostly commits and ids.
            None => listed || (*kind == IndicatorKind::Sha256 && document.advisory.is_none()),
            Some(site) => Address::read(value).is_ok_and(|address| {
                let is_meant = *defanged || (listed && !linked.contains(site) && !address.is_well_known());
                is_meant && own_site.as_deref() != Some(site) && !address.is_internal()
            }),
        };
        if counts {
            store::indicators::insert(db, id, *kind, value, host.as_deref())?;
        }
    }
    Ok(())
}

/// The parts of a text that stand under a heading for indicators.
fn indicator_lists(text: &str) -> Vec<Range<usize>> {
    let (mut lists, mut start, mut at) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        if line.len() <= HEADING_BYTES {
            let heading = line.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
            let is_list = |name| {
                heading.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
            };
            if LIST_HEADINGS.into_iter().any(is_list) {
                start.get_or_insert(at);
            } else if OTHER_HEADINGS.iter().any(|name| heading.starts_with(name) && !heading.contains('.')) {
                lists.extend(start.take().map(|start| start..at));
            }
        }
        at += line.len();
    }
    lists.extend(start.map(|start| start..at));
    lists
}
