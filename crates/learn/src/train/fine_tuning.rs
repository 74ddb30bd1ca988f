//! Fine-tuning, step by step: each batch holds one task, and the tasks' batches are shuffled together.

use kernels::Dropout;
use rand::RngCore;
use rand::seq::SliceRandom;

use super::finish::stage_logits;
use super::settings::Plan;
use super::task_data::{MicroBatch, TaskData};
use super::trainer::{Procedure, Trainer, generator};
use crate::backbone::Tape;
use crate::data::Truth;
use crate::metrics::{Agreement, Report, Rule, SpanReport, likeliest};
use crate::{Epoch, Error, Model, Ranks, Result};

/// Fewer validation rows would pick an epoch by luck, so the last is kept.
const ROWS_TO_CHOOSE_BY: usize = 30;

pub(super) struct FineTuning<'a> {
    pub task_data: &'a [TaskData<'a>],
    pub plan: &'a Plan,
    pub seed: u64,
    pub patience: usize,
    pub tape: Tape,
    /// An epoch's number, and its steps.
    pub order: Option<(usize, Vec<Step>)>,
}

/// A task, and some of its rows.
type Step = (usize, Vec<usize>);

impl FineTuning<'_> {
    fn steps_in_epoch(&self) -> usize {
        self.task_data.iter().map(|data| data.train.inputs.len().div_ceil(self.plan.batch)).sum()
    }

    /// This rank's share of a step.
    fn rows_of(&mut self, step: usize) -> Step {
        let (epoch, place) = (step / self.steps_in_epoch(), step % self.steps_in_epoch());
        self.order.take_if(|(shuffled_for, _)| *shuffled_for != epoch);
        let (_, batches) = self.order.get_or_insert_with(|| {
            let (mut generator, mut batches) = (generator(self.seed, "order", epoch), Vec::new());
            for (index, data) in self.task_data.iter().enumerate() {
                let mut rows: Vec<usize> = (0..data.train.inputs.len()).collect();
                rows.shuffle(&mut generator);
                batches.extend(rows.chunks(self.plan.batch).map(|rows| (index, rows.to_vec())));
            }
            batches.shuffle(&mut generator);
            (epoch, batches)
        });
        let ((data, rows), ranks) = (&batches[place], Ranks::current());
        (*data, rows.iter().skip(ranks.own).step_by(ranks.count).copied().collect())
    }
}

impl Procedure for FineTuning<'_> {
    fn steps(&self) -> usize {
        (self.plan.frozen_epochs + self.plan.epochs) * self.steps_in_epoch()
    }

    fn step(&mut self, trainer: &mut Trainer, step: usize) -> Result<(f32, usize)> {
        let (data, rows) = self.rows_of(step);
        let (data, plan) = (&self.task_data[data], self.plan);
        let frozen_steps = plan.frozen_epochs * self.steps_in_epoch();
        let is_frozen = step < frozen_steps;
        let (model, backbone_gradient, head_gradient) = trainer.parts();
        let (micro_batches, leaves) =
            (data.micro_batches(model, &rows), model.heads.leaves(model.backbone.device(), true)?);
        let ranks = Ranks::current();
        let whole_weight = ranks.total(micro_batches.iter().map(MicroBatch::weight).sum());
        let (mut seeds, mut loss, mut pieces) =
            (generator(self.seed, "dropout", ranks.part_of(step)), 0.0, 0);
        for micro_batch in micro_batches.iter().filter(|micro_batch| micro_batch.weight() > 0.0) {
            let batch = &micro_batch.batch;
            let dropout = Dropout { hidden: plan.dropout, attention: plan.dropout, seed: seeds.next_u64() };
            let outputs = match is_frozen {
                true => model.backbone.encode(batch)?,
                false => model.backbone.forward(batch, dropout, None, &mut self.tape)?,
            };
            let mean = data.loss(
                model,
                &leaves,
                micro_batch,
                &outputs,
                Dropout { hidden: plan.head_dropout, ..dropout },
            )?;
            let share = (mean * f64::from(micro_batch.weight() / whole_weight))?;
            let gradients = share.backward()?;
            if !is_frozen {
                model.backbone.backward(
                    batch,
                    &mut self.tape,
                    (&outputs, &gradients),
                    Some(backbone_gradient),
                )?;
            }
            // Reading a result waits for a GPU, so that comes after all its work is queued.
            leaves.add_gradients(&gradients, head_gradient)?;
            loss += share.to_scalar::<f32>()?;
            pieces += batch.ids().len();
        }
        if is_frozen {
            trainer.update(1, &plan.frozen_schedule, frozen_steps, loss, true)?;
        } else {
            trainer.update(0, &plan.schedule, self.steps() - frozen_steps, loss, false)?;
        }
        Ok((loss, pieces))
    }

    fn after_step(&mut self, trainer: &mut Trainer) -> Result<bool> {
        if !trainer.state.step.is_multiple_of(self.steps_in_epoch()) {
            return Ok(true);
        }
        trainer.model.refresh()?;
        let results: Vec<Validation> =
            self.task_data.iter().map(|data| validate(&trainer.model, data)).collect();
        let loss = results.iter().map(|result| result.loss).sum::<f64>() / results.len() as f64;
        // Far worse than guessing, for a whole epoch.
        let classes = trainer.model.tasks().iter().map(|task| task.classes.len()).max().unwrap_or(5);
        let has_collapsed =
            trainer.state.loss_total > 5.0 * (classes as f32).ln() * trainer.state.loss_count as f32;
        if has_collapsed || !loss.is_finite() {
            return Err(Error::Diverged { step: trainer.state.step, rate: self.plan.schedule.rate });
        }
        let scores = self
            .task_data
            .iter()
            .zip(&results)
            .map(|(data, result)| (data.train.name.clone(), result.score as f32));
        trainer.record(Epoch {
            validation_loss: Some(loss as f32),
            scores: scores.collect(),
            agreements: results.iter().map(|result| result.agreement).collect(),
            ..Epoch::default()
        });
        let epochs = trainer.state.history.len();
        let can_choose = self.task_data.iter().any(|data| data.valid.inputs.len() >= ROWS_TO_CHOOSE_BY);
        let best = if can_choose { best_epoch(&trainer.state.history) } else { epochs - 1 };
        if best + 1 == epochs {
            trainer.best = trainer.parameters()?;
        }
        Ok(epochs < (best + 1).max(self.plan.frozen_epochs) + self.patience)
    }
}

fn best_epoch(history: &[Epoch]) -> usize {
    likeliest(&history.iter().map(|epoch| -epoch.validation_loss.unwrap_or_default()).collect::<Vec<_>>())
}

struct Validation {
    /// Taken after calibration, since a model grows overconfident long before it stops getting better.
    loss: f64,
    /// The accuracy or, of spans, F1.
    score: f64,
    agreement: Agreement,
}

fn validate(model: &Model, data: &TaskData) -> Validation {
    match (&data.valid.truth, data.task) {
        (Truth::Classes(labels), Some(task)) => {
            let (mut logits, ngrams) = stage_logits(model, data, task);
            kernels::add_scaled(&mut logits, &ngrams.unwrap_or_default(), 1.0);
            let (fitted, question) = (data.calibration([&logits]), &model.tasks()[task]);
            let rule = Rule { is_multi_label: labels.is_multi_label, threshold: None };
            let decide = |row: &[f32]| rule.decide(&question.probabilities(&fitted.apply([row])));
            let decisions: Vec<_> = logits.chunks_exact(labels.classes.len()).map(decide).collect();
            let Report { accuracy, agreement, .. } = Report::of_decisions(labels, &decisions);
            let loss = if logits.iter().all(|logit| logit.is_finite()) { fitted.loss } else { f64::NAN };
            Validation { loss, score: accuracy, agreement }
        }
        (Truth::Spans(actual), _) => {
            let found: Vec<_> =
                model.predict(&data.valid.inputs).into_iter().map(|prediction| prediction.spans).collect();
            let agreement =
                SpanReport::new(model.span_labels(), &data.valid.inputs, actual, &found).agreement;
            Validation { loss: 1.0 - agreement.f1, score: agreement.f1, agreement }
        }
        (Truth::Classes(_), None) => unreachable!("rows with classes have a task"),
    }
}
