//! One document in, one answer for each asset that it concerns out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Cited, Event, Finding, Inventory, Mention, Priority, Reading, Source, exposures, read_with_names, target,
};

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
    /// What it says, whatever the inventory.
    #[serde(skip)]
    pub reading: Reading,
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
        let (reading, mut mentions) = read_with_names(source, self.inventory.names());
        let assets = self.findings(&reading);
        // The reader's names are there to show what the findings rest on.
        if assets.is_empty() {
            mentions =
                Mention::joined(source.text, Mention::to_spans(source.text, source.mentions), Vec::new());
        }
        let Reading { exploited, severity, .. } = reading;
        Analysis {
            cves: reading.cves(),
            mentions,
            priority: Priority::new(assets.iter().map(|finding| finding.status), exploited, severity),
            assets,
            exploited,
            severity,
            reading,
        }
    }

    /// The assets that a document names in a flaw or a malicious release, most urgent first.
    pub fn findings(&self, reading: &Reading) -> Vec<Finding> {
        let mut cited: BTreeMap<usize, Vec<Cited<'_>>> = BTreeMap::new();
        for claim in &reading.claims {
            if matches!(claim.event, Event::Vulnerability | Event::MaliciousRelease) {
                for (identity, _) in self.inventory.matching(&claim.product) {
                    cited.entry(identity).or_default().push(Cited { claim, document: 0, published: None });
                }
            }
        }
        let mut findings = Vec::new();
        for (place, claims) in cited {
            let identity = &self.inventory.identities()[place];
            let exposures = exposures(identity, &claims);
            // With several flaws, the version to move to is the one that clears them all.
            let clears_all = (exposures.len() > 1).then(|| target(identity, &claims, &exposures)).flatten();
            for &asset in self.inventory.members(place) {
                let finding = Finding::new(&self.inventory.assets()[asset], &exposures);
                findings.extend(finding.map(|it| Finding {
                    asset,
                    fixed: clears_all.clone().or(it.fixed),
                    ..it
                }));
            }
        }
        findings.sort_by_key(|finding| (Reverse(finding.status), finding.asset));
        findings
    }
}
