//! Giving rows a teacher's answers, so that a smaller model can learn them.

use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Dataset, Truth};
use crate::train::trainer::generator;
use crate::{Error, Kind, Model, Result, bounds};

/// From a short headline to a short paragraph.
const EXCERPT_WORDS: std::ops::Range<f32> = 3.0..48.0;
/// The rows whose predictions are held at once.
const BATCH_ROWS: usize = 1 << 16;

/// How a student learns from a teacher.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Distillation {
    /// How much the file's own labels count beside the teacher's probabilities.
    pub label_share: f32,
    /// Divides the teacher's logits; above 1, the student also learns how sure the teacher is of clear cases.
    pub temperature: f32,
    /// Also learn the teacher's answers to this many short passages of each text.
    pub excerpts: u8,
}

impl Default for Distillation {
    fn default() -> Self {
        Self { label_share: 0.3, temperature: 1.0, excerpts: 0 }
    }
}

impl Distillation {
    /// Whether every setting has a value that it may take.
    pub fn check(&self) -> Result<()> {
        bounds::share("--label-share", self.label_share)?;
        bounds::positive("--temperature", self.temperature)
    }

    /// Mixes the teacher's probabilities into the labels of `rows`, and adds `unlabelled` inputs and excerpts with
    /// the teacher's alone. Spans stay as they are.
    pub fn teach(
        &self,
        teacher: &Model,
        rows: &mut Dataset,
        mut unlabelled: Vec<String>,
        seed: u64,
        skip: &mut dyn FnMut(Error),
    ) -> Result<()> {
        if teacher.kind() != rows.kind {
            return Err(rows.fault("one of it and the teacher is for URLs, and the other for text"));
        }
        let Some(task) = rows.labels().map_or(Ok(None), |_| rows.task_in(teacher))? else { return Ok(()) };
        let question = &teacher.tasks()[task];
        rows.conform(&question.classes, question.is_multi_label, skip)?;
        let Truth::Classes(labels) = &mut rows.truth else { return Ok(()) };
        if rows.kind == Kind::Text {
            let cut = |(row, text): (usize, &String)| {
                excerpts(text, self.excerpts, generator(seed, "excerpts", row))
            };
            unlabelled.par_extend(rows.inputs.par_iter().enumerate().flat_map_iter(cut));
        }
        let answers = |inputs: &[String]| -> Vec<f32> {
            let softened = |logits: &[f32]| {
                question
                    .probabilities(&logits.iter().map(|logit| logit / self.temperature).collect::<Vec<_>>())
            };
            let predictions = inputs.chunks(BATCH_ROWS).flat_map(|batch| teacher.predict_task(task, batch));
            predictions.flat_map(|prediction| softened(prediction.logits(task))).collect()
        };
        for (target, taught) in labels.targets.iter_mut().zip(answers(&rows.inputs)) {
            *target += (1.0 - self.label_share) * (taught - *target);
        }
        labels.targets.extend(answers(&unlabelled));
        rows.inputs.append(&mut unlabelled);
        rows.lines.resize(rows.inputs.len(), 0);
        rows.sheets.resize(rows.inputs.len(), None);
        Ok(())
    }
}

/// Runs of words, of which half start a sentence. A text gives none that is the whole of it.
fn excerpts(text: &str, count: u8, mut generator: impl Rng) -> Vec<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let opens_sentence = |&at: &usize| at == 0 || words[at - 1].ends_with(['.', '?', '!', ':']);
    let openings: Vec<usize> = (0..words.len()).filter(opens_sentence).collect();
    let excerpt = |_| {
        let length = generator.random_range(EXCERPT_WORDS.start.ln()..EXCERPT_WORDS.end.ln()).exp() as usize;
        let last_start = words.len().checked_sub(length).filter(|&spare| spare > 0)?;
        let start = match generator.random() {
            true => openings[generator.random_range(0..openings.partition_point(|&at| at <= last_start))],
            false => generator.random_range(0..=last_start),
        };
        Some(words[start..start + length].join(" "))
    };
    (0..count).filter_map(excerpt).collect()
}
