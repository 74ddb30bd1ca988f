//! `collect`.

use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Progress, Selection, source_warning};
use indicatif::ProgressBar;

use super::{alert, exit_code};
use crate::output::{self, Printer};

#[derive(clap::Args)]
pub struct Collect {
    /// Only these sources [default: all that are not paused]
    #[arg(value_name = "SOURCE")]
    names: Vec<String>,
    /// Only those whose interval has passed, as `serve` does
    #[arg(long, conflicts_with = "names")]
    due: bool,
}

impl Collect {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let selection = match &self.names[..] {
            [] if self.due => Selection::Due,
            [] => Selection::All,
            names => Selection::Named(names),
        };
        let spinner = ProgressBar::new_spinner();
        let collected = desk.collect(selection, |progress| {
            match progress {
                Progress::Waiting => output::message("Waiting for another collection to end."),
                Progress::Problem(problem) => {
                    spinner.suspend(|| output::message(format_args!("warning: {problem}")))
                }
                Progress::Stored(total) => {
                    spinner.set_message(format!("{}: {} new", tables::printable(&total.source), total.new));
                }
            }
            ControlFlow::Continue(())
        });
        spinner.finish_and_clear();
        let collected = collected?;
        let alerts_failed = alert::report_failures(&desk.send_alerts()?);
        let mut any_failed = false;
        for (source, error) in collected.iter().filter_map(|it| Some((&it.source, it.error.as_ref()?))) {
            output::message(format_args!("error: {source}: {error}"));
            any_failed = true;
        }
        if collected.is_empty() {
            source_warning(&desk.sources()?).into_iter().for_each(output::message);
        }
        printer.print(&collected)?;
        Ok(exit_code(any_failed || alerts_failed))
    }
}
