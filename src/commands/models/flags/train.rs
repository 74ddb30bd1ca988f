//! The flags of `train` and `distill`.

use std::path::PathBuf;

use learn::{ClassWeights, Kind, Pooling, Preset};

use super::shared::{Architecture, Optimiser, Output};
use crate::choices::{self, one_of};

const PRESETS: &[(&str, &str)] = &[
    ("urlbert", "urlBERT's fine-tuning: [CLS], 5 epochs of batch 64 at a constant 2e-5"),
    ("ft-tm", "urlBERT's two-stage FT-TM: a CNN head for 5 frozen epochs at 2e-3, then as `urlbert`"),
    ("filter", "The text filter's Table 5: 3 epochs of batch 32 at a constant 6.25e-5, windows of 256"),
];
const CLASS_WEIGHTS: &[(&str, &str)] = &[
    ("none", "Every row counts the same, so scores reflect how common each class is"),
    ("balanced", "Every class counts the same"),
];

/// Train a classifier, or a span tagger, on labelled rows
#[derive(clap::Args)]
pub struct Train {
    /// A table with the columns `url` or `text`, and `label` (one, or a list) or `spans`. Repeat it to train several tasks at once
    #[arg(long, value_name = "FILE", required = true)]
    data: Vec<PathBuf>,
    /// Rows to choose the best epoch and to calibrate on, one file for each --data [default: a tenth of it]
    #[arg(long, value_name = "FILE")]
    valid: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// What to start from: a folder, a Hugging Face name, the built-in `url-encoder`, `url` or `text`, or `none` for
    /// random weights [default: the built-in encoder for such input]
    #[arg(long, value_name = "DIR|HUB_ID")]
    base: Option<PathBuf>,
    /// A name for each --data's task [default: the file's name]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    task: Vec<String>,
    /// The column to read, in a file that has both [default: text]
    #[arg(long, value_parser = choices::kind())]
    column: Option<Kind>,
    /// Which of two classes is the positive one [default: the one whose name says so, else the rarer]
    #[arg(long, value_name = "LABEL")]
    positive: Option<String>,
    /// Train on a sample of this many rows of each file
    #[arg(long, value_name = "N")]
    max_rows: Option<u32>,
    #[command(flatten)]
    training: Training,
}

impl From<Train> for jobs::Train {
    fn from(flags: Train) -> Self {
        Self {
            data: flags.data,
            valid: flags.valid,
            output: flags.output.into(),
            base: flags.base,
            task: flags.task,
            column: flags.column,
            positive: flags.positive,
            max_rows: flags.max_rows,
            training: flags.training.into(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// Passes over the data [default: 3, and up to 20 for a small file]
    #[arg(long, value_name = "N")]
    epochs: Option<u16>,
    /// Stop after this many epochs without a better validation loss, and keep the best; needs 30 validation rows
    #[arg(long, value_name = "N", default_value_t = learn::Training::default().patience)]
    patience: u16,
    /// How much each class counts
    #[arg(long, default_value = "none", value_parser = one_of::<ClassWeights>(CLASS_WEIGHTS))]
    class_weights: ClassWeights,
    /// pooler, pre-classifier, cls, layer-N, concat, mean, max, min, weighted, attention, cnn; or a baseline: textcnn, bilstm
    /// [default: the one that `transformers` has for the base]
    #[arg(long, value_name = "NAME")]
    head: Option<Pooling>,
    /// Epochs that train only the head, at a rate of 2e-3, before the others
    #[arg(long, value_name = "N")]
    frozen_epochs: Option<u16>,
    /// Join the encoder with a small model on hashed n-grams: more accurate, and faster on URLs
    /// [default: for URLs, unless --head or --preset is given]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ngrams: Option<bool>,
    /// The windows of a long text that training reads; scoring reads them all
    #[arg(long, value_name = "N", default_value_t = learn::Training::default().windows)]
    windows: u16,
    /// A paper's settings
    #[arg(long, value_parser = one_of::<Preset>(PRESETS))]
    preset: Option<Preset>,
    #[command(flatten)]
    optimiser: Optimiser,
    #[command(flatten)]
    architecture: Architecture,
}

impl From<Training> for learn::Training {
    fn from(flags: Training) -> Self {
        Self {
            epochs: flags.epochs,
            patience: flags.patience,
            class_weights: flags.class_weights,
            head: flags.head,
            frozen_epochs: flags.frozen_epochs,
            ngrams: flags.ngrams,
            windows: flags.windows,
            preset: flags.preset,
            keeps_calibration: false,
            optimiser: flags.optimiser.into(),
            architecture: flags.architecture.into(),
        }
    }
}

/// Train a small model on a larger one's answers
#[derive(clap::Args)]
pub struct Distill {
    /// The model to learn from
    #[arg(long, value_name = "DIR")]
    teacher: PathBuf,
    /// More inputs, with no labels, for the teacher to answer
    #[arg(long, value_name = "FILE", num_args = 1..)]
    unlabelled: Vec<PathBuf>,
    /// How many of them each --data's task takes [default: all]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    unlabelled_rows: Vec<usize>,
    #[command(flatten)]
    train: Train,
    #[command(flatten)]
    distillation: Distillation,
}

impl From<Distill> for jobs::Distill {
    fn from(flags: Distill) -> Self {
        Self {
            teacher: flags.teacher,
            unlabelled: flags.unlabelled,
            unlabelled_rows: flags.unlabelled_rows,
            train: flags.train.into(),
            distillation: flags.distillation.into(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Distillation")]
pub struct Distillation {
    /// How much the file's own labels count beside the teacher's probabilities
    #[arg(long, value_name = "SHARE", default_value_t = learn::Distillation::default().label_share)]
    label_share: f32,
    /// Divides the teacher's logits; above 1, the student also learns how sure the teacher is of clear cases
    #[arg(long, value_name = "T", default_value_t = learn::Distillation::default().temperature)]
    temperature: f32,
    /// Also learn the teacher's answers to this many short passages of each text
    #[arg(long, value_name = "N", default_value_t = learn::Distillation::default().excerpts)]
    excerpts: u8,
}

impl From<Distillation> for learn::Distillation {
    fn from(flags: Distillation) -> Self {
        Self { label_share: flags.label_share, temperature: flags.temperature, excerpts: flags.excerpts }
    }
}
