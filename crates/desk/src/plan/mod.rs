//! The plan: what to patch, by whom and by when.

mod assess;
mod assets;
mod flaws;
mod render;
mod weekly;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use analyzer::{Asset, Criticality};
pub use assess::Acceptance;
use assess::Assessment;
pub(crate) use assess::Risk;
pub use assets::AssetStatus;
pub use flaws::{WorkDetail, WorkFlaw};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
pub use render::PlanReport;
use schemars::JsonSchema;
use serde::Serialize;
pub use weekly::{OwnerWeek, Week, WeeklyReport};

use crate::deadlines::Deadlines;
use crate::home::Job;
use crate::store::{self, DAY, Db};
use crate::{Desk, Error, Result, Urgency, exposures, first_few, owner_key, revision, source_warning};

/// Which part of the plan an asset is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    /// It has a flaw for which a fix is known.
    Patch,
    /// It has flaws, and no fix is known for any.
    NoFix,
    /// It may have flaws, and the sources do not settle it.
    Question,
    /// Its risk is accepted for now.
    Accepted,
}

impl WorkState {
    /// The heading of its part.
    pub fn heading(self) -> &'static str {
        ["To patch", "No fixed version is known", "Open questions", "Accepted risks"][self as usize]
    }
}

/// One asset's line of the plan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WorkItem {
    /// The asset's id.
    pub asset: i64,
    /// The product, as the inventory spells it.
    pub product: String,
    /// The version on file.
    pub version: Option<String>,
    /// Who looks after it.
    pub owner: Option<String>,
    /// Who is to do the work, if not the owner.
    pub assignee: Option<String>,
    /// The machines that run it.
    pub hosts: Vec<String>,
    /// On how many machines it is installed.
    pub installs: u64,
    /// The lowest version that clears every flaw with a known fix.
    pub target: Option<String>,
    /// How many flaws it has.
    pub flaws: usize,
    /// How many of those are being exploited.
    pub exploited: usize,
    /// How many of those have no known fix.
    pub no_fix: usize,
    /// How many more it may have.
    pub questions: usize,
    /// The earliest date by which one of its flaws must be fixed.
    #[schemars(with = "Option<String>")]
    pub due: Option<Date>,
    /// Whether that date has passed, and the risk is not accepted.
    pub overdue: bool,
    /// That of its most urgent flaw.
    pub urgency: Option<Urgency>,
    /// Which part of the plan it is in.
    pub state: WorkState,
    /// How much the asset matters.
    pub criticality: Option<Criticality>,
    /// Whether it can be reached from the internet.
    pub internet_facing: Option<bool>,
    /// Since when it has needed work.
    #[schemars(with = "Option<String>")]
    pub opened: Option<Timestamp>,
    /// The decision to live with it.
    pub accepted: Option<Acceptance>,
    /// Why it is back after an acceptance.
    pub returned: Option<String>,
    /// Changes with the asset, its flaws and the decisions on it. A mark that gives an older one as `seen` is refused.
    pub revision: String,
}

/// Which lines of the plan to give. The default is all the assets that need work.
#[derive(Clone, Debug, Default)]
pub struct PlanFilter {
    /// Only the work that this owner has, or that is assigned to them. The empty name stands for nobody.
    pub owner: Option<String>,
    /// Only the asset with this id.
    pub asset: Option<i64>,
    /// Also the assets that have only open questions, and those whose risk is accepted.
    pub all: bool,
    /// Lines to skip.
    pub offset: u32,
    /// Lines to give at most.
    pub limit: Option<u32>,
}

/// How many assets are in each part of the plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PlanSummary {
    /// Those that need work.
    pub assets: usize,
    /// How many of those have a flaw that is being exploited.
    pub exploited: usize,
    /// How many of those are overdue.
    pub overdue: usize,
    /// Those that have only open questions.
    pub questions: usize,
    /// Those whose risk is accepted.
    pub accepted: usize,
}

/// The work list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Plan {
    /// When it was made.
    #[schemars(with = "String")]
    pub made: Timestamp,
    /// Why work may be missing from it.
    pub warnings: Vec<String>,
    /// The counts for the owner that was asked for, or else for all.
    pub summary: PlanSummary,
    /// Every owner and assignee who has a line.
    pub owners: Vec<String>,
    /// How many lines the filter picks, before its offset and limit.
    pub total: usize,
    /// The lines, the most urgent first.
    pub items: Vec<WorkItem>,
}

impl WorkItem {
    fn new(
        id: i64,
        asset: Asset,
        assessment: Assessment,
        opened: Option<i64>,
        deadlines: &Deadlines,
    ) -> Self {
        let Assessment {
            flaws,
            exploited,
            no_fix,
            questions,
            target,
            urgency,
            kev_due,
            known,
            assignee,
            accepted,
            returned,
        } = assessment;
        let now = Timestamp::now();
        let deadline = |(urgency, since): (Urgency, i64)| {
            day(since.max(opened.unwrap_or(0)) + deadlines.days(urgency, &asset) * DAY)
        };
        let due = known.into_iter().map(deadline).chain(kev_due).min();
        let ended = accepted.as_ref().filter(|accepted| accepted.until <= now);
        let returned = returned
            .or(ended.map(|ended| format!("its risk was accepted until {}", day(ended.until.as_second()))));
        let accepted = accepted.filter(|accepted| accepted.until > now);
        let state = match flaws {
            _ if accepted.is_some() => WorkState::Accepted,
            0 => WorkState::Question,
            _ if flaws == no_fix => WorkState::NoFix,
            _ => WorkState::Patch,
        };
        Self {
            revision: [
                revision::of(&asset),
                revision::of(&(flaws, exploited)),
                revision::of(&(&assignee, &accepted)),
            ]
            .join("-"),
            asset: id,
            version: asset.installed_version(),
            installs: asset.installs(),
            overdue: accepted.is_none() && due.is_some_and(|due| due < day(now.as_second())),
            opened: opened.and_then(|time| Timestamp::from_second(time).ok()),
            product: asset.product,
            owner: asset.owner,
            hosts: asset.hosts,
            criticality: asset.criticality,
            internet_facing: asset.internet_facing,
            assignee,
            target,
            flaws,
            exploited,
            no_fix,
            questions,
            due,
            urgency,
            state,
            accepted,
            returned,
        }
    }

    /// The product and its version.
    pub fn name(&self) -> String {
        exposures::name(&self.product, self.version.as_deref())
    }

    /// Who is to do the work: its assignee, or else the asset's owner.
    pub fn responsible(&self) -> Option<&str> {
        self.assignee.as_deref().or(self.owner.as_deref())
    }

    /// Whether it has a flaw whose risk is not accepted.
    pub fn needs_work(&self) -> bool {
        matches!(self.state, WorkState::Patch | WorkState::NoFix)
    }

    fn belongs_to(&self, name: &str) -> bool {
        let name = owner_key(name);
        let is_named = |who: &str| owner_key(who) == name;
        is_named(self.responsible().unwrap_or_default()) || self.owner.as_deref().is_some_and(is_named)
    }

    fn order(&self) -> impl Ord + use<> {
        let weight =
            (self.urgency, self.internet_facing == Some(true), self.criticality, self.flaws, self.questions);
        (!self.needs_work(), self.exploited == 0, self.due.unwrap_or(Date::MAX), Reverse(weight), self.asset)
    }
}

impl PlanSummary {
    fn of(items: &[WorkItem]) -> Self {
        let count = |is_counted: fn(&WorkItem) -> bool| items.iter().filter(|item| is_counted(item)).count();
        Self {
            assets: count(WorkItem::needs_work),
            exploited: count(|item| item.needs_work() && item.exploited > 0),
            overdue: count(|item| item.overdue),
            questions: count(|item| item.state == WorkState::Question),
            accepted: count(|item| item.state == WorkState::Accepted),
        }
    }
}

/// The date in UTC.
fn day(seconds: i64) -> Date {
    Timestamp::from_second(seconds).map_or(Date::MAX, |time| TimeZone::UTC.to_datetime(time).date())
}

impl Desk {
    /// The work list, or the part of it that `filter` picks.
    pub fn plan(&self, filter: &PlanFilter) -> Result<Plan> {
        let mut warnings = Vec::from_iter(self.refresh_plan()?);
        warnings.extend(source_warning(&self.sources()?));
        warnings.extend(self.inventory_warnings()?);
        let mut items = self.store.read(|db| {
            filter.asset.map(|id| store::assets::existing(db, id)).transpose()?;
            self.work_items(db, filter.asset)
        })?;
        let owners: BTreeSet<&str> = items.iter().filter_map(WorkItem::responsible).collect();
        let owners = owners.into_iter().map(str::to_owned).collect();
        if let Some(owner) = &filter.owner {
            items.retain(|item| item.belongs_to(owner));
            if items.is_empty() {
                self.check_owner(owner)?;
            }
        }
        let summary = PlanSummary::of(&items);
        items.retain(|item| filter.all || item.needs_work());
        items.sort_by_key(WorkItem::order);
        let (total, limit) = (items.len(), filter.limit.map_or(usize::MAX, |limit| limit as usize));
        let items = items.into_iter().skip(filter.offset as usize).take(limit).collect();
        Ok(Plan { made: Timestamp::now(), warnings, summary, owners, total, items })
    }

    /// How many assets are in each part of the plan.
    pub fn plan_summary(&self) -> Result<PlanSummary> {
        self.refresh_plan()?;
        Ok(PlanSummary::of(&self.store.read(|db| self.work_items(db, None))?))
    }

    /// Brings the plan up to date, unless a collection is running, which does so at its end. Then returns a warning.
    fn refresh_plan(&self) -> Result<Option<String>> {
        self.catch_up_if_idle()?;
        if self.store.read(|db| store::assets::stale_identities(db, 1))?.is_empty() {
            return Ok(None);
        }
        if self.home.is_running(Job::Collect) {
            return Ok(Some("A collection is running. What it finds joins the plan when it ends.".into()));
        }
        self.update_plan().map(|()| None)
    }

    /// Every line, or only that of the asset `only`.
    pub(crate) fn work_items(&self, db: Db, only: Option<i64>) -> Result<Vec<WorkItem>> {
        let item = |(id, asset, assessment, opened)| {
            WorkItem::new(id, asset, assessment, opened, &self.settings.deadlines)
        };
        Ok(store::work::assessments(db, only)?.into_iter().map(item).collect())
    }

    /// A mistyped name must not read as an owner with nothing to do.
    fn check_owner(&self, name: &str) -> Result<()> {
        let (owners, wanted) = (self.owners()?, owner_key(name));
        let people = self.users()?.into_iter().map(|user| user.name);
        let mut known = owners.iter().cloned().chain(people).chain(self.store.read(store::marks::assignees)?);
        if wanted.is_empty() || known.any(|known| owner_key(&known) == wanted) {
            return Ok(());
        }
        Err(Error::NotFound(if owners.is_empty() {
            "the inventory names no owners".into()
        } else {
            let owners = first_few(&Vec::from_iter(owners), 20, "owners").join(", ");
            format!("no owner is named {name:?}; there are {owners}")
        }))
    }
}
