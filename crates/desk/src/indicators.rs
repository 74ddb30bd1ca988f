//! The addresses, names and hashes that collected reports give as indicators.

use std::ops::Range;

use links::{Address, Indicator, IndicatorKind, Verdict};
use scan::Scan;
use serde::Serialize;
use sources::Document;

use crate::store::{Db, Json, Word};
use crate::stories::FAMILY;
use crate::{Desk, Result, decisions};

const LIST_HEADINGS: [&str; 3] = ["indicators of compromise", "iocs", "indicators"];
const OTHER_HEADINGS: [&str; 8] =
    ["reference", "resource", "related", "learn more", "read more", "acknowledg", "about ", "contact"];
const HEADING_BYTES: usize = 60;

/// An indicator, and the report that names it.
#[derive(Clone, Debug, Serialize)]
pub struct Reported {
    /// What it is.
    pub kind: IndicatorKind,
    /// Refanged and normalised.
    pub value: String,
    /// Its host; none for a hash.
    pub host: Option<String>,
    /// The report's id.
    pub document: i64,
    /// The report's title.
    pub title: String,
    /// The report's source.
    pub source: String,
    /// Whether an analyst has confirmed the report.
    pub confirmed: bool,
}

impl Desk {
    /// The URLs, names and addresses that kept reports give as indicators. A post counts only if its source is
    /// trusted or an analyst has confirmed it.
    pub fn indicators(&self) -> Result<Vec<Reported>> {
        let trusted = self.subscriptions()?.into_iter().filter(|source| source.options.trusted);
        let trusted: Vec<String> = trusted.map(|source| source.name).collect();
        let sql = format!(
            "{COLUMNS} FROM indicators CROSS JOIN documents ON documents.id = document {SHOWN} AND host IS NOT NULL
             AND (documents.kind != 'post' OR label IS 1 OR name IN (SELECT value FROM json_each(?)))"
        );
        self.store.read(|db| select(db, &sql, [Json(trusted)]))
    }
}

const COLUMNS: &str = "SELECT indicators.kind, indicators.value, host, document, title, name, label IS 1";
const SHOWN: &str = "JOIN sources ON sources.id = source WHERE shown";

pub(crate) fn of_story(db: Db, story: i64) -> Result<Vec<Reported>> {
    let sql = format!(
        "{FAMILY} {COLUMNS} FROM family CROSS JOIN documents USING (story)
         CROSS JOIN indicators ON document = documents.id {SHOWN} ORDER BY label IS 1 DESC, document"
    );
    let mut seen = foldhash::HashSet::default();
    Ok(select(db, &sql, [story])?
        .into_iter()
        .filter(|reported| seen.insert(reported.value.clone()))
        .collect())
}

/// Leaves out what an analyst has marked as benign.
fn select(db: Db, sql: &str, params: impl rusqlite::Params) -> Result<Vec<Reported>> {
    let mut all = db.rows(sql, params, |row| {
        let (Word(kind), value, host, document, title, source, confirmed) = row.try_into()?;
        Ok(Reported { kind, value, host, document, title, source, confirmed })
    })?;
    let link_marks = decisions::on_links(db)?;
    all.retain(|reported| link_marks.verdict(&reported.value) != Some(Verdict::Benign));
    Ok(all)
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
            Some(site) => {
                (*defanged || (listed && !linked.contains(site)))
                    && own_site.as_deref() != Some(site)
                    && Address::read(value).is_ok_and(|address| !address.is_internal())
            }
        };
        if counts {
            db.run("INSERT OR IGNORE INTO indicators VALUES (?, ?, ?, ?)", (id, value, Word(kind), host))?;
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
