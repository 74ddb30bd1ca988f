//! What all documents together say about each asset.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use analyzer::{Consensus, Finding, Status};
use serde::Serialize;

use crate::store::{Counter, Json};
use crate::{AssetAnswer, Desk, Error, Result, Story, stories};

/// One document's findings.
pub(crate) struct Testimony {
    pub document: i64,
    pub source: String,
    findings: Vec<(i64, Finding)>,
}

impl Testimony {
    /// From a row that begins with a document's id, its source's name and its findings.
    pub fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let findings = row.get::<_, Option<Json<_>>>(2)?.map(|json| json.0).unwrap_or_default();
        Ok(Self { document: row.get(0)?, source: row.get(1)?, findings })
    }
}

/// One answer for each asset, the worst first. Among equal findings, the earlier testimony decides.
pub(crate) fn answers<'a>(testimonies: impl IntoIterator<Item = &'a Testimony>) -> Vec<AssetAnswer> {
    let mut by_asset: BTreeMap<i64, Vec<(&Testimony, &Finding)>> = BTreeMap::new();
    for testimony in testimonies {
        for (asset, finding) in &testimony.findings {
            by_asset.entry(*asset).or_default().push((testimony, finding));
        }
    }
    let answers = by_asset.into_iter().filter_map(|(asset_id, said)| {
        let Consensus { finding, decided_by, dissent } =
            Consensus::of(said.iter().map(|(_, finding)| *finding))?;
        let dissent: BTreeSet<_> = dissent.into_iter().map(|at| said[at].0.source.clone()).collect();
        let (document, source) = (said[decided_by].0.document, said[decided_by].0.source.clone());
        Some(AssetAnswer { finding, asset_id, document, source, dissent: Vec::from_iter(dissent) })
    });
    let mut answers: Vec<_> = answers.collect();
    answers.sort_by_key(|answer| Reverse(answer.finding.status));
    answers
}

/// What the desk knows of one CVE.
#[derive(Clone, Debug, Serialize)]
pub struct Affected {
    /// The id, in its standard spelling.
    pub cve: String,
    /// How many stored documents name it.
    pub documents: i64,
    /// Whether a record of it has been rejected or withdrawn.
    pub retracted: bool,
    /// Its story, if a document is about it alone.
    pub story: Option<Story>,
    /// The answer for each asset that it concerns, the worst first.
    pub assets: Vec<AssetAnswer>,
}

impl Desk {
    /// Answers for each asset that a CVE concerns. A CVE that no document names is an error, never an all-clear.
    pub fn affected(&self, cve: &str) -> Result<Affected> {
        let Ok([cve]) = <[String; 1]>::try_from(analyzer::cve_ids(cve)) else {
            return Err(Error::Refused(format!("{cve:?} is not a CVE id, such as CVE-2024-3400")));
        };
        if self.store.read(|db| db.counter(Counter::Unchecked))? > 0 {
            self.recheck()?;
        }
        self.store.read(|db| {
            let sql = "SELECT count(*), coalesce(max(retracted), 0) FROM cves JOIN documents ON id = document
                       WHERE cve = ?";
            let (documents, retracted) = db.row(sql, [&cve], |row| row.try_into())?.unwrap_or_default();
            if documents == 0 {
                let why = format!("no stored document names {cve}, so whether it affects you is not known");
                return Err(Error::NotFound(why));
            }
            let story = stories::of_flaw(db, &cve)?;
            let sql = "SELECT documents.id, name, findings, kind = 'advisory',
                              flaw IS ?1 OR (flaw IS NULL AND story IS ?2 AND ?2 IS NOT NULL),
                              EXISTS (SELECT 1 FROM cves WHERE document = documents.id AND cve != ?1)
                       FROM documents JOIN sources ON sources.id = source
                       WHERE documents.id IN (SELECT document FROM cves WHERE cve = ?1
                                              UNION SELECT id FROM documents WHERE story = ?2)
                         AND shown AND (findings IS NOT NULL OR kind = 'advisory')
                       ORDER BY kind != 'advisory', documents.id";
            let found = db.rows(sql, (&cve, story), |row| {
                let bearing = match (row.get(3)?, row.get(4)?, row.get(5)?) {
                    (true, ..) => Bearing::Record,
                    (_, true, false) => Bearing::Alone,
                    (_, true, true) => Bearing::Mainly,
                    (_, false, _) => Bearing::InPassing,
                };
                Ok((bearing, Testimony::from_row(row)?))
            })?;
            let assets = answers(&weighed(found));
            let story = story.map_or(Ok(None), |id| stories::read(db, id))?;
            Ok(Affected { cve, documents, retracted, story, assets })
        })
    }
}

/// How far a document is about one CVE.
#[derive(Clone, Copy, PartialEq)]
enum Bearing {
    /// An advisory.
    Record,
    /// A text that names no other.
    Alone,
    /// A text about it that names others too.
    Mainly,
    /// A text about something else.
    InPassing,
}

/// What a text says of an asset may be about another of the flaws that it names, so an advisory must bear it out.
fn weighed(found: Vec<(Bearing, Testimony)>) -> Vec<Testimony> {
    let records = || found.iter().filter(|(bearing, _)| *bearing == Bearing::Record);
    let has_record = records().next().is_some();
    let exposed: BTreeSet<i64> = (records().flat_map(|(_, record)| &record.findings))
        .filter_map(|(asset, finding)| (finding.status != Status::NotAffected).then_some(*asset))
        .collect();
    let weigh = |(bearing, mut testimony): (Bearing, Testimony)| {
        for (asset, finding) in &mut testimony.findings {
            let is_borne_out = finding.status == Status::Affected && exposed.contains(asset);
            if bearing == Bearing::InPassing || (bearing == Bearing::Mainly && has_record && !is_borne_out) {
                let note = format!("a report on several flaws says {}", finding.status);
                (finding.status, finding.fixed, finding.note) = (Status::Unknown, None, Some(note));
            }
        }
        testimony
    };
    found
        .into_iter()
        .filter(|(bearing, _)| *bearing != Bearing::InPassing || !has_record)
        .map(weigh)
        .collect()
}
