//! Pre-training an encoder on unlabelled URLs or text.

mod decoder;
mod masking;
mod objectives;

use std::hash::{DefaultHasher, Hash};
use std::path::PathBuf;

use kernels::{Dropout, Precision};
use rand::Rng;
use rayon::prelude::*;

use self::masking::{Masked, Masker};
pub(crate) use self::objectives::{DECODER_BIAS, declare_decoder};
use self::objectives::{Objectives, TokenWeights};
use crate::body::Tape;
use crate::data::{Corpus, Sample};
use crate::model::Manifest;
use crate::train::Start;
use crate::train::settings::{defaults, fraction, positive, suitable_rate};
use crate::train::trainer::{Course, Pace, Trainer, generator};
use crate::weights::Weights;
use crate::{Checkpoints, Design, Error, Kind, Model, Optimiser, Pooling, Ranks, Result, Size, Watcher};

/// The points on the learning curve.
const CURVE_POINTS: usize = 20;
/// The paper gives the contrastive task 2e-6 and the rest 1e-5.
const CONTRASTIVE_RATE_SHARE: f32 = 0.2;

/// Something that pre-training teaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Objective {
    /// Masked language modelling
    Mlm,
    /// Two dropout views, each moved by FGSM, under NT-Xent
    Contrastive,
    /// Virtual adversarial training
    Adversarial,
}

/// A paper's exact settings. Flags that are given override them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum PretrainingPreset {
    /// BERT-base, 5,000 pieces, 64 at once, 10 epochs of all three objectives, two updates at a constant 1e-5 and 2e-6
    Urlbert,
}

/// The settings of pre-training. [`Pretraining::run`] does it.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Pre-training")]
pub struct Pretraining {
    /// Passes over the corpus [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub epochs: Option<u16>,
    /// Steps to take, in place of --epochs
    #[arg(long, value_name = "N", conflicts_with = "epochs", value_parser = clap::value_parser!(u32).range(1..))]
    pub steps: Option<u32>,
    /// What to learn
    #[arg(long, value_delimiter = ',', default_value = "mlm,contrastive,adversarial")]
    pub objectives: Vec<Objective>,
    /// The share of steps, at the start, that take only masked language modelling, which is much cheaper
    /// [default: 0.9]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    pub mlm_first: Option<f32>,
    /// Give the contrastive task an update of its own, at a fifth of the rate, in place of one update on the sum
    #[arg(long)]
    pub two_updates: bool,
    /// The weight of the contrastive loss
    #[arg(long, value_name = "WEIGHT", default_value_t = 1.0, value_parser = positive)]
    pub contrastive_weight: f32,
    /// The weight of the adversarial loss
    #[arg(long, value_name = "WEIGHT", default_value_t = 10.0, value_parser = positive)]
    pub adversarial_weight: f32,
    /// The size of each component of a perturbation
    #[arg(long, value_name = "SIZE", default_value_t = 0.036, value_parser = positive)]
    pub epsilon: f32,
    /// A paper's settings
    #[arg(long)]
    pub preset: Option<PretrainingPreset>,
    /// The optimiser's settings.
    #[command(flatten)]
    pub optimiser: Optimiser,
    /// The network's settings.
    #[command(flatten)]
    pub design: Design,
}

impl Default for Pretraining {
    fn default() -> Self {
        defaults()
    }
}

impl Pretraining {
    /// Pre-trains on the inputs of `files`, from random weights or from `base`. Bad rows are noted and passed over.
    pub fn run(
        &self,
        files: &[PathBuf],
        kind: Option<Kind>,
        base: Option<&Model>,
        checkpoints: Option<&Checkpoints>,
        watcher: &mut dyn Watcher,
    ) -> Result<Model> {
        let (seed, is_paper, mut identity) =
            (self.optimiser.seed, self.preset.is_some(), DefaultHasher::new());
        let design = self.resolved_design(base);
        let keeps_vocabulary = design.tokenizer.is_some() || (base.is_some() && design.vocabulary.is_none());
        let mut sample = Sample::new(seed);
        let skip = &mut |error| watcher.skipped(error);
        let corpus = Corpus::shuffle(files, kind, seed, (!keeps_vocabulary).then_some(&mut sample), skip)?;
        (format!("{self:?}"), corpus.fingerprint).hash(&mut identity);
        let model = self.untrained(&design, corpus.kind, sample, base)?;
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
        let pace = match self.preset {
            Some(PretrainingPreset::Urlbert) => {
                Pace { rate: 1e-5, warm_up: None, weight_decay: 0.0, clip: Some(1.0) }
            }
            None => Optimiser::usual_pace(suitable_rate(model.shape().hidden, base.is_some())),
        };
        let dropout = self.optimiser.dropout;
        let mut course = Schooling {
            settings: self,
            masker: Masker::new(&model.tokenizer)?,
            corpus,
            batch,
            steps,
            cheap_steps: (steps as f32 * mlm_first) as usize,
            pace: self.optimiser.pace(pace),
            dropout: Dropout {
                hidden: dropout.unwrap_or(if is_paper { 0.2 } else { 0.1 }),
                attention: dropout.unwrap_or(0.1),
                seed,
            },
            precision: self.design.arithmetic(),
            tape: Tape::default(),
        };
        let mut trainer = Trainer::new(model, identity, watcher)?;
        trainer.run(&mut course, checkpoints)?;
        trainer.model.refresh()?;
        Ok(trainer.model)
    }

    fn resolved_design(&self, base: Option<&Model>) -> Design {
        let mut design = self.design.clone();
        if self.preset.is_some() {
            design.window = design.window.or(Some(64));
            if base.is_none() {
                (design.size, design.vocabulary) =
                    (design.size.or(Some(Size::Base)), design.vocabulary.or(Some(5000)));
            }
        }
        design
    }

    fn untrained(&self, design: &Design, kind: Kind, sample: Sample, base: Option<&Model>) -> Result<Model> {
        let generator = &mut generator(self.optimiser.seed, "weights", 0);
        let Start { reading, tokenizer, body } =
            design.start(kind, base, false, sample.inputs.iter().map(String::as_str), generator)?;
        if body.shape().layers == 0 {
            return Err(Error::Settings("a TextCNN or BiLSTM cannot be pre-trained".into()));
        }
        let mut heads = Weights::default();
        declare_decoder(body.shape(), &mut heads);
        let mut heads = heads.initialised(generator);
        if let Some(base) = base {
            base.heads.tensors.iter().for_each(|tensor| heads.adopt(&tensor.name, &base.heads, &tensor.name));
        }
        Model::new(Manifest::new(reading, Pooling::Cls), tokenizer, body, heads, Vec::new())
    }
}

struct Schooling<'a> {
    settings: &'a Pretraining,
    corpus: Corpus,
    masker: Masker,
    /// The rows of a step, on all ranks together.
    batch: usize,
    steps: usize,
    cheap_steps: usize,
    pace: Pace,
    dropout: Dropout,
    precision: Precision,
    tape: Tape,
}

impl Schooling<'_> {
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
        let (model, body_gradient, head_gradient) = trainer.parts();
        Objectives {
            body: &model.body,
            heads: &model.heads,
            precision: self.precision,
            dropout: Dropout { seed, ..self.dropout },
            epsilon: self.settings.epsilon,
            tape: &mut self.tape,
            body_gradient,
            head_gradient,
        }
    }
}

impl Course for Schooling<'_> {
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
            trainer.update(0, &self.pace, self.steps, loss, false)?;
        }
        if takes(Objective::Contrastive) && masked.batch.sequences() > 0 {
            // A row's negatives are the other rows of its own rank.
            let weight = settings.contrastive_weight * masked.batch.sequences() as f32 / self.batch as f32;
            loss += self.objectives(trainer, generator.random()).contrastive_loss(&masked.batch, weight)?;
        }
        if updates_twice {
            let rate = self.pace.rate_at(step, self.steps) * CONTRASTIVE_RATE_SHARE;
            trainer.update(1, &Pace { rate, warm_up: None, ..self.pace }, self.steps, loss, false)?;
        } else {
            trainer.update(0, &self.pace, self.steps, loss, false)?;
        }
        Ok((loss, masked.batch.ids().len()))
    }

    fn review(&mut self, trainer: &mut Trainer) -> Result<bool> {
        if trainer.state.step.is_multiple_of(self.steps.div_ceil(CURVE_POINTS))
            || trainer.state.step == self.steps
        {
            trainer.record(None, Vec::new(), Vec::new());
        }
        Ok(true)
    }
}
