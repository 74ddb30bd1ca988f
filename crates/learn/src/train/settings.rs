//! What a user can say about fine-tuning, and the defaults that follow from the data and the network.

use clap::{Args, FromArgMatches};

use super::Design;
use super::trainer::Pace;
use crate::{Kind, Model, Pooling, Ranks};

/// A small data set gets more epochs, until it has had about this many steps.
const ENOUGH_STEPS: usize = 400;

/// A paper's exact settings. Flags that are given override them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    /// urlBERT's fine-tuning: [CLS], 5 epochs of batch 64 at a constant 2e-5
    Urlbert,
    /// urlBERT's two-stage FT-TM: a CNN head for 5 frozen epochs at 2e-3, then as `urlbert`
    FtTm,
    /// The text filter's Table 5: 3 epochs of batch 32 at a constant 6.25e-5, windows of 256
    Filter,
}

/// How much each class counts in the loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ClassWeights {
    /// Every row counts the same, so scores reflect how common each class is
    None,
    /// Every class counts the same
    Balanced,
}

pub(crate) fn positive(text: &str) -> Result<f32, String> {
    text.parse()
        .ok()
        .filter(|value: &f32| value.is_finite() && *value > 0.0)
        .ok_or("give a number above 0".into())
}

pub(crate) fn not_negative(text: &str) -> Result<f32, String> {
    text.parse()
        .ok()
        .filter(|value: &f32| value.is_finite() && *value >= 0.0)
        .ok_or("give a number, 0 or more".into())
}

/// Parses a flag's value from 0 to below 1.
pub fn fraction(text: &str) -> Result<f32, String> {
    text.parse()
        .ok()
        .filter(|value| (0.0..1.0).contains(value))
        .ok_or("give a number from 0 to below 1".into())
}

/// The values that a group of flags has when none is given.
pub(crate) fn defaults<T: Args + FromArgMatches>() -> T {
    T::from_arg_matches(&T::augment_args(clap::Command::new("")).get_matches_from([""]))
        .expect("no flag is required")
}

/// The optimiser's settings.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "The optimiser")]
pub struct Optimiser {
    /// The peak learning rate [default: suits the network's width and whether it is pre-trained]
    #[arg(long, value_name = "RATE", value_parser = positive)]
    pub learning_rate: Option<f32>,
    /// The rows in a step, on each rank [default: 16 to 128, by the size of the data]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u16).range(1..=8192))]
    pub batch: Option<u16>,
    /// The share of steps over which the rate rises, before it falls to zero [default: 0.06]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    pub warm_up: Option<f32>,
    /// AdamW's weight decay [default: 0.01]
    #[arg(long, value_name = "RATE", value_parser = not_negative)]
    pub weight_decay: Option<f32>,
    /// The largest norm of a gradient [default: 1]
    #[arg(long, value_name = "NORM", value_parser = positive)]
    pub clip: Option<f32>,
    /// The share of values dropped in training [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    pub dropout: Option<f32>,
    /// The same seed and data give the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

impl Optimiser {
    pub(crate) fn usual_pace(rate: f32) -> Pace {
        Pace { rate, warm_up: Some(0.06), weight_decay: 0.01, clip: Some(1.0) }
    }

    /// `fallback`, with what the user gave.
    pub(crate) fn pace(&self, fallback: Pace) -> Pace {
        Pace {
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
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// Passes over the data [default: 3, and up to 20 for a small file]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub epochs: Option<u16>,
    /// Stop after this many epochs without a better validation loss, and keep the best; needs 30 validation rows
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    pub patience: u16,
    /// How much each class counts
    #[arg(long, default_value = "none")]
    pub class_weights: ClassWeights,
    /// pooler, cls, layer-N, concat, mean, max, min, weighted, attention, cnn; or a baseline: textcnn, bilstm
    /// [default: pooler]
    #[arg(long, value_name = "NAME")]
    pub head: Option<Pooling>,
    /// Epochs that train only the head, at a rate of 2e-3, before the others
    #[arg(long, value_name = "N")]
    pub frozen_epochs: Option<u16>,
    /// Join the encoder with a linear model on hashed n-grams: more accurate, and faster on URLs
    /// [default: for URLs, unless --head or --preset is given]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub ngrams: Option<bool>,
    /// The windows of a long text that training reads; scoring reads them all
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    pub windows: u16,
    /// A paper's settings
    #[arg(long)]
    pub preset: Option<Preset>,
    /// The optimiser's settings.
    #[command(flatten)]
    pub optimiser: Optimiser,
    /// The network's settings.
    #[command(flatten)]
    pub design: Design,
}

impl Default for Training {
    fn default() -> Self {
        defaults()
    }
}

/// The settings, with nothing left open.
pub(super) struct Plan {
    /// On all ranks together.
    pub batch: usize,
    pub epochs: usize,
    pub frozen_epochs: usize,
    pub pace: Pace,
    pub frozen_pace: Pace,
    pub dropout: f32,
    pub head_dropout: f32,
}

impl Training {
    pub(super) fn pooling(&self, base: Option<&Model>) -> Pooling {
        let of_preset = self.preset.map(|preset| match preset {
            Preset::Urlbert => Pooling::Cls,
            Preset::FtTm => Pooling::Cnn,
            Preset::Filter => Pooling::Pooler,
        });
        let inherited = base.filter(|base| !base.tasks().is_empty()).map(|base| base.manifest.pooling);
        self.head.or(of_preset).or(inherited).unwrap_or(Pooling::Pooler)
    }

    pub(super) fn learns_ngrams(&self, kind: Kind) -> bool {
        self.ngrams.unwrap_or(kind == Kind::Url && self.head.is_none() && self.preset.is_none())
    }

    pub(super) fn resolved_design(&self) -> Design {
        let (window, stride) = match self.preset {
            Some(Preset::Urlbert | Preset::FtTm) => (Some(200), None),
            Some(Preset::Filter) if self.design.window.is_none() => (Some(256), Some(128)),
            _ => (None, None),
        };
        Design {
            strip_markup: self.design.strip_markup || self.preset == Some(Preset::Filter),
            window: self.design.window.or(window),
            stride: self.design.stride.or(stride),
            ..self.design.clone()
        }
    }

    pub(super) fn plan(&self, rows: usize, model: &Model, is_pretrained: bool) -> Plan {
        let pooling = model.manifest.pooling;
        let constant = |rate, weight_decay| Pace { rate, warm_up: None, weight_decay, clip: None };
        let usual_batch = match rows {
            ..2_000 => 16,
            2_000..20_000 => 32,
            20_000..200_000 => 64,
            _ => 128,
        };
        let (batch, epochs, mut pace) = match self.preset {
            Some(Preset::Urlbert | Preset::FtTm) => (64, Some(5), constant(2e-5, 1e-4)),
            Some(Preset::Filter) => (32, Some(3), constant(6.25e-5, 0.0)),
            None => {
                (usual_batch, None, Optimiser::usual_pace(suitable_rate(model.shape().hidden, is_pretrained)))
            }
        };
        match pooling {
            Pooling::TextCnn => pace.rate = 2e-3,
            Pooling::BiLstm => pace.rate = 5e-3,
            _ => {}
        }
        let batch = self.optimiser.batch.map_or(batch, usize::from) * Ranks::current().count;
        let pace = self.optimiser.pace(pace);
        let epochs = self.epochs.map(usize::from).or(epochs);
        let dropout = self.optimiser.dropout;
        Plan {
            batch,
            epochs: epochs.unwrap_or_else(|| ENOUGH_STEPS.div_ceil(rows.div_ceil(batch)).clamp(3, 20)),
            frozen_epochs: self
                .frozen_epochs
                .map_or(if self.preset == Some(Preset::FtTm) { 5 } else { 0 }, usize::from),
            pace,
            frozen_pace: Pace { rate: 2e-3, ..pace },
            dropout: dropout.unwrap_or(0.1),
            head_dropout: dropout.unwrap_or(if pooling == Pooling::TextCnn { 0.5 } else { 0.1 }),
        }
    }
}
