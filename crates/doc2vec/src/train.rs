//! Training a model on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use kernels::Isa;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::corpus::{Corpus, Document};
use crate::index::Index;
use crate::logistic::Logistic;
use crate::model::{Captions, Model};
use crate::network::{Network, Worker, rate_at, small_random};
use crate::noise::Table;
use crate::rows::Shared;
use crate::settings::{Mode, Scorer, Settings};
use crate::vocabulary::Vocabulary;
use crate::{Error, Result};

const PAPER_THRESHOLD: f32 = 0.7;
/// About this many words make one thread's job, which has one learning rate.
const JOB_WORDS: usize = 4000;
/// The regression has one weight a dimension, and gains little from more examples.
const REGRESSION_EXAMPLES: usize = 30_000;
/// The most numbers in the word and output matrices: 16 GB.
const MAX_WEIGHTS: usize = 4 << 30;

impl Model {
    /// Trains a model, calling `progress` now and then with the share that is done.
    ///
    /// Threads update the shared weights in whatever order they arrive, so only a run on one thread repeats
    /// bit for bit.
    pub fn train(corpus: Corpus, settings: Settings, progress: impl Fn(f32) + Sync) -> Result<Self> {
        settings.check()?;
        if settings.scorer == Scorer::Logistic && !corpus.has_both_classes() {
            return Err(Error::Unusable("logistic regression needs documents with two labels".into()));
        }
        let Corpus { mut documents, spellings, .. } = corpus;
        documents.retain(|document| document.relevant || settings.scorer == Scorer::Logistic);
        let vocabulary = Vocabulary::build(spellings, &mut documents, &settings);
        documents.retain(|document| !document.words.is_empty());
        if !documents.iter().any(|document| document.relevant) {
            let problem = "no relevant document has a word that occurs often enough: lower the minimum count";
            return Err(Error::Unusable(problem.into()));
        }
        if vocabulary.len() * (settings.input_width() + settings.dimensions) > MAX_WEIGHTS {
            let problem =
                "the weights would pass 16 GB: raise the minimum count, or lower the dimensions or window";
            return Err(Error::Unusable(problem.into()));
        }

        let mut random = Pcg64Mcg::seed_from_u64(settings.seed);
        documents.shuffle(&mut random);
        let mut vectors = small_random(documents.len(), &settings, &mut random);
        let word_rows = if settings.mode == Mode::Dbow { 0 } else { vocabulary.len() + 1 };
        let mut model = Self {
            words: small_random(word_rows, &settings, &mut random),
            output: vec![0.0; vocabulary.len() * settings.input_width()],
            noise: Table::new(vocabulary.noise_weights())
                .map_err(|error| Error::Unusable(error.to_string()))?,
            usual_topicality: None,
            threshold: if settings.scorer == Scorer::Logistic { 0.5 } else { PAPER_THRESHOLD },
            index: Index::new(&[], settings.dimensions),
            captions: Captions::default(),
            logistic: None,
            classes: ["other".into(), "security".into()],
            vocabulary,
            settings,
        };
        model.descend(&documents, &mut vectors, &progress);
        let is_sane = |values: &[f32]| values.iter().fold(true, |sane, value| sane & (value.abs() < 1e9));
        if !vectors.par_chunks(1 << 16).chain(model.output.par_chunks(1 << 16)).all(is_sane) {
            return Err(Error::Diverged);
        }
        model.build_filter(&documents, &vectors);
        Ok(model)
    }

    fn descend(&mut self, documents: &[Document], vectors: &mut [f32], progress: &(dyn Fn(f32) + Sync)) {
        let (settings, table) = (&self.settings, &self.noise);
        let network = Network {
            settings,
            keep: &self.vocabulary.keep,
            words: Shared::new(&mut self.words, settings.width()),
            output: Shared::new(&mut self.output, settings.input_width()),
        };
        let words: usize = documents.iter().map(|document| document.words.len()).sum();
        let per_job = (JOB_WORDS * documents.len()).div_ceil(words);
        let all_jobs = documents.len().div_ceil(per_job) * settings.epochs;
        let started = AtomicUsize::new(0);
        for _ in 0..settings.epochs {
            let jobs = documents.par_chunks(per_job).zip(vectors.par_chunks_mut(per_job * settings.width()));
            jobs.for_each(|(documents, vectors)| {
                let job = started.fetch_add(1, Ordering::Relaxed);
                let done = job as f32 / all_jobs as f32;
                let random = Pcg64Mcg::seed_from_u64(settings.seed.rotate_left(32) ^ job as u64);
                let mut worker = Worker::new(&network, table, random);
                Isa::current().run(
                    #[inline(always)]
                    || {
                        for (document, vector) in documents.iter().zip(vectors.chunks_mut(settings.width())) {
                            worker.pass(vector, &document.words, rate_at(settings, done));
                        }
                    },
                );
                progress(done);
            });
        }
    }

    fn build_filter(&mut self, documents: &[Document], vectors: &[f32]) {
        if matches!(self.settings.mode, Mode::Dbow | Mode::DbowWords) {
            // DBOW's inference reads no word vector.
            self.words = Vec::new();
        }
        let (captions, relevant): (Vec<&str>, Vec<&[f32]>) = documents
            .iter()
            .zip(vectors.chunks(self.settings.width()))
            .filter_map(|(document, vector)| document.relevant.then_some((document.caption.as_str(), vector)))
            .unzip();
        self.index = Index::new(&relevant, self.settings.dimensions);
        self.captions = Captions::new(captions.join("\n"));

        if self.settings.scorer == Scorer::Logistic {
            // Inferred vectors differ a little from trained ones, and the regression will only meet the first.
            let sample = &documents[..documents.len().min(REGRESSION_EXAMPLES)];
            let inferred = |(seed, document): (usize, &Document)| {
                (self.infer(&document.words, seed as u64), document.relevant)
            };
            self.logistic = Some(Logistic::fit(sample.par_iter().enumerate().map(inferred).collect()));
        } else if self.settings.contrast {
            self.calibrate(documents);
        }
    }
}
