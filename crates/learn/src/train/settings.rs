//! What a user can say about fine-tuning, and the defaults that follow from the data and the network.

use serde::{Deserialize, Serialize};

use super::Architecture;
use super::trainer::Schedule;
use crate::{Kind, Model, Pooling, Ranks, Result, bounds};

/// A small data set gets more epochs, until it has had about this many steps.
const ENOUGH_STEPS: usize = 400;

/// A paper's settings. Flags that are given override them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// urlBERT's fine-tuning: `[CLS]`, 5 epochs of batch 64 at a constant 2e-5.
    Urlbert,
    /// urlBERT's two-stage FT-TM: a CNN head for 5 frozen epochs at 2e-3, then as `urlbert`.
    FtTm,
    /// The text filter's Table 5: 3 epochs of batch 32 at a constant 6.25e-5, windows of 256.
    Filter,
}

/// How much each class counts in the loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClassWeights {
    /// Every row counts the same, so scores reflect how common each class is.
    None,
    /// Every class counts the same.
    Balanced,
}

/// The optimiser's settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Optimiser {
    /// The peak learning rate. By default, suits the network's width and whether it is pre-trained.
    pub learning_rate: Option<f32>,
    /// The rows in a step, on each rank. By default, 16 to 128, by the size of the data.
    pub batch: Option<u16>,
    /// The share of steps over which the rate rises, before it falls to zero. By default, 0.06.
    pub warm_up: Option<f32>,
    /// AdamW's weight decay. By default, 0.01.
    pub weight_decay: Option<f32>,
    /// The largest norm of a gradient. By default, 1.
    pub clip: Option<f32>,
    /// The share of values dropped in training. By default, 0.1.
    pub dropout: Option<f32>,
    /// The same seed and data give the same model.
    pub seed: u64,
}

impl Optimiser {
    pub(crate) fn check(&self) -> Result<()> {
        bounds::positive("--learning-rate", self.learning_rate)?;
        bounds::within("--batch", self.batch, 1..=8192)?;
        bounds::share("--warm-up", self.warm_up)?;
        bounds::not_negative("--weight-decay", self.weight_decay)?;
        bounds::positive("--clip", self.clip)?;
        bounds::share("--dropout", self.dropout)
    }

    pub(crate) fn usual_schedule(rate: f32) -> Schedule {
        Schedule { rate, warm_up: Some(0.06), weight_decay: 0.01, clip: Some(1.0) }
    }

    /// `fallback`, with what the user gave.
    pub(crate) fn schedule(&self, fallback: Schedule) -> Schedule {
        Schedule {
            rate: self.learning_rate.unwrap_or(fallback.rate),
            warm_up: self.warm_up.or(fallback.warm_up),
            weight_decay: self.weight_decay.unwrap_or(fallback.weight_decay),
            clip: self.clip.or(fallback.clip),
        }
    }
}

/// The rate at which an encoder of this width learns well. Wide ones, and pre-trained ones, need less.
pub(crate) fn suitable_rate(width: usize, is_pretrained: bool) -> f32 {
    let narrowness = 192.0 / width as f32;
    if is_pretrained {
        (4e-4 * narrowness.powf(1.75)).min(5e-4)
    } else {
        (1e-3 * narrowness.powf(1.5)).min(1e-3)
    }
}

/// The settings of fine-tuning. [`Training::run`] does it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Training {
    /// Passes over the data. By default, 3, and up to 20 for a small file.
    pub epochs: Option<u16>,
    /// Stop after this many epochs without a better validation loss, and keep the best; needs 30 validation rows.
    pub patience: u16,
    /// How much each class counts.
    pub class_weights: ClassWeights,
    /// pooler, cls, layer-N, concat, mean, max, min, weighted, attention, cnn; or a baseline: textcnn, bilstm. By default, pooler.
    pub head: Option<Pooling>,
    /// Epochs that train only the head, at a rate of 2e-3, before the others.
    pub frozen_epochs: Option<u16>,
    /// Join the encoder with a small model on hashed n-grams: more accurate, and faster on URLs. By default, for URLs, unless --head or --preset is given.
    pub ngrams: Option<bool>,
    /// The windows of a long text that training reads; scoring reads them all.
    pub windows: u16,
    /// A paper's settings.
    pub preset: Option<Preset>,
    /// Whether a task that the base has keeps its calibration, first stage and thresholds. That is sound only where
    /// most targets are the base's own answers, and the result is tested before it is used.
    #[serde(skip)]
    pub keeps_calibration: bool,
    /// The optimiser's settings.
    #[serde(flatten)]
    pub optimiser: Optimiser,
    /// The network's settings.
    #[serde(flatten)]
    pub architecture: Architecture,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            epochs: None,
            patience: 3,
            class_weights: ClassWeights::None,
            head: None,
            frozen_epochs: None,
            ngrams: None,
            windows: 8,
            preset: None,
            keeps_calibration: false,
            optimiser: Optimiser::default(),
            architecture: Architecture::default(),
        }
    }
}

/// The settings, with nothing left open.
pub(super) struct Plan {
    /// On all ranks together.
    pub batch: usize,
    pub epochs: usize,
    pub frozen_epochs: usize,
    pub schedule: Schedule,
    pub frozen_schedule: Schedule,
    pub dropout: f32,
    pub head_dropout: f32,
}

impl Training {
    /// Whether every setting has a value that it may take.
    pub fn check(&self) -> Result<()> {
        bounds::not_zero("--epochs", self.epochs)?;
        bounds::not_zero("--patience", Some(self.patience))?;
        bounds::not_zero("--windows", Some(self.windows))?;
        self.optimiser.check()?;
        self.architecture.check()
    }

    pub(super) fn pooling(&self, base: Option<&Model>) -> Pooling {
        let standard = base.map_or(Pooling::Pooler, |base| base.manifest.family.pooling());
        let of_preset = self.preset.map(|preset| match preset {
            Preset::Urlbert => Pooling::Cls,
            Preset::FtTm => Pooling::Cnn,
            Preset::Filter => standard,
        });
        let inherited = base.filter(|base| !base.tasks().is_empty()).map(|base| base.manifest.pooling);
        self.head.or(of_preset).or(inherited).unwrap_or(standard)
    }

    pub(super) fn learns_ngrams(&self, kind: Kind) -> bool {
        self.ngrams.unwrap_or(kind == Kind::Url && self.head.is_none() && self.preset.is_none())
    }

    pub(super) fn resolved_architecture(&self) -> Architecture {
        let (window, stride) = match self.preset {
            Some(Preset::Urlbert | Preset::FtTm) => (Some(200), None),
            Some(Preset::Filter) if self.architecture.window.is_none() => (Some(256), Some(128)),
            _ => (None, None),
        };
        Architecture {
            strip_markup: self.architecture.strip_markup || self.preset == Some(Preset::Filter),
            window: self.architecture.window.or(window),
            stride: self.architecture.stride.or(stride),
            ..self.architecture.clone()
        }
    }

    pub(super) fn plan(&self, rows: usize, model: &Model, is_pretrained: bool) -> Plan {
        let pooling = model.manifest.pooling;
        let constant = |rate, weight_decay| Schedule { rate, warm_up: None, weight_decay, clip: None };
        let usual_batch = match rows {
            ..2_000 => 16,
            2_000..20_000 => 32,
            20_000..200_000 => 64,
            _ => 128,
        };
        let (batch, epochs, mut schedule) = match self.preset {
            Some(Preset::Urlbert | Preset::FtTm) => (64, Some(5), constant(2e-5, 1e-4)),
            Some(Preset::Filter) => (32, Some(3), constant(6.25e-5, 0.0)),
            None => (
                usual_batch,
                None,
                Optimiser::usual_schedule(suitable_rate(model.shape().hidden, is_pretrained)),
            ),
        };
        match pooling {
            Pooling::TextCnn => schedule.rate = 2e-3,
            Pooling::BiLstm => schedule.rate = 5e-3,
            _ => {}
        }
        let batch = self.optimiser.batch.map_or(batch, usize::from) * Ranks::current().count;
        let schedule = self.optimiser.schedule(schedule);
        let epochs = self.epochs.map(usize::from).or(epochs);
        let dropout = self.optimiser.dropout;
        Plan {
            batch,
            epochs: epochs.unwrap_or_else(|| ENOUGH_STEPS.div_ceil(rows.div_ceil(batch)).clamp(3, 20)),
            frozen_epochs: self
                .frozen_epochs
                .map_or(if self.preset == Some(Preset::FtTm) { 5 } else { 0 }, usize::from),
            schedule,
            frozen_schedule: Schedule { rate: 2e-3, ..schedule },
            dropout: dropout.unwrap_or(0.1),
            head_dropout: dropout.unwrap_or(if pooling == Pooling::TextCnn { 0.5 } else { 0.1 }),
        }
    }
}
