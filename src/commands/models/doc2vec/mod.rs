//! `doc2vec`: train paragraph vectors, search them, and draw the threshold curve.

mod examples;
mod train;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use doc2vec::{Model, Neighbour, threshold_curve};
use serde::Serialize;
use serde_json::json;

use crate::global::Global;
use crate::input::Texts;
use crate::output::Printer;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train a filter on your own documents; it needs no labels
    Train(Box<train::Train>),

    /// List the training documents that are nearest to each text
    Nearest {
        #[command(flatten)]
        texts: Texts,
        /// Documents to list for each text
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
        count: u16,
    },

    /// Show precision, recall, F1 and accuracy at each threshold
    Curve {
        /// A file with the columns `text` and `label`
        #[arg(long, value_name = "FILE")]
        data: PathBuf,
        /// Steps from 0 to 1
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
        steps: u16,
    },
}

#[derive(Serialize)]
struct Found {
    nearest: Vec<Neighbour>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let open_model = || -> Result<Model> {
            let folder = global.model.as_deref().context("name a Doc2Vec model with --model DIR")?;
            Ok(Model::open(folder)?)
        };
        let mut printer = Printer::new(global.format);
        match self {
            Self::Train(train) => train.run(printer),
            Self::Nearest { texts, count } => list_nearest(&open_model()?, texts, count.into(), printer),
            Self::Curve { data, steps } => {
                let model = open_model()?;
                let (examples, code) = examples::read_labelled(&data, Some(&model.classes()[1]))?;
                printer.print(&threshold_curve(&model.measure(&examples), steps.into()))?;
                Ok(code)
            }
        }
    }
}

fn list_nearest(model: &Model, texts: Texts, count: usize, printer: Printer) -> Result<ExitCode> {
    let mut printer = printer.optional_fields(&["note"]);
    texts.for_each_batch(|texts| {
        let found = model.nearest(&texts, count).into_iter().map(|nearest| Found {
            note: nearest.is_empty().then_some("the model knows none of its words"),
            nearest,
        });
        if !printer.is_table() {
            return Ok(printer.print(&found.collect::<Vec<_>>())?);
        }
        let mut rows = Vec::new();
        for (text, Found { nearest, note }) in texts.iter().zip(found) {
            let mut text = Some(text);
            rows.extend(
                note.map(|note| json!({"text": text, "similarity": null, "name": "", "excerpt": note})),
            );
            rows.extend(nearest.iter().map(|Neighbour { name, excerpt, similarity }| {
                json!({"text": text.take(), "similarity": similarity, "name": name, "excerpt": excerpt})
            }));
        }
        Ok(printer.print(&rows)?)
    })
}
