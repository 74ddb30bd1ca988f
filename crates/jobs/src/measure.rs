//! A model's figures on labelled rows.

use anyhow::{Context, Result, bail, ensure};
use learn::metrics::{Report, SpanReport};
use learn::report::Trial;
use learn::{Callbacks, Dataset, Kind, Model, Prediction, Truth};
use rayon::prelude::*;
use scan::Relevance;
use serde::Serialize;

use crate::models::AnyModel;

/// How well a model does one task.
#[derive(Serialize)]
pub struct Measured {
    /// Empty for the model that was just trained.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub model: String,
    /// The task's name.
    pub task: String,
    /// The figures.
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(skip)]
    pub(crate) trial: Option<Trial>,
}

/// The figures of one kind of task.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Figures {
    /// Of a classifier.
    Classes(Report),
    /// Of a span tagger.
    Spans(SpanReport),
}

/// A text that a filter cannot judge scores one half, and is kept.
fn undecided(kept: usize) -> Vec<f32> {
    (0..2).map(|class| if class == kept { 0.5_f32.next_up() } else { 0.5 }).collect()
}

impl Measured {
    pub(crate) fn new(
        name: &str,
        model: &AnyModel,
        mut rows: Dataset,
        mut threshold: Option<f32>,
        callbacks: &mut dyn Callbacks,
    ) -> Result<Self> {
        let skip = &mut |row| callbacks.skipped(row);
        let in_file = rows.labels().map(|labels| labels.classes.clone()).unwrap_or_default();
        let (probabilities, history) = match model {
            AnyModel::Doc2Vec(filter) => {
                rows.conform(&filter.classes().map(str::to_owned), false, skip)?;
                let shares = |judged: Relevance| match judged.is_undecided() {
                    true => undecided(1),
                    false => vec![1.0 - judged.security, judged.security],
                };
                (filter.judge(&rows.inputs).into_iter().map(shares).collect(), Vec::new())
            }
            AnyModel::Neural(model) => {
                let Some(task) = rows.task_in(model)? else { return Self::of_spans(name, model, rows) };
                let question = &model.tasks()[task];
                rows.conform(&question.classes, question.is_multi_label, skip)?;
                rows.name.clone_from(&question.name);
                threshold = threshold.or(question.threshold());
                let classes = &question.classes;
                let is_filter = rows.kind == Kind::Text && question.positive().is_some();
                let kept =
                    classes.iter().position(|class| is_filter && class.eq_ignore_ascii_case(scan::SECURITY));
                let shares = |(prediction, text): (Prediction, &String)| match kept {
                    Some(kept) if scan::why_undecided(model, text).is_some() => undecided(kept),
                    _ => prediction.probabilities(task).to_vec(),
                };
                let predictions = model.predict_task(task, &rows.inputs).into_par_iter().zip(&rows.inputs);
                (predictions.map(shares).collect(), model.history().to_vec())
            }
        };
        let labels = rows.labels().context("a Doc2Vec model finds no spans")?.clone();
        let (classes, lines) = (&labels.classes, rows.lines().to_vec());
        ensure!(
            threshold.is_none() || classes.len() == 2 || labels.is_multi_label,
            "--threshold is for a task with two classes, or with several labels a row"
        );
        let is_named =
            |label: &String| classes.iter().any(|class| class.to_lowercase() == label.to_lowercase());
        if classes.len() == 2 && !in_file.iter().any(is_named) {
            callbacks.note(&format!(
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
            inputs,
            lines,
            labels,
            probabilities,
            threshold,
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
}
