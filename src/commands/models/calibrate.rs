//! `calibrate`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jobs::Calibrated;
use serde_json::{Value, json};

use super::progress::Reporter;
use crate::global::Global;
use crate::output::Printer;

/// Set a model's threshold on your own traffic, for a chosen false-alarm rate
#[derive(clap::Args)]
pub struct Calibrate {
    /// Ordinary traffic: a list or table of URLs or texts. With a column `label`, only its negative rows count
    #[arg(long, value_name = "FILE")]
    data: PathBuf,
    /// The share of ordinary inputs that may raise an alarm
    #[arg(long, value_name = "SHARE", default_value_t = jobs::Calibrate::default().false_alarms)]
    false_alarms: f64,
    /// The model's task [default: its first with two classes]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// The folder for the calibrated model, which a built-in one needs [default: the model's own]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Calibrate {
    pub fn run(self, global: &Global) -> Result<()> {
        let Self { data, false_alarms, task, out } = self;
        let model = global.model.clone().context("name a model with --model: a folder, `url` or `text`")?;
        let result = jobs::Calibrate { model, data, false_alarms, task, out }.run(&mut Reporter::default())?;
        Ok(Printer::new(global.format).print_with(&[result], for_people)?)
    }
}

fn for_people(result: &Calibrated) -> Value {
    let percent = |share: f64| format!("{:.3}%", 100.0 * share);
    let [low, high] = result.false_alarms.interval.map(percent);
    json!({
        "task": result.task,
        "threshold": result.point.threshold,
        "ordinary rows": result.negatives,
        "false alarms": format!("{} ({low} to {high})", percent(result.false_alarms.measured)),
        "detection": result.detection.map(percent),
    })
}
