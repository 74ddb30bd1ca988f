//! `classify`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use learn::metrics::likeliest;
use learn::{Kind, Model, Prediction, Stages};
use serde::Serialize;
use serde_json::{Value, json};

use super::models::{self, Scoring};
use crate::global::Global;
use crate::input;
use crate::output::Printer;

/// The inputs of a command that runs any model.
#[derive(clap::Args)]
pub struct Inputs {
    /// URLs or texts
    #[arg(value_name = "INPUT")]
    arguments: Vec<String>,
    /// A list or table to read, or - for standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The arithmetic
    #[arg(long, default_value = "int8")]
    pub precision: Scoring,
}

impl Inputs {
    pub fn for_each_batch(
        self,
        kind: Kind,
        handle: impl FnMut(Vec<String>) -> Result<()>,
    ) -> Result<ExitCode> {
        let column = if kind == Kind::Url { input::URL } else { input::TEXT };
        input::for_each_batch(self.arguments, self.input.as_deref(), column, handle)
    }
}

/// Give any model's own answers, whatever its tasks and classes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  threatsift classify --model tickets-model \"The printer is on fire\"")]
pub struct Classify {
    #[command(flatten)]
    inputs: Inputs,
    /// Which parts of the model answer
    #[arg(long, default_value = "all")]
    stages: Stages,
}

#[derive(Serialize)]
struct Classified<'a> {
    input: &'a str,
    answers: Vec<Answer<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spans: Option<Vec<Value>>,
}

#[derive(Serialize)]
struct Answer<'a> {
    task: &'a str,
    label: &'a str,
    probability: f32,
    classes: &'a [String],
    probabilities: &'a [f32],
    logits: &'a [f32],
}

impl<'a> Classified<'a> {
    fn new(model: &'a Model, input: &'a str, prediction: &'a Prediction) -> Self {
        let answers = model.tasks().iter().enumerate().map(|(index, task)| {
            let (probabilities, logits) = (prediction.probabilities(index), prediction.logits(index));
            let best = likeliest(probabilities);
            let (label, probability) = (&task.classes[best], probabilities[best]);
            Answer { task: &task.name, label, probability, classes: &task.classes, probabilities, logits }
        });
        let (mut byte, mut code_point) = (0, 0);
        let mut count_to = |place: usize| {
            code_point += input[byte..place.max(byte)].chars().count();
            byte = place.max(byte);
            code_point
        };
        let spans = prediction.spans.iter().map(|learn::Span { label, range }| {
            json!({"type": label, "start": count_to(range.start), "end": count_to(range.end), "text": input[range.clone()]})
        });
        Self {
            input,
            answers: answers.collect(),
            spans: (!model.span_labels().is_empty()).then(|| spans.collect()),
        }
    }

    fn for_people(&self) -> Value {
        let answers = self
            .answers
            .iter()
            .map(|answer| (answer.task, json!(format!("{} {:.3}", answer.label, answer.probability))));
        let spans =
            self.spans.iter().map(|spans| ("spans", spans.iter().map(|span| span["text"].clone()).collect()));
        answers.chain(spans).chain([("input", json!(self.input))]).collect()
    }
}

impl Classify {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let name = global.model.as_deref().context("name a model with --model: a folder, `url` or `text`")?;
        let model = models::open(name, self.inputs.precision.into())?.with_stages(self.stages);
        let is_trained = !model.tasks().is_empty() || !model.span_labels().is_empty();
        ensure!(is_trained, "{} is a bare encoder; fine-tune it with `train --base`", name.display());
        let mut printer = Printer::new(global.format);
        self.inputs.for_each_batch(model.kind(), |inputs| {
            let predictions = model.predict(&links::as_judged(model.kind(), &inputs));
            let results = inputs
                .iter()
                .zip(&predictions)
                .map(|(input, prediction)| Classified::new(&model, input, prediction));
            Ok(printer.print_with(&results.collect::<Vec<_>>(), Classified::for_people)?)
        })
    }
}
