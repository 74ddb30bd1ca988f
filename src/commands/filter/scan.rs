//! `scan`: the filter, the Analyzer and link verdicts over documents.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use analyzer::{Analyzer, Import, Inventory, Status};
use anyhow::Result;
use links::Verdict;
use scan::{InFile, Scanner};

use super::report::Report;
use super::{FilterOptions, exit_code};
use crate::commands::links::options::JudgeOptions;
use crate::global::Global;
use crate::input;
use crate::output::{self, Printer};

#[derive(clap::Args)]
pub struct Scan {
    /// Feeds, mail, HTML, text, advisories, tables or JSON Lines; a folder of them; or `-` for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The products that you run: CSV, TSV, xlsx, a list of names, CycloneDX or SPDX [default: your desk's]
    #[arg(long, value_name = "FILE")]
    inventory: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterOptions,
    /// A model folder to use in place of the built-in URL model
    #[arg(long, value_name = "DIR")]
    url_model: Option<PathBuf>,
    /// Exit with 1 if any document has one of these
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
    /// A link is phishing
    Phishing,
    /// A link is suspicious or phishing
    Suspicious,
}

impl Alarm {
    fn is_raised_by(self, result: &scan::Scan) -> bool {
        let asset = |least| result.assets.iter().any(|finding| finding.status >= least);
        let link = |least| result.links.iter().any(|link| link.verdict >= least);
        match self {
            Self::Security => result.relevance.relevant,
            Self::Affected => asset(Status::Affected),
            Self::Unknown => asset(Status::Unknown),
            Self::Phishing => link(Verdict::Phishing),
            Self::Suspicious => link(Verdict::Suspicious),
        }
    }
}

impl Scan {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (inventory, bad_assets) = match &self.inventory {
            Some(file) => read_inventory(file)?,
            None => (desk_inventory(global)?, 0),
        };
        let judge = self.lists.open_model(self.url_model.as_deref(), global)?;
        let scanner = Scanner::new(self.filter.open(global)?, judge, Analyzer::new(inventory))?;

        let mut printer = Printer::new(global.format).optional_fields(&["note", "passage", "nearest"]);
        let mut report = printer.is_table().then(Report::new);
        // A pipe may stay open for long, and its results should not wait for a page to fill.
        let is_live = self.files.iter().any(|file| file == Path::new("-"));
        let mut raised = false;
        let documents = self.files.into_iter().flat_map(sources::read_file);
        let bad_documents = input::for_each_good_batch(
            documents,
            |document| document.text.len(),
            |documents| {
                let results = scanner.scan(&documents);
                raised |=
                    results.iter().any(|result| self.fail_on.iter().any(|alarm| alarm.is_raised_by(result)));
                if let Some(report) = &mut report {
                    results.iter().try_for_each(|result| report.add(result))?;
                    return Ok(if is_live { report.print_page() } else { Ok(()) }?);
                }
                Ok(printer.print(&InFile::all(&results, &documents))?)
            },
        )?;
        report.map_or(Ok(()), Report::finish)?;
        Ok(exit_code(bad_assets + bad_documents, raised))
    }
}

fn desk_inventory(global: &Global) -> Result<Inventory> {
    let assets = global.desk()?.map(|desk| desk.assets()).transpose()?;
    Ok(Inventory::new(assets.into_iter().flatten().map(|listed| listed.asset).collect()))
}

/// The inventory, and how many of its rows were lost.
fn read_inventory(file: &Path) -> Result<(Inventory, usize)> {
    let Import { assets, problems } = Import::open(file)?;
    for problem in &problems {
        output::message(format_args!("{}: {problem}", if problem.lost { "error" } else { "warning" }));
    }
    Ok((Inventory::new(assets), problems.iter().filter(|problem| problem.lost).count()))
}
