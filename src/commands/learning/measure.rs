//! A model's figures on labelled rows, and how they are printed.

use std::io::Write;

use anyhow::{Context, Result, bail};
use learn::metrics::{Report, SpanReport};
use learn::report::Trial;
use learn::{Dataset, Kind, Model, Truth};
use serde::Serialize;
use serde_json::{Value, json};

use super::models::AnyModel;
use crate::global::Global;
use crate::output::{self, Printer};

#[derive(Serialize)]
pub struct Measured {
    #[serde(skip_serializing_if = "String::is_empty")]
    model: String,
    task: String,
    #[serde(flatten)]
    figures: Figures,
    #[serde(skip)]
    pub trial: Option<Trial>,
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
        model: &AnyModel,
        mut rows: Dataset,
        skip: &mut dyn FnMut(learn::Error),
    ) -> Result<Self> {
        let in_file = rows.labels().map(|labels| labels.classes.clone()).unwrap_or_default();
        let (probabilities, history) = match model {
            AnyModel::Doc2Vec(filter) => {
                rows.conform(&filter.classes().map(str::to_owned), skip)?;
                (
                    filter
                        .judge(&rows.inputs)
                        .iter()
                        .map(|judged| vec![1.0 - judged.security, judged.security])
                        .collect(),
                    Vec::new(),
                )
            }
            AnyModel::Neural(model) => {
                let Some(task) = rows.task_in(model)? else { return Self::of_spans(name, model, rows) };
                rows.conform(&model.tasks()[task].classes, skip)?;
                rows.name.clone_from(&model.tasks()[task].name);
                let predictions = model.predict_task(task, &rows.inputs);
                (
                    predictions.iter().map(|prediction| prediction.probabilities(task).to_vec()).collect(),
                    model.history().to_vec(),
                )
            }
        };
        let labels = rows.labels().context("a Doc2Vec model finds no spans")?;
        let (classes, labels) = (labels.classes.clone(), labels.hard());
        let is_named =
            |label: &String| classes.iter().any(|class| class.to_lowercase() == label.to_lowercase());
        if classes.len() == 2 && !in_file.iter().any(is_named) {
            output::message(format_args!(
                "the labels {} are read as the model's {}",
                in_file.join(", "),
                classes.join(" and ")
            ));
        }
        let inputs = if rows.kind == Kind::Url {
            rows.inputs.iter().map(|url| links::defang(url)).collect()
        } else {
            rows.inputs
        };
        let trial = Trial {
            name: name.to_owned(),
            task: rows.name.clone(),
            classes,
            inputs,
            labels,
            probabilities,
            history,
        };
        Ok(Self {
            model: name.to_owned(),
            task: rows.name,
            figures: Figures::Classes(trial.report()),
            trial: Some(trial),
        })
    }

    fn of_spans(name: &str, model: &Model, rows: Dataset) -> Result<Self> {
        let Truth::Spans(actual) = &rows.truth else { bail!("the file has no spans") };
        let found: Vec<_> =
            model.predict(&rows.inputs).into_iter().map(|prediction| prediction.spans).collect();
        let report = SpanReport::new(model.span_labels(), &rows.inputs, actual, &found);
        Ok(Self {
            model: name.to_owned(),
            task: "spans".into(),
            figures: Figures::Spans(report),
            trial: None,
        })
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
        writeln!(std::io::stdout())?;
        Printer::new(global.format).print(&classes.iter().zip(confusion).map(row).collect::<Vec<_>>())?;
    }
    Ok(())
}
