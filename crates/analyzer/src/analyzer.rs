//! One document in, one answer for each asset that it concerns out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::matching::finding::Verdict;
use crate::read::old_prose::Reading;
use crate::read::record::Answer;
use crate::read::signals::{says_exploited, stated_severity};
use crate::read::text::Text;
use crate::{Advisory, Finding, Inventory, Mention, Priority, Status, cve_ids};

/// A document, as the Analyzer needs it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source<'a> {
    /// Its prose.
    pub text: &'a str,
    /// What a span head found in `text`. The Analyzer also works without.
    pub mentions: &'a [Mention],
    /// The record behind a structured advisory.
    pub record: Option<&'a Value>,
    /// Whether it is a forum or social post, which never clears an asset.
    pub informal: bool,
}

impl<'a> Source<'a> {
    /// Plain prose.
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }
}

/// What a document means for an inventory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    /// The CVE ids that it names, an advisory's own first.
    pub cves: Vec<String>,
    /// The span head's products and versions, joined by those of the inventory.
    pub mentions: Vec<Mention>,
    /// The assets that it names in a vulnerability, most urgent first. A document with any must be kept.
    pub assets: Vec<Finding>,
    /// Whether it reports that the flaw is being exploited.
    pub exploited: bool,
    /// The highest CVSS base score that it gives.
    pub severity: Option<f32>,
    /// How soon to read it.
    pub priority: Priority,
}

/// Tells which assets a document concerns. The default has no assets.
#[derive(Debug, Default)]
pub struct Analyzer {
    inventory: Inventory,
}

impl Analyzer {
    /// An Analyzer for these assets.
    pub fn new(inventory: Inventory) -> Self {
        Self { inventory }
    }

    /// The assets that [`Finding::asset`] counts.
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Reads one document. Time grows with its length and its findings, not with the inventory.
    pub fn analyze(&self, source: &Source<'_>) -> Analysis {
        let text = Text::new(source.text);
        let advisory = source.record.and_then(Advisory::from_value).unwrap_or_default();
        let spans = Mention::to_spans(source.text, source.mentions);
        let in_text = cve_ids(source.text);
        let reading = Reading::new(&text, &self.inventory, &spans, in_text.len());

        let verdicts = if advisory.withdrawn { BTreeMap::new() } else { self.verdicts(&advisory, &reading) };
        let mut assets: Vec<Finding> = verdicts
            .into_iter()
            .map(|(asset, verdict)| self.finding(asset, verdict, source.informal))
            .collect();
        assets.sort_by_key(|finding| std::cmp::Reverse(finding.status));

        let exploited = advisory.exploited || says_exploited(&text);
        let severity = advisory.severity.or_else(|| stated_severity(source.text));
        let mut cves = advisory.cves;
        cves.extend(in_text.into_iter().filter(|id| !cves.contains(id)).collect::<Vec<_>>());
        Analysis {
            cves,
            mentions: Mention::joined(source.text, spans, reading.spans()),
            priority: Priority::new(assets.iter().map(|finding| finding.status), exploited, severity),
            assets,
            exploited,
            severity,
        }
    }

    /// A record's ranges are more exact than its own description, which fills in what they leave open.
    fn verdicts(&self, advisory: &Advisory, reading: &Reading<'_>) -> BTreeMap<usize, Verdict> {
        let mut prose = reading.verdicts();
        let mut verdicts = BTreeMap::new();
        for (asset, answer) in advisory.answers(&self.inventory) {
            let described = prose.remove(&asset).filter(|verdict| verdict.status != Status::Unknown);
            let verdict = match (answer, described) {
                (Answer::Namesake, _) => continue,
                (Answer::Open(listed), described) => described.unwrap_or(listed),
                (Answer::Ruled(ruled), Some(described)) => reconcile(ruled, described),
                (Answer::Ruled(ruled), None) => ruled,
            };
            verdicts.insert(asset, verdict);
        }
        // Where a record lists its products, any other name in its description is a bystander until shown otherwise.
        prose.retain(|_, verdict| advisory.entries.is_empty() || verdict.status != Status::Unknown);
        verdicts.append(&mut prose);
        verdicts
    }

    fn finding(&self, index: usize, mut verdict: Verdict, informal: bool) -> Finding {
        if informal && verdict.status == Status::NotAffected {
            verdict = verdict.doubted("a forum or social post alone does not clear an asset");
        }
        let asset = &self.inventory.assets()[index];
        Finding {
            product: asset.product.clone(),
            version: asset.installed_version(),
            status: verdict.status,
            evidence: verdict.evidence,
            fixed: verdict.fixed,
            note: verdict.note,
            vendor: asset.vendor.clone(),
            owner: asset.owner.clone(),
            asset: index,
        }
    }
}

fn reconcile(ruled: Verdict, described: Verdict) -> Verdict {
    match (ruled.status, described.status) {
        (Status::Unknown, Status::Affected) => described,
        (Status::Affected, Status::Affected) => Verdict { fixed: ruled.fixed.or(described.fixed), ..ruled },
        (Status::Affected, Status::NotAffected) | (Status::NotAffected, Status::Affected) => {
            Verdict { note: Some(format!("the description disagrees: {}", described.evidence)), ..ruled }
        }
        _ => ruled,
    }
}
