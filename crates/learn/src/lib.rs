//! Tokenizers, encoders, heads, training, metrics and model files.
//!
//! ```
//! use learn::{Dataset, Kind, Labels, Size, Training, Truth};
//!
//! let inputs: Vec<String> = (0..60).map(|row| format!("{} {row}", ["green apples", "red cars"][row % 2])).collect();
//! let targets = [1.0, 0.0, 0.0, 1.0].repeat(30);
//! let labels = Labels::new(vec!["fruit".into(), "vehicle".into()], targets);
//! let rows = Dataset::new("thing", Kind::Text, inputs, Truth::Classes(labels));
//!
//! let mut training = Training::default();
//! training.architecture.size = Some(Size::Tiny);
//! let model = training.run(&[rows.split(0)?], None, None, &mut ())?;
//! assert!(model.predict(&["red cars"])[0].probabilities(0)[1] > 0.5);
//! # Ok::<(), learn::Error>(())
//! ```

mod backbone;
mod bounds;
mod calibration;
mod data;
mod device;
mod error;
#[cfg(test)]
mod fixtures;
mod gpu;
mod heads;
pub mod metrics;
mod model;
mod ngrams;
mod pretrain;
mod ranks;
mod reading;
pub mod report;
mod spans;
pub mod thresholds;
mod tokenizer;
mod train;
mod weights;

pub use data::{Dataset, Distillation, Labels, Sample, TEXT_HEADINGS, Truth, URL_HEADINGS, has_labels};
pub use device::Device;
pub use error::{Error, Result};
pub use heads::Pooling;
pub use kernels::Precision;
pub use model::{
    Destination, Epoch, Files, Gap, Model, ObjectiveLoss, OperatingPoint, Prediction, Stages, Storage, Task,
    Thresholds, locate,
};
pub use pretrain::{Objective, Pretraining, PretrainingPreset};
pub use ranks::Ranks;
pub use reading::{Kind, MAX_PIECES};
pub use spans::Span;
pub use tokenizer::Tokenizer;
pub use train::{
    Architecture, Arithmetic, Callbacks, Checkpoints, ClassWeights, Optimiser, Preset, Progress, Size,
    Training,
};
