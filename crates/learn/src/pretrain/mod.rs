//! Pre-training an encoder on unlabelled URLs or text.

mod decoder;
mod masking;
mod objectives;

use std::hash::{DefaultHasher, Hash};
use std::path::PathBuf;

use kernels::{Dropout, Precision};
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::masking::{Masked, Masker};
pub(crate) use self::objectives::{DECODER_BIAS, declare_decoder};
use self::objectives::{Objectives, TokenWeights};
use crate::backbone::Tape;
use crate::data::{Corpus, Sample};
use crate::model::Manifest;
use crate::train::InitialModel;
use crate::train::settings::suitable_rate;
use crate::train::trainer::{Procedure, Schedule, Trainer, generator};
use crate::weights::Weights;
use crate::{
    Architecture, Callbacks, Checkpoints, Error, Kind, Model, Optimiser, Pooling, Ranks, Result, Size, bounds,
};

/// The points on the learning curve.
const CURVE_POINTS: usize = 20;
/// The paper gives the contrastive task 2e-6 and the rest 1e-5.
const CONTRASTIVE_RATE_SHARE: f32 = 0.2;

/// Something that pre-training teaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    /// Masked language modelling.
    Mlm,
    /// Two dropout views, each moved by FGSM, under NT-Xent.
    Contrastive,
    /// Virtual adversarial training.
    Adversarial,
}

/// A paper's exact settings. Flags that are given override them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PretrainingPreset {
    /// BERT-base, 5,000 pieces, 64 at once, 10 epochs of all three objectives, two updates at a constant 1e-5 and 2e-6.
    Urlbert,
}

/// The settings of pre-training. [`Pretraining::run`] does it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Pretraining {
    /// Passes over the corpus. By default, 1.
    pub epochs: Option<u16>,
    /// Steps to take, in place of --epochs.
    pub steps: Option<u32>,
    /// What to learn.
    pub objectives: Vec<Objective>,
    /// The share of steps, at the start, that take only masked language modelling, which is much cheaper. By default, 0.9.
    pub mlm_first: Option<f32>,
    /// Give the contrastive task an update of its own, at a fifth of the rate, in place of one update on the sum.
    pub two_updates: bool,
    /// The weight of the contrastive loss.
    pub contrastive_weight: f32,
    /// The weight of the adversarial loss.
    pub adversarial_weight: f32,
    /// The size of each component of a perturbation.
    pub epsilon: f32,
    /// A paper's settings.
    pub preset: Option<PretrainingPreset>,
    /// The optimiser's settings.
    #[serde(flatten)]
    pub optimiser: Optimiser,
    /// The network's settings.
    #[serde(flatten)]
    pub architecture: Architecture,
}

impl Default for Pretraining {
    fn default() -> Self {
        Self {
            epochs: None,
            steps: None,
            objectives: vec![Objective::Mlm, Objective::Contrastive, Objective::Adversarial],
            mlm_first: None,
            two_updates: false,
            contrastive_weight: 1.0,
            adversarial_weight: 10.0,
            epsilon: 0.036,
            preset: None,
            optimiser: Optimiser::default(),
            architecture: Architecture::default(),
        }
    }
}

impl Pretraining {
    /// Whether every setting has a value that it may take.
    pub fn check(&self) -> Result<()> {
        if self.epochs.is_some() && self.steps.is_some() {
            return Err(Error::Settings("give --epochs or --steps, not both".into()));
        }
        bounds::not_zero("--epochs", self.epochs)?;
        bounds::not_zero("--steps", self.steps)?;
        bounds::not_zero("the number of --objectives", Some(self.objectives.len()))?;
        bounds::share("--mlm-first", self.mlm_first)?;
        bounds::positive("--contrastive-weight", self.contrastive_weight)?;
        bounds::positive("--adversarial-weight", self.adversarial_weight)?;
        bounds::positive("--epsilon", self.epsilon)?;
        self.optimiser.check()?;
        self.architecture.check()
    }

    /// Pre-trains on the inputs of `files`, from random weights or from `base`. Bad rows are noted and passed over.
    pub fn run(
        &self,
        files: &[PathBuf],
        kind: Option<Kind>,
        base: Option<&Model>,
        checkpoints: Option<&Checkpoints>,
        callbacks: &mut dyn Callbacks,
    ) -> Result<Model> {
        self.check()?;
        let (seed, is_paper, mut identity) =
            (self.optimiser.seed, self.preset.is_some(), DefaultHasher::new());
        let architecture = self.resolved_architecture(base);
        let keeps_vocabulary =
            architecture.tokenizer.is_some() || (base.is_some() && architecture.vocabulary.is_none());
        let mut sample = Sample::new(seed);
        let skip = &mut |error| callbacks.skipped(error);
        let corpus = Corpus::shuffle(files, kind, seed, (!keeps_vocabulary).then_some(&mut sample), skip)?;
        (format!("{self:?}"), corpus.fingerprint).hash(&mut identity);
        let model = self.untrained(&architecture, corpus.kind, sample, base)?;
        let batch = Ranks::current().count
            * self.optimiser.batch.map_or(
                match corpus.kind {
                    _ if is_paper => 64,
                    Kind::Url => 128,
                    Kind::Text => 32,
                },
                usize::from,
            );
        let epochs = self.epochs.map_or(if is_paper { 10 } else { 1 }, usize::from);
        let steps = self.steps.map_or((epochs * corpus.len()).div_ceil(batch), |steps| steps as usize);
        let mlm_first = self.mlm_first.unwrap_or(if is_paper || !self.objectives.contains(&Objective::Mlm) {
            0.0
        } else {
            0.9
        });
        let schedule = match self.preset {
            Some(PretrainingPreset::Urlbert) => {
                Schedule { rate: 1e-5, warm_up: None, weight_decay: 0.0, clip: Some(1.0) }
            }
            None => Optimiser::usual_schedule(suitable_rate(model.shape().hidden, base.is_some())),
        };
        let dropout = self.optimiser.dropout;
        let mut procedure = PretrainingRun {
            settings: self,
            masker: Masker::new(&model.tokenizer)?,
            corpus,
            batch,
            steps,
            cheap_steps: (steps as f32 * mlm_first) as usize,
            schedule: self.optimiser.schedule(schedule),
            dropout: Dropout {
                hidden: dropout.unwrap_or(if is_paper { 0.2 } else { 0.1 }),
                attention: dropout.unwrap_or(0.1),
                seed,
            },
            precision: self.architecture.arithmetic(),
            tape: Tape::default(),
        };
        let mut trainer = Trainer::new(model, identity, callbacks)?;
        trainer.run(&mut procedure, checkpoints)?;
        trainer.model.refresh()?;
        Ok(trainer.model)
    }

    fn resolved_architecture(&self, base: Option<&Model>) -> Architecture {
        let mut architecture = self.architecture.clone();
        if self.preset.is_some() {
            architecture.window = architecture.window.or(Some(64));
            if base.is_none() {
                (architecture.size, architecture.vocabulary) =
                    (architecture.size.or(Some(Size::Base)), architecture.vocabulary.or(Some(5000)));
            }
        }
        architecture
    }

    fn untrained(
        &self,
        architecture: &Architecture,
        kind: Kind,
        sample: Sample,
        base: Option<&Model>,
    ) -> Result<Model> {
        let generator = &mut generator(self.optimiser.seed, "weights", 0);
        let InitialModel { reading, tokenizer, backbone } =
            architecture.start(kind, base, false, sample.inputs.iter().map(String::as_str), generator)?;
        if backbone.shape().layers == 0 {
            return Err(Error::Settings("a TextCNN or BiLSTM cannot be pre-trained".into()));
        }
        let mut heads = Weights::default();
        declare_decoder(backbone.shape(), &mut heads);
        let mut heads = heads.initialised(generator);
        if let Some(base) = base {
            base.heads.tensors.iter().for_each(|tensor| heads.adopt(&tensor.name, &base.heads, &tensor.name));
        }
        Model::new(Manifest::new(reading, Pooling::Cls), tokenizer, backbone, heads, Vec::new())
    }
}

struct PretrainingRun<'a> {
    settings: &'a Pretraining,
    corpus: Corpus,
    masker: Masker,
    /// The rows of a step, on all ranks together.
    batch: usize,
    steps: usize,
    cheap_steps: usize,
    schedule: Schedule,
    dropout: Dropout,
    precision: Precision,
    tape: Tape,
}

impl PretrainingRun<'_> {
    /// Of a long text, each visit reads one window at random. What is hidden of a row does not depend on its rank.
    fn masked_batch(&mut self, model: &Model, step: usize) -> Result<Masked> {
        let (reading, seed) = (model.manifest.reading, self.settings.optimiser.seed);
        let lines = self.corpus.own_lines(step * self.batch..(step + 1) * self.batch)?;
        let cloze = |(place, line): &(usize, String)| {
            let generator = &mut generator(seed, "masks", *place);
            let ids = reading.tokenize(&model.tokenizer, &reading.prepare(line), usize::MAX).ids;
            let windows: Vec<_> = reading.windows(ids.len()).collect();
            let pieces = windows[generator.random_range(0..windows.len())].pieces.clone();
            self.masker.hide(model.tokenizer.sequence(&ids[pieces]), generator)
        };
        Ok(lines.par_iter().with_min_len(64).map(cloze).collect::<Vec<_>>().into_iter().collect())
    }

    fn objectives<'a>(&'a mut self, trainer: &'a mut Trainer, seed: u64) -> Objectives<'a> {
        let (model, backbone_gradient, head_gradient) = trainer.parts();
        Objectives {
            backbone: &model.backbone,
            heads: &model.heads,
            precision: self.precision,
            dropout: Dropout { seed, ..self.dropout },
            epsilon: self.settings.epsilon,
            tape: &mut self.tape,
            backbone_gradient,
            head_gradient,
        }
    }
}

impl Procedure for PretrainingRun<'_> {
    fn steps(&self) -> usize {
        self.steps
    }

    fn step(&mut self, trainer: &mut Trainer, step: usize) -> Result<(f32, usize)> {
        let (settings, is_cheap) = (self.settings, step < self.cheap_steps);
        let takes = |objective| {
            if is_cheap { objective == Objective::Mlm } else { settings.objectives.contains(&objective) }
        };
        let ranks = Ranks::current();
        let generator = &mut generator(settings.optimiser.seed, "step", ranks.part_of(step));
        let masked = self.masked_batch(&trainer.model, step)?;
        let all_targets = ranks.total(masked.targets.len() as f32);
        let weight = |objective| f32::from(takes(objective)) * masked.targets.len() as f32 / all_targets;
        let weights = TokenWeights {
            mlm: weight(Objective::Mlm),
            vat: weight(Objective::Adversarial) * settings.adversarial_weight,
        };
        let has_token_loss = (takes(Objective::Mlm) || takes(Objective::Adversarial)) && all_targets > 0.0;
        let updates_twice = has_token_loss
            && takes(Objective::Contrastive)
            && (settings.two_updates || settings.preset.is_some());

        let mut loss = 0.0;
        if has_token_loss && !masked.targets.is_empty() {
            loss += self.objectives(trainer, generator.random()).token_losses(&masked, weights, generator)?;
        }
        if updates_twice {
            trainer.update(0, &self.schedule, self.steps, loss, false)?;
        }
        if takes(Objective::Contrastive) && masked.batch.sequences() > 0 {
            // A row's negatives are the other rows of its own rank.
            let weight = settings.contrastive_weight * masked.batch.sequences() as f32 / self.batch as f32;
            loss += self.objectives(trainer, generator.random()).contrastive_loss(&masked.batch, weight)?;
        }
        if updates_twice {
            let rate = self.schedule.rate_at(step, self.steps) * CONTRASTIVE_RATE_SHARE;
            trainer.update(1, &Schedule { rate, warm_up: None, ..self.schedule }, self.steps, loss, false)?;
        } else {
            trainer.update(0, &self.schedule, self.steps, loss, false)?;
        }
        Ok((loss, masked.batch.ids().len()))
    }

    fn after_step(&mut self, trainer: &mut Trainer) -> Result<bool> {
        if trainer.state.step.is_multiple_of(self.steps.div_ceil(CURVE_POINTS))
            || trainer.state.step == self.steps
        {
            trainer.record(None, Vec::new(), Vec::new());
        }
        Ok(true)
    }
}
