//! `calibrate`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use learn::thresholds::{FalseAlarms, Negatives, negatives_needed};
use learn::{Callbacks, Destination, Model, OperatingPoint, Precision, Sample, Storage};
use serde::{Deserialize, Serialize};

use crate::models;

/// A link is `suspicious` from the score that this many times as many negatives reach.
const WARNING_FACTOR: f64 = 10.0;
/// More rows than these would hardly move a threshold.
const MOST_ROWS: usize = 2_000_000;

/// Set a model's threshold on your own traffic.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Calibrate {
    /// A model's folder, or the built-in `url` or `text`.
    pub model: PathBuf,
    /// Ordinary traffic: a list or table of URLs or texts. With a column `label`, only its negative rows count.
    pub data: PathBuf,
    /// The share of ordinary inputs that may raise an alarm.
    pub false_alarms: f64,
    /// The model's task. By default, its first with two classes.
    pub task: Option<String>,
    /// The folder for the calibrated model. By default, the model's own.
    pub out: Option<PathBuf>,
}

impl Default for Calibrate {
    fn default() -> Self {
        Self { model: PathBuf::new(), data: PathBuf::new(), false_alarms: 0.001, task: None, out: None }
    }
}

/// The threshold that was stored, and what it does to the rows that chose it.
#[derive(Serialize)]
pub struct Calibrated {
    /// The task's name.
    pub task: String,
    /// The rate that was asked for, and the thresholds that keep it.
    #[serde(flatten)]
    pub point: OperatingPoint,
    /// The rows that should raise no alarm.
    pub negatives: usize,
    /// The share of them that do.
    #[serde(flatten)]
    pub false_alarms: FalseAlarms,
    /// The rows that were labelled positive.
    pub positives: usize,
    /// The share of those that reach the threshold, if there are any.
    pub detection: Option<f64>,
}

impl Calibrate {
    /// Stores the threshold.
    pub fn run(&self, callbacks: &mut dyn Callbacks) -> Result<Calibrated> {
        let rate = self.false_alarms;
        ensure!(
            rate > 0.0 && rate <= 0.5,
            "--false-alarms is a share above 0 and up to 0.5, such as 0.001 for 0.1%"
        );
        let is_own_folder = self.model.join("threatsift.json").exists();
        let mut model = models::open_classifier(&self.model, Precision::Int8)?;
        ensure!(
            is_own_folder || self.out.is_some(),
            "{} cannot be changed; name a folder for the calibrated copy with --out",
            self.model.display()
        );
        let destination = self.out.as_ref().map(Destination::new).transpose()?;
        let task = self.task_in(&model)?;
        let [negatives, positives] = scores(&model, task, &self.data, callbacks)?;
        let negatives = Negatives::new(negatives);

        let threshold = negatives.threshold(rate).with_context(|| {
            let (file, count, needed) = (self.data.display(), negatives.count(), negatives_needed(rate));
            format!("{file} has {count} distinct ordinary rows, but a rate of {rate} takes {needed}; give more, or a higher --false-alarms")
        })?;
        ensure!(
            threshold <= 1.0,
            "too many rows of {} get the highest score for any threshold to keep that rate; if they are true alarms, label them so",
            self.data.display()
        );
        let warning_threshold = negatives.threshold((WARNING_FACTOR * rate).min(0.5)).unwrap_or(threshold);
        let point = OperatingPoint { false_alarms: rate, threshold, warning_threshold };
        model.set_operating_point(task, point);
        match &destination {
            Some(destination) => model.save(destination, Storage::Full)?,
            None => model.save_settings(&self.model)?,
        }
        callbacks.note(&format!("wrote {}", self.out.as_ref().unwrap_or(&self.model).display()));
        let detected = positives.iter().filter(|&&score| score >= threshold).count();
        Ok(Calibrated {
            task: model.tasks()[task].name.clone(),
            point,
            negatives: negatives.count(),
            false_alarms: negatives.false_alarms(threshold),
            positives: positives.len(),
            detection: (!positives.is_empty()).then(|| detected as f64 / positives.len() as f64),
        })
    }

    fn task_in(&self, model: &Model) -> Result<usize> {
        let is_wanted = |task: &learn::Task| {
            task.positive().is_some()
                && self.task.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&task.name))
        };
        match (model.tasks().iter().position(is_wanted), &self.task) {
            (Some(task), _) => Ok(task),
            (None, Some(name)) => bail!("{} has no task `{name}` with two classes", self.model.display()),
            (None, None) => {
                bail!("{} has no task with two classes, so it has no false alarms", self.model.display())
            }
        }
    }
}

/// The scores of a file's negative rows, and of its positive ones. Rows with no label are all negative.
fn scores(model: &Model, task: usize, file: &Path, callbacks: &mut dyn Callbacks) -> Result<[Vec<f32>; 2]> {
    let skip = &mut |row| callbacks.skipped(row);
    let (inputs, classes) = if learn::has_labels(file) {
        let mut rows = models::read_rows(file, Some(model.kind()), skip)?;
        rows.conform(&model.tasks()[task].classes, false, skip)?;
        let classes = rows.labels().map(learn::Labels::hard).unwrap_or_default();
        (rows.inputs, classes)
    } else {
        let mut sample = Sample::of_size(MOST_ROWS, 0);
        sample.read(&[file.to_owned()], Some(model.kind()), skip)?;
        (links::as_judged(model.kind(), &sample.inputs).into_owned(), vec![0; sample.inputs.len()])
    };
    // A log repeats itself, and a repeated row is no further evidence.
    let mut seen = HashSet::new();
    let rows = inputs.iter().zip(classes).filter(|(input, _)| seen.insert(*input));
    let (inputs, classes): (Vec<&String>, Vec<usize>) = rows.unzip();
    let mut scores = [Vec::new(), Vec::new()];
    let predictions = inputs.chunks(1 << 16).flat_map(|batch| model.predict_task(task, batch));
    for (prediction, class) in predictions.zip(classes) {
        scores[class].push(prediction.probabilities(task)[1]);
    }
    Ok(scores)
}
