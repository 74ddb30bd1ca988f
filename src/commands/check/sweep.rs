//! `threatsift sweep`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use links::{Account, Site, Sweep, defang};
use serde_json::{Value, json};
use tables::Input;

use super::options::{FailOn, JudgeOptions};
use crate::global::Global;
use crate::output::{self, Printer};

const TABLE_SITES: usize = 25;
const SITES_PER_WRITE: usize = 4096;

#[derive(clap::Args)]
pub struct Args {
    /// Squid, Zeek, CSV or JSON Lines logs, compressed or not; - is standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,

    /// Show only the worst N sites [default: 25 in a table, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    fail_on: FailOn,

    #[command(flatten)]
    judge: JudgeOptions,
}

impl Args {
    pub fn run(mut self, global: &Global) -> Result<ExitCode> {
        let judge = self.judge.open(global)?;
        let mut sweep = Sweep::new(&judge);
        if let Some(desk) = global.desk()? {
            desk.indicators()?
                .iter()
                .for_each(|reported| sweep.add_indicator(&reported.value, &reported.title));
        }
        let mut failed = false;
        for log in &self.logs {
            match Input::open(log).map_err(links::Error::from).and_then(|log| sweep.read(log)) {
                Ok(()) => {}
                Err(error @ links::Error::Temporary(_)) => return Err(error.into()),
                Err(error) => {
                    output::message(format_args!("error: {error}"));
                    failed = true;
                }
            }
        }
        let account = sweep.account().clone();
        let (count, sites) = sweep.finish()?;
        let mut printer = Printer::new(global.format);
        let top = self.top.unwrap_or(if printer.is_table() { TABLE_SITES } else { count });
        let mut sites = sites.peekable();
        if let Some(Ok(worst)) = sites.peek() {
            self.fail_on.note(worst.verdict);
        }
        let mut shown = sites.take(top).peekable();
        while shown.peek().is_some() {
            let sites = shown.by_ref().take(SITES_PER_WRITE).collect::<Result<Vec<_>, _>>()?;
            printer.print_with(&sites, for_people)?;
        }
        tell(&account, count, top);
        Ok(if failed { ExitCode::from(2) } else { self.fail_on.exit_code() })
    }
}

fn tell(Account { scored, internal, unreadable, complaints }: &Account, sites: usize, top: usize) {
    complaints.iter().for_each(|complaint| output::message(format_args!("unreadable: {complaint}")));
    let lines = scored + internal + unreadable;
    let cut =
        if top < sites { format!(", of which the worst {top} are shown (see --top)") } else { String::new() };
    output::message(format_args!(
        "{lines} lines: {scored} scored, {internal} internal, {unreadable} unreadable; {sites} sites{cut}"
    ));
}

fn for_people(site: &Site) -> Value {
    let minute = |time: Option<jiff::Timestamp>| time.map(|time| time.strftime("%Y-%m-%d %H:%M").to_string());
    let example = defang(&site.example);
    let reported = site.reported.iter().map(|report| format!(" (reported: {report})"));
    json!({
        "site": defang(&site.site),
        "verdict": site.verdict,
        "phishing": site.phishing,
        "requests": site.requests,
        "clients": site.clients,
        "first_seen": minute(site.first_seen),
        "last_seen": minute(site.last_seen),
        "example": example.chars().take(100).chain((example.len() > 100).then_some('…')).collect::<String>() + &reported.collect::<String>(),
    })
}
