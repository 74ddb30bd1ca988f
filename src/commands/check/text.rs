//! `text`: is each text about security?

use std::process::ExitCode;

use anyhow::Result;
use scan::Relevance;
use serde_json::json;
use tables::{Error, Problem};

use super::options::FilterOptions;
use crate::excerpt::excerpt;
use crate::global::Global;
use crate::input::{self, Texts};
use crate::output::{Printer, exit_code};

const SHOWN_CHARACTERS: usize = 200;

#[derive(clap::Args)]
pub struct Text {
    #[command(flatten)]
    texts: Texts,
    #[command(flatten)]
    filter: FilterOptions,
    /// Exit with 1 if any text is of this kind
    #[arg(long, value_name = "KIND", ignore_case = true)]
    fail_on: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// Kept by the filter
    #[value(alias = "relevant")]
    Security,
    /// Dropped by the filter
    Other,
}

/// A row that is too long to read still gets a result, so that the output lines up with the input.
enum Row {
    Text(String),
    Over(usize),
}

impl AsRef<str> for Row {
    fn as_ref(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Over(_) => "",
        }
    }
}

impl Text {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let filter = self.filter.config(global)?.filter()?;
        let mut printer = Printer::new(global.format).optional_fields(&["note", "passage", "nearest"]);
        let mut met = false;
        let Texts { texts, input } = self.texts;
        let rows = input::cells(texts, input.as_deref(), input::TEXT)?.map(|cell| match cell {
            Ok(text) => Ok(Row::Text(text)),
            Err(Error { problem: Problem::TooLarge(limit), line: Some(_), .. }) => Ok(Row::Over(limit)),
            Err(error) => Err(error),
        });
        let errors = input::for_each_good_batch(
            rows,
            |row| row.as_ref().len(),
            |rows| {
                let mut results = filter.judge(&rows);
                for (result, row) in results.iter_mut().zip(&rows) {
                    if let Row::Over(limit) = row {
                        *result = Relevance::cannot_tell(&format!("the row is over {} MB", limit >> 20));
                    }
                    met |= self.fail_on == Some(if result.relevant { Kind::Security } else { Kind::Other });
                }
                let mut rows = rows.iter();
                Ok(printer.print_with(&results, |result| {
                let text = excerpt(rows.next().map_or("", Row::as_ref), SHOWN_CHARACTERS);
                json!({"security": result.security, "relevant": result.relevant, "text": text, "why": why(result)})
            })?)
            },
        )?;
        Ok(exit_code(errors, met))
    }
}

fn why(result: &Relevance) -> String {
    match (&result.note, result.nearest.first(), &result.passage) {
        (Some(note), ..) => note.clone(),
        (_, Some(nearest), _) if result.relevant => {
            format!("like {}: {}", nearest.name, excerpt(&nearest.excerpt, SHOWN_CHARACTERS))
        }
        (.., Some(passage)) if result.relevant => excerpt(passage, SHOWN_CHARACTERS),
        _ => String::new(),
    }
}
