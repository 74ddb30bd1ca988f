//! One self-contained HTML page that compares classifiers.

mod chart;
mod trial;

use askama::Template;

use self::chart::{Axis, Chart, Line};
pub use self::trial::{Mistake, Trial};
use crate::Epoch;
use crate::metrics::{Agreement, Report, RocPoint, measured_classes};

const WORST_ERRORS: usize = 15;
const SHOWN_CHARS: usize = 300;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: &'a str,
    models: Vec<(&'a Trial, Report)>,
    charts: Vec<Chart>,
}

impl Page<'_> {
    fn shown(&self, input: &str) -> String {
        tables::printable(&input.chars().take(SHOWN_CHARS).collect::<String>()).into_owned()
    }

    fn percent(&self, share: &f64) -> String {
        format!("{:.2}", 100.0 * share)
    }
}

/// The page: figures, ROC on a log axis, precision and recall, learning curves, confusion and the worst errors.
pub fn page(title: &str, trials: &[Trial]) -> String {
    let curves: Vec<Vec<RocPoint>> = trials.iter().map(Trial::curve).collect();
    let plot = |place: fn(&RocPoint) -> (f64, f64)| {
        let line = |(colour, curve): (usize, &Vec<RocPoint>)| Line {
            colour,
            is_dashed: false,
            points: curve.iter().skip(1).map(place).collect(),
        };
        curves.iter().enumerate().map(line).collect()
    };
    let roc = Chart {
        title: if trials.iter().any(|trial| measured_classes(&trial.labels).len() > 1) {
            "ROC, all classes pooled"
        } else {
            "ROC"
        },
        x: Axis::logarithmic("false positive rate"),
        y: Axis::linear("true positive rate", 1.0),
        lines: plot(|point| (point.false_positive_rate, point.true_positive_rate)),
    };
    let precision = Chart {
        title: "Precision and recall",
        x: Axis::linear("recall", 1.0),
        y: Axis::linear("precision", 1.0),
        lines: plot(|point| (point.true_positive_rate, point.precision)),
    };
    let models = trials.iter().map(|trial| (trial, trial.report())).collect();
    let charts = [roc, precision, learning_curves(trials)].into_iter().chain(shortfalls(trials));
    Page { title, models, charts: charts.collect() }.to_string()
}

/// What each measure lacks of 100% after each epoch, which tells good models apart better than the measure does.
fn shortfalls(trials: &[Trial]) -> impl Iterator<Item = Chart> {
    let titles = ["Validation accuracy", "Validation precision", "Validation recall", "Validation F1"];
    let charts = titles.into_iter().enumerate().map(|(measure, title)| {
        let line = |(colour, trial): (usize, &Trial)| {
            let point = |(number, epoch): (u32, &Epoch)| {
                let task = epoch.scores.iter().position(|(task, _)| *task == trial.task)?;
                let Agreement { precision, recall, f1 } = *epoch.agreements.get(task)?;
                let value = [epoch.scores[task].1.into(), precision, recall, f1][measure];
                Some((f64::from(number), 100.0 * (1.0 - value)))
            };
            Line { colour, is_dashed: false, points: (1..).zip(&trial.history).filter_map(point).collect() }
        };
        by_epoch(title, "points short of 100%", trials.iter().enumerate().map(line).collect())
    });
    charts.filter(|chart| chart.lines.iter().any(|line| !line.points.is_empty()))
}

fn learning_curves(trials: &[Trial]) -> Chart {
    let of_trial = |(colour, trial): (usize, &Trial)| {
        [false, true].map(|is_dashed| {
            let loss =
                |epoch: &Epoch| if is_dashed { Some(epoch.training_loss) } else { epoch.validation_loss };
            let points = (1..)
                .zip(&trial.history)
                .filter_map(|(number, epoch)| Some((f64::from(number), f64::from(loss(epoch)?))));
            Line { colour, is_dashed, points: points.collect() }
        })
    };
    by_epoch(
        "Validation loss (training loss dashed)",
        "loss",
        trials.iter().enumerate().flat_map(of_trial).collect(),
    )
}

fn by_epoch(title: &'static str, measure: &'static str, lines: Vec<Line>) -> Chart {
    let (epochs, top) = lines
        .iter()
        .flat_map(|line| &line.points)
        .fold((5.0, 0.0), |top, point| (point.0.max(top.0), point.1.max(top.1)));
    Chart { title, x: Axis::linear("epoch", epochs), y: Axis::linear(measure, top), lines }
}
