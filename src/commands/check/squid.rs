//! `threatsift squid`

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use links::squid::{self, Flagged};
use links::{Verdict, defang};

use super::options::{JudgeOptions, alarm};
use crate::global::Global;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Make the ACL match for this verdict or worse [default: only log; alone: phishing]
    #[arg(long, value_name = "VERDICT", value_parser = alarm(), num_args = 0..=1, default_missing_value = "phishing")]
    block: Option<Verdict>,

    #[command(flatten)]
    judge: JudgeOptions,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        squid::serve(&self.judge.open(global)?, self.block, io::stdin(), io::stdout(), log)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Squid copies standard error to its cache.log.
fn log(Flagged { judgement, client, is_blocked }: Flagged) {
    output::message(format_args!(
        "{:.0} threatsift: {} {} {} {} ({})",
        jiff::Timestamp::now(),
        if is_blocked { "blocked" } else { "let through" },
        judgement.verdict,
        client.unwrap_or("-"),
        defang(judgement.url.as_deref().unwrap_or_default()),
        judgement.reasons.join("; "),
    ));
}
