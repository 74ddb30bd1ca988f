//! One pass of gradient descent over one document, the same in training and in inference.
//!
//! Everything here is inlined into `Isa::run`, which compiles it for the processor's vector instructions.

use std::sync::LazyLock;

use kernels::{add_scaled, dot};
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::noise::{Noise, Table};
use crate::rows::Rows;
use crate::settings::{Mode, Settings};

/// The learning rate ends at this share of its start, as gensim's 0.025 ends at 0.0001.
const LAST_RATE_SHARE: f32 = 0.004;

/// Output rows that are multiplied together, so that their waits for memory overlap.
const GROUP: usize = 6;

/// Beyond this logit the sigmoid counts as 0 or 1, which also keeps slow subnormal numbers away.
const SURE: f32 = 8.0;
const SIGMOID_STEPS: usize = 1024;

static SIGMOID: LazyLock<[f32; SIGMOID_STEPS]> = LazyLock::new(|| {
    let mut table =
        std::array::from_fn(|step| sigmoid(((2 * step + 1) as f32 / SIGMOID_STEPS as f32 - 1.0) * SURE));
    (table[0], table[SIGMOID_STEPS - 1]) = (0.0, 1.0);
    table
});

/// The vectors that descent starts from.
pub(crate) fn small_random(count: usize, settings: &Settings, random: &mut Pcg64Mcg) -> Vec<f32> {
    let mut values = vec![0.0; count * settings.width()];
    for vector in values.chunks_mut(settings.width()) {
        vector[..settings.dimensions]
            .fill_with(|| (random.random::<f32>() - 0.5) / settings.dimensions as f32);
    }
    values
}

/// The learning rate when the share `done` of the work is behind.
pub(crate) fn rate_at(settings: &Settings, done: f32) -> f32 {
    settings.rate * (1.0 - done * (1.0 - LAST_RATE_SHARE))
}

/// The weights that all documents share.
pub(crate) struct Network<'a, R> {
    pub settings: &'a Settings,
    /// The chance that subsampling keeps each word.
    pub keep: &'a [f32],
    /// Word vectors, then one row that pads a window at a document's edge. Empty for plain DBOW.
    pub words: R,
    pub output: R,
}

/// One thread's generator and scratch memory.
pub(crate) struct Worker<'a, R> {
    network: &'a Network<'a, R>,
    noise: Noise<'a>,
    random: Pcg64Mcg,
    /// Added to every logit. With `-ln(negatives)` the loss is noise-contrastive estimation, and a dot
    /// product is the log of how much likelier the word is in the document than in the noise.
    bias: f32,
    sigmoid: &'static [f32; SIGMOID_STEPS],
    kept: Vec<u32>,
    input: Vec<f32>,
    error: Vec<f32>,
}

impl<'a, R: Rows> Worker<'a, R> {
    pub fn new(network: &'a Network<'a, R>, noise: &'a Table, mut random: Pcg64Mcg) -> Self {
        let noise = Noise::new(noise, &mut random);
        let settings = network.settings;
        let bias = if settings.contrast { -(settings.negatives as f32).ln() } else { 0.0 };
        let zeros = vec![0.0; settings.input_width()];
        Self {
            network,
            noise,
            random,
            bias,
            sigmoid: &SIGMOID,
            kept: Vec::new(),
            input: zeros.clone(),
            error: zeros,
        }
    }

    /// Moves `document`, and the network if it learns, towards predicting `words`.
    #[inline(always)]
    pub fn pass(&mut self, document: &mut [f32], words: &[u32], rate: f32) {
        let mut kept = std::mem::take(&mut self.kept);
        kept.clear();
        kept.extend(
            words.iter().filter(|&&word| self.random.random::<f32>() < self.network.keep[word as usize]),
        );
        for (at, &word) in kept.iter().enumerate() {
            if let Some(&next) = kept.get(at + 1) {
                self.network.output.expect(next);
            }
            match self.network.settings.mode {
                Mode::Dm => self.mean_of_context(document, &kept, at, rate),
                Mode::DmConcat => self.joined_context(document, &kept, at, rate),
                mode @ (Mode::Dbow | Mode::DbowWords) => {
                    if mode == Mode::DbowWords && R::LEARNS {
                        self.skip_gram(&kept, at, rate);
                    }
                    self.input.copy_from_slice(document);
                    self.predict(word, rate);
                    add_scaled(document, &self.error, 1.0);
                }
            }
        }
        self.kept = kept;
    }

    /// Sets `error` to the change of `input` that makes `word` likelier and some noise words less likely.
    #[inline(always)]
    fn predict(&mut self, word: u32, rate: f32) {
        self.error.fill(0.0);
        let (output, draws) = (&self.network.output, 1 + self.network.settings.negatives);
        output.expect(self.noise.refresh(&mut self.random));
        for first in (0..draws).step_by(GROUP) {
            let mut rows = [const { None }; GROUP];
            for (draw, row) in (first..draws).zip(&mut rows) {
                if draw == 0 {
                    *row = Some(output.hold(word));
                } else if let Some(noise) =
                    Some(self.noise.draw(&mut self.random)).filter(|&noise| noise != word)
                {
                    // Passing over a noise word that is in use costs nothing, and waiting could deadlock.
                    *row = output.try_hold(noise);
                }
            }
            let mut logits = [self.bias; GROUP];
            for (logit, row) in logits.iter_mut().zip(&rows) {
                if let Some(row) = row {
                    *logit += dot(row, &self.input);
                }
            }
            for ((draw, logit), row) in (first..).zip(logits).zip(&mut rows) {
                let step = ((logit + SURE) * (SIGMOID_STEPS as f32 / (2.0 * SURE))) as u32 as usize;
                let gradient = f32::from(draw == 0) - self.sigmoid[step.min(SIGMOID_STEPS - 1)];
                if let Some(row) = row
                    && gradient != 0.0
                {
                    R::exchange(row, &self.input, &mut self.error, gradient * rate);
                }
            }
        }
    }

    /// The words within a random reach of position `at`, so that near words count more often.
    #[inline(always)]
    fn context<'w>(&mut self, words: &'w [u32], at: usize) -> impl Iterator<Item = u32> + Clone + use<'w, R> {
        let reach = self.random.random_range(1..=self.network.settings.window);
        words[at.saturating_sub(reach)..at].iter().chain(words[at + 1..].iter().take(reach)).copied()
    }

    #[inline(always)]
    fn skip_gram(&mut self, words: &[u32], at: usize, rate: f32) {
        for neighbour in self.context(words, at) {
            self.input.fill(0.0);
            self.network.words.add_to(neighbour, &mut self.input);
            self.predict(words[at], rate);
            self.network.words.learn(neighbour, &self.error);
        }
    }

    #[inline(always)]
    fn mean_of_context(&mut self, document: &mut [f32], words: &[u32], at: usize, rate: f32) {
        let context = self.context(words, at);
        self.input.copy_from_slice(document);
        let mut count = 1.0;
        for neighbour in context.clone() {
            self.network.words.add_to(neighbour, &mut self.input);
            count += 1.0;
        }
        let scale = 1.0 / count;
        for value in &mut self.input {
            *value *= scale;
        }
        self.predict(words[at], rate);
        // As in word2vec, each contributor gets the whole error, not its share.
        add_scaled(document, &self.error, 1.0);
        for neighbour in context {
            self.network.words.learn(neighbour, &self.error);
        }
    }

    #[inline(always)]
    fn joined_context(&mut self, document: &mut [f32], words: &[u32], at: usize, rate: f32) {
        let (width, window) = (document.len(), self.network.settings.window);
        let padding = self.network.keep.len() as u32;
        let slots = (0..=2 * window).filter(|&slot| slot != window).map(|slot| {
            (at + slot)
                .checked_sub(window)
                .and_then(|position| words.get(position))
                .copied()
                .unwrap_or(padding)
        });
        self.input.fill(0.0);
        self.input[..width].copy_from_slice(document);
        for (neighbour, part) in slots.clone().zip(self.input[width..].chunks_exact_mut(width)) {
            self.network.words.add_to(neighbour, part);
        }
        self.predict(words[at], rate);
        add_scaled(document, &self.error[..width], 1.0);
        for (neighbour, part) in slots.zip(self.error[width..].chunks_exact(width)) {
            self.network.words.learn(neighbour, part);
        }
    }
}

pub(crate) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
