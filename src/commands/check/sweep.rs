//! `threatsift sweep`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use links::{LineCounts, Site, Sweep, defang};
use serde_json::{Value, json};
use tables::Input;

use super::options::{FailOn, JudgeOptions};
use crate::global::Global;
use crate::output::{self, Printer};

const TABLE_SITES: usize = 25;
const TABLE_CLIENTS: usize = 3;
const SITES_PER_WRITE: usize = 4096;

#[derive(clap::Args)]
pub struct Args {
    /// Logs of a proxy, a DNS server or a firewall, compressed or not; - is standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,

    /// The field that holds the URL, host or address: its name, or its number in a log with no header
    /// [default: told from the fields' names]
    #[arg(long, alias = "column", value_name = "NAME|NUMBER")]
    field: Option<String>,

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
        let mut sweep = Sweep::new(&judge).with_field(self.field.map(|field| &*field.leak()));
        if let Some(desk) = global.desk()? {
            desk.indicators()?
                .iter()
                .for_each(|reported| sweep.add_indicator(&reported.value, &reported.title));
        }
        let mut failed = false;
        for log in &self.logs {
            match Input::open(log).map_err(links::Error::from).and_then(|log| sweep.read(log)) {
                Ok(fields) if fields.is_empty() => {}
                Ok(fields) => {
                    output::message(format_args!("{}: judged {}", log.display(), fields.join(", or ")))
                }
                Err(error @ links::Error::Temporary(_)) => return Err(error.into()),
                Err(error) => {
                    output::message(format_args!("error: {error}"));
                    failed = true;
                }
            }
        }
        let counts = sweep.counts().clone();
        sweep.worst().into_iter().for_each(|verdict| self.fail_on.note(verdict));
        let (count, sites) = sweep.finish()?;
        let mut printer = Printer::new(global.format);
        let top = self.top.unwrap_or(if printer.is_table() { TABLE_SITES } else { count });
        let mut shown = sites.take(top).peekable();
        while shown.peek().is_some() {
            let sites = shown.by_ref().take(SITES_PER_WRITE).collect::<Result<Vec<_>, _>>()?;
            printer.print_with(&sites, for_people)?;
        }
        tell(&counts, count, top);
        if counts.unreadable > 0 && self.fail_on.would_pass() {
            output::message("error: --fail-on cannot pass, because some lines could not be read");
            failed = true;
        }
        if counts.lines() == 0 && self.fail_on.would_pass() {
            output::message("error: --fail-on cannot pass, because the log is empty");
            failed = true;
        }
        Ok(if failed { ExitCode::from(2) } else { self.fail_on.exit_code() })
    }
}

fn tell(counts: &LineCounts, sites: usize, top: usize) {
    let LineCounts { scored, internal, without_request, unreadable, errors } = counts;
    errors.iter().for_each(|error| output::message(format_args!("unreadable: {error}")));
    let other =
        if *without_request > 0 { format!(", {without_request} with no request") } else { String::new() };
    let cut =
        if top < sites { format!(", of which the worst {top} are shown (see --top)") } else { String::new() };
    output::message(format_args!(
        "{} lines: {scored} scored, {internal} internal{other}, {unreadable} unreadable; {sites} sites{cut}",
        counts.lines()
    ));
}

fn for_people(site: &Site) -> Value {
    let minute = |time: Option<jiff::Timestamp>| time.map(|time| time.strftime("%Y-%m-%d %H:%M").to_string());
    let example = defang(&site.example);
    let reported = site.reported.iter().map(|report| format!(" (reported: {report})"));
    let mut named = site.flagged_clients[..site.flagged_clients.len().min(TABLE_CLIENTS)].join(", ");
    if site.flagged_clients.len() > TABLE_CLIENTS {
        named += ", …";
    }
    json!({
        "site": defang(&site.site),
        "verdict": site.verdict,
        "phishing": site.phishing,
        "requests": site.requests,
        "clients": site.clients,
        "flagged_clients": named,
        "first_seen": minute(site.first_seen),
        "last_seen": minute(site.last_seen),
        "example": example.chars().take(100).chain((example.len() > 100).then_some('…')).collect::<String>() + &reported.collect::<String>(),
    })
}
