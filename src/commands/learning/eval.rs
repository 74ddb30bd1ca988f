//! `eval`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use learn::metrics::{Report, SpanReport};
use learn::{Dataset, Kind, Model, Stages, Truth};
use serde::Serialize;
use serde_json::{Value, json};

use super::models::{self, Scoring};
use super::report_bad_row;
use crate::global::Global;
use crate::output::{self, Printer};

/// Measure a model on labelled rows
#[derive(clap::Args)]
#[command(after_help = "Examples:
  threatsift eval --data labelled-links.csv
  threatsift eval --model new --compare old --data test.csv --report report.html")]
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

/// One model's figures on one file.
#[derive(Serialize)]
pub struct Measured {
    #[serde(skip_serializing_if = "String::is_empty")]
    model: String,
    task: String,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Figures {
    Classes(Report),
    Spans(SpanReport),
}

impl Measured {
    pub fn new(
        name: &str,
        model: &Model,
        mut rows: Dataset,
        skip: &mut dyn FnMut(learn::Error),
    ) -> Result<Self> {
        let task = rows.task_in(model)?;
        if let Some(task) = task {
            rows.conform(&model.tasks()[task].classes, skip)?;
            rows.name.clone_from(&model.tasks()[task].name);
        }
        let figures = match &rows.truth {
            Truth::Spans(actual) => {
                let found: Vec<_> =
                    model.predict(&rows.inputs).into_iter().map(|prediction| prediction.spans).collect();
                Figures::Spans(SpanReport::new(model.span_labels(), &rows.inputs, actual, &found))
            }
            Truth::Classes(labels) => {
                let task = task.context("the model has no classifier")?;
                let predictions = model.predict_task(task, &rows.inputs);
                let probabilities: Vec<&[f32]> =
                    predictions.iter().map(|prediction| prediction.probabilities(task)).collect();
                Figures::Classes(Report::new(&labels.classes, &labels.hard(), &probabilities))
            }
        };
        Ok(Self { model: name.to_owned(), task: rows.name, figures })
    }

    fn for_people(&self) -> Value {
        let percent = |share: f64| format!("{:.2}%", 100.0 * share);
        let (rows, report, agreement) = match &self.figures {
            Figures::Classes(report) => (report.rows, Some(report), report.agreement),
            Figures::Spans(report) => (report.rows, None, report.agreement),
        };
        let detection = |rate: &str| report.and_then(|report| report.tpr_at_fpr[rate]).map(percent);
        json!({
            "task": format!("{} {}", self.model, self.task).trim(),
            "rows": rows,
            "accuracy": report.map(|report| percent(report.accuracy)),
            "precision": percent(agreement.precision),
            "recall": percent(agreement.recall),
            "F1": percent(agreement.f1),
            "AUC": report.and_then(|report| report.auc).map(|auc| format!("{auc:.4}")),
            "TPR at 1%": detection("0.01"),
            "0.1%": detection("0.001"),
            "0.01% FPR": detection("0.0001"),
        })
    }
}

/// On a terminal, each confusion matrix follows the figures.
pub fn print(all: &[Measured], global: &Global) -> Result<()> {
    let mut printer = Printer::new(global.format);
    printer.print_with(all, Measured::for_people)?;
    for measured in all.iter().filter(|_| printer.is_table()) {
        let Figures::Classes(Report { classes, confusion, .. }) = &measured.figures else { continue };
        let row = |(class, counts): (&String, &Vec<usize>)| {
            let cells = classes
                .iter()
                .zip(counts)
                .map(|(predicted, count)| (format!("as {predicted}"), json!(count)));
            [("label".to_owned(), json!(class))].into_iter().chain(cells).collect::<Value>()
        };
        output::message("\n");
        Printer::new(global.format).print(&classes.iter().zip(confusion).map(row).collect::<Vec<_>>())?;
    }
    Ok(())
}

impl Eval {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut skipped = 0;
        let skip = &mut |error| {
            skipped += 1;
            report_bad_row(error);
        };
        let open = |name: &PathBuf| {
            anyhow::Ok((name.display().to_string(), models::open(name, self.precision.into())?))
        };
        let mut all: Vec<(String, Model)> =
            global.model.iter().chain(&self.compare).map(open).collect::<Result<_>>()?;
        let mut rows =
            Dataset::read(&self.data, self.column.or(all.first().map(|(_, model)| model.kind())), skip)?;
        if global.model.is_none() {
            all.insert(0, ("built-in".into(), models::built_in(rows.kind, self.precision.into())?));
        }
        let mut measured = Vec::new();
        for (name, model) in all {
            if let Some(task) = &self.task {
                let names: Vec<&str> = model.tasks().iter().map(|task| task.name.as_str()).collect();
                model
                    .task(task)
                    .with_context(|| format!("{name} has no task `{task}`, only: {}", names.join(", ")))?;
                rows.name.clone_from(task);
            }
            measured.push(Measured::new(&name, &model.with_stages(self.stages), rows.clone(), skip)?);
        }
        print(&measured, global)?;
        Ok(if skipped == 0 { ExitCode::SUCCESS } else { ExitCode::from(2) })
    }
}
