//! `eval`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use learn::{Kind, Stages, Watcher};

use crate::Measured;
use crate::models::{self, AnyModel, Scoring};

/// Measure a model on labelled rows
#[derive(clap::Args)]
pub struct Eval {
    /// A table with the columns `url` or `text`, and `label` or `spans`
    #[arg(long, value_name = "FILE")]
    data: PathBuf,
    /// The model's task to measure [default: the one with the file's labels]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Another model to measure on the same rows; may be repeated
    #[arg(long, value_name = "DIR")]
    compare: Vec<PathBuf>,
    /// Also write an HTML page of curves, confusion and the worst errors
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The column to read, in a file that has both [default: the model's]
    #[arg(long)]
    column: Option<Kind>,
    /// Which parts of the model answer
    #[arg(long, default_value = "all")]
    stages: Stages,
    /// The arithmetic
    #[arg(long, default_value = "int8")]
    precision: Scoring,
}

impl Eval {
    /// The figures of `model`, or of the built-in one, and of those to compare it with.
    pub fn run(self, model: Option<&PathBuf>, watcher: &mut dyn Watcher) -> Result<Vec<Measured>> {
        let skip = &mut |row| watcher.skipped(row);
        let open =
            |name: &PathBuf| Ok((name.display().to_string(), AnyModel::open(name, self.precision.into())?));
        let mut all: Vec<(String, AnyModel)> =
            model.into_iter().chain(&self.compare).map(open).collect::<Result<_>>()?;
        let mut rows =
            models::read_rows(&self.data, self.column.or(all.first().map(|(_, model)| model.kind())), skip)?;
        if model.is_none() {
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
            measured.push(Measured::new(&name, &model, rows.clone(), watcher)?);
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
