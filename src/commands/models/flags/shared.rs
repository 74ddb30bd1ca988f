//! The flags that every training command takes.

use std::path::PathBuf;

use learn::{Arithmetic, Size};

use crate::choices::one_of;

const SIZES: &[(&str, &str)] = &[
    ("tiny", "2 layers of width 128"),
    ("small", "3 layers of width 192"),
    ("medium", "4 layers of width 256"),
    ("large", "6 layers of width 384"),
    ("base", "BERT-base: 12 layers of width 768"),
];
const ARITHMETIC: &[(&str, &str)] = &[("bf16", "Products in bf16"), ("f32", "Products in f32")];

#[derive(clap::Args)]
pub struct Output {
    /// The folder for the model. Until it is done, the run's state is in DIR.checkpoint
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Seconds between checkpoints; the same command, run again, resumes from the last
    #[arg(long, value_name = "SECONDS", default_value_t = jobs::Output::default().checkpoint_every)]
    checkpoint_every: u64,
}

impl From<Output> for jobs::Output {
    fn from(flags: Output) -> Self {
        Self { out: flags.out, checkpoint_every: flags.checkpoint_every }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "The optimiser")]
pub struct Optimiser {
    /// The peak learning rate [default: suits the network's width and whether it is pre-trained]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// The rows in a step, on each rank [default: 16 to 128, by the size of the data]
    #[arg(long, value_name = "ROWS")]
    batch: Option<u16>,
    /// The share of steps over which the rate rises, before it falls to zero [default: 0.06]
    #[arg(long, value_name = "SHARE")]
    warm_up: Option<f32>,
    /// AdamW's weight decay [default: 0.01]
    #[arg(long, value_name = "RATE")]
    weight_decay: Option<f32>,
    /// The largest norm of a gradient [default: 1]
    #[arg(long, value_name = "NORM")]
    clip: Option<f32>,
    /// The share of values dropped in training [default: 0.1]
    #[arg(long, value_name = "SHARE")]
    dropout: Option<f32>,
    /// The same seed and data give the same model
    #[arg(long, value_name = "N", default_value_t = learn::Optimiser::default().seed)]
    seed: u64,
}

impl From<Optimiser> for learn::Optimiser {
    fn from(flags: Optimiser) -> Self {
        Self {
            learning_rate: flags.learning_rate,
            batch: flags.batch,
            warm_up: flags.warm_up,
            weight_decay: flags.weight_decay,
            clip: flags.clip,
            dropout: flags.dropout,
            seed: flags.seed,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "The network")]
pub struct Architecture {
    /// The encoder's size, for random weights [default: small]
    #[arg(long, value_parser = one_of::<Size>(SIZES))]
    size: Option<Size>,
    /// The number of layers; of a base model, its first N are kept
    #[arg(long, value_name = "N")]
    layers: Option<u16>,
    /// The width of each feed-forward block, where most of the time goes; of a base model's units, the N strongest
    /// are kept [default: four times the encoder's]
    #[arg(long, value_name = "N")]
    feed_forward: Option<u16>,
    /// The number of word pieces; of a base model's, the N that the data uses most are kept [default: 8192]
    #[arg(long, value_name = "N")]
    vocabulary: Option<usize>,
    /// A tokenizer for random weights, in place of one learnt from the data
    #[arg(long, value_name = "DIR")]
    tokenizer: Option<PathBuf>,
    /// The word pieces read at once [default: 128 of a URL, 256 of a text]
    #[arg(long, value_name = "N")]
    window: Option<u16>,
    /// How many pieces apart the windows of a long text start [default: 7/8 of a window]
    #[arg(long, value_name = "N")]
    stride: Option<usize>,
    /// Leave a text's HTML tags and URLs unread
    #[arg(long)]
    strip_markup: bool,
    /// The arithmetic of training [default: bf16 on a GPU, and where the processor has it]
    #[arg(long, value_parser = one_of::<Arithmetic>(ARITHMETIC))]
    precision: Option<Arithmetic>,
}

impl From<Architecture> for learn::Architecture {
    fn from(flags: Architecture) -> Self {
        Self {
            size: flags.size,
            layers: flags.layers,
            feed_forward: flags.feed_forward,
            vocabulary: flags.vocabulary,
            tokenizer: flags.tokenizer,
            window: flags.window,
            stride: flags.stride,
            strip_markup: flags.strip_markup,
            precision: flags.precision,
        }
    }
}
