//! `model export`, `model show` and `model check`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use learn::{Destination, Gap, Precision, Storage};
use serde_json::json;

use crate::choices;
use crate::global::Global;
use crate::output::{self, Printer};
use jobs::models::{self, Scoring};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a model as a folder that Hugging Face `transformers` opens
    Export {
        /// The built-in `url`, `url-encoder` or `text`, a folder, or a Hugging Face name
        #[arg(value_name = "MODEL")]
        name: PathBuf,
        /// The folder to write
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Store the weights in int8: a quarter of the size, but for threatsift alone
        #[arg(long)]
        compact: bool,
    },
    /// Print a model's size, tasks and thresholds
    Show {
        /// The built-in `url`, `url-encoder` or `text`, a folder, or a Hugging Face name
        #[arg(value_name = "MODEL")]
        name: PathBuf,
    },
    /// Compare a GPU's outputs and gradients with the CPU's
    Check {
        /// The built-in `url`, `url-encoder` or `text`, a folder, or a Hugging Face name
        #[arg(value_name = "MODEL")]
        name: PathBuf,
        /// The arithmetic
        #[arg(long, default_value = "int8", value_parser = choices::scoring())]
        precision: Scoring,
    },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<()> {
        match self {
            Self::Export { name, out, compact } => {
                let storage = if compact { Storage::Compact } else { Storage::Full };
                models::open(&name, Precision::Int8)?.save(&Destination::new(&out)?, storage)?;
                output::message(format_args!("wrote {}", out.display()));
            }
            Self::Show { name } => {
                let model = models::open(&name, Precision::Int8)?;
                let shape = model.shape();
                let summary = json!({
                    "reads": model.kind(),
                    "layers": shape.layers,
                    "width": shape.hidden,
                    "vocabulary": shape.vocabulary,
                    "tasks": model.tasks(),
                    "spans": model.span_labels(),
                });
                Printer::new(global.format).print(&[summary])?;
            }
            Self::Check { name, precision } => {
                let gaps = models::open(&name, precision.into())?.compare_with_cpu()?;
                Printer::new(global.format).print(&gaps)?;
                ensure!(
                    gaps.iter().all(Gap::is_acceptable),
                    "the GPU's results differ by more than rounding"
                );
            }
        }
        Ok(())
    }
}
