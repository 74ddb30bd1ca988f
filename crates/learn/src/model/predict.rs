//! Scoring. An input's result does not depend on the other inputs or on the number of threads.

use std::borrow::Cow;
use std::ops::Range;

use candle_core::Tensor;
use kernels::Batch;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Model;
use crate::heads::ops::linear;
use crate::heads::{Outputs, TAGGER, classifier};
use crate::reading::Window;
use crate::tokenizer::Tokens;
use crate::{Span, device, gpu, ngrams, spans};

/// A thread takes inputs of about this many bytes at a time, and the encoder this many pieces.
const GROUP_BYTES: usize = 8192;
const BATCH_PIECES: usize = 2048;
/// A GPU takes this many times as much.
const GPU_BATCH_SCALE: usize = 16;

/// Which parts of a model answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stages {
    /// As users get it: the n-grams settle clear cases, and join the encoder on the rest.
    #[default]
    All,
    /// The n-grams and the encoder on every input.
    Joined,
    /// The encoder alone, which is what `transformers` computes.
    Encoder,
}

/// A model's answers for one input.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    by_task: Vec<TaskOutput>,
    /// The spans found, in order.
    pub spans: Vec<Span>,
    /// Where reading stopped, in a text longer than [`MAX_PIECES`](crate::MAX_PIECES).
    pub unread_from: Option<usize>,
}

#[derive(Clone, Debug, Default)]
struct TaskOutput {
    logits: Vec<f32>,
    probabilities: Vec<f32>,
    is_open: bool,
    /// For each class, the best window's margin and bytes.
    passages: Vec<(f32, Range<usize>)>,
}

impl Prediction {
    /// The probability of each class of a task; empty if it was not asked for.
    pub fn probabilities(&self, task: usize) -> &[f32] {
        &self.by_task[task].probabilities
    }

    /// The logits behind the probabilities.
    pub fn logits(&self, task: usize) -> &[f32] {
        &self.by_task[task].logits
    }

    /// In a text of several windows, the bytes of the one that speaks most for a class.
    pub fn passage(&self, task: usize, class: usize) -> Option<Range<usize>> {
        self.by_task[task].passages.get(class).map(|(_, bytes)| bytes.clone())
    }
}

/// A window of one of a group's inputs.
struct Place {
    input: usize,
    window: Window,
    /// One over the input's number of windows.
    share: f32,
}

impl Model {
    /// Answers every task, and finds spans.
    pub fn predict(&self, inputs: &[impl AsRef<str> + Sync]) -> Vec<Prediction> {
        let tasks: Vec<usize> = (0..self.tasks().len()).collect();
        self.in_groups(inputs, |group| self.answer(group, &tasks, !self.span_labels().is_empty()))
    }

    /// Answers one task, as [`Self::predict`] would, with less work.
    pub fn predict_task(&self, task: usize, inputs: &[impl AsRef<str> + Sync]) -> Vec<Prediction> {
        self.in_groups(inputs, |group| self.answer(group, &[task], false))
    }

    /// The n-grams' share of a task's logits, which costs far less than the whole; `None` if the task has none.
    pub fn ngram_logits(&self, task: usize, input: &str) -> Option<Vec<f32>> {
        let (ngrams, prepared) = (self.ngrams[task].as_ref()?, self.manifest.reading.prepare(input));
        Some(ngrams.logits(&ngrams::Input::new(self.kind(), &prepared), self.tasks()[task].classes.len()))
    }

    /// The vector that the classifiers read, averaged over an input's windows. A bare encoder has learnt no such
    /// vector, and gives the mean of its tokens' states.
    pub fn embed(&self, inputs: &[impl AsRef<str> + Sync]) -> Vec<Vec<f32>> {
        let is_bare = self.tasks().is_empty();
        self.in_groups(inputs, |group| {
            let tokens: Vec<Option<Tokens>> = group.iter().map(|input| Some(self.tokenize(input))).collect();
            let mut vectors = vec![Vec::new(); group.len()];
            let wanted = |_: &Tokens, window: &Window| self.all_positions(window, is_bare).collect();
            self.for_each_batch(&tokens, wanted, |places, batch, outputs| {
                let rows = if is_bare {
                    token_means(outputs, batch)?
                } else {
                    self.represent(outputs, batch)?.to_vec2()?
                };
                for (place, row) in places.iter().zip(rows) {
                    vectors[place.input].resize(row.len(), 0.0);
                    kernels::add_scaled(&mut vectors[place.input], &row, place.share);
                }
                Ok(())
            });
            vectors
        })
    }

    pub(crate) fn batch_scale(&self) -> usize {
        if self.backbone.device().is_cpu() { 1 } else { GPU_BATCH_SCALE }
    }

    fn in_groups<T: Send>(
        &self,
        inputs: &[impl AsRef<str> + Sync],
        work: impl Fn(&[Cow<str>]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let (mut groups, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (index, input) in inputs.iter().enumerate() {
            bytes += input.as_ref().len() + 8;
            if bytes >= GROUP_BYTES * self.batch_scale() || index + 1 == inputs.len() {
                groups.push(&inputs[start..=index]);
                (start, bytes) = (index + 1, 0);
            }
        }
        let run = |group: &[_]| {
            work(
                &group
                    .iter()
                    .map(|input| self.manifest.reading.prepare(AsRef::<str>::as_ref(input)))
                    .collect::<Vec<_>>(),
            )
        };
        groups.into_par_iter().with_max_len(1).flat_map_iter(run).collect()
    }

    fn tokenize(&self, prepared: &str) -> Tokens {
        self.manifest.reading.tokenize(&self.tokenizer, prepared, usize::MAX)
    }

    /// Every position of a window if they are needed, by the caller or the pooling; else none.
    pub(crate) fn all_positions(&self, window: &Window, needed: bool) -> Range<usize> {
        if needed || self.manifest.pooling.reads_tokens() { 0..window.pieces.len() + 2 } else { 0..0 }
    }

    fn represent(&self, outputs: &Outputs, batch: &Batch) -> candle_core::Result<Tensor> {
        self.manifest.pooling.represent(&self.leaves, outputs, batch)
    }

    fn answer(&self, group: &[Cow<str>], tasks: &[usize], finds_spans: bool) -> Vec<Prediction> {
        let mut predictions: Vec<Prediction> =
            group.iter().map(|input| self.ask_ngrams(input, tasks)).collect();
        let tokens: Vec<Option<Tokens>> = (group.iter().zip(&predictions))
            .map(|(input, prediction)| {
                (finds_spans || prediction.by_task.iter().any(|answer| answer.is_open))
                    .then(|| self.tokenize(input))
            })
            .collect();
        let mut tags = vec![Vec::new(); group.len()];
        let wanted = |tokens: &Tokens, window: &Window| match finds_spans {
            true => tokens
                .words_in(&window.own)
                .iter()
                .map(|word| word.first_piece - window.pieces.start + 1)
                .collect(),
            false => self.all_positions(window, false).collect(),
        };
        self.for_each_batch(&tokens, wanted, |places, batch, outputs| {
            let vectors = self.represent(outputs, batch)?;
            for &task in tasks {
                for (place, logits) in
                    places.iter().zip(linear(&self.leaves, &classifier(task), &vectors)?.to_vec2()?)
                {
                    predictions[place.input].by_task[task].add_window(
                        &logits,
                        place,
                        tokens[place.input].as_ref(),
                    );
                }
            }
            if finds_spans && !batch.wanted().is_empty() {
                let logits: Vec<Vec<f32>> = linear(&self.leaves, TAGGER, &outputs.tokens)?.to_vec2()?;
                for (sequence, place) in places.iter().enumerate() {
                    tags[place.input]
                        .extend(logits[batch.wanted_of(sequence)].iter().map(|word| spans::best_tag(word)));
                }
            }
            Ok(())
        });
        for ((prediction, tokens), tags) in predictions.iter_mut().zip(tokens).zip(tags) {
            for (output, task) in prediction.by_task.iter_mut().zip(self.tasks()) {
                output.probabilities = task.probabilities(&output.logits);
            }
            if let Some(tokens) = tokens {
                prediction.spans = spans::from_tags(&tokens.words, &tags, self.span_labels());
                prediction.unread_from = tokens.unread_from;
            }
        }
        predictions
    }

    /// Starts each answer from the n-grams' logits, and closes it if they settle it.
    fn ask_ngrams(&self, prepared: &str, tasks: &[usize]) -> Prediction {
        let mut by_task = vec![TaskOutput::default(); self.tasks().len()];
        let input = ngrams::Input::new(self.kind(), prepared);
        for &index in tasks {
            let task = &self.tasks()[index];
            let Some(table) = self.ngrams[index].as_ref().filter(|_| self.stages != Stages::Encoder) else {
                by_task[index] = TaskOutput {
                    logits: vec![0.0; task.classes.len()],
                    is_open: true,
                    ..TaskOutput::default()
                };
                continue;
            };
            let mut logits = table.logits(&input, task.classes.len());
            let settled = task
                .first_stage
                .filter(|_| self.stages == Stages::All)
                .and_then(|stage| stage.settle(logits[1]));
            logits[1] = settled.unwrap_or(logits[1]);
            by_task[index] = TaskOutput { logits, is_open: settled.is_none(), ..TaskOutput::default() };
        }
        Prediction { by_task, ..Prediction::default() }
    }

    /// Takes the windows of the inputs that have tokens through the encoder, a bounded batch at a time.
    fn for_each_batch(
        &self,
        inputs: &[Option<Tokens>],
        wanted: impl Fn(&Tokens, &Window) -> Vec<usize>,
        mut read: impl FnMut(&[Place], &Batch, &Outputs) -> candle_core::Result<()>,
    ) {
        let reading = &self.manifest.reading;
        let mut windows = (inputs.iter().enumerate())
            .filter_map(|(input, tokens)| Some((input, tokens.as_ref()?)))
            .flat_map(|(input, tokens)| {
                let share = 1.0 / reading.windows(tokens.ids.len()).count() as f32;
                reading.windows(tokens.ids.len()).map(move |window| (Place { input, window, share }, tokens))
            })
            .peekable();
        while windows.peek().is_some() {
            let (mut places, mut batch) = (Vec::new(), Batch::default());
            while let Some((place, tokens)) =
                windows.next_if(|_| batch.ids().len() < BATCH_PIECES * self.batch_scale())
            {
                batch.push(
                    &self.tokenizer.sequence(&tokens.ids[place.window.pieces.clone()]),
                    wanted(tokens, &place.window),
                );
                places.push(place);
            }
            // On the CPU the heads use the thread pool, where waiting for a lock could deadlock.
            let _turn =
                self.backbone.gpu().filter(|_| !self.backbone.device().is_cpu()).map(gpu::Encoder::take_turn);
            (self.backbone.encode(&batch))
                .and_then(|outputs| read(&places, &batch, &outputs))
                .unwrap_or_else(|cause| device::fail(cause));
        }
    }
}

impl TaskOutput {
    /// A classifier is linear, so the mean of the windows' logits is the logit of their mean vector.
    fn add_window(&mut self, logits: &[f32], place: &Place, tokens: Option<&Tokens>) {
        if !self.is_open {
            return;
        }
        kernels::add_scaled(&mut self.logits, logits, place.share);
        let words = tokens.filter(|_| place.share < 1.0).map(|tokens| tokens.words_in(&place.window.pieces));
        let Some(words @ [first, ..]) = words else { return };
        self.passages.resize(logits.len(), (f32::MIN, 0..0));
        let mean = logits.iter().sum::<f32>() / logits.len() as f32;
        for (best, margin) in self.passages.iter_mut().zip(logits.iter().map(|logit| logit - mean)) {
            if margin > best.0 {
                *best = (margin, first.bytes.start..words[words.len() - 1].bytes.end);
            }
        }
    }
}

fn token_means(outputs: &Outputs, batch: &Batch) -> candle_core::Result<Vec<Vec<f32>>> {
    let tokens = outputs.tokens.to_device(&candle_core::Device::Cpu)?;
    let rows = (0..batch.sequences()).map(|sequence| batch.wanted_of(sequence));
    rows.map(|rows| tokens.narrow(0, rows.start, rows.len())?.mean(0)?.to_vec1()).collect()
}
