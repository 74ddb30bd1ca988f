//! `plan`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Plan, PlanFilter, WeeklyReport, WorkFlaw, WorkItem, WorkState, first_few};
use serde_json::{Value, json};

use crate::output::{self, Printer, Stdout};

/// For each line of a page, unless the page is about one asset.
const FLAWS_ON_A_PAGE: u32 = 10;

#[derive(clap::Args)]
pub struct Command {
    /// Only the work of this owner or assignee; "" for the work that has none
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Open one asset to its flaws and their evidence
    #[arg(long, value_name = "ID", conflicts_with_all = ["owner", "weekly"])]
    asset: Option<i64>,
    /// Also the assets that have only open questions, and the accepted risks
    #[arg(long)]
    all: bool,
    /// Report the work opened, closed and overdue in the last seven days, by owner
    #[arg(long, conflicts_with_all = ["all", "limit"])]
    weekly: bool,
    /// The most assets to show, or with --asset the most flaws
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Write a page to send on or to paste into a ticket
    #[arg(long = "as", value_name = "FORM", ignore_case = true)]
    form: Option<Form>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let form = self.form.or(printer.is_table().then_some(Form::Text));
        if self.weekly {
            return weekly(&desk.weekly_report(self.owner.as_deref())?, form, printer);
        }
        let limit = self.limit.unwrap_or(u32::MAX);
        let filter = match self.asset {
            Some(_) => PlanFilter { asset: self.asset, all: true, ..PlanFilter::default() },
            None => {
                PlanFilter { owner: self.owner, all: self.all, limit: self.limit, ..PlanFilter::default() }
            }
        };
        let plan = desk.plan(&filter)?;
        let report = || desk.plan_report(&plan, if self.asset.is_some() { limit } else { FLAWS_ON_A_PAGE });
        match (form, self.asset) {
            (Some(Form::Markdown), _) => writeln!(Stdout, "{}", report()?.markdown())?,
            (Some(Form::Html), _) => writeln!(Stdout, "{}", report()?.html())?,
            (Some(Form::Text), Some(asset)) => flaws_as_text(&plan, &desk.work(asset, 0, limit)?.flaws)?,
            (Some(Form::Text), None) => plan_as_text(&plan, self.all)?,
            (None, Some(asset)) => printer.print(&desk.work(asset, 0, limit)?.flaws)?,
            (None, None) => printer.print(&plan.items)?,
        }
        if matches!(form, None | Some(Form::Text)) {
            warn(&plan.warnings);
        }
        if form.is_none() && self.asset.is_none() {
            output::message(plan.summary);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| output::message(format_args!("warning: {warning}")));
}

/// A table with columns of its own under a heading, unless it has no rows.
fn section(heading: &str, rows: Vec<Value>) -> Result<()> {
    if !rows.is_empty() {
        writeln!(Stdout, "\n{} ({})", heading.to_uppercase(), rows.len())?;
        tables::Writer::new(Stdout, tables::Format::Table).write(rows)?;
    }
    Ok(())
}

fn plan_as_text(plan: &Plan, is_whole: bool) -> Result<()> {
    let has_more = !is_whole && plan.summary.questions + plan.summary.accepted > 0;
    writeln!(Stdout, "{}{}", plan.summary, if has_more { " `--all` shows those too." } else { "" })?;
    plan.sections()
        .into_iter()
        .try_for_each(|(state, items)| section(state.heading(), items.into_iter().map(line).collect()))
}

fn line(item: &WorkItem) -> Value {
    let WorkItem { asset, target, flaws, exploited, no_fix, questions, .. } = item;
    let (name, owner, hosts) =
        (item.name(), item.responsible(), first_few(&item.hosts, 1, "hosts").join(", "));
    let due = item.due.map(|due| format!("{due}{}", if item.overdue { " overdue" } else { "" }));
    match item.state {
        WorkState::Patch => json!({
            "id": asset, "asset": name, "target": target, "due": due, "flaws": flaws, "exploited": exploited,
            "no_fix": no_fix, "questions": questions, "owner": owner, "hosts": hosts,
        }),
        WorkState::NoFix => json!({
            "id": asset, "asset": name, "due": due, "flaws": flaws, "exploited": exploited, "questions": questions,
            "owner": owner, "hosts": hosts,
        }),
        WorkState::Question => {
            json!({"id": asset, "asset": name, "questions": questions, "owner": owner, "hosts": hosts})
        }
        WorkState::Accepted => {
            let (until, by, note) = match &item.accepted {
                Some(it) => (desk::day(it.until), it.author.as_deref(), it.note.as_deref()),
                None => Default::default(),
            };
            json!({"id": asset, "asset": name, "flaws": flaws, "exploited": exploited, "until": until, "by": by, "note": note})
        }
    }
}

fn flaws_as_text(plan: &Plan, flaws: &[WorkFlaw]) -> Result<()> {
    let Some(item) = plan.items.first() else {
        return Ok(writeln!(Stdout, "No flaw of this asset is known.")?);
    };
    writeln!(Stdout, "{}", tables::printable(&item.task()))?;
    item.facts().iter().try_for_each(|(name, value)| writeln!(Stdout, "  {name}: {value}"))?;
    let row = |flaw: &WorkFlaw| {
        json!({
            "flaw": flaw.flaw, "exploited": if flaw.exploited { "yes" } else { "" },
            "cvss": flaw.severity.map(|score| format!("{score:.1}")), "fixed": flaw.fixed, "evidence": flaw.reason(),
        })
    };
    WorkFlaw::grouped(flaws)
        .try_for_each(|(heading, flaws)| section(heading, flaws.into_iter().map(row).collect()))
}

fn weekly(report: &WeeklyReport, form: Option<Form>, printer: &mut Printer) -> Result<ExitCode> {
    match form {
        Some(Form::Markdown) => writeln!(Stdout, "{}", report.markdown())?,
        Some(Form::Html) => writeln!(Stdout, "{}", report.html())?,
        Some(Form::Text) => {
            warn(&report.warnings);
            writeln!(Stdout, "Patching in the last seven days. Each number counts assets.")?;
            section("Owners", report.owners.iter().map(|owner| json!(owner)).collect())?;
            let weeks = report.weeks.iter().map(|week| {
                let open = format!("{} {}", report.bar(&week.open), week.open);
                json!({"week_to": week.ending, "opened": week.opened, "closed": week.closed, "with_flaws": open.trim()})
            });
            section("Weeks", weeks.collect())?;
        }
        None => {
            warn(&report.warnings);
            printer.print(&report.owners)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
