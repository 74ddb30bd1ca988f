//! `eval`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use learn::report::Trial;
use learn::{Callbacks, Kind, Stages};
use serde::{Deserialize, Serialize};
use tables::{Format, Writer};

use crate::Measured;
use crate::models::{self, AnyModel, Scoring};

/// Measure a model on labelled rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Eval {
    /// The model to measure. By default, the built-in one.
    pub model: Option<PathBuf>,
    /// A table with the columns `url` or `text`, and `label` or `spans`.
    pub data: PathBuf,
    /// The model's task to measure. By default, the one with the file's labels.
    pub task: Option<String>,
    /// Another model to measure on the same rows; may be repeated.
    pub compare: Vec<PathBuf>,
    /// Also write an HTML page of curves, confusion and the worst errors.
    pub report: Option<PathBuf>,
    /// The score from which a row is positive. By default, the model's calibrated one, or else the likelier class wins.
    pub threshold: Option<f32>,
    /// Also write every row whose label is likely to be wrong, as CSV or, by its ending, JSON Lines.
    pub label_errors: Option<PathBuf>,
    /// The column to read, in a file that has both. By default, the model's.
    pub column: Option<Kind>,
    /// Which parts of the model answer.
    pub stages: Stages,
    /// The arithmetic.
    pub precision: Scoring,
}

impl Eval {
    /// The figures of the model and of those to compare it with.
    pub fn run(self, callbacks: &mut dyn Callbacks) -> Result<Vec<Measured>> {
        ensure!(
            self.threshold.is_none_or(|score| (0.0..=1.0).contains(&score)),
            "--threshold must be from 0 to 1"
        );
        let skip = &mut |row| callbacks.skipped(row);
        let open =
            |name: &PathBuf| Ok((name.display().to_string(), AnyModel::open(name, self.precision.into())?));
        let mut all: Vec<(String, AnyModel)> =
            self.model.iter().chain(&self.compare).map(open).collect::<Result<_>>()?;
        let mut rows =
            models::read_rows(&self.data, self.column.or(all.first().map(|(_, model)| model.kind())), skip)?;
        if self.model.is_none() {
            all.insert(
                0,
                (
                    "built-in".into(),
                    AnyModel::Neural(models::built_in(rows.kind, self.precision.into())?.into()),
                ),
            );
        }
        rows.name = self.task.clone().unwrap_or(rows.name);
        let mut measured = Vec::new();
        for (name, mut model) in all {
            if let AnyModel::Neural(neural) = model {
                let tasks: Vec<&str> = neural.tasks().iter().map(|task| task.name.as_str()).collect();
                let has_task = self.task.is_none() || neural.task(&rows.name).is_some();
                ensure!(has_task, "{name} has no task `{}`, only: {}", rows.name, tasks.join(", "));
                model = AnyModel::Neural(neural.with_stages(self.stages).into());
            }
            measured.push(Measured::new(&name, &model, rows.clone(), self.threshold, callbacks)?);
        }
        for path in [&self.label_errors, &self.report].into_iter().flatten() {
            let is_data = fs::canonicalize(path)
                .is_ok_and(|path| fs::canonicalize(&self.data).is_ok_and(|data| data == path));
            ensure!(!is_data, "{} is the file of rows, and would be lost; name another", path.display());
        }
        if let Some(path) = &self.label_errors {
            let trial = measured[0].trial.as_ref().context("--label-errors is for classifiers, not spans")?;
            let count = write_label_errors(trial, path)
                .with_context(|| format!("{} cannot be written", path.display()))?;
            callbacks.note(&format!("wrote {count} likely label errors to {}", path.display()));
        }
        if let Some(path) = &self.report {
            let trials: Option<Vec<_>> = measured.iter_mut().map(|measured| measured.trial.take()).collect();
            let title = self.data.file_name().unwrap_or_default().to_string_lossy();
            let page = learn::report::page(&title, &trials.context("--report draws classifiers, not spans")?);
            fs::write(path, page).with_context(|| format!("{} cannot be written", path.display()))?;
        }
        Ok(measured)
    }
}

fn write_label_errors(trial: &Trial, path: &Path) -> io::Result<usize> {
    let mut mistakes = trial.mistakes();
    mistakes.retain(|mistake| mistake.doubts_label);
    let is_json = path.extension().is_some_and(|ending| ending == "jsonl" || ending == "json");
    let format = if is_json { Format::JsonLines } else { Format::Csv };
    Writer::new(fs::File::create(path)?, format).write(&mistakes)?;
    Ok(mistakes.len())
}
