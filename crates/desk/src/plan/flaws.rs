//! A line of the plan, opened to its flaws and their evidence.

use analyzer::{Exposure, Status};
use foldhash::HashMap;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Serialize;

use super::WorkItem;
use super::assess::is_work;
use crate::exposures::{Evidence, flaw_key, judge};
use crate::store::work::ExposureRow;
use crate::store::{Db, assets, claims, documents, marks, work};
use crate::{Desk, MarkRecord, Result};

/// A flaw that an asset has, or may have.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WorkFlaw {
    /// Its id, or `#` and the number of a document that gives it none.
    pub flaw: String,
    /// `affected` or `unknown`.
    pub status: Status,
    /// The version that fixes it, on the asset's branch.
    pub fixed: Option<String>,
    /// Whether it is being exploited.
    pub exploited: bool,
    /// Its CVSS base score.
    pub severity: Option<f32>,
    /// The date that KEV gives for it.
    #[schemars(with = "Option<String>")]
    pub kev_due: Option<Date>,
    /// The headline of the document that decides.
    pub title: String,
    /// The sentence or range that decides.
    pub evidence: String,
    /// Why that does not settle it.
    pub note: Option<String>,
    /// The document that decides.
    pub document: i64,
    /// That document's source.
    pub source: String,
    /// The sources that disagree.
    pub dissent: Vec<String>,
}

/// What lies behind one asset's line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WorkDetail {
    /// The line; none for an asset with no flaw and no open question.
    pub item: Option<WorkItem>,
    /// How many flaws and open questions it has.
    pub total: usize,
    /// Those that were asked for: the exploited first, then by severity, and the open questions last.
    pub flaws: Vec<WorkFlaw>,
    /// The decisions on the asset, the latest first.
    pub marks: Vec<MarkRecord>,
}

impl Desk {
    /// One asset's line of the plan, with `limit` of its flaws from `offset` on.
    pub fn work(&self, asset: i64, offset: u32, limit: u32) -> Result<WorkDetail> {
        self.refresh_plan()?;
        self.store.read(|db| {
            let (total, flaws) = flaws(db, asset, offset, limit)?;
            Ok(WorkDetail {
                item: self.work_items(db, Some(asset))?.pop(),
                total,
                flaws,
                marks: marks::on_asset(db, asset)?,
            })
        })
    }
}

/// Also returns how many there are in all.
pub(super) fn flaws(db: Db, asset: i64, offset: u32, limit: u32) -> Result<(usize, Vec<WorkFlaw>)> {
    let row = assets::one(db, asset)?.ok_or_else(|| assets::no_asset(asset))?;
    let Some(id) = row.identity else { return Ok(Default::default()) };
    let identity = assets::identity(db, id)?;
    let (mut rows, dismissed) = (work::exposures(db, id)?, marks::dismissed(db, asset)?);
    rows.retain(|row| !dismissed.contains(&row.flaw));
    let total = rows.len();
    let rows: Vec<ExposureRow> = rows.into_iter().skip(offset as usize).take(limit as usize).collect();

    let (deciding, names): (Vec<i64>, Vec<String>) =
        rows.iter().map(|row| (row.document, row.flaw.clone())).unzip();
    let evidence = Evidence::on(db, &deciding, &names)?;
    let cited = evidence.cited();
    let worst_last = judge(&identity, &cited).into_iter().filter(is_work).rev();
    let mut exposures: HashMap<String, Exposure> = worst_last.map(|it| (flaw_key(&it, &cited), it)).collect();
    let mut flaws = Vec::new();
    for ExposureRow { flaw, exploited, severity, .. } in rows {
        let Some(exposure) = exposures.remove(&flaw) else { continue };
        let document = cited[exposure.decided_by].document;
        flaws.push(WorkFlaw {
            kev_due: claims::flaw_facts(db, &flaw)?.kev_due,
            title: documents::headline(db, document)?,
            source: evidence.source(document).to_owned(),
            dissent: evidence.sources(exposure.dissent.iter().map(|&at| cited[at].document)),
            status: exposure.status,
            fixed: exposure.fixed,
            evidence: exposure.evidence,
            note: exposure.note,
            flaw,
            exploited,
            severity,
            document,
        });
    }
    Ok((total, flaws))
}
