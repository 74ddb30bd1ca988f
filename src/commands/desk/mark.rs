//! `mark`.

use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Mark, defuse};
use links::Verdict;
use serde_json::json;

use crate::output::{self, Printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// It is about security; trains the filter
    Confirmed(Ids),
    /// It is not about security; leaves the brief, and trains the filter
    #[command(alias = "not_security")]
    NotSecurity(Ids),
    /// The story does not concern our assets; it returns if another is exposed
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
    Handled(Ids),
    /// Give links their true verdict; trains the URL model
    Link {
        /// phishing or benign
        verdict: Verdict,
        /// Defanged or not
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
    },
    /// Take back a mark
    Undo {
        /// Its number [default: the latest]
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
pub struct Ids {
    /// Stories or documents, as `brief`, `search` and `review` show them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<i64>,
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let each = |Ids { ids }, mark: &dyn Fn(i64) -> Mark| desk.mark(ids.into_iter().map(mark));
        let records = match self {
            Self::Confirmed(ids) => each(ids, &|id| Mark::Confirmed { id }),
            Self::NotSecurity(ids) => each(ids, &|id| Mark::NotSecurity { id }),
            Self::NotOurs(ids) => each(ids, &|id| Mark::NotOurs { id }),
            Self::Duplicate { stories, of } => each(stories, &|id| Mark::Duplicate { id, of }),
            Self::Handled(ids) => each(ids, &|id| Mark::Handled { id }),
            Self::Link { verdict, urls } => {
                desk.mark(urls.into_iter().map(|url| Mark::Link { url, verdict }))
            }
            Self::Undo { mark } => {
                desk.undo(mark).inspect(|_| output::message("Undone:")).map(|undone| vec![undone])
            }
            Self::List { limit } => desk.marks(limit),
        }?;
        printer.print_with(&records, |record| {
            let kind = match &record.mark {
                Mark::Link { verdict, .. } => verdict.as_str(),
                mark => mark.kind(),
            };
            json!({"mark": record.number, "kind": kind, "subject": defuse(&record.subject)})
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
