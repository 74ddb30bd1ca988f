//! Measures of a classifier and of a span tagger, with scikit-learn's definitions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Labels, Span};

const FALSE_POSITIVE_RATES: [f64; 3] = [0.01, 0.001, 0.0001];

/// How well probabilities match labels. With two classes, the second is the positive one. With more, figures are
/// plain averages over the classes that occur, each against the rest.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The rows measured.
    pub rows: usize,
    /// The share of rows whose decided classes are exactly their labels.
    pub accuracy: f64,
    /// Precision, recall and F1.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// The area under the ROC curve; `None` if the rows are of one class.
    pub auc: Option<f64>,
    /// The best true positive rate within a false positive rate of 0.01, 0.001 and 0.0001.
    pub tpr_at_fpr: BTreeMap<String, Option<f64>>,
    /// The threshold that decided, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f32>,
    /// Whether a row may have any number of the classes.
    #[serde(rename = "multi_label", skip_serializing_if = "std::ops::Not::not")]
    pub is_multi_label: bool,
    /// The order of the confusion matrix.
    pub classes: Vec<String>,
    /// A row for each true class, a column for each predicted one. With several labels a row, the columns are
    /// true negatives, false positives, false negatives and true positives.
    pub confusion: Vec<Vec<usize>>,
}

/// Precision, recall and F1. One with nothing to divide by is 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Agreement {
    /// The share of the predicted that are right.
    pub precision: f64,
    /// The share of the actual that are found.
    pub recall: f64,
    /// Their harmonic mean.
    pub f1: f64,
}

impl Agreement {
    fn new(right: usize, predicted: usize, actual: usize) -> Self {
        Self {
            precision: share(right, predicted),
            recall: share(right, actual),
            f1: share(2 * right, predicted + actual),
        }
    }

    fn mean(all: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| mean(all.iter().map(field)).unwrap_or_default();
        Self { precision: of(|one| one.precision), recall: of(|one| one.recall), f1: of(|one| one.f1) }
    }
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
    let count = values.len();
    (count > 0).then(|| values.sum::<f64>() / count as f64)
}

/// The index of the first of the largest values.
pub fn likeliest(probabilities: &[f32]) -> usize {
    (0..probabilities.len())
        .fold(0, |best, class| if probabilities[class] > probabilities[best] { class } else { best })
}

/// How probabilities become an input's classes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rule {
    /// Whether each class is decided apart from the others.
    pub is_multi_label: bool,
    /// The probability from which such a class, or the second of two, is given. By default, the likelier wins.
    pub threshold: Option<f32>,
}

impl Rule {
    /// The classes, in order.
    pub fn decide(self, probabilities: &[f32]) -> Vec<usize> {
        match (self.threshold, probabilities) {
            (threshold, _) if self.is_multi_label => (0..probabilities.len())
                .filter(|&class| probabilities[class] >= threshold.unwrap_or(0.5))
                .collect(),
            (Some(threshold), &[_, positive]) => vec![usize::from(positive >= threshold)],
            _ => vec![likeliest(probabilities)],
        }
    }
}

impl Report {
    /// Measures one row of probabilities against each row of `labels`.
    pub fn new(labels: &Labels, probabilities: &[impl AsRef<[f32]>], threshold: Option<f32>) -> Self {
        let rule = Rule { is_multi_label: labels.is_multi_label, threshold };
        let decisions: Vec<_> = probabilities.iter().map(|row| rule.decide(row.as_ref())).collect();
        let truth: Vec<_> = (0..decisions.len()).map(|row| labels.of_row(row)).collect();
        let curve = |class: usize| {
            let rows = truth.iter().zip(probabilities);
            Roc::new(rows.map(|(actual, row)| (row.as_ref()[class], actual.contains(&class))).collect())
        };
        let curves: Vec<Roc> = measured_classes(labels).filter_map(curve).collect();
        let tpr_at = |rate: f64| {
            (rate.to_string(), mean(curves.iter().map(|curve| curve.within(rate).true_positive_rate)))
        };
        Self {
            auc: mean(curves.iter().map(Roc::area)),
            tpr_at_fpr: FALSE_POSITIVE_RATES.map(tpr_at).into(),
            threshold,
            ..Self::of_decisions(labels, &decisions)
        }
    }

    /// The figures that need no curve.
    pub(crate) fn of_decisions(labels: &Labels, decisions: &[Vec<usize>]) -> Self {
        let count = labels.classes.len();
        let mut confusion = vec![vec![0; if labels.is_multi_label { 4 } else { count }]; count];
        let (mut both, mut predicted, mut actual) = (vec![0; count], vec![0; count], vec![0; count]);
        let mut right = 0;
        for (row, decided) in decisions.iter().enumerate() {
            let truth = labels.of_row(row);
            right += usize::from(truth == *decided);
            truth.iter().for_each(|&class| actual[class] += 1);
            for &class in decided {
                predicted[class] += 1;
                both[class] += usize::from(truth.contains(&class));
            }
            if labels.is_multi_label {
                for (class, cells) in confusion.iter_mut().enumerate() {
                    cells[2 * usize::from(truth.contains(&class)) + usize::from(decided.contains(&class))] +=
                        1;
                }
            } else {
                confusion[truth[0]][decided[0]] += 1;
            }
        }
        let occurring = measured_classes(labels).filter(|&class| predicted[class] + actual[class] > 0);
        let agreements: Vec<_> =
            occurring.map(|class| Agreement::new(both[class], predicted[class], actual[class])).collect();
        Self {
            rows: decisions.len(),
            accuracy: share(right, decisions.len()),
            agreement: Agreement::mean(&agreements),
            auc: None,
            tpr_at_fpr: BTreeMap::new(),
            threshold: None,
            is_multi_label: labels.is_multi_label,
            classes: labels.classes.clone(),
            confusion,
        }
    }

    /// The headings of the columns of `confusion`.
    pub fn confusion_headings(&self) -> Vec<String> {
        match self.is_multi_label {
            true => ["true negatives", "false positives", "false negatives", "true positives"]
                .map(String::from)
                .into(),
            false => self.classes.iter().map(|class| format!("as {class}")).collect(),
        }
    }
}

/// Of two classes that exclude each other, only the positive one is measured.
pub(crate) fn measured_classes(labels: &Labels) -> std::ops::Range<usize> {
    usize::from(labels.classes.len() == 2 && !labels.is_multi_label)..labels.classes.len()
}

/// A ROC curve, from the highest threshold to the lowest.
pub struct Roc(pub Vec<RocPoint>);

/// What follows from calling every score at or above a threshold positive.
#[derive(Clone, Copy, Debug)]
pub struct RocPoint {
    /// The threshold.
    pub threshold: f32,
    /// The share of negatives called positive.
    pub false_positive_rate: f64,
    /// The share of positives called positive.
    pub true_positive_rate: f64,
    /// The share of the rows called positive that are.
    pub precision: f64,
}

impl Roc {
    /// From each row's score and whether it is positive; `None` without rows of both kinds.
    pub fn new(mut rows: Vec<(f32, bool)>) -> Option<Self> {
        let positives = rows.iter().filter(|row| row.1).count();
        let negatives = rows.len() - positives;
        rows.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
        let point = |threshold, right: usize, wrong: usize| RocPoint {
            threshold,
            false_positive_rate: share(wrong, negatives),
            true_positive_rate: share(right, positives),
            precision: share(right, right + wrong),
        };
        let (mut points, mut right, mut called) = (vec![point(f32::INFINITY, 0, 0)], 0, 0);
        for tied in rows.chunk_by(|left, right| left.0 == right.0) {
            right += tied.iter().filter(|row| row.1).count();
            called += tied.len();
            points.push(point(tied[0].0, right, called - right));
        }
        (positives > 0 && negatives > 0).then_some(Self(points))
    }

    /// The area under the curve.
    pub fn area(&self) -> f64 {
        let trapezium = |pair: &[RocPoint]| {
            (pair[1].false_positive_rate - pair[0].false_positive_rate)
                * pair[0].true_positive_rate.midpoint(pair[1].true_positive_rate)
        };
        self.0.windows(2).map(trapezium).sum()
    }

    /// The point with the lowest threshold that keeps within a false positive rate.
    pub fn within(&self, rate: f64) -> RocPoint {
        self.0[self.0.partition_point(|point| point.false_positive_rate <= rate) - 1]
    }
}

/// How well predicted spans match the true ones, counted over tokens between white space.
#[derive(Clone, Debug, Serialize)]
pub struct SpanReport {
    /// The rows measured.
    pub rows: usize,
    /// The plain average over the labels.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// Each label's own figures.
    pub spans: BTreeMap<String, Agreement>,
}

impl SpanReport {
    /// Measures each text's predicted spans against its true ones.
    pub fn new(labels: &[String], texts: &[String], actual: &[Vec<Span>], predicted: &[Vec<Span>]) -> Self {
        let measure = |label: &String| {
            let (mut right, mut found, mut there) = (0, 0, 0);
            for ((text, actual), predicted) in texts.iter().zip(actual).zip(predicted) {
                let mut end = 0;
                for token in text.split_inclusive(char::is_whitespace) {
                    let bytes = end..end + token.trim_end().len();
                    end += token.len();
                    let [is, said] = [actual, predicted].map(|spans| {
                        let mut own = spans.iter().filter(|span| span.label == *label && !bytes.is_empty());
                        usize::from(
                            own.any(|span| span.range.start < bytes.end && bytes.start < span.range.end),
                        )
                    });
                    (right, found, there) = (right + is * said, found + said, there + is);
                }
            }
            Agreement::new(right, found, there)
        };
        let each: Vec<Agreement> = labels.iter().map(measure).collect();
        Self {
            rows: texts.len(),
            agreement: Agreement::mean(&each),
            spans: labels.iter().cloned().zip(each).collect(),
        }
    }
}
