//! The Natural Language Filter: the built-in model, a BERT folder or a Doc2Vec folder, behind one type.

use std::borrow::Cow;
use std::path::Path;

use learn::Precision;
use rayon::prelude::*;

use crate::bert::{Bert, Tagged};
use crate::legible::{NOT_ENGLISH, is_foreign, unreadable, why_undecided};
use crate::{Relevance, Result, skim};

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
    is_built_in: bool,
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
        Ok(Self { model, threshold: calibrated.unwrap_or(0.5), is_built_in: folder.is_none() })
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
        let starts: Vec<Cow<str>> =
            texts.iter().map(|text| with_plain_spaces(judged_part(text.as_ref()))).collect();
        let glances: Vec<Glance> = starts.par_iter().map(|start| self.glance(start)).collect();
        let open = starts.iter().zip(&glances).filter(|(_, glance)| glance.needs_reading);
        let mut read = self.read(&Vec::from_iter(open.map(|(start, _)| &**start)), finds_spans).into_iter();
        let mut answers = Vec::with_capacity(texts.len());
        for (Glance { settled, needs_reading }, text) in glances.into_iter().zip(texts) {
            let unread = Tagged { has_no_event: true, ..Tagged::default() };
            let mut tagged = needs_reading.then(|| read.next()).flatten().unwrap_or(unread);
            tagged.relevance = self.with_decision(settled.unwrap_or(tagged.relevance), text.as_ref());
            answers.push(tagged);
        }
        answers
    }

    fn glance(&self, text: &str) -> Glance {
        let Model::Bert(bert) = &self.model else {
            return Glance { settled: unreadable(text).map(Relevance::cannot_tell), needs_reading: true };
        };
        let undecided = why_undecided(&bert.model, text).map(Relevance::cannot_tell);
        if !self.is_built_in || self.threshold < skim::LOWEST_THRESHOLD || skim::needs_reading(text) {
            return Glance { settled: undecided, needs_reading: true };
        }
        let settled = undecided.or_else(|| bert.skim(text));
        Glance { needs_reading: settled.is_none(), settled }
    }

    fn read(&self, texts: &[&str], finds_spans: bool) -> Vec<Tagged> {
        match &self.model {
            Model::Bert(bert) => bert.judge(texts, finds_spans),
            Model::Doc2Vec(model) => {
                model.judge(texts).into_par_iter().zip(texts).map(from_doc2vec).collect()
            }
        }
    }

    fn with_decision(&self, relevance: Relevance, text: &str) -> Relevance {
        if relevance.is_undecided() {
            return relevance;
        }
        let security = round(relevance.security);
        let is_cut = text.len() > MAX_JUDGED_BYTES;
        let note = is_cut.then(|| format!("judged by its first {} KB", MAX_JUDGED_BYTES >> 10));
        Relevance { security, relevant: security >= self.threshold, note, ..relevance }
    }
}

/// What is known of a text before the model has read it.
struct Glance {
    /// Its answer, if the model cannot judge it or a skim has settled it.
    settled: Option<Relevance>,
    /// Whether the model reads it, for its score or only for its spans.
    needs_reading: bool,
}

pub(crate) fn built_in() -> Result<learn::Model> {
    Ok(learn::Model::from_files(&BUILT_IN, Precision::Int8)?)
}

pub(crate) fn judged_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_JUDGED_BYTES)]
}

/// The n-grams would take words that a no-break space joins for one. Mentions count characters, and so stay in place.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.contains('\u{a0}') { text.replace('\u{a0}', " ").into() } else { text.into() }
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
