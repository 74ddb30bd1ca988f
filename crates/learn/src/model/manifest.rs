//! `threatsift.json`: what a model needs beyond a Hugging Face checkpoint.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Family;
use crate::calibration::{sigmoid, softmax};
use crate::metrics::{self, Agreement};
use crate::reading::Reading;
use crate::{Kind, Objective, Pooling};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    /// This is stored in `config.json`.
    #[serde(skip)]
    pub family: Family,
    #[serde(flatten)]
    pub reading: Reading,
    pub pooling: Pooling,
    pub tasks: Vec<Task>,
    /// The labels of the spans that it finds.
    pub spans: Vec<String>,
    pub history: Vec<Epoch>,
}

impl Manifest {
    pub const FILE: &str = "threatsift.json";
    const FORMAT: u32 = 1;

    pub fn new(family: Family, reading: Reading, pooling: Pooling) -> Self {
        Self {
            format: Self::FORMAT,
            family,
            reading,
            pooling,
            tasks: Vec::new(),
            spans: Vec::new(),
            history: Vec::new(),
        }
    }

    /// Whether `transformers` has the first task's head.
    pub fn has_standard_head(&self) -> bool {
        self.pooling == self.family.pooling()
    }

    /// Spans point into an unchanged text, and their tagger has the token states to itself.
    pub fn can_tag(&self) -> bool {
        self.reading.kind == Kind::Text && !self.pooling.reads_tokens()
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let damaged = |error: serde_json::Error| format!("{} is damaged: {error}", Self::FILE);
        let Versioned { format } = serde_json::from_slice(bytes).map_err(damaged)?;
        if format != Self::FORMAT {
            return Err(format!(
                "the model has format {format}, but this release reads {}; upgrade threatsift",
                Self::FORMAT
            ));
        }
        serde_json::from_slice(bytes).map_err(damaged)
    }
}

/// A question that a model answers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// Its name.
    pub name: String,
    /// The possible answers. Of two, the second is the positive one.
    pub classes: Vec<String>,
    /// Whether an input may have any number of the classes.
    #[serde(default, rename = "multi_label", skip_serializing_if = "std::ops::Not::not")]
    pub is_multi_label: bool,
    /// For two classes, given enough validation rows.
    pub thresholds: Option<Thresholds>,
    /// For two classes, once the model has been calibrated on a user's traffic. It outranks `thresholds`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operating_point: Option<OperatingPoint>,
    pub(crate) first_stage: Option<FirstStage>,
}

impl Task {
    pub(crate) fn new(name: &str, classes: Vec<String>, is_multi_label: bool) -> Self {
        Self {
            name: name.to_owned(),
            classes,
            is_multi_label,
            thresholds: None,
            operating_point: None,
            first_stage: None,
        }
    }

    /// The index of the positive class, if there are two that exclude each other.
    pub fn positive(&self) -> Option<usize> {
        (self.classes.len() == 2 && !self.is_multi_label).then_some(1)
    }

    /// The calibrated score from which an input is positive.
    pub fn threshold(&self) -> Option<f32> {
        self.operating_point.map(|point| point.threshold)
    }

    /// The classes that these probabilities give an input.
    pub fn decide(&self, probabilities: &[f32]) -> Vec<usize> {
        metrics::Rule { is_multi_label: self.is_multi_label, threshold: self.threshold() }
            .decide(probabilities)
    }

    pub(crate) fn probabilities(&self, logits: &[f32]) -> Vec<f32> {
        match self.is_multi_label {
            true => logits.iter().copied().map(sigmoid).collect(),
            false => softmax(logits.to_vec()),
        }
    }
}

/// A threshold that was chosen on a user's own traffic.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct OperatingPoint {
    /// The share of negatives that may reach `threshold`.
    pub false_alarms: f64,
    /// The score from which an input is positive, and a link `phishing`.
    pub threshold: f32,
    /// The score that ten times as many negatives may reach, from which a link is `suspicious`.
    pub warning_threshold: f32,
}

/// The lowest scores that keep within a false positive rate, with 95% confidence, on rows like the validation rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    /// One false alarm in a hundred negatives.
    pub at_1_percent_fpr: f32,
    /// One in a thousand.
    pub at_0_1_percent_fpr: f32,
}

/// When the n-grams answer a two-class task without the encoder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FirstStage {
    /// Calibrate the n-grams' logit on its own.
    pub scale: f32,
    pub shift: f32,
    /// A calibrated logit outside these bounds stands.
    pub low: f32,
    pub high: f32,
}

impl FirstStage {
    pub fn settle(&self, ngram_logit: f32) -> Option<f32> {
        Some(self.scale * ngram_logit + self.shift).filter(|&logit| logit < self.low || logit > self.high)
    }
}

/// One point of a learning curve.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Epoch {
    /// The steps taken by its end.
    pub step: usize,
    /// The mean loss of its steps.
    pub training_loss: f32,
    /// The calibrated cross-entropy on the validation rows (for spans, 1 - F1), averaged over the tasks.
    /// In pre-training, that of masked language modelling, if validation rows were given.
    pub validation_loss: Option<f32>,
    /// Each task's name and validation accuracy (for spans, F1).
    pub scores: Vec<(String, f32)>,
    /// Each task's validation precision, recall and F1, in the same order.
    #[serde(default)]
    pub agreements: Vec<Agreement>,
    /// In pre-training, the loss of each objective.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objectives: Vec<ObjectiveLoss>,
}

/// One objective's loss, before its weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ObjectiveLoss {
    /// Which one.
    pub objective: Objective,
    /// The mean over the steps that took it, if any did.
    pub training: Option<f32>,
    /// On the validation rows, if there are any.
    pub validation: Option<f32>,
}

impl fmt::Display for ObjectiveLoss {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.objective)?;
        self.training.iter().try_for_each(|loss| write!(formatter, " {loss:.4}"))?;
        self.validation.iter().try_for_each(|loss| write!(formatter, " (validation {loss:.4})"))
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.objectives.is_empty() {
            let losses: Vec<String> = self.objectives.iter().map(ToString::to_string).collect();
            return write!(formatter, "step {}: {}", self.step, losses.join(", "));
        }
        write!(formatter, "step {}: loss {:.4}", self.step, self.training_loss)?;
        self.validation_loss.iter().try_for_each(|loss| write!(formatter, ", validation loss {loss:.4}"))?;
        self.scores.iter().try_for_each(|(task, score)| write!(formatter, ", {task} {:.2}%", 100.0 * score))
    }
}
