//! `affected`.

use std::process::ExitCode;

use analyzer::{Finding, Status};
use anyhow::Result;
use desk::{AssetAnswer, Desk, defuse, source_warning};
use serde::Serialize;
use serde_json::json;

use crate::output::{self, Printer, counted};

#[derive(clap::Args)]
pub struct Affected {
    /// Such as CVE-2024-3400
    #[arg(required = true, value_name = "CVE")]
    cves: Vec<String>,
    /// Exit with 1 if an asset has this status or a worse one
    #[arg(long, value_name = "STATUS")]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Affected,
    Unknown,
}

#[derive(Serialize)]
struct Row {
    cve: String,
    #[serde(flatten)]
    answer: AssetAnswer,
    hosts: Vec<String>,
    exploited: bool,
}

impl Affected {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        if self.fail_on.is_some() {
            output::become_gate();
        }
        if let Some(warning) = source_warning(&desk.sources()?) {
            output::message(format_args!("warning: {warning}"));
        }
        let (mut rows, mut unanswered, mut unrecognised) = (Vec::new(), 0, 0);
        for cve in &self.cves {
            let found = match desk.affected(cve) {
                Ok(found) => found,
                Err(error @ (desk::Error::NotFound(_) | desk::Error::Refused(_))) => {
                    output::message(format_args!("error: {error}"));
                    unanswered += 1;
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            unanswered += usize::from(!self.explain(&found));
            unrecognised = found.unrecognised;
            for answer in found.assets {
                let hosts = desk.hosts(answer.asset_id)?;
                rows.push(Row { cve: found.cve.clone(), answer, hosts, exploited: found.exploited });
            }
        }
        if unrecognised > 0 {
            let assets = counted(unrecognised as usize, "asset");
            output::message(format_args!(
                "warning: not recognised, and found only under their own spelling: {assets}"
            ));
        }
        printer.print_with(&rows, |Row { cve, answer, .. }| {
            let Finding { product, version, status, fixed, owner, evidence, note, .. } = &answer.finding;
            let note = note.iter().map(|note| format!(" ({note})"));
            let remarks: String = note.chain(answer.dissent.iter().map(|source| format!("; {source} disagrees"))).collect();
            json!({
                "cve": cve, "product": product, "version": version, "owner": owner, "status": status, "fixed": fixed,
                "evidence": defuse(&format!("{}: {}{remarks}", answer.source, evidence.replace('\n', " "))),
            })
        })?;
        let least = self.fail_on.map(|status| match status {
            FailOn::Affected => Status::Affected,
            FailOn::Unknown => Status::Unknown,
        });
        let fails = least.is_some_and(|least| rows.iter().any(|row| row.answer.finding.status >= least));
        Ok(output::exit_code(unanswered, fails))
    }

    /// Says what an empty answer means. Returns whether it counts as an answer.
    fn explain(&self, found: &desk::Affected) -> bool {
        let (cve, documents) = (&found.cve, counted(found.documents as usize, "stored document"));
        if found.retracted {
            output::message(format_args!("A record of {cve} has been rejected or withdrawn."));
        }
        if found.inventory == 0 {
            output::message("error: the inventory is empty; see `threatsift asset import`");
            return false;
        }
        if !found.names_product && !found.retracted {
            let level = if self.fail_on.is_some() { "error" } else { "warning" };
            output::message(format_args!(
                "{level}: no product was found in the {documents} on {cve}, so whether it affects you is not known"
            ));
            return self.fail_on.is_none();
        }
        if found.assets.is_empty() {
            output::message(format_args!("{cve} concerns no asset in the inventory, by {documents}."));
        }
        true
    }
}
