//! The flags of `eval`.

use std::path::PathBuf;

use jobs::models::Scoring;
use learn::{Kind, Stages};

use crate::choices;

/// Measure a model on labelled rows
#[derive(clap::Args)]
pub struct Eval {
    /// A table with the columns `url` or `text`, and `label` or `spans`
    #[arg(long, value_name = "FILE")]
    data: PathBuf,
    /// The model's task to measure [default: the one with the file's labels]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Another model to measure on the same rows; may be repeated
    #[arg(long, value_name = "DIR")]
    compare: Vec<PathBuf>,
    /// Also write an HTML page of curves, confusion and the worst errors
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The score from which a row is positive [default: the model's calibrated one, or the likelier class]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f32>,
    /// Also write every row whose label is likely to be wrong, as CSV or, by its ending, JSON Lines
    #[arg(long, value_name = "FILE")]
    label_errors: Option<PathBuf>,
    /// The column to read, in a file that has both [default: the model's]
    #[arg(long, value_parser = choices::kind())]
    column: Option<Kind>,
    /// Which parts of the model answer
    #[arg(long, default_value = "all", value_parser = choices::stages())]
    stages: Stages,
    /// The arithmetic
    #[arg(long, default_value = "int8", value_parser = choices::scoring())]
    precision: Scoring,
}

impl From<Eval> for jobs::Eval {
    fn from(flags: Eval) -> Self {
        Self {
            model: None,
            data: flags.data,
            task: flags.task,
            compare: flags.compare,
            report: flags.report,
            threshold: flags.threshold,
            label_errors: flags.label_errors,
            column: flags.column,
            stages: flags.stages,
            precision: flags.precision,
        }
    }
}
