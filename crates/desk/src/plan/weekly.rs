//! The weekly report: work opened, closed and overdue, by owner.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Plan, PlanFilter, WorkItem, day};
use crate::store::work::{self, Period};
use crate::store::{DAY, now};
use crate::text::owner_key;
use crate::{Desk, Result};

const WEEKS: i64 = 12;
const WEEK: i64 = 7 * DAY;

/// One owner's last seven days. Each number counts assets.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct OwnerWeek {
    /// The assignee, or else the owner; none for work that has neither.
    pub owner: Option<String>,
    /// Those that came to need work.
    pub opened: usize,
    /// Those that stopped needing it.
    pub closed: usize,
    /// Those that need it now.
    pub open: usize,
    /// How many of those are past their date.
    pub overdue: usize,
    /// Those whose risk is accepted.
    pub accepted: usize,
}

/// Seven days of all owners.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Week {
    /// The last of the days.
    #[schemars(with = "String")]
    pub ending: Date,
    /// Assets that came to need work.
    pub opened: usize,
    /// Assets that stopped needing it.
    pub closed: usize,
    /// Assets that had flaws at the end, accepted or not.
    pub open: usize,
}

/// How the work has gone.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WeeklyReport {
    /// When it was made, which is the end of its week.
    #[schemars(with = "String")]
    pub made: Timestamp,
    /// Why work may be missing from it.
    pub warnings: Vec<String>,
    /// Each owner, those with the most overdue first.
    pub owners: Vec<OwnerWeek>,
    /// The last twelve weeks, the earliest first.
    pub weeks: Vec<Week>,
    /// The lines that are overdue, the most urgent first.
    pub overdue: Vec<WorkItem>,
    /// The assets whose work closed in the week, each with its owner.
    pub closed: Vec<(String, Option<String>)>,
}

impl Desk {
    /// The report on the last seven days, for one owner or for all.
    pub fn weekly_report(&self, owner: Option<&str>) -> Result<WeeklyReport> {
        let filter = PlanFilter { owner: owner.map(str::to_owned), all: true, ..PlanFilter::default() };
        let Plan { made, warnings, mut items, .. } = self.plan(&filter)?;
        let end = now();
        let mut periods = self.store.read(|db| work::periods(db, end - WEEKS * WEEK))?;
        if let Some(owner) = owner.map(owner_key) {
            periods.retain(|period| owner_key(period.owner.as_deref().unwrap_or_default()) == owner);
            items.retain(|item| owner_key(item.responsible().unwrap_or_default()) == owner);
        }
        let closed = periods.iter().filter(|period| is_within(period.closed, end));
        Ok(WeeklyReport {
            made,
            warnings,
            owners: by_owner(&periods, &items, end),
            weeks: (0..WEEKS).rev().map(|ago| week(&periods, end - ago * WEEK)).collect(),
            closed: closed.map(|period| (period.name.clone(), period.owner.clone())).collect(),
            overdue: items.into_iter().filter(|item| item.overdue).collect(),
        })
    }
}

/// Whether something happened in the week up to `end`.
fn is_within(time: Option<i64>, end: i64) -> bool {
    time.is_some_and(|time| (end - WEEK + 1..=end).contains(&time))
}

fn week(periods: &[Period], end: i64) -> Week {
    let count =
        |is_counted: &dyn Fn(&Period) -> bool| periods.iter().filter(|period| is_counted(period)).count();
    Week {
        ending: day(end),
        opened: count(&|period| is_within(Some(period.opened), end)),
        closed: count(&|period| is_within(period.closed, end)),
        open: count(&|period| period.opened <= end && period.closed.is_none_or(|closed| closed > end)),
    }
}

fn by_owner(periods: &[Period], items: &[WorkItem], end: i64) -> Vec<OwnerWeek> {
    let mut owners: BTreeMap<Option<&str>, OwnerWeek> = BTreeMap::new();
    for period in periods {
        let counts = owners.entry(period.owner.as_deref()).or_default();
        counts.opened += usize::from(is_within(Some(period.opened), end));
        counts.closed += usize::from(is_within(period.closed, end));
    }
    for item in items {
        let counts = owners.entry(item.responsible()).or_default();
        counts.open += usize::from(item.needs_work());
        counts.overdue += usize::from(item.overdue);
        counts.accepted += usize::from(item.accepted.is_some());
    }
    let named =
        owners.into_iter().map(|(owner, counts)| OwnerWeek { owner: owner.map(str::to_owned), ..counts });
    let mut owners: Vec<OwnerWeek> =
        named.filter(|it| it.opened + it.closed + it.open + it.accepted > 0).collect();
    owners.sort_by_key(|owner| Reverse((owner.overdue, owner.open)));
    owners
}
