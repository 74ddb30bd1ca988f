//! Any model's own answers, whatever its tasks and classes.

use learn::metrics::likeliest;
use learn::{Model, Prediction};
use serde::Serialize;
use serde_json::{Value, json};

/// The result for one input.
#[derive(Serialize)]
pub struct Classified<'a> {
    /// As it was given.
    pub input: &'a str,
    /// One for each task.
    pub answers: Vec<TaskResult<'a>>,
    /// If the model finds them: `type`, `text`, and `start` and `end` in code points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spans: Option<Vec<Value>>,
}

/// The answer to one task.
#[derive(Serialize)]
pub struct TaskResult<'a> {
    /// The task's name.
    pub task: &'a str,
    /// The likeliest class or, of two, the one that a calibrated threshold decides.
    pub label: &'a str,
    /// That class's.
    pub probability: f32,
    /// Where an input may have any number of the classes, those that it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<&'a str>>,
    classes: &'a [String],
    probabilities: Vec<f32>,
    logits: Vec<f32>,
}

/// One result for each input, in order.
pub fn classify<'a>(model: &'a Model, inputs: &'a [String]) -> Vec<Classified<'a>> {
    let predictions = model.predict(&links::as_judged(model.kind(), inputs));
    inputs
        .iter()
        .zip(&predictions)
        .map(|(input, prediction)| Classified::new(model, input, prediction))
        .collect()
}

impl<'a> Classified<'a> {
    fn new(model: &'a Model, input: &'a str, prediction: &Prediction) -> Self {
        let answers = model.tasks().iter().enumerate().map(|(index, task)| {
            let (probabilities, logits) =
                (prediction.probabilities(index).to_vec(), prediction.logits(index).to_vec());
            let decided = task.decide(&probabilities);
            let best = if task.is_multi_label { likeliest(&probabilities) } else { decided[0] };
            let labels = task
                .is_multi_label
                .then(|| decided.iter().map(|&class| task.classes[class].as_str()).collect());
            let (label, probability) = (&task.classes[best], probabilities[best]);
            TaskResult {
                task: &task.name,
                label,
                probability,
                labels,
                classes: &task.classes,
                probabilities,
                logits,
            }
        });
        let (mut byte, mut code_point) = (0, 0);
        let mut count_to = |place: usize| {
            code_point += input[byte..place.max(byte)].chars().count();
            byte = place.max(byte);
            code_point
        };
        let spans = prediction.spans.iter().map(|learn::Span { label, range }| {
            let (start, end) = (count_to(range.start), count_to(range.end));
            json!({"type": label, "start": start, "end": end, "text": input[range.clone()]})
        });
        Self {
            input,
            answers: answers.collect(),
            spans: (!model.span_labels().is_empty()).then(|| spans.collect()),
        }
    }
}
