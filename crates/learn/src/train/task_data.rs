//! One task's rows, ready for training, and the loss of a batch of them.

use candle_core::Tensor;
use kernels::{Batch, Dropout, Site};
use rayon::prelude::*;

use super::ClassWeights;
use crate::calibration::Calibration;
use crate::data::{Labels, Truth};
use crate::heads::ops::{cross_entropy, drop_out, linear};
use crate::heads::{Outputs, TAGGER, classifier};
use crate::weights::Leaves;
use crate::{Dataset, Model, spans};

/// About the most word pieces whose activations are held at once.
const MICRO_BATCH_PIECES: usize = 3072;

pub(super) struct TaskData<'a> {
    pub train: &'a Dataset,
    pub valid: &'a Dataset,
    /// The model's task; `None` for spans.
    pub task: Option<usize>,
    /// Empty where every row counts the same.
    class_weights: Vec<f32>,
    rows: Vec<Row>,
    /// The logits of n-grams that stay as they are, so that the encoder learns only what they miss.
    offsets: Vec<f32>,
}

struct Row {
    ids: Box<[u32]>,
    /// For spans: each word's first piece, and its tag.
    words: Box<[(usize, usize)]>,
}

/// Some rows of a task as the encoder takes them.
#[derive(Default)]
pub(super) struct MicroBatch {
    pub batch: Batch,
    /// For each sequence, which of the rows it is a window of.
    owners: Vec<u32>,
    targets: Vec<f32>,
    offsets: Vec<f32>,
}

impl MicroBatch {
    /// How much its rows, or their words, count together.
    pub fn weight(&self) -> f32 {
        self.targets.iter().sum()
    }
}

/// Some rows' targets, as the options of their choices, each times its weight.
fn weighted(labels: &Labels, targets: &[f32], weights: &[f32]) -> Vec<f32> {
    let mut choices = labels.choices(targets);
    choices.iter_mut().zip(weights.iter().cycle()).for_each(|(share, weight)| *share *= weight);
    choices
}

impl<'a> TaskData<'a> {
    pub fn new(
        model: &Model,
        train: &'a Dataset,
        valid: &'a Dataset,
        windows: usize,
        weights: ClassWeights,
    ) -> Self {
        let reading = &model.manifest.reading;
        let read = |(row, input): (usize, &String)| {
            let tokens = reading.tokenize(&model.tokenizer, &reading.prepare(input), windows);
            let tags = match &train.truth {
                Truth::Spans(all) => spans::tags(&tokens.words, &all[row], model.span_labels()),
                Truth::Classes(_) => Vec::new(),
            };
            Row {
                words: tokens.words.iter().map(|word| word.first_piece).zip(tags).collect(),
                ids: tokens.ids.into(),
            }
        };
        let task = train.labels().and(model.task(&train.name));
        let offsets = task.and_then(|task| {
            Some(model.ngrams[task].as_ref()?.score(
                reading,
                &train.inputs,
                model.tasks()[task].classes.len(),
            ))
        });
        Self {
            train,
            valid,
            task,
            class_weights: train
                .labels()
                .filter(|_| weights == ClassWeights::Balanced)
                .map_or_else(Vec::new, Labels::balancing_weights),
            rows: train.inputs.par_iter().enumerate().map(read).collect(),
            offsets: offsets.unwrap_or_default(),
        }
    }

    /// With no rows to train on.
    pub fn for_calibration(task: usize, valid: &'a Dataset) -> Self {
        let (class_weights, rows, offsets) = Default::default();
        Self { train: valid, valid, task: Some(task), class_weights, rows, offsets }
    }

    /// Fits logits of the validation rows. Balanced classes are balanced by these rows' own counts, which may be far
    /// from the training rows'.
    pub fn calibration<const STAGES: usize>(&self, stages: [&[f32]; STAGES]) -> Calibration<STAGES> {
        let labels = self.valid.labels().expect("only classes are calibrated");
        let weights = if self.class_weights.is_empty() { Vec::new() } else { labels.balancing_weights() };
        let targets = weighted(labels, &labels.targets, &weights);
        if !labels.is_multi_label {
            return Calibration::fit(stages, &targets, labels.options());
        }
        // Each label is a choice between no, at a logit of zero, and yes. All share one scale and one shift.
        let pairs = stages.map(|logits| logits.iter().flat_map(|&logit| [0.0, logit]).collect::<Vec<_>>());
        let fitted = Calibration::fit(pairs.each_ref().map(Vec::as_slice), &targets, 2);
        Calibration { shifts: vec![fitted.shifts[1] - fitted.shifts[0]; labels.classes.len()], ..fitted }
    }

    /// A step's rows in parts of about the same size, so that memory does not grow with the batch.
    pub fn micro_batches(&self, model: &Model, rows: &[usize]) -> Vec<MicroBatch> {
        let pieces = |row: &usize| self.rows[*row].ids.len() + 2;
        let total: usize = rows.iter().map(pieces).sum();
        let (parts, mut before) = (total.div_ceil(MICRO_BATCH_PIECES * model.batch_scale()), 0);
        let mut groups = vec![Vec::new(); parts];
        for row in rows {
            groups[before * parts / total].push(*row);
            before += pieces(row);
        }
        groups.iter().map(|rows| self.micro_batch(model, rows)).collect()
    }

    fn micro_batch(&self, model: &Model, rows: &[usize]) -> MicroBatch {
        let mut micro_batch = MicroBatch::default();
        let tag_count = spans::tag_count(model.span_labels().len());
        for (owner, &index) in (0..).zip(rows) {
            let row = &self.rows[index];
            for window in model.manifest.reading.windows(row.ids.len()) {
                let words = || row.words.iter().filter(|(piece, _)| window.own.contains(piece));
                let tagged = words().map(|(piece, _)| piece - window.pieces.start + 1);
                let sequence = model.tokenizer.sequence(&row.ids[window.pieces.clone()]);
                micro_batch.batch.push(&sequence, tagged.chain(model.all_positions(&window, false)));
                micro_batch.owners.push(owner);
                micro_batch.targets.extend(
                    words().flat_map(|&(_, tag)| (0..tag_count).map(move |each| f32::from(each == tag))),
                );
            }
            if let Some(labels) = self.train.labels() {
                micro_batch.targets.extend(weighted(labels, labels.target(index), &self.class_weights));
                micro_batch.offsets.extend(
                    self.offsets.iter().skip(index * labels.classes.len()).take(labels.classes.len()),
                );
            }
        }
        micro_batch
    }

    pub fn loss(
        &self,
        model: &Model,
        leaves: &Leaves,
        micro_batch: &MicroBatch,
        outputs: &Outputs,
        dropout: Dropout,
    ) -> candle_core::Result<Tensor> {
        let MicroBatch { batch, owners, targets, offsets } = micro_batch;
        let Some(task) = self.task else {
            return cross_entropy(&linear(leaves, TAGGER, &outputs.tokens)?, targets.clone());
        };
        let vectors = mean_of_windows(model.manifest.pooling.represent(leaves, outputs, batch)?, owners)?;
        let rows: Vec<usize> = (0..vectors.dim(0)?).collect();
        let mut logits = linear(leaves, &classifier(task), &drop_out(&vectors, dropout, Site::Head, &rows)?)?;
        if !offsets.is_empty() {
            logits = (&logits + Tensor::from_slice(offsets, logits.dims(), logits.device())?)?;
        }
        if model.tasks()[task].is_multi_label {
            logits = Tensor::stack(&[&logits.zeros_like()?, &logits], 2)?.reshape(((), 2))?;
        }
        cross_entropy(&logits, targets.clone())
    }
}

fn mean_of_windows(vectors: Tensor, owners: &[u32]) -> candle_core::Result<Tensor> {
    let counts: Vec<f32> = owners.chunk_by(u32::eq).map(|windows| windows.len() as f32).collect();
    let rows = counts.len();
    if rows == owners.len() {
        return Ok(vectors);
    }
    let device = vectors.device();
    let totals = Tensor::zeros((rows, vectors.dim(1)?), vectors.dtype(), device)?;
    let totals = totals.index_add(&Tensor::new(owners, device)?, &vectors.contiguous()?, 0)?;
    totals.broadcast_div(&Tensor::from_vec(counts, (rows, 1), device)?)
}
