//! The Natural Language Filter: the built-in model, a BERT folder or a Doc2Vec folder, behind one type.

use std::path::Path;

use learn::Precision;
use rayon::prelude::*;

use crate::bert::{Bert, Tagged};
use crate::legible::{NOT_ENGLISH, is_foreign, unreadable, why_undecided};
use crate::{Relevance, Result};

/// The built-in text model: the filter, the span head and the reader's heads.
pub static BUILT_IN: learn::Files = learn::embed_model!("../../../models/text");

/// A longer text is judged by its start, so that a huge one takes under a second.
const MAX_JUDGED_BYTES: usize = 128 << 10;
/// A Doc2Vec model reads a text, in whatever language, if it knows this share of its words.
const ENOUGH_KNOWN_WORDS: f32 = 0.5;

/// Tells texts about security from the rest.
pub struct Filter {
    model: Model,
    threshold: f32,
}

enum Model {
    Bert(Box<Bert>),
    Doc2Vec(Box<doc2vec::Model>),
}

impl Filter {
    /// Opens the BERT or Doc2Vec model in `folder`; without one, the built-in model.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let model = match folder {
            Some(folder) if doc2vec::Model::is_in(folder) => {
                Model::Doc2Vec(doc2vec::Model::open(folder)?.into())
            }
            Some(folder) => {
                Model::Bert(Bert::new(learn::Model::open(folder, Precision::Int8)?, folder)?.into())
            }
            None => Model::Bert(Bert::new(built_in()?, "the built-in model".as_ref())?.into()),
        };
        let calibrated = match &model {
            Model::Bert(bert) => bert.threshold(),
            Model::Doc2Vec(_) => None,
        };
        Ok(Self { model, threshold: calibrated.unwrap_or(0.5) })
    }

    /// Keeps texts from this score.
    #[must_use]
    pub fn with_threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// The score from which a text is kept.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// One answer for each text, worked out on all cores.
    pub fn judge(&self, texts: &[impl AsRef<str> + Sync]) -> Vec<Relevance> {
        self.judge_and_tag(texts, false).into_iter().map(|tagged| tagged.relevance).collect()
    }

    /// The cosine similarity of each pair of texts; `None` where a Doc2Vec model knows no word of one.
    pub fn similarities(&self, texts: &[impl AsRef<str> + Sync]) -> Vec<Vec<Option<f32>>> {
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let cosine = |a: &[f32], b: &[f32]| round(dot(a, b) / (dot(a, a) * dot(b, b)).sqrt());
        let vectors = self.embed(texts);
        let row =
            |a: &Option<Vec<f32>>| vectors.iter().map(|b| Some(cosine(a.as_ref()?, b.as_ref()?))).collect();
        vectors.iter().map(row).collect()
    }

    /// Each text's vector; `None` where a Doc2Vec model knows none of its words.
    pub fn embed(&self, texts: &[impl AsRef<str> + Sync]) -> Vec<Option<Vec<f32>>> {
        match &self.model {
            Model::Bert(bert) => bert.model.embed(texts).into_iter().map(Some).collect(),
            Model::Doc2Vec(model) => model.embed(texts),
        }
    }

    /// The labels of the texts that it drops, and of those that it keeps.
    pub fn classes(&self) -> [&str; 2] {
        match &self.model {
            Model::Bert(bert) => bert.classes(),
            Model::Doc2Vec(model) => model.classes().each_ref().map(String::as_str),
        }
    }

    pub(crate) fn bert(&self) -> Option<&learn::Model> {
        match &self.model {
            Model::Bert(bert) => Some(&bert.model),
            Model::Doc2Vec(_) => None,
        }
    }

    /// With `finds_spans`, one pass of the encoder gives both the score and the spans.
    pub(crate) fn judge_and_tag(&self, texts: &[impl AsRef<str> + Sync], finds_spans: bool) -> Vec<Tagged> {
        let starts: Vec<&str> = texts.iter().map(|text| judged_part(text.as_ref())).collect();
        let mut answers = match &self.model {
            Model::Bert(bert) => bert.judge(&starts, finds_spans),
            Model::Doc2Vec(model) => {
                model.judge(&starts).into_par_iter().zip(&starts).map(from_doc2vec).collect()
            }
        };
        let why_undecided = |text| match &self.model {
            Model::Bert(bert) => why_undecided(&bert.model, text),
            Model::Doc2Vec(_) => unreadable(text),
        };
        (answers.par_iter_mut().zip(&starts).zip(texts)).for_each(
            |((Tagged { relevance, .. }, start), text)| {
                if let Some(why) = why_undecided(start) {
                    *relevance = Relevance::cannot_tell(why);
                } else if !relevance.is_undecided() {
                    relevance.security = round(relevance.security);
                    relevance.relevant = relevance.security >= self.threshold;
                    if start.len() < text.as_ref().len() {
                        relevance.note = Some(format!("judged by its first {} KB", MAX_JUDGED_BYTES >> 10));
                    }
                }
            },
        );
        answers
    }
}

pub(crate) fn built_in() -> Result<learn::Model> {
    Ok(learn::Model::from_files(&BUILT_IN, Precision::Int8)?)
}

pub(crate) fn judged_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_JUDGED_BYTES)]
}

fn from_doc2vec((judgement, text): (Option<doc2vec::Judgement>, &&str)) -> Tagged {
    let relevance = match judgement {
        None => Relevance::cannot_tell("the model knows none of its words"),
        Some(judged) if judged.known < ENOUGH_KNOWN_WORDS && is_foreign(text) => {
            Relevance::cannot_tell(NOT_ENGLISH)
        }
        Some(judged) => Relevance { security: judged.score, nearest: judged.nearest, ..Relevance::default() },
    };
    Tagged { relevance, ..Tagged::default() }
}

/// Further digits are noise.
fn round(value: f32) -> f32 {
    (value * 1e6).round() / 1e6
}
