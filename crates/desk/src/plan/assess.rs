//! Sums up each asset's exposures. Nothing else opens or closes work, so a new record, an edited asset and an undone
//! mark all take the same path.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use analyzer::{Asset, Cited, Event, Exposure, Identity, Status};
use foldhash::HashMap;
use jiff::civil::Date;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exposures::{Evidence, asset_name, flaw_key, judge};
use crate::mark::assignee;
use crate::store::claims::{self, FlawFacts};
use crate::store::work::ExposureRow;
use crate::store::{Db, assets, marks, work};
use crate::{Desk, Mark, MarkRecord, Result, Urgency};

const IDENTITIES_AT_ONCE: u32 = 2000;
/// Of one product. Each may have thousands of exposures in memory.
const VERSIONS_AT_ONCE: usize = 8;
/// Others wait to write for as long as a transaction lasts.
const LONGEST_TRANSACTION: Duration = Duration::from_millis(500);

/// One asset's exposures and the decisions on them. It holds nothing that depends on the settings or the date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Assessment {
    pub flaws: usize,
    pub exploited: usize,
    pub no_fix: usize,
    pub questions: usize,
    pub target: Option<String>,
    pub urgency: Option<Urgency>,
    /// The earliest due date of its flaws that KEV lists.
    pub kev_due: Option<Date>,
    /// For its other flaws, since when the first of each urgency has been known.
    pub known: BTreeMap<Urgency, i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Acceptance>,
    /// Why an acceptance has ended before its date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<String>,
}

/// A decision to live with an asset's flaws for a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// The number to undo it by.
    pub mark: i64,
    /// Who decided.
    pub author: Option<String>,
    /// Why.
    pub note: Option<String>,
    /// When the work returns.
    #[schemars(with = "String")]
    pub until: jiff::Timestamp,
}

/// What the risk was when it was accepted.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Risk {
    hosts: BTreeSet<String>,
    exploited: BTreeSet<String>,
}

impl Risk {
    pub fn of(db: Db, row: &assets::Row) -> Result<Self> {
        let exposures =
            row.identity.map(|identity| work::exposures(db, identity)).transpose()?.unwrap_or_default();
        let exploited = exposures.into_iter().filter(|it| it.affected && it.exploited).map(|it| it.flaw);
        Ok(Self { hosts: row.asset.hosts.iter().cloned().collect(), exploited: exploited.collect() })
    }

    fn growth(&self, asset: &Asset, flaws: &[&Flaw]) -> Option<String> {
        let exploited = flaws.iter().map(|flaw| &flaw.row).filter(|row| row.affected && row.exploited);
        let new_flaw = exploited.map(|row| &row.flaw).find(|flaw| !self.exploited.contains(*flaw));
        let new_host = || asset.hosts.iter().find(|host| !self.hosts.contains(*host));
        let by_flaw = new_flaw.map(|flaw| format!("{flaw} is now known to be exploited"));
        by_flaw.or_else(|| new_host().map(|host| format!("the host {host} is newly exposed")))
    }
}

/// An exposure that is not cleared, with what is known of its flaw.
struct Flaw<'a> {
    exposure: &'a Exposure,
    facts: FlawFacts,
    row: ExposureRow,
}

/// The costly part of an identity's assessment, which needs no database.
struct Judged<'a> {
    identity: Identity,
    cited: &'a [Cited<'a>],
    /// Those that are work.
    exposures: Vec<Exposure>,
    /// For all of them.
    target: Option<String>,
}

impl<'a> Judged<'a> {
    fn new(identity: Identity, cited: &'a [Cited<'a>]) -> Self {
        let mut exposures = judge(&identity, cited);
        // The target must keep the cleared ones clear, and would weigh them once more to find them.
        exposures.retain(|exposure| is_work(exposure) || exposure.status == Status::NotAffected);
        let target = analyzer::target(&identity, cited, &exposures);
        exposures.retain(is_work);
        Self { identity, cited, exposures, target }
    }

    fn target_for(&self, flaws: &[&Flaw]) -> Option<String> {
        if flaws.len() == self.exposures.len() {
            return self.target.clone();
        }
        let exposures: Vec<Exposure> = flaws.iter().map(|flaw| flaw.exposure.clone()).collect();
        analyzer::target(&self.identity, self.cited, &exposures)
    }
}

impl Desk {
    /// Brings the stories and the plan up to date.
    pub(crate) fn update_plan(&self) -> Result<()> {
        self.catch_up_if_idle()?;
        while !self.store.read(|db| assets::stale_identities(db, 1))?.is_empty() {
            self.store.write(assess_some)?;
        }
        Ok(())
    }
}

fn assess_some(db: Db) -> Result<()> {
    // The versions of one product share their claims, which are loaded once.
    let mut products: BTreeMap<Vec<String>, Vec<i64>> = BTreeMap::new();
    for id in assets::stale_identities(db, IDENTITIES_AT_ONCE)? {
        products.entry(assets::tokens_of(db, id)?).or_default().push(id);
    }
    let (start, mut facts) = (Instant::now(), HashMap::default());
    for (tokens, ids) in products {
        let evidence = Evidence::on_products(db, &tokens)?;
        let cited = evidence.cited();
        for ids in ids.chunks(VERSIONS_AT_ONCE) {
            let identities: Vec<_> = ids.iter().map(|&id| assets::identity(db, id)).collect::<Result<_>>()?;
            let judged: Vec<_> =
                identities.into_par_iter().map(|identity| Judged::new(identity, &cited)).collect();
            for (&id, judged) in ids.iter().zip(judged) {
                let flaws = open_flaws(db, &judged, &mut facts)?;
                work::set_exposures(db, id, flaws.iter().map(|flaw| &flaw.row))?;
                assess_assets(db, id, &judged, &flaws)?;
                assets::set_stale(db, id, false)?;
            }
        }
        if start.elapsed() > LONGEST_TRANSACTION {
            break;
        }
    }
    Ok(())
}

/// A breach, a campaign, and a report that names neither a flaw nor our version are news, and no work.
pub(super) fn is_work(exposure: &Exposure) -> bool {
    let can_be_patched = matches!(exposure.event, Event::Vulnerability | Event::MaliciousRelease);
    can_be_patched
        && (exposure.status == Status::Affected
            || (exposure.status == Status::Unknown && exposure.flaw.is_some()))
}

fn open_flaws<'a>(
    db: Db,
    judged: &'a Judged,
    known: &mut HashMap<String, FlawFacts>,
) -> Result<Vec<Flaw<'a>>> {
    let (cited, mut flaws, mut seen) = (judged.cited, Vec::new(), BTreeSet::new());
    for exposure in &judged.exposures {
        let (flaw, document) = (flaw_key(exposure, cited), cited[exposure.decided_by].document);
        if !seen.insert(flaw.clone()) {
            continue;
        }
        let mut facts = match (known.get(&flaw), &exposure.flaw) {
            (Some(facts), _) => *facts,
            (None, Some(id)) => claims::flaw_facts(db, id)?,
            (None, None) => claims::document_facts(db, document)?,
        };
        known.insert(flaw.clone(), facts);
        if exposure.event == Event::MaliciousRelease {
            facts.exploited = Some(facts.known);
        }
        let (affected, exploited) = (exposure.status == Status::Affected, facts.exploited.is_some());
        let row = ExposureRow { flaw, affected, exploited, severity: facts.severity, document };
        flaws.push(Flaw { exposure, facts, row });
    }
    Ok(flaws)
}

fn assess_assets(db: Db, id: i64, judged: &Judged, flaws: &[Flaw]) -> Result<()> {
    let mut by_dismissals: BTreeMap<BTreeSet<String>, (Vec<&Flaw>, Assessment)> = BTreeMap::new();
    for row in assets::of_identity(db, id)? {
        let (flaws, shared) =
            by_dismissals.entry(marks::dismissed(db, row.id)?).or_insert_with_key(|dismissed| {
                let left: Vec<&Flaw> =
                    flaws.iter().filter(|flaw| !dismissed.contains(&flaw.row.flaw)).collect();
                let assessment = Assessment { target: judged.target_for(&left), ..sum_up(&left) };
                (left, assessment)
            });
        let assessment =
            (!flaws.is_empty()).then(|| with_decisions(db, &row, flaws, shared.clone())).transpose()?;
        work::set_assessment(db, row.id, assessment.as_ref())?;
        match assessment.filter(|assessment| assessment.flaws > 0) {
            Some(Assessment { assignee, .. }) => {
                work::open(
                    db,
                    row.id,
                    &asset_name(&row.asset),
                    assignee.or(row.asset.owner.clone()).as_deref(),
                )?;
            }
            None => work::close(db, row.id)?,
        }
    }
    Ok(())
}

fn sum_up(flaws: &[&Flaw]) -> Assessment {
    let affected: Vec<&Flaw> = flaws.iter().copied().filter(|flaw| flaw.row.affected).collect();
    let mut assessment = Assessment {
        flaws: affected.len(),
        exploited: affected.iter().filter(|flaw| flaw.row.exploited).count(),
        no_fix: affected.iter().filter(|flaw| flaw.exposure.fixed.is_none()).count(),
        questions: flaws.len() - affected.len(),
        kev_due: affected.iter().filter_map(|flaw| flaw.facts.kev_due).min(),
        ..Assessment::default()
    };
    for Flaw { facts, .. } in affected {
        let urgency = Urgency::of(facts.exploited.is_some(), facts.severity);
        assessment.urgency = assessment.urgency.max(Some(urgency));
        if facts.kev_due.is_none() {
            let since = facts.exploited.unwrap_or(facts.known);
            assessment.known.entry(urgency).and_modify(|first| *first = since.min(*first)).or_insert(since);
        }
    }
    assessment
}

fn with_decisions(
    db: Db,
    row: &assets::Row,
    flaws: &[&Flaw],
    mut assessment: Assessment,
) -> Result<Assessment> {
    let decisions = marks::on_asset(db, row.id)?;
    assessment.assignee = assignee(&decisions);
    let acceptance = decisions.into_iter().find(|record| matches!(record.mark, Mark::Accepted { .. }));
    if let Some(MarkRecord { number, author, note, until: Some(until), .. }) = acceptance {
        assessment.returned = marks::facts::<Risk>(db, number)?.unwrap_or_default().growth(&row.asset, flaws);
        assessment.accepted =
            assessment.returned.is_none().then_some(Acceptance { mark: number, author, note, until });
    }
    Ok(assessment)
}
