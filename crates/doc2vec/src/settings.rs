//! Every choice that training makes, with the paper's values and ones that suit a corpus.

use std::str::FromStr;

use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::{Corpus, Error, Result};

/// What predicts each word of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// PV-DBOW: the document's vector.
    Dbow,
    /// PV-DBOW, with skip-gram training of word vectors in between.
    DbowWords,
    /// PV-DM: the mean of the document's vector and those of the words around.
    Dm,
    /// PV-DM: the document's vector and those of the words around, end to end.
    DmConcat,
}

/// How a vector becomes a score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scorer {
    /// Cosine similarity to the nearest relevant training documents. Needs no other documents.
    Nearest,
    /// Logistic regression. Needs documents with two labels.
    Logistic,
}

/// How a model is trained, and how it scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// What predicts each word.
    pub mode: Mode,
    /// The length of a vector.
    pub dimensions: usize,
    /// Passes over the corpus.
    pub epochs: usize,
    /// Passes over a new text to find its vector.
    pub infer_epochs: usize,
    /// Rarer words are left out.
    pub min_count: u64,
    /// The most words on each side that count as context. Plain DBOW has no context.
    pub window: usize,
    /// Words with a larger share of the corpus are dropped at random; 0 keeps every word.
    pub subsampling: f64,
    /// Noise words drawn for each real one.
    pub negatives: usize,
    /// The first learning rate, which falls in a straight line.
    pub rate: f32,
    /// Contrast the corpus with the built-in word frequencies of ordinary English: draw noise words from
    /// them, and discount the similarity of a text whose words are not typical of the corpus.
    pub contrast: bool,
    /// How a vector becomes a score.
    pub scorer: Scorer,
    /// The similarity is the mean over this many nearest documents.
    pub neighbours: usize,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Settings {
    /// The paper's best model: its Table 2, with 200 dimensions and 100 epochs.
    pub fn paper() -> Self {
        Self {
            mode: Mode::Dbow,
            dimensions: 200,
            epochs: 100,
            infer_epochs: 100,
            min_count: 1,
            window: 15,
            subsampling: 1e-5,
            negatives: 5,
            rate: 0.025,
            contrast: false,
            scorer: Scorer::Nearest,
            neighbours: 1,
            seed: 1,
        }
    }

    /// Settings that suit the corpus's size and labels.
    pub fn for_corpus(corpus: &Corpus) -> Self {
        let words = corpus.words().max(1);
        let scorer = if corpus.has_both_classes() { Scorer::Logistic } else { Scorer::Nearest };
        Self {
            epochs: (300_000 / words).clamp(10, 200),
            infer_epochs: 5,
            min_count: if words < 200_000 { 1 } else { 2 },
            window: 5,
            subsampling: (200.0 / words as f64).clamp(1e-4, 1e-2),
            rate: 0.05,
            contrast: true,
            scorer,
            neighbours: (corpus.len().isqrt() / 2).clamp(1, 50),
            ..Self::paper()
        }
    }

    /// The length of a vector in memory, where zeros fill it up to whole cache lines.
    pub(crate) fn width(&self) -> usize {
        self.dimensions.next_multiple_of(16)
    }

    /// The length of the vector that predicts a word.
    pub(crate) fn input_width(&self) -> usize {
        self.width() * if self.mode == Mode::DmConcat { 1 + 2 * self.window } else { 1 }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let limits = [
            ("dimensions", self.dimensions as f64, 2.0, 2000.0),
            ("epochs", self.epochs as f64, 1.0, 100_000.0),
            ("inference epochs", self.infer_epochs as f64, 1.0, 100_000.0),
            ("the minimum count", self.min_count as f64, 1.0, 1e9),
            ("the window", self.window as f64, 1.0, 100.0),
            ("subsampling", self.subsampling, 0.0, 1.0),
            ("negatives", self.negatives as f64, 1.0, 100.0),
            ("the learning rate", f64::from(self.rate), 0.0001, 1.0),
            ("neighbours", self.neighbours as f64, 1.0, 1000.0),
        ];
        match limits.into_iter().find(|&(_, value, least, most)| !(least..=most).contains(&value)) {
            Some((name, _, least, most)) => {
                Err(Error::Unusable(format!("{name} must be from {least} to {most}")))
            }
            None => Ok(()),
        }
    }
}

impl FromStr for Mode {
    type Err = value::Error;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        Self::deserialize(StrDeserializer::new(name))
    }
}

impl FromStr for Scorer {
    type Err = value::Error;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        Self::deserialize(StrDeserializer::new(name))
    }
}
