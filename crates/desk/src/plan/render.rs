//! The plan and the weekly report as Markdown for a ticket, and as web pages with no script and nothing to fetch.

use askama::Template;
use tables::printable;

use super::{OwnerWeek, Plan, PlanSummary, Week, WeeklyReport, WorkFlaw, WorkItem, WorkState, flaws};
use crate::text::{first_few, markdown, minute};
use crate::{Desk, Result, defuse};

const HOSTS_SHOWN: usize = 20;
const EVIDENCE_CHARS: usize = 300;

/// A plan in which each line is opened to its most urgent flaws.
pub struct PlanReport {
    made: String,
    warnings: Vec<String>,
    summary: String,
    sections: Vec<Section>,
}

struct Section {
    heading: &'static str,
    entries: Vec<Entry>,
}

struct Entry {
    asset: i64,
    task: String,
    is_overdue: bool,
    /// Names and values.
    facts: Vec<(&'static str, String)>,
    /// The flaws with a fix, those without, and the open questions.
    groups: Vec<(&'static str, Vec<FlawLine>)>,
    left_out: usize,
}

struct FlawLine {
    flaw: String,
    tags: String,
    fixed: String,
    evidence: String,
}

impl Desk {
    /// Opens each line of a plan to at most `most_flaws` of its flaws.
    pub fn plan_report(&self, plan: &Plan, most_flaws: u32) -> Result<PlanReport> {
        let mut sections = Vec::new();
        for (state, items) in plan.sections() {
            let entry = |item: &WorkItem| {
                Ok(Entry::new(item, self.store.read(|db| flaws::flaws(db, item.asset, 0, most_flaws))?))
            };
            sections.push(Section {
                heading: state.heading(),
                entries: items.into_iter().map(entry).collect::<Result<_>>()?,
            });
        }
        let warnings = plan.warnings.iter().map(|warning| printable(warning).into()).collect();
        Ok(PlanReport { made: minute(plan.made), warnings, summary: plan.summary.to_string(), sections })
    }
}

impl Plan {
    /// The lines in each part that has any.
    pub fn sections(&self) -> Vec<(WorkState, Vec<&WorkItem>)> {
        let states = [WorkState::Patch, WorkState::NoFix, WorkState::Question, WorkState::Accepted];
        let part = |state| (state, self.items.iter().filter(|item| item.state == state).collect::<Vec<_>>());
        states.into_iter().map(part).filter(|(_, items)| !items.is_empty()).collect()
    }
}

impl std::fmt::Display for PlanSummary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { assets, exploited, overdue, questions, accepted } = *self;
        let among_them = format!("{exploited} with an exploited flaw, {overdue} overdue");
        match assets {
            0 => write!(formatter, "No asset is known to need work.")?,
            1 => write!(formatter, "1 asset needs work: {among_them}.")?,
            _ => write!(formatter, "{assets} assets need work: {among_them}.")?,
        }
        if questions > 0 {
            write!(formatter, " With open questions only: {questions}.")?;
        }
        if accepted > 0 {
            write!(formatter, " With an accepted risk: {accepted}.")?;
        }
        Ok(())
    }
}

impl WorkItem {
    /// What to do, in a few words.
    pub fn task(&self) -> String {
        match (&self.target, self.state) {
            (_, WorkState::Question) => format!("Check {}", self.name()),
            (Some(target), _) => format!("Update {} to {target}", self.name()),
            (None, _) if self.flaws > self.no_fix => format!("Update {}", self.name()),
            (None, _) => format!("Update or mitigate {}: no source names a fixed version", self.name()),
        }
    }

    /// Its due date, people, hosts and counts, each under its name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let overdue = if self.overdue { " (overdue)" } else { "" };
        let counts = [(self.exploited, "exploited"), (self.no_fix, "with no known fix")];
        let counts =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
        let accepted = self.accepted.as_ref().map(|it| {
            let (author, note) =
                (it.author.as_deref().unwrap_or("someone"), it.note.iter().map(|note| format!(": {note}")));
            format!("until {}, by {author}{}", minute(it.until), note.collect::<String>())
        });
        let facts = [
            ("Due", self.due.map(|due| format!("{due}{overdue}"))),
            ("Owner", self.owner.clone()),
            ("Assigned to", self.assignee.clone()),
            (
                "Hosts",
                Some(first_few(&self.hosts, HOSTS_SHOWN, "hosts").join(", "))
                    .filter(|hosts| !hosts.is_empty()),
            ),
            ("Criticality", self.criticality.map(|criticality| criticality.to_string())),
            ("Internet-facing", self.internet_facing.filter(|facing| *facing).map(|_| "yes".into())),
            ("Flaws", (self.flaws > 0).then(|| format!("{}{}", self.flaws, counts.collect::<String>()))),
            ("Open questions", (self.questions > 0).then(|| self.questions.to_string())),
            ("Risk accepted", accepted),
            ("Returned", self.returned.clone()),
        ];
        facts.into_iter().filter_map(|(name, value)| Some((name, printable(&value?).into()))).collect()
    }
}

impl WorkFlaw {
    /// `flaws` under the headings that have any.
    pub fn grouped(flaws: &[Self]) -> impl Iterator<Item = (&'static str, Vec<&Self>)> {
        let mut groups =
            ["Flaws with a fix", "Flaws with no known fix", "Open questions"].map(|name| (name, Vec::new()));
        for flaw in flaws {
            let group = match (flaw.status, &flaw.fixed) {
                (analyzer::Status::Affected, Some(_)) => 0,
                (analyzer::Status::Affected, None) => 1,
                _ => 2,
            };
            groups[group].1.push(flaw);
        }
        groups.into_iter().filter(|(_, flaws)| !flaws.is_empty())
    }

    /// Its source, the words that decide, and any doubt or dissent, in one printable line.
    pub fn reason(&self) -> String {
        let note = self.note.iter().map(|note| format!(" ({note})"));
        let dissent = self.dissent.iter().map(|source| format!("; {source} disagrees"));
        let evidence = crate::text::excerpt(&self.evidence, EVIDENCE_CHARS);
        defuse(&format!("{}: {evidence}{}", self.source, note.chain(dissent).collect::<String>()))
    }
}

impl Entry {
    fn new(item: &WorkItem, (total, flaws): (usize, Vec<WorkFlaw>)) -> Self {
        let line = |flaw: &WorkFlaw| {
            let tags = flaw.exploited.then(|| "exploited".to_owned()).into_iter();
            let tags: Vec<String> =
                tags.chain(flaw.severity.map(|score| format!("CVSS {score:.1}"))).collect();
            let fixed = printable(flaw.fixed.as_deref().unwrap_or_default()).into();
            FlawLine {
                flaw: printable(&flaw.flaw).into(),
                tags: tags.join(", "),
                fixed,
                evidence: flaw.reason(),
            }
        };
        let groups =
            WorkFlaw::grouped(&flaws).map(|(name, flaws)| (name, flaws.into_iter().map(line).collect()));
        Self {
            asset: item.asset,
            task: printable(&item.task()).into(),
            is_overdue: item.overdue,
            facts: item.facts(),
            groups: groups.collect(),
            left_out: total - flaws.len(),
        }
    }
}

impl PlanReport {
    /// As Markdown, in which nothing from an inventory or a source is markup.
    pub fn markdown(&self) -> String {
        PlanMarkdown { plan: self }.to_string()
    }

    /// As one web page.
    pub fn html(&self) -> String {
        PlanHtml { plan: self }.to_string()
    }
}

impl WeeklyReport {
    /// As Markdown, with a chart made of characters.
    pub fn markdown(&self) -> String {
        WeeklyMarkdown { report: self }.to_string()
    }

    /// As one web page.
    pub fn html(&self) -> String {
        WeeklyHtml { report: self }.to_string()
    }

    /// The twelve weeks as an SVG element, in the colour of the text around it.
    pub fn chart(&self) -> String {
        Chart { weeks: &self.weeks, top: self.most_in_a_week() }.to_string()
    }

    /// A bar of characters for a number of assets, which is 30 long for the greatest.
    pub fn bar(&self, assets: &usize) -> String {
        "█".repeat((30 * assets).div_ceil(self.most_in_a_week()))
    }

    fn time(&self) -> String {
        minute(self.made)
    }

    fn most_in_a_week(&self) -> usize {
        self.weeks.iter().flat_map(|week| [week.opened, week.closed, week.open]).fold(1, usize::max)
    }
}

impl OwnerWeek {
    fn counts(&self) -> [usize; 5] {
        [self.opened, self.closed, self.open, self.overdue, self.accepted]
    }
}

fn escaped(text: impl AsRef<str>) -> String {
    markdown(&printable(text.as_ref()))
}

fn owner(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or("No owner")
}

#[derive(Template)]
#[template(path = "plan.md", escape = "none")]
struct PlanMarkdown<'a> {
    plan: &'a PlanReport,
}

#[derive(Template)]
#[template(path = "plan.html")]
struct PlanHtml<'a> {
    plan: &'a PlanReport,
}

#[derive(Template)]
#[template(path = "weekly.md", escape = "none")]
struct WeeklyMarkdown<'a> {
    report: &'a WeeklyReport,
}

#[derive(Template)]
#[template(path = "weekly.html")]
struct WeeklyHtml<'a> {
    report: &'a WeeklyReport,
}

#[derive(Template)]
#[template(path = "weekly-chart.html")]
struct Chart<'a> {
    weeks: &'a [Week],
    top: usize,
}

impl Chart<'_> {
    const FLOOR: usize = 190;
    const HEIGHT: usize = 150;

    fn x(week: &usize) -> usize {
        70 + 56 * week
    }

    fn height(&self, assets: &usize) -> usize {
        (Self::HEIGHT * assets).div_ceil(self.top)
    }

    fn y(&self, assets: &usize) -> usize {
        Self::FLOOR - self.height(assets)
    }
}
