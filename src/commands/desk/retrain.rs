//! `retrain`.

use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::Result;
use desk::{Comparison, Desk, Method, ModelRecord};
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};

use crate::output::{self, Printer};

const BAR_STEPS: f32 = 1000.0;

#[derive(clap::Args)]
pub struct Retrain {
    /// Which model
    #[arg(default_value = "bert", value_name = "MODEL")]
    method: MethodName,
    /// Go back to the model before the one in use
    #[arg(long, group = "instead")]
    rollback: bool,
    /// Show every retrained model and its figures
    #[arg(long, group = "instead")]
    history: bool,
    /// Print the training set, in a form that `train` and `eval` read
    #[arg(long, group = "instead")]
    examples: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodName {
    /// The filter, by fine-tuning the built-in one
    #[value(alias = "filter")]
    Bert,
    /// The filter, as Doc2Vec with logistic regression
    Doc2vec,
    /// The URL model
    Url,
}

impl Retrain {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let method = match self.method {
            MethodName::Bert => Method::Bert,
            MethodName::Doc2vec => Method::Doc2Vec,
            MethodName::Url => Method::Url,
        };
        if self.rollback {
            let model = desk
                .roll_back(method.target(), None)?
                .map_or("The built-in model".into(), |id| format!("Model {id}"));
            output::message(format_args!("{model} is in use again."));
        } else if self.history {
            printer.print_with(&desk.models()?, for_people)?;
        } else if self.examples {
            printer.print(&example_rows(desk, method)?)?;
        } else {
            let bar = ProgressBar::new(BAR_STEPS as u64);
            let record = desk.retrain(method, |share| {
                bar.set_position((share * BAR_STEPS) as u64);
                ControlFlow::Continue(())
            });
            bar.finish_and_clear();
            let record = record?;
            output::message(record.outcome());
            printer.print_with(&[record], for_people)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn for_people(ModelRecord { id, status, trained, report, .. }: &ModelRecord) -> Value {
    let errors = |Comparison { examples, errors_before, errors_after }| {
        (examples > 0).then(|| format!("{errors_before} → {errors_after} of {examples}"))
    };
    json!({
        "id": id, "model": report.method, "standing": status, "trained": desk::day(*trained),
        "errors_on_marks": errors(report.marks), "on_labelled": errors(report.labelled),
        "against_built_in": errors(report.built_in),
    })
}

fn example_rows(desk: &Desk, method: Method) -> Result<Vec<Map<String, Value>>> {
    let (column, labels) = match method {
        Method::Url => ("url", ["legit", "phishing"]),
        Method::Bert | Method::Doc2Vec => ("text", ["other", "security"]),
    };
    let row = |example: desk::Example| {
        let fields = [
            ("label", json!(labels[usize::from(example.is_positive())])),
            (column, json!(example.input)),
            ("origin", json!(example.origin)),
            ("held_out", json!(example.held_out)),
        ];
        fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    };
    Ok(desk.training_examples(method)?.into_iter().map(row).collect())
}
