//! Measures of a classifier and of a span tagger, with scikit-learn's definitions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Span;

const FALSE_POSITIVE_RATES: [f64; 3] = [0.01, 0.001, 0.0001];

/// How well probabilities match labels. With two classes, the second is the positive one. With more, figures are
/// plain averages over the classes that occur, each against the rest.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The rows measured.
    pub rows: usize,
    /// The share of rows whose likeliest class is the label.
    pub accuracy: f64,
    /// Precision, recall and F1.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// The area under the ROC curve; `None` if the rows are of one class.
    pub auc: Option<f64>,
    /// The best true positive rate within a false positive rate of 0.01, 0.001 and 0.0001.
    pub tpr_at_fpr: BTreeMap<String, Option<f64>>,
    /// The order of the confusion matrix.
    pub classes: Vec<String>,
    /// A row for each true class, a column for each predicted one.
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

impl Report {
    /// Measures one row of probabilities against each label, which is an index into `classes`.
    pub fn new(classes: &[String], labels: &[usize], probabilities: &[impl AsRef<[f32]>]) -> Self {
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        labels
            .iter()
            .zip(probabilities)
            .for_each(|(&label, row)| confusion[label][likeliest(row.as_ref())] += 1);
        let predicted = |class: usize| confusion.iter().map(|row| row[class]).sum::<usize>();
        let actual = |class: usize| confusion[class].iter().sum::<usize>();
        let counted: Vec<usize> = match classes.len() {
            2 => vec![1],
            count => (0..count).filter(|&class| predicted(class) + actual(class) > 0).collect(),
        };
        let agreements: Vec<Agreement> = counted
            .iter()
            .map(|&class| Agreement::new(confusion[class][class], predicted(class), actual(class)))
            .collect();
        let curves: Vec<Roc> =
            counted.iter().filter_map(|&class| Roc::of_class(class, labels, probabilities)).collect();
        let tpr_at = |rate: f64| {
            (rate.to_string(), mean(curves.iter().map(|curve| curve.within(rate).true_positive_rate)))
        };
        Self {
            rows: labels.len(),
            accuracy: share((0..classes.len()).map(|class| confusion[class][class]).sum(), labels.len()),
            agreement: Agreement::mean(&agreements),
            auc: mean(curves.iter().map(Roc::area)),
            tpr_at_fpr: FALSE_POSITIVE_RATES.map(tpr_at).into(),
            classes: classes.to_vec(),
            confusion,
        }
    }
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

    /// One class against the rest.
    pub fn of_class(class: usize, labels: &[usize], probabilities: &[impl AsRef<[f32]>]) -> Option<Self> {
        Self::new(
            labels
                .iter()
                .zip(probabilities)
                .map(|(&label, row)| (row.as_ref()[class], label == class))
                .collect(),
        )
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
