//! The flags of `pretrain`.

use std::path::PathBuf;

use learn::{Kind, Objective, PretrainingPreset};

use super::shared::{Architecture, Optimiser, Output};
use crate::choices::{self, one_of};

const OBJECTIVES: &[(&str, &str)] = &[
    ("mlm", "Masked language modelling"),
    ("contrastive", "Two dropout views, each moved by FGSM, under NT-Xent"),
    ("adversarial", "Virtual adversarial training"),
];
const PRESETS: &[(&str, &str)] = &[(
    "urlbert",
    "BERT-base, 5,000 pieces, 64 at once, 10 epochs of all three objectives, two updates at a constant 1e-5 and 2e-6",
)];

/// Pre-train an encoder on unlabelled URLs or text
#[derive(clap::Args)]
pub struct Pretrain {
    /// Lists or tables of any size. They are shuffled through the temporary folder (TMPDIR), which needs room for them
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    data: Vec<PathBuf>,
    /// Other rows, of which a thousand are measured twenty times in the run
    #[arg(long, value_name = "FILE", num_args = 1..)]
    valid: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// A model to go on from: a folder, a Hugging Face name, `url-encoder`, `url` or `text` [default: random weights]
    #[arg(long, value_name = "DIR|HUB_ID")]
    base: Option<PathBuf>,
    /// What the inputs are [default: what they look like]
    #[arg(long, value_parser = choices::kind())]
    column: Option<Kind>,
    #[command(flatten)]
    pretraining: Pretraining,
}

impl From<Pretrain> for jobs::Pretrain {
    fn from(flags: Pretrain) -> Self {
        Self {
            data: flags.data,
            valid: flags.valid,
            output: flags.output.into(),
            base: flags.base,
            column: flags.column,
            pretraining: flags.pretraining.into(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Pre-training")]
pub struct Pretraining {
    /// Passes over the corpus [default: 1]
    #[arg(long, value_name = "N")]
    epochs: Option<u16>,
    /// Steps to take, in place of --epochs
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// What to learn
    #[arg(long, value_delimiter = ',', default_value = "mlm,contrastive,adversarial", value_parser = one_of::<Objective>(OBJECTIVES))]
    objectives: Vec<Objective>,
    /// The share of steps, at the start, that take only masked language modelling, which is much cheaper
    /// [default: 0.9]
    #[arg(long, value_name = "SHARE")]
    mlm_first: Option<f32>,
    /// Give the contrastive task an update of its own, at a fifth of the rate, in place of one update on the sum
    #[arg(long)]
    two_updates: bool,
    /// The weight of the contrastive loss
    #[arg(long, value_name = "WEIGHT", default_value_t = learn::Pretraining::default().contrastive_weight)]
    contrastive_weight: f32,
    /// The weight of the adversarial loss
    #[arg(long, value_name = "WEIGHT", default_value_t = learn::Pretraining::default().adversarial_weight)]
    adversarial_weight: f32,
    /// The size of each component of a perturbation
    #[arg(long, value_name = "SIZE", default_value_t = learn::Pretraining::default().epsilon)]
    epsilon: f32,
    /// A paper's settings
    #[arg(long, value_parser = one_of::<PretrainingPreset>(PRESETS))]
    preset: Option<PretrainingPreset>,
    #[command(flatten)]
    optimiser: Optimiser,
    #[command(flatten)]
    architecture: Architecture,
}

impl From<Pretraining> for learn::Pretraining {
    fn from(flags: Pretraining) -> Self {
        Self {
            epochs: flags.epochs,
            steps: flags.steps,
            objectives: flags.objectives,
            mlm_first: flags.mlm_first,
            two_updates: flags.two_updates,
            contrastive_weight: flags.contrastive_weight,
            adversarial_weight: flags.adversarial_weight,
            epsilon: flags.epsilon,
            preset: flags.preset,
            optimiser: flags.optimiser.into(),
            architecture: flags.architecture.into(),
        }
    }
}
