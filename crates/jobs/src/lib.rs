//! Whole jobs on models, from their settings to their results: what the command line and Python both offer.
//!
//! ```
//! let model = jobs::models::open_classifier("url".as_ref(), learn::Precision::Int8)?;
//! let inputs = ["https://example.org/recipes/pancakes".to_owned()];
//! let results = jobs::classify(&model, &inputs);
//! assert_eq!(results[0].answers[0].label, "legit");
//! # Ok::<(), anyhow::Error>(())
//! ```

mod calibrate;
mod classify;
mod eval;
mod measure;
pub mod models;
mod output;
mod pretrain;
mod train;

pub use calibrate::{Calibrate, Calibrated};
pub use classify::{Classified, TaskResult, classify};
pub use eval::Eval;
pub use measure::{Figures, Measured};
pub use output::Output;
pub use pretrain::Pretrain;
pub use train::{Distill, Train};
