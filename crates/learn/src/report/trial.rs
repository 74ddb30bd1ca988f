//! One model's answers to labelled rows, and the rows on which the two disagree.

use serde::Serialize;

use crate::metrics::{Report, Roc, RocPoint, Rule, measured_classes};
use crate::{Epoch, Labels};

/// One model's answers to labelled rows.
pub struct Trial {
    /// The model's name.
    pub name: String,
    /// The task that it answered.
    pub task: String,
    /// The rows' inputs, as they are to be shown.
    pub inputs: Vec<String>,
    /// Each row's line in its file.
    pub lines: Vec<u64>,
    /// The rows' labels, over the task's classes.
    pub labels: Labels,
    /// Each row's probability of each class.
    pub probabilities: Vec<Vec<f32>>,
    /// The probability from which a class is given, where the likelier does not simply win.
    pub threshold: Option<f32>,
    /// The model's learning curve.
    pub history: Vec<Epoch>,
}

/// A row whose label is not the model's answer.
#[derive(Serialize)]
pub struct Mistake<'a> {
    /// Its line in the file.
    pub line: u64,
    /// The row's label; several are joined by commas.
    pub label: String,
    /// The model's answer, likewise.
    pub answer: String,
    /// The model's probability for the answer that goes against the label.
    pub confidence: f32,
    /// Whether the label is likely to be the one in the wrong.
    #[serde(skip)]
    pub doubts_label: bool,
    /// The row's input.
    pub input: &'a str,
}

impl Trial {
    /// Its figures.
    pub fn report(&self) -> Report {
        Report::new(&self.labels, &self.probabilities, self.threshold)
    }

    /// With more than two classes, every class's decisions are pooled.
    pub(super) fn curve(&self) -> Vec<RocPoint> {
        let mut decisions = Vec::new();
        for (row, probabilities) in self.probabilities.iter().enumerate() {
            let actual = self.labels.of_row(row);
            decisions.extend(
                measured_classes(&self.labels).map(|class| (probabilities[class], actual.contains(&class))),
            );
        }
        Roc::new(decisions).map_or_else(Vec::new, |curve| curve.0)
    }

    /// Every row on which the model and the label disagree, those of which the model is surest first.
    ///
    /// A label is in doubt if the model is surer of its own answer than it is, on average, of that answer on the rows
    /// that have it as their label (Northcutt et al., "Confident Learning").
    pub fn mistakes(&self) -> Vec<Mistake<'_>> {
        let rule = Rule { is_multi_label: self.labels.is_multi_label, threshold: self.threshold };
        let truth: Vec<_> = (0..self.inputs.len()).map(|row| self.labels.of_row(row)).collect();
        let usual: Vec<_> =
            (0..self.labels.classes.len()).map(|class| self.usual_confidence(class, &truth)).collect();
        let names = |classes: &[usize]| {
            classes.iter().map(|&class| self.labels.classes[class].as_str()).collect::<Vec<_>>().join(", ")
        };
        let mut mistakes = Vec::new();
        for (row, (actual, probabilities)) in truth.iter().zip(&self.probabilities).enumerate() {
            let decided = rule.decide(probabilities);
            let added = decided.iter().filter(|class| !actual.contains(class));
            let dropped = actual.iter().filter(|class| rule.is_multi_label && !decided.contains(class));
            let disputes = (added.map(|&class| (probabilities[class], usual[class][1])))
                .chain(dropped.map(|&class| (1.0 - probabilities[class], usual[class][0])));
            let Some((confidence, bar)) = disputes.max_by(|one, other| one.0.total_cmp(&other.0)) else {
                continue;
            };
            mistakes.push(Mistake {
                line: self.lines[row],
                label: names(actual),
                answer: names(&decided),
                confidence,
                doubts_label: confidence >= bar,
                input: &self.inputs[row],
            });
        }
        mistakes.sort_by(|one, other| other.confidence.total_cmp(&one.confidence));
        mistakes
    }

    /// How sure the model is, on average, that a row without a class lacks it, and that a row with it has it.
    fn usual_confidence(&self, class: usize, truth: &[Vec<usize>]) -> [f32; 2] {
        let mut sums = [(0.0_f64, 0_u32); 2];
        for (actual, probabilities) in truth.iter().zip(&self.probabilities) {
            let (has_it, probability) = (actual.contains(&class), f64::from(probabilities[class]));
            let (total, rows) = &mut sums[usize::from(has_it)];
            *total += if has_it { probability } else { 1.0 - probability };
            *rows += 1;
        }
        // With no such rows to compare with, only near certainty counts.
        sums.map(|(total, rows)| if rows == 0 { 0.99 } else { (total / f64::from(rows)) as f32 })
    }
}
