//! Printing a model's figures.

use std::io::Write;

use anyhow::Result;
use jobs::{Figures, Measured};
use learn::metrics::Report;
use serde_json::{Value, json};

use crate::global::Global;
use crate::output::Printer;

fn for_people(measured: &Measured) -> Value {
    let percent = |share: f64| format!("{:.2}%", 100.0 * share);
    let (rows, report, agreement) = match &measured.figures {
        Figures::Classes(report) => (report.rows, Some(report), report.agreement),
        Figures::Spans(report) => (report.rows, None, report.agreement),
    };
    let detection = |rate: &str| report.and_then(|report| report.tpr_at_fpr[rate]).map(percent);
    json!({
        "task": format!("{} {}", measured.model, measured.task).trim(),
        "rows": rows,
        "accuracy": report.map(|report| percent(report.accuracy)),
        "precision": percent(agreement.precision),
        "recall": percent(agreement.recall),
        "F1": percent(agreement.f1),
        "AUC": report.and_then(|report| report.auc).map(|auc| format!("{auc:.4}")),
        "TPR at 1%": detection("0.01"),
        "0.1%": detection("0.001"),
        "0.01% FPR": detection("0.0001"),
    })
}

/// On a terminal, each confusion matrix follows the figures.
pub fn print(all: &[Measured], global: &Global) -> Result<()> {
    let mut printer = Printer::new(global.format);
    printer.print_with(all, for_people)?;
    for measured in all.iter().filter(|_| printer.is_table()) {
        let Figures::Classes(report @ Report { classes, confusion, .. }) = &measured.figures else {
            continue;
        };
        let row = |(class, counts): (&String, &Vec<usize>)| {
            let cells = report.confusion_headings().into_iter().zip(counts.iter().map(|count| json!(count)));
            [("label".to_owned(), json!(class))].into_iter().chain(cells).collect::<Value>()
        };
        writeln!(std::io::stdout())?;
        Printer::new(global.format).print(&classes.iter().zip(confusion).map(row).collect::<Vec<_>>())?;
    }
    Ok(())
}
