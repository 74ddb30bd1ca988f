//! Pre-training an encoder on unlabelled URLs or text.

mod decoder;
mod masking;
mod objectives;
mod run;

use std::fmt;
use std::hash::{DefaultHasher, Hash};
use std::path::PathBuf;

use kernels::Dropout;
use serde::{Deserialize, Serialize};

use self::masking::Masker;
pub(crate) use self::objectives::{DECODER_BIAS, declare_decoder};
use self::run::PretrainingRun;
use crate::backbone::Tape;
use crate::data::{Corpus, Sample};
use crate::model::Manifest;
use crate::train::InitialModel;
use crate::train::settings::suitable_rate;
use crate::train::trainer::{Schedule, Trainer, generator};
use crate::weights::Weights;
use crate::{
    Architecture, Callbacks, Checkpoints, Error, Kind, Model, Optimiser, Pooling, Ranks, Result, Size, bounds,
};

/// Enough to see a loss to two digits, and few enough to measure twenty times in a run.
const VALIDATION_ROWS: usize = 1024;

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

impl Objective {
    const ALL: [Self; 3] = [Self::Mlm, Self::Contrastive, Self::Adversarial];
}

impl fmt::Display for Objective {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A paper's settings. Flags that are given override them.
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

    /// Pre-trains on the inputs of `files`, from random weights or from `base`. A sample of `valid_files`, if
    /// any are given, is measured on the way. Bad rows are noted and passed over.
    pub fn run(
        &self,
        [files, valid_files]: [&[PathBuf]; 2],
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
        let mut valid = Sample::of_size(VALIDATION_ROWS, seed);
        if !valid_files.is_empty() {
            valid.read(valid_files, Some(corpus.kind), skip)?;
        }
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
            valid: valid.inputs.into_iter().enumerate().collect(),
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
        let InitialModel { family, reading, tokenizer, backbone } =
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
        Model::new(Manifest::new(family, reading, Pooling::Cls), tokenizer, backbone, heads, Vec::new())
    }
}
