//! Pre-training, step by step, and its losses on validation rows.

use kernels::{Dropout, Precision};
use rand::Rng;
use rayon::prelude::*;

use super::masking::{Masked, Masker};
use super::objectives::{Objectives, TokenWeights};
use super::{Objective, Pretraining};
use crate::backbone::Tape;
use crate::data::Corpus;
use crate::train::trainer::{Procedure, Schedule, Trainer, generator};
use crate::{Epoch, Model, ObjectiveLoss, Ranks, Result};

/// The points on the learning curve.
const CURVE_POINTS: usize = 20;
/// The paper gives the contrastive task 2e-6 and the rest 1e-5.
const CONTRASTIVE_RATE_SHARE: f32 = 0.2;

pub(super) struct PretrainingRun<'a> {
    pub settings: &'a Pretraining,
    pub corpus: Corpus,
    /// The validation rows, with their places.
    pub valid: Vec<(usize, String)>,
    pub masker: Masker,
    /// The rows of a step, on all ranks together.
    pub batch: usize,
    pub steps: usize,
    /// The first steps, which take only masked language modelling.
    pub cheap_steps: usize,
    pub schedule: Schedule,
    pub dropout: Dropout,
    pub precision: Precision,
    pub tape: Tape,
}

impl PretrainingRun<'_> {
    /// Of a long text, each visit reads one window at random. What is hidden of a row depends only on its place.
    fn masked(&self, model: &Model, lines: &[(usize, String)]) -> Masked {
        let (reading, seed, masker) = (model.manifest.reading, self.settings.optimiser.seed, &self.masker);
        let cloze = |(place, line): &(usize, String)| {
            let generator = &mut generator(seed, "masks", *place);
            let ids = reading.tokenize(&model.tokenizer, &reading.prepare(line), usize::MAX).ids;
            let windows: Vec<_> = reading.windows(ids.len()).collect();
            let pieces = windows[generator.random_range(0..windows.len())].pieces.clone();
            masker.hide(model.tokenizer.sequence(&ids[pieces]), generator)
        };
        lines.par_iter().with_min_len(64).map(cloze).collect::<Vec<_>>().into_iter().collect()
    }

    fn objectives<'a>(&'a mut self, trainer: &'a mut Trainer, seed: u64) -> Objectives<'a> {
        let (model, backbone_gradient, head_gradient) = trainer.parts();
        Objectives {
            backbone: &model.backbone,
            heads: &model.heads,
            precision: self.precision,
            dropout: Dropout { seed, ..self.dropout },
            epsilon: self.settings.epsilon,
            learns: true,
            tape: &mut self.tape,
            backbone_gradient,
            head_gradient,
        }
    }

    fn takes(&self, objective: Objective, step: usize) -> bool {
        match step < self.cheap_steps {
            true => objective == Objective::Mlm,
            false => self.settings.objectives.contains(&objective),
        }
    }

    /// Updates the weights from one batch, and returns this rank's part of the loss.
    fn learn(
        &mut self,
        trainer: &mut Trainer,
        step: usize,
        masked: &Masked,
        generator: &mut impl Rng,
    ) -> Result<f32> {
        let (settings, ranks) = (self.settings, Ranks::current());
        let taken @ [takes_mlm, takes_contrastive, takes_adversarial] =
            Objective::ALL.map(|objective| self.takes(objective, step));
        if step > 0 && step == self.cheap_steps && (takes_contrastive || takes_adversarial) {
            trainer
                .callbacks
                .note(&format!("from step {step} on, the loss is the weighted sum of all the objectives"));
        }
        let all_targets = ranks.total(masked.targets.len() as f32);
        let share = masked.targets.len() as f32 / all_targets;
        let weights = TokenWeights {
            mlm: share * f32::from(takes_mlm),
            vat: share * f32::from(takes_adversarial) * settings.adversarial_weight,
        };
        let has_token_loss = (takes_mlm || takes_adversarial) && all_targets > 0.0;
        let updates_twice =
            has_token_loss && takes_contrastive && (settings.two_updates || settings.preset.is_some());

        let [mut mlm, mut contrastive, mut adversarial] = [0.0; 3];
        if has_token_loss && !masked.targets.is_empty() {
            [mlm, adversarial] =
                self.objectives(trainer, generator.random()).token_losses(masked, weights, generator)?;
        }
        if updates_twice {
            trainer.update(0, &self.schedule, self.steps, mlm + adversarial, false)?;
        }
        if takes_contrastive && masked.batch.sequences() > 0 {
            // A row's negatives are the other rows of its own rank.
            let weight = settings.contrastive_weight * masked.batch.sequences() as f32 / self.batch as f32;
            contrastive =
                self.objectives(trainer, generator.random()).contrastive_loss(&masked.batch, weight)?;
        }
        let loss = mlm + adversarial + contrastive;
        if updates_twice {
            let rate = self.schedule.rate_at(step, self.steps) * CONTRASTIVE_RATE_SHARE;
            trainer.update(1, &Schedule { rate, warm_up: None, ..self.schedule }, self.steps, loss, false)?;
        } else {
            trainer.update(0, &self.schedule, self.steps, loss, false)?;
        }
        let unweighted =
            [mlm, contrastive / settings.contrastive_weight, adversarial / settings.adversarial_weight];
        for (index, (total, count)) in trainer.state.objective_losses.iter_mut().enumerate() {
            if taken[index] {
                *total += ranks.total(unweighted[index]);
                *count += 1;
            }
        }
        Ok(loss)
    }

    /// Each objective's mean loss on the validation rows, under the same masks every time. Only the contrastive task
    /// has dropout, which makes its two views.
    fn validation_losses(&mut self, trainer: &mut Trainer) -> Result<[Option<f32>; 3]> {
        let wanted = Objective::ALL.map(|objective| self.settings.objectives.contains(&objective));
        let generator = &mut generator(self.settings.optimiser.seed, "validation", 0);
        let rows = self.batch / Ranks::current().count;
        let batches: Vec<_> =
            self.valid.chunks(rows).map(|lines| self.masked(&trainer.model, lines)).collect();
        let targets: usize = batches.iter().map(|masked| masked.targets.len()).sum();
        let mut totals = [0.0; 3];
        for masked in batches.iter().filter(|masked| !masked.targets.is_empty()) {
            let share = masked.targets.len() as f32 / targets as f32;
            let mut network = Objectives { learns: false, ..self.objectives(trainer, generator.random()) };
            if wanted[Objective::Contrastive as usize] {
                totals[Objective::Contrastive as usize] += network.contrastive_loss(&masked.batch, share)?;
            }
            network.dropout = Dropout::default();
            let weights =
                TokenWeights { mlm: share, vat: share * f32::from(wanted[Objective::Adversarial as usize]) };
            let [mlm, adversarial] = network.token_losses(masked, weights, generator)?;
            totals[Objective::Mlm as usize] += mlm;
            totals[Objective::Adversarial as usize] += adversarial;
        }
        Ok([0, 1, 2].map(|index| Some(totals[index]).filter(|_| wanted[index] && targets > 0)))
    }
}

impl Procedure for PretrainingRun<'_> {
    fn steps(&self) -> usize {
        self.steps
    }

    fn step(&mut self, trainer: &mut Trainer, step: usize) -> Result<(f32, usize)> {
        let generator = &mut generator(self.settings.optimiser.seed, "step", Ranks::current().part_of(step));
        let lines = self.corpus.own_lines(step * self.batch..(step + 1) * self.batch)?;
        let masked = self.masked(&trainer.model, &lines);
        Ok((self.learn(trainer, step, &masked, generator)?, masked.batch.ids().len()))
    }

    fn after_step(&mut self, trainer: &mut Trainer) -> Result<bool> {
        let step = trainer.state.step;
        if !step.is_multiple_of(self.steps.div_ceil(CURVE_POINTS)) && step != self.steps {
            return Ok(true);
        }
        let validation = self.validation_losses(trainer)?;
        let training = std::mem::take(&mut trainer.state.objective_losses);
        let loss = |objective: Objective| {
            let (total, count) = training[objective as usize];
            let training = (count > 0).then(|| total / count as f32);
            ObjectiveLoss { objective, training, validation: validation[objective as usize] }
        };
        let losses = Objective::ALL.map(loss).into_iter();
        trainer.record(Epoch {
            validation_loss: validation[Objective::Mlm as usize],
            objectives: losses.filter(|loss| loss.training.or(loss.validation).is_some()).collect(),
            ..Epoch::default()
        });
        Ok(true)
    }
}

#[cfg(test)]
mod tests;
