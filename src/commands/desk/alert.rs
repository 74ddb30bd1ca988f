//! `alert`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use desk::{Desk, DestinationStatus};

use super::exit_code;
use crate::output::{self, Printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each destination, and how many stories wait for it
    List,
    /// Send what is waiting, as `collect` does
    Send,
    /// Send each destination a test message
    Test,
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let destinations = match self {
            Self::List => desk.destinations()?,
            Self::Send => desk.send_alerts()?,
            Self::Test => desk.test_alerts()?,
        };
        if destinations.is_empty() {
            bail!(
                "there is no webhook: add an [[alert]] block to {}",
                desk.home().join("settings.toml").display()
            );
        }
        printer.print(&destinations)?;
        Ok(exit_code(!matches!(self, Self::List) && report_failures(&destinations)))
    }
}

/// Returns whether there was any.
pub fn report_failures(destinations: &[DestinationStatus]) -> bool {
    let failures = destinations.iter().filter_map(|it| Some((&it.name, it.problem.as_ref()?, it.waiting)));
    let report = |(name, problem, waiting)| {
        output::message(format_args!("error: alerts to {name}: {problem}; {waiting} wait in the outbox"));
    };
    failures.map(report).count() > 0
}
