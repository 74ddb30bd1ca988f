//! A trained model: its tokenizer, encoder, heads and n-grams.

mod check;
mod config;
mod family;
mod hub;
mod load;
mod manifest;
mod predict;
mod save;
pub(crate) mod store;

pub use self::check::Gap;
pub(crate) use self::family::Family;
pub use self::hub::locate;
pub use self::load::Files;
pub use self::manifest::{Epoch, ObjectiveLoss, OperatingPoint, Task, Thresholds};
pub(crate) use self::manifest::{FirstStage, Manifest};
pub use self::predict::{Prediction, Stages};
pub use self::save::{Destination, Storage};
use crate::backbone::Backbone;
use crate::ngrams::Ngrams;
use crate::weights::{Leaves, Weights};
use crate::{Kind, Result, Tokenizer};

const WEIGHTS: &str = "model.safetensors";
/// What `transformers` does not know; in a compact folder, everything.
const EXTRA_WEIGHTS: &str = "threatsift.safetensors";

/// A model, ready to score. It can be shared between threads.
pub struct Model {
    pub(crate) manifest: Manifest,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) backbone: Backbone,
    pub(crate) heads: Weights,
    /// `heads`, in candle.
    pub(crate) leaves: Leaves,
    /// For each task.
    pub(crate) ngrams: Vec<Option<Ngrams>>,
    stages: Stages,
}

impl Model {
    pub(crate) fn new(
        manifest: Manifest,
        tokenizer: Tokenizer,
        backbone: Backbone,
        heads: Weights,
        ngrams: Vec<Option<Ngrams>>,
    ) -> Result<Self> {
        Ok(Self {
            leaves: heads.leaves(backbone.device(), false)?,
            manifest,
            tokenizer,
            backbone,
            heads,
            ngrams,
            stages: Stages::All,
        })
    }

    /// Brings `leaves` up to date after a change to `heads`.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        self.leaves = self.heads.leaves(self.backbone.device(), false)?;
        Ok(())
    }

    /// What it reads.
    pub fn kind(&self) -> Kind {
        self.manifest.reading.kind
    }

    /// The questions that it answers; none for a bare encoder.
    pub fn tasks(&self) -> &[Task] {
        &self.manifest.tasks
    }

    /// The index of the task with this name.
    pub fn task(&self, name: &str) -> Option<usize> {
        self.tasks().iter().position(|task| task.name.eq_ignore_ascii_case(name))
    }

    /// The labels of the spans that it finds.
    pub fn span_labels(&self) -> &[String] {
        &self.manifest.spans
    }

    /// Its learning curve.
    pub fn history(&self) -> &[Epoch] {
        &self.manifest.history
    }

    /// Its tokenizer.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The size of its encoder.
    pub fn shape(&self) -> &kernels::Shape {
        self.backbone.shape()
    }

    /// The same model, answering with only some of its stages.
    pub fn with_stages(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }

    /// Gives a two-class task the threshold that [`Task::decide`] and the verdicts on links use from now on.
    pub fn set_operating_point(&mut self, task: usize, point: OperatingPoint) {
        self.manifest.tasks[task].operating_point = Some(point);
    }

    /// The encoder alone, as a base for tasks that have nothing to do with this model's.
    pub fn without_tasks(mut self) -> Self {
        (self.manifest.tasks, self.manifest.spans, self.ngrams) = Default::default();
        self.manifest.reading.strips_markup = false;
        self
    }
}
