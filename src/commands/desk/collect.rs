//! `collect`.

use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::Result;
use desk::{Collected, Desk, Progress, Selection, source_warning};
use indicatif::{ProgressBar, ProgressStyle};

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
        let bar = ProgressBar::new_spinner();
        let collected = desk.collect(selection, |progress| {
            match progress {
                Progress::Waiting => output::message("Waiting for another collection to end."),
                Progress::Problem(problem) => {
                    bar.suspend(|| output::message(format_args!("warning: {problem}")))
                }
                Progress::Stored(total, position) => draw(&bar, total, position),
                Progress::Finishing => {
                    bar.set_style(ProgressStyle::default_spinner());
                    bar.set_message("Updating the stories and the plan");
                }
            }
            ControlFlow::Continue(())
        });
        bar.finish_and_clear();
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

/// Most sources do not know how much is left, and get a spinner in place of a bar.
fn draw(bar: &ProgressBar, total: &Collected, position: Option<&sources::Progress>) {
    let count = format!("{}: {} new", tables::printable(&total.source), total.new);
    let Some(sources::Progress { step, done, total }) = position else {
        bar.set_style(ProgressStyle::default_spinner());
        return bar.set_message(count);
    };
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").expect("the template is fixed"));
    bar.set_length(*total);
    bar.set_position(*done);
    bar.set_message(format!("{count}, at {}", tables::printable(step)));
}
