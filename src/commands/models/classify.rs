//! `classify`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use jobs::Classified;
use learn::{Kind, Stages};
use serde_json::{Value, json};

use crate::choices;
use crate::global::Global;
use crate::input;
use crate::output::Printer;
use jobs::models::{self, Scoring};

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
    #[arg(long, default_value = "int8", value_parser = choices::scoring())]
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
pub struct Classify {
    #[command(flatten)]
    inputs: Inputs,
    /// Which parts of the model answer
    #[arg(long, default_value = "all", value_parser = choices::stages())]
    stages: Stages,
}

fn for_people(result: &Classified) -> Value {
    let answers = result.answers.iter().map(|answer| match &answer.labels {
        Some(labels) => (answer.task, json!(labels)),
        None => (answer.task, json!(format!("{} {:.3}", answer.label, answer.probability))),
    });
    let spans =
        result.spans.iter().map(|spans| ("spans", spans.iter().map(|span| span["text"].clone()).collect()));
    answers.chain(spans).chain([("input", json!(result.input))]).collect()
}

impl Classify {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let name = global.model.as_deref().context("name a model with --model: a folder, `url` or `text`")?;
        let model = models::open_classifier(name, self.inputs.precision.into())?.with_stages(self.stages);
        let mut printer = Printer::new(global.format);
        self.inputs.for_each_batch(model.kind(), |inputs| {
            Ok(printer.print_with(&jobs::classify(&model, &inputs), for_people)?)
        })
    }
}
