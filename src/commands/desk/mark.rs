//! `mark`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use desk::{Decision, Desk, Mark, MarkRecord, day, defuse};
use jiff::Timestamp;
use links::Verdict;
use serde_json::{Value, json};

use super::author::Author;
use crate::output::{self, Printer};

#[derive(clap::Args)]
pub struct Command {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    author: Author,
    /// Why
    #[arg(long, global = true, value_name = "TEXT")]
    note: Option<String>,
    /// The day on which the mark stops counting, such as 2027-03-31, or a span, such as 30d
    #[arg(long, global = true, value_name = "WHEN", value_parser = desk::end_date)]
    until: Option<Timestamp>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// It is about security; trains the filter
    Confirmed(Ids),
    /// It is not about security; leaves the brief, and trains the filter
    #[command(alias = "not_security")]
    NotSecurity(Ids),
    /// The story does not concern our assets, and its flaws leave the plan; it returns if another asset is exposed
    #[command(alias = "not_ours")]
    NotOurs(Ids),
    /// The story repeats another
    Duplicate {
        #[command(flatten)]
        stories: Ids,
        /// The story that takes over its documents
        #[arg(long, value_name = "ID")]
        of: Option<i64>,
    },
    /// The story is dealt with; it returns on a real change
    Handled {
        #[command(flatten)]
        stories: Ids,
        /// Only for this owner's assets; the story stays open for the others
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
    },
    /// Give links their true verdict; trains the URL model
    Link {
        /// phishing or benign
        verdict: Verdict,
        /// Defanged or not
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
    },
    /// Give the work on assets to someone
    #[command(alias = "assign")]
    Assigned {
        #[command(flatten)]
        assets: Assets,
        /// A person or team; "" gives it back to the owner
        #[arg(long, value_name = "NAME")]
        to: String,
    },
    /// Accept the risk of assets' flaws --until a date; a new host or a newly exploited flaw brings the work back
    #[command(alias = "accept")]
    Accepted(Assets),
    /// An asset does not have these flaws, which leave its line of the plan
    #[command(alias = "not_affected")]
    NotAffected {
        /// As `plan` and `asset list` show it
        asset: i64,
        /// As `plan --asset` shows them
        #[arg(required = true, value_name = "FLAW")]
        flaws: Vec<String>,
    },
    /// Take back a mark
    Undo {
        /// Its number [default: the latest, if it is yours]
        mark: Option<i64>,
    },
    /// Show the latest marks
    List {
        /// The most to show
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
    },
}

#[derive(clap::Args)]
struct Ids {
    /// Stories or documents, as `brief`, `search` and `review` show them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<i64>,
}

#[derive(clap::Args)]
struct Assets {
    /// As `plan` and `asset list` show them
    #[arg(required = true, value_name = "ASSET")]
    assets: Vec<i64>,
}

fn each<T>(subjects: Vec<T>, mark: impl Fn(T) -> Mark) -> Vec<Mark> {
    subjects.into_iter().map(mark).collect()
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let Self { action, author, note, until } = self;
        let mut for_owner = None;
        let marks = match action {
            Action::Confirmed(Ids { ids }) => each(ids, |id| Mark::Confirmed { id }),
            Action::NotSecurity(Ids { ids }) => each(ids, |id| Mark::NotSecurity { id }),
            Action::NotOurs(Ids { ids }) => each(ids, |id| Mark::NotOurs { id }),
            Action::Duplicate { stories, of } => each(stories.ids, |id| Mark::Duplicate { id, of }),
            Action::Handled { stories, owner } => {
                for_owner = owner;
                each(stories.ids, |id| Mark::Handled { id })
            }
            Action::Link { verdict, urls } => each(urls, |url| Mark::Link { url, verdict }),
            Action::Assigned { assets, to } => {
                each(assets.assets, |asset| Mark::Assigned { asset, to: Some(to.clone()) })
            }
            Action::Accepted(Assets { assets }) => each(assets, |asset| Mark::Accepted { asset }),
            Action::NotAffected { asset, flaws } => each(flaws, |flaw| Mark::NotAffected { asset, flaw }),
            Action::Undo { mark } => {
                let undone =
                    desk.undo(if mark.is_some() { mark } else { own_latest(desk, author.name())? })?;
                output::message("Undone:");
                return print(printer, &[undone]);
            }
            Action::List { limit } => return print(printer, &desk.marks(limit)?),
        };
        let decide = |mark: Mark| Decision {
            author: author.name(),
            note: note.clone(),
            until,
            owner: for_owner.clone(),
            ..mark.into()
        };
        print(printer, &desk.mark(marks.into_iter().map(decide))?)
    }
}

/// Colleagues mark on the page at any moment, so the latest mark may not be the one that was meant.
fn own_latest(desk: &Desk, author: Option<String>) -> Result<Option<i64>> {
    let Some(latest) = desk.marks(1)?.pop() else { return Ok(None) };
    if latest.author.is_some() && latest.author != author {
        let (number, subject) = (latest.number, defuse(&latest.subject));
        bail!(
            "the latest mark, on {subject:?}, is not yours: {}; `mark undo {number}` takes it back",
            latest.describe()
        );
    }
    Ok(Some(latest.number))
}

fn print(printer: &mut Printer, records: &[MarkRecord]) -> Result<ExitCode> {
    printer.print_with(records, for_people)?;
    Ok(ExitCode::SUCCESS)
}

fn for_people(record: &MarkRecord) -> Value {
    let kind = match (&record.mark, &record.owner) {
        (Mark::Link { verdict, .. }, _) => verdict.to_string(),
        (Mark::Assigned { to, .. }, _) => format!("assigned to {}", to.as_deref().unwrap_or("its owner")),
        (Mark::NotAffected { flaw, .. }, _) => format!("not_affected by {flaw}"),
        (mark, Some(owner)) => format!("{} for {owner}", mark.kind()),
        (mark, None) => mark.kind().into(),
    };
    json!({
        "mark": record.number, "kind": kind, "subject": defuse(&record.subject), "author": record.author,
        "made": day(record.made), "until": record.until.map(day), "note": record.note,
    })
}
