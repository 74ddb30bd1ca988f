//! `scan`: the filter, the Analyzer and link verdicts over documents.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use analyzer::{Asset, ColumnChoice, Import, Inventory, Status};
use anyhow::{Result, ensure};
use desk::Desk;
use links::Verdict;
use scan::{Config, InFile};

use super::options::{FilterOptions, JudgeOptions};
use super::report::Report;
use crate::global::Global;
use crate::input;
use crate::output::{self, Printer, exit_code};

#[derive(clap::Args)]
pub struct Scan {
    /// Feeds, mail, HTML, text, advisories, tables or JSON Lines; a folder of them; or `-` for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The products that you run: a table, a package manager's list, a list of names or an SBOM [default: your desk's]
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
    /// The inventory's column for a field, such as "version=Software Version" [default: told from the headings]
    #[arg(long, value_name = "FIELD=HEADING", requires = "inventory")]
    column: Vec<ColumnChoice>,
    #[command(flatten)]
    filter: FilterOptions,
    /// A model folder to use in place of the built-in URL model
    #[arg(long, value_name = "DIR")]
    url_model: Option<PathBuf>,
    /// Exit with 1 if any document has one of these, and else with 2 if a part of one could not be read
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Alarm>,
    #[command(flatten)]
    lists: JudgeOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Alarm {
    /// The filter keeps it
    #[value(alias = "relevant")]
    Security,
    /// An asset is affected
    Affected,
    /// An asset is affected, or may be
    Unknown,
    /// A mail or a link is phishing
    Phishing,
    /// A mail or a link is suspicious or phishing
    Suspicious,
}

impl Alarm {
    fn is_raised_by(self, result: &scan::Scan) -> bool {
        let asset = |least| result.assets.iter().any(|finding| finding.status >= least);
        let verdict = |least| result.worst_verdict() >= Some(least);
        match self {
            Self::Security => result.relevance.relevant,
            Self::Affected => asset(Status::Affected),
            Self::Unknown => asset(Status::Unknown),
            Self::Phishing => verdict(Verdict::Phishing),
            Self::Suspicious => verdict(Verdict::Suspicious),
        }
    }
}

impl Scan {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (assets, bad_assets) = match &self.inventory {
            Some(file) => read_inventory(file, &self.column)?,
            None => (global.desk()?.map(Desk::inventory).transpose()?.unwrap_or_default(), 0),
        };
        let asks_about_assets =
            self.fail_on.iter().any(|alarm| matches!(alarm, Alarm::Affected | Alarm::Unknown));
        ensure!(
            !(asks_about_assets && assets.is_empty()),
            "--fail-on asks about assets, but there are none: give --inventory FILE, or the --home of a desk that has some"
        );
        let mut config = Config { assets, ..self.filter.config(global)? };
        self.lists.add_to(&mut config, self.url_model.as_deref());
        let scanner = config.scanner()?;
        tell_of_unrecognised(scanner.analyzer().inventory());

        let mut printer =
            Printer::new(global.format).optional_fields(&["note", "passage", "nearest", "mail"]);
        let mut report = printer.is_table().then(Report::new);
        // A pipe may stay open for long, and its results should not wait for a page to fill.
        let is_live = self.files.iter().any(|file| file == Path::new("-"));
        let (mut raised, mut half_read) = (false, 0);
        let documents = self.files.into_iter().flat_map(sources::read_file);
        let bad_documents =
            input::for_each_good_batch(documents, sources::Document::memory_bytes, |documents| {
                let results = scanner.scan(&documents);
                raised |=
                    results.iter().any(|result| self.fail_on.iter().any(|alarm| alarm.is_raised_by(result)));
                if !self.fail_on.is_empty() {
                    half_read += documents.iter().zip(&results).filter(|&read| tell_of_unread(read)).count();
                }
                if let Some(report) = &mut report {
                    results.iter().try_for_each(|result| report.add(result))?;
                    return Ok(if is_live { report.print_page() } else { Ok(()) }?);
                }
                Ok(printer.print(&InFile::all(&results, &documents))?)
            })?;
        report.map_or(Ok(()), Report::finish)?;
        Ok(exit_code(bad_assets + bad_documents + if raised { 0 } else { half_read }, raised))
    }
}

/// Says so, and returns true, if a part that may hold text or links was not read. A gate must not pass on it.
fn tell_of_unread((document, result): (&sources::Document, &scan::Scan)) -> bool {
    let is_half_read = document.incomplete || result.unread.len() > document.unread.len();
    if is_half_read {
        let parts = result.unread.join("; ");
        output::message(format_args!("error: {}: --fail-on cannot vouch for {parts}", document.origin));
    }
    is_half_read
}

/// That no document lists such an asset says little, since a document may call it by another name.
fn tell_of_unrecognised(inventory: &Inventory) {
    const SHOWN: usize = 5;
    let assets = inventory.assets().iter().enumerate();
    let unrecognised = assets.filter(|&(at, _)| !inventory.identity_of(at).is_recognised());
    let names: BTreeSet<&str> = unrecognised.map(|(_, asset)| asset.product.as_str()).collect();
    if !names.is_empty() {
        let shown: Vec<_> = names.iter().take(SHOWN).map(|name| tables::printable(name)).collect();
        let more =
            if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
        output::message(format_args!(
            "note: not recognised, and so looked for only by their spelling: {}{more}",
            shown.join(", ")
        ));
    }
}

/// The inventory, and how many of its rows were lost.
fn read_inventory(file: &Path, columns: &[ColumnChoice]) -> Result<(Vec<Asset>, usize)> {
    let Import { assets, problems, .. } = Import::with_columns(tables::Input::open(file)?, columns)?;
    for problem in &problems {
        output::message(format_args!("{}: {problem}", if problem.lost { "error" } else { "warning" }));
    }
    Ok((assets, problems.iter().filter(|problem| problem.lost).count()))
}
