//! The models that a job can name.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, ensure};
use learn::{Dataset, Kind, Model, Precision};
use links::as_judged;

static URL_ENCODER: learn::Files = learn::embed_model!("../../../models/url-encoder");
/// Each built-in model under its name.
pub static BUILT_IN: [(&str, &learn::Files); 3] =
    [("text", &scan::BUILT_IN), ("url", &links::BUILT_IN), ("url-encoder", &URL_ENCODER)];

/// The arithmetic of scoring.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scoring {
    /// Products in int8; on a GPU, in bf16.
    #[default]
    Int8,
    /// Products in f32.
    F32,
}

impl From<Scoring> for Precision {
    fn from(scoring: Scoring) -> Self {
        match scoring {
            Scoring::Int8 => Self::Int8,
            Scoring::F32 => Self::F32,
        }
    }
}

pub(crate) fn built_in(kind: Kind, precision: Precision) -> Result<Model> {
    Ok(Model::from_files(if kind == Kind::Url { &links::BUILT_IN } else { &scan::BUILT_IN }, precision)?)
}

/// The built-in encoder that training starts from.
pub(crate) fn encoder(kind: Kind) -> Result<Model> {
    let files = if kind == Kind::Url { &URL_ENCODER } else { &scan::BUILT_IN };
    Ok(Model::from_files(files, Precision::Int8)?.without_tasks())
}

/// A folder, a built-in model, or a model on the Hugging Face hub.
pub fn open(name: &Path, precision: Precision) -> Result<Model> {
    ensure!(
        !doc2vec::Model::is_in(name),
        "{} is a Doc2Vec model, which only `text`, `scan`, `eval`, `embed`, `similarity` and `doc2vec` take",
        name.display()
    );
    let Some(name) = name.to_str().filter(|_| !name.exists()) else {
        return Ok(Model::open(name, precision)?);
    };
    Ok(match BUILT_IN.iter().find(|(own, _)| *own == name) {
        Some((_, files)) => Model::from_files(files, precision)?,
        None => Model::open(learn::locate(name)?, precision)?,
    })
}

/// As [`open`], for a model that must answer something.
pub fn open_classifier(name: &Path, precision: Precision) -> Result<Model> {
    let model = open(name, precision)?;
    let is_trained = !model.tasks().is_empty() || !model.span_labels().is_empty();
    ensure!(is_trained, "{} is a bare encoder; fine-tune it with `train --base`", name.display());
    Ok(model)
}

/// What `eval` and `embed` take.
pub enum AnyModel {
    /// BERT, or a baseline.
    Neural(Box<Model>),
    /// With its filter.
    Doc2Vec(scan::Filter),
}

impl AnyModel {
    /// A Doc2Vec folder, or whatever [`open`] takes.
    pub fn open(name: &Path, precision: Precision) -> Result<Self> {
        if doc2vec::Model::is_in(name) {
            return Ok(Self::Doc2Vec(scan::Filter::open(Some(name))?));
        }
        Ok(Self::Neural(open(name, precision)?.into()))
    }

    /// What it reads.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Neural(model) => model.kind(),
            Self::Doc2Vec(_) => Kind::Text,
        }
    }

    /// `None` where a Doc2Vec model knows no word of a text.
    pub fn embed(&self, inputs: &[String]) -> Vec<Option<Vec<f32>>> {
        match self {
            Self::Neural(model) => {
                model.embed(&as_judged(model.kind(), inputs)).into_iter().map(Some).collect()
            }
            Self::Doc2Vec(filter) => filter.embed(inputs),
        }
    }
}

pub(crate) fn read_rows(
    path: &Path,
    kind: Option<Kind>,
    skip: &mut dyn FnMut(learn::Error),
) -> Result<Dataset> {
    let mut rows = Dataset::read(path, kind, skip)?;
    if let Cow::Owned(inputs) = as_judged(rows.kind, &rows.inputs) {
        rows.inputs = inputs;
    }
    Ok(rows)
}
