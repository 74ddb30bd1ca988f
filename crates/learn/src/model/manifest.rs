//! `threatsift.json`: what a model needs beyond a Hugging Face checkpoint.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::metrics::Agreement;
use crate::reading::Reading;
use crate::{Kind, Pooling};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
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

    pub fn new(reading: Reading, pooling: Pooling) -> Self {
        Self {
            format: Self::FORMAT,
            reading,
            pooling,
            tasks: Vec::new(),
            spans: Vec::new(),
            history: Vec::new(),
        }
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
    /// For two classes, given enough validation rows.
    pub thresholds: Option<Thresholds>,
    pub(crate) first_stage: Option<FirstStage>,
}

impl Task {
    pub(crate) fn new(name: &str, classes: Vec<String>) -> Self {
        Self { name: name.to_owned(), classes, thresholds: None, first_stage: None }
    }

    /// The index of the positive class, if there are two.
    pub fn positive(&self) -> Option<usize> {
        (self.classes.len() == 2).then_some(1)
    }
}

/// The lowest scores that kept within a false positive rate on the validation rows.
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Epoch {
    /// The steps taken by its end.
    pub step: usize,
    /// The mean loss of its steps.
    pub training_loss: f32,
    /// The calibrated cross-entropy on the validation rows (for spans, 1 - F1), averaged over the tasks.
    /// Pre-training has none.
    pub validation_loss: Option<f32>,
    /// Each task's name and validation accuracy (for spans, F1).
    pub scores: Vec<(String, f32)>,
    /// Each task's validation precision, recall and F1, in the same order.
    #[serde(default)]
    pub agreements: Vec<Agreement>,
}

impl fmt::Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "step {}: loss {:.4}", self.step, self.training_loss)?;
        self.validation_loss.iter().try_for_each(|loss| write!(formatter, ", validation loss {loss:.4}"))?;
        self.scores.iter().try_for_each(|(task, score)| write!(formatter, ", {task} {:.2}%", 100.0 * score))
    }
}
