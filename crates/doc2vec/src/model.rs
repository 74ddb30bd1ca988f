//! A trained model: vectors and judgements for new texts.

use kernels::Isa;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::corpus::Example;
use crate::index::{Hit, Index, normalise};
use crate::logistic::Logistic;
use crate::network::{Network, Worker, rate_at, sigmoid, small_random};
use crate::noise::Table;
use crate::rows::Frozen;
use crate::settings::Settings;
use crate::tokens::{stable_hash, tokenize};
use crate::vocabulary::Vocabulary;

/// A new text is cut after this many known words, as in gensim.
const MAX_WORDS: usize = 10_000;
/// Nearest documents given as the reason.
const REASONS: usize = 3;
/// A similarity this far above the threshold scores 0.73, and twice as far 0.88.
const SIMILARITY_SCALE: f32 = 0.1;

/// A training document that is near a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Neighbour {
    /// Where it came from.
    pub name: String,
    /// How it begins.
    pub excerpt: String,
    /// The cosine similarity of the two vectors.
    pub similarity: f32,
}

/// What the filter makes of a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// What the threshold applies to: the similarity, or the regression's probability.
    pub measure: f32,
    /// The measure on a scale from 0 to 1 on which the threshold lies at 0.5.
    pub score: f32,
    /// The share of the text's words that the model knows.
    pub known: f32,
    /// The nearest relevant training documents, nearest first.
    pub nearest: Vec<Neighbour>,
}

/// A trained Doc2Vec model with its filter.
pub struct Model {
    pub(crate) settings: Settings,
    pub(crate) classes: [String; 2],
    pub(crate) threshold: f32,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) noise: Table,
    pub(crate) words: Vec<f32>,
    pub(crate) output: Vec<f32>,
    pub(crate) index: Index,
    pub(crate) captions: Captions,
    pub(crate) usual_topicality: Option<f32>,
    pub(crate) logistic: Option<Logistic>,
}

/// A text that has a vector.
struct Read {
    vector: Vec<f32>,
    known: f32,
    topicality: f32,
}

impl Model {
    /// How the model was trained.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The labels of texts to drop and of texts to keep.
    pub fn classes(&self) -> &[String; 2] {
        &self.classes
    }

    /// Names the texts to drop and those to keep; at first they are `other` and `security`.
    pub fn set_classes(&mut self, classes: [String; 2]) {
        self.classes = classes;
    }

    /// The similarity, or the regression's probability, from which a text is kept.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Sets the measure from which a text is kept, between 0 and 1.
    pub fn set_threshold(&mut self, threshold: f32) {
        self.threshold = threshold.clamp(0.0, 1.0);
    }

    /// Each text's vector, of length 1, or `None` for a text with no known word. The same text always gives
    /// the same vector, whatever the batch and the number of threads.
    pub fn embed(&self, texts: &[impl AsRef<str> + Sync]) -> Vec<Option<Vec<f32>>> {
        texts.par_iter().map(|text| Some(self.read(text.as_ref())?.vector)).collect()
    }

    /// Judges each text; `None` for a text with no known word.
    pub fn judge(&self, texts: &[impl AsRef<str> + Sync]) -> Vec<Option<Judgement>> {
        let count = if self.logistic.is_some() { REASONS } else { self.settings.neighbours.max(REASONS) };
        self.search(texts, count)
            .map(|found| found.map(|(text, hits)| self.judgement(&text, &hits)))
            .collect()
    }

    /// The `count` relevant training documents that are nearest to each text; none for a text with no known
    /// word.
    pub fn nearest(&self, texts: &[impl AsRef<str> + Sync], count: usize) -> Vec<Vec<Neighbour>> {
        let neighbours = |hits: Vec<Hit>| hits.iter().map(|hit| self.captions.neighbour(hit)).collect();
        self.search(texts, count)
            .map(|found| found.map_or_else(Vec::new, |(_, hits)| neighbours(hits)))
            .collect()
    }

    /// Each example's measure and label, for [`threshold_curve`](crate::threshold_curve). A text with no
    /// known word measures 1, since the filter keeps it.
    pub fn measure(&self, examples: &[Example]) -> Vec<(f32, bool)> {
        let texts: Vec<&str> = examples.iter().map(|example| example.text.as_str()).collect();
        let measures =
            self.judge(&texts).into_iter().map(|judged| judged.map_or(1.0, |judged| judged.measure));
        measures.zip(examples.iter().map(|example| example.relevant)).collect()
    }

    fn search(
        &self,
        texts: &[impl AsRef<str> + Sync],
        count: usize,
    ) -> impl Iterator<Item = Option<(Read, Vec<Hit>)>> {
        let read: Vec<_> = texts.par_iter().map(|text| self.read(text.as_ref())).collect();
        let queries: Vec<&[f32]> = read.iter().flatten().map(|text| text.vector.as_slice()).collect();
        let mut hits = self.index.search(&queries, count).into_iter();
        read.into_iter().map(move |text| Some((text?, hits.next()?)))
    }

    fn judgement(&self, text: &Read, hits: &[Hit]) -> Judgement {
        let threshold = self.threshold;
        let (measure, logit) = if let Some(logistic) = &self.logistic {
            let probability = logistic.probability(&text.vector);
            (probability, log_odds(probability) - log_odds(threshold))
        } else {
            let similarity = self.similarity(hits, text.topicality);
            (similarity, (similarity - threshold) / SIMILARITY_SCALE)
        };
        let nearest = hits.iter().take(REASONS).map(|hit| self.captions.neighbour(hit)).collect();
        Judgement { measure, score: sigmoid(logit), known: text.known, nearest }
    }

    /// The mean cosine of the nearest documents, discounted when the text's words are not typical of the corpus.
    pub(crate) fn similarity(&self, hits: &[Hit], topicality: f32) -> f32 {
        let nearest = &hits[..hits.len().min(self.settings.neighbours)];
        let mean = nearest.iter().map(|hit| hit.similarity).sum::<f32>() / nearest.len().max(1) as f32;
        mean.clamp(0.0, 1.0) * self.usual_topicality.map_or(1.0, |usual| (topicality / usual).min(1.0))
    }

    fn read(&self, text: &str) -> Option<Read> {
        let tokens = tokenize(text);
        let mut all = 0.0;
        let counted = tokens.split(' ').inspect(|_| all += 1.0);
        let words: Vec<u32> =
            counted.filter_map(|word| self.vocabulary.numbers.get(word)).take(MAX_WORDS).copied().collect();
        (!words.is_empty()).then(|| Read {
            vector: self.infer(&words, stable_hash(&tokens)),
            known: words.len() as f32 / all,
            topicality: words.iter().map(|&word| self.vocabulary.topicality(word, 0.0)).sum::<f32>() / all,
        })
    }

    /// Trains a new document vector against the frozen network.
    pub(crate) fn infer(&self, words: &[u32], seed: u64) -> Vec<f32> {
        let (settings, words) = (&self.settings, &words[..words.len().min(MAX_WORDS)]);
        let network = Network {
            settings,
            keep: &self.vocabulary.keep,
            words: Frozen { values: &self.words, width: settings.width() },
            output: Frozen { values: &self.output, width: settings.input_width() },
        };
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut vector = small_random(1, settings, &mut random);
        let mut worker = Worker::new(&network, &self.noise, random);
        Isa::current().run(
            #[inline(always)]
            || {
                for epoch in 0..settings.infer_epochs {
                    worker.pass(
                        &mut vector,
                        words,
                        rate_at(settings, epoch as f32 / settings.infer_epochs as f32),
                    );
                }
            },
        );
        vector.truncate(settings.dimensions);
        normalise(&mut vector);
        vector
    }
}

fn log_odds(probability: f32) -> f32 {
    let probability = probability.clamp(1e-7, 1.0 - 1e-7);
    (probability / (1.0 - probability)).ln()
}

/// The name and excerpt of each indexed document, a line each.
#[derive(Default)]
pub(crate) struct Captions {
    pub lines: String,
    pub starts: Vec<usize>,
}

impl Captions {
    pub fn new(lines: String) -> Self {
        let starts = std::iter::once(0).chain(lines.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { lines, starts }
    }

    fn neighbour(&self, hit: &Hit) -> Neighbour {
        let line = self.lines[self.starts[hit.document]..].lines().next().unwrap_or_default();
        let (name, excerpt) = line.split_once('\t').unwrap_or_default();
        Neighbour { name: name.into(), excerpt: excerpt.into(), similarity: hit.similarity.min(1.0) }
    }
}
