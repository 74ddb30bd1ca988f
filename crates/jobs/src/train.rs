//! `train` and `distill`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use learn::{Callbacks, Dataset, Distillation, Kind, Model, Precision, Preset, Sample, Stages, Training};
use serde::{Deserialize, Serialize};

use crate::Measured;
use crate::models::{self, AnyModel};
use crate::output::Output;

const MOST_UNKNOWN_WORDS: f32 = 0.1;
/// The base of the text filter's paper.
const BERT_BASE: &str = "google-bert/bert-base-uncased";

/// Train a classifier, or a span tagger, on labelled rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Train {
    /// A table with the columns `url` or `text`, and `label` or `spans`. Repeat it to train several tasks at once.
    pub data: Vec<PathBuf>,
    /// Rows to choose the best epoch and to calibrate on, one file for each --data. By default, a tenth of it.
    pub valid: Vec<PathBuf>,
    /// Where the model goes.
    #[serde(flatten)]
    pub output: Output,
    /// What to start from: a folder, a Hugging Face name, the built-in `url-encoder`, `url` or `text`, or `none` for
    /// random weights. By default, the built-in encoder for such input.
    pub base: Option<PathBuf>,
    /// A name for each --data's task. By default, the file's name.
    pub task: Vec<String>,
    /// The column to read, in a file that has both. By default, text.
    pub column: Option<Kind>,
    /// Which of two classes is the positive one. By default, the one whose name says so, else the rarer.
    pub positive: Option<String>,
    /// Train on a sample of this many rows of each file.
    pub max_rows: Option<u32>,
    /// How to train.
    #[serde(flatten)]
    pub training: Training,
}

/// Train a small model on a larger one's answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Distill {
    /// The model to learn from.
    pub teacher: PathBuf,
    /// More inputs, with no labels, for the teacher to answer.
    pub unlabelled: Vec<PathBuf>,
    /// How many of them each --data's task takes. By default, all.
    pub unlabelled_rows: Vec<usize>,
    /// The rows and the student.
    #[serde(flatten)]
    pub train: Train,
    /// How to learn from the teacher.
    #[serde(flatten)]
    pub distillation: Distillation,
}

/// Changes a task's training rows, given the task's index.
type Teach<'a> = &'a dyn Fn(usize, &mut Dataset, &mut dyn Callbacks) -> Result<()>;

impl Distill {
    /// Writes the student, and returns its figures on the validation rows.
    pub fn run(&self, callbacks: &mut dyn Callbacks) -> Result<Vec<Measured>> {
        self.distillation.check()?;
        ensure!(
            self.unlabelled_rows.is_empty() || !self.unlabelled.is_empty(),
            "--unlabelled-rows needs --unlabelled"
        );
        self.train.check_count("--unlabelled-rows", self.unlabelled_rows.len())?;
        let teacher = models::open(&self.teacher, Precision::Int8)?.with_stages(Stages::Joined);
        let teach = |index: usize, rows: &mut Dataset, callbacks: &mut dyn Callbacks| {
            let seed = self.train.training.optimiser.seed + index as u64;
            let mut sample =
                Sample::of_size(self.unlabelled_rows.get(index).copied().unwrap_or(usize::MAX), seed);
            if !self.unlabelled.is_empty() && rows.labels().is_some() {
                sample.read(&self.unlabelled, Some(rows.kind), &mut |row| callbacks.skipped(row))?;
            }
            let unlabelled = links::as_judged(rows.kind, &sample.inputs).into_owned();
            Ok(self
                .distillation
                .teach(&teacher, rows, unlabelled, seed, &mut |row| callbacks.skipped(row))?)
        };
        self.train.run_taught(Some(&teach), callbacks)
    }
}

impl Train {
    fn check_count(&self, flag: &str, count: usize) -> Result<()> {
        ensure!(
            count == 0 || count == self.data.len(),
            "give {flag} once for each --data, in the same order"
        );
        Ok(())
    }

    /// Writes the model, and returns its figures on the validation rows.
    pub fn run(&self, callbacks: &mut dyn Callbacks) -> Result<Vec<Measured>> {
        self.run_taught(None, callbacks)
    }

    fn run_taught(&self, teach: Option<Teach>, callbacks: &mut dyn Callbacks) -> Result<Vec<Measured>> {
        self.training.check()?;
        ensure!(!self.data.is_empty(), "name the rows to train on with --data");
        ensure!(self.max_rows.is_none_or(|rows| rows >= 2), "--max-rows must be 2 or more");
        self.check_count("--valid", self.valid.len())?;
        self.check_count("--task", self.task.len())?;
        let mut tasks = Vec::new();
        let model = self.output.produce(callbacks, |checkpoints, callbacks| {
            tasks = (0..self.data.len())
                .map(|index| self.read_task(index, teach, callbacks))
                .collect::<Result<_>>()?;
            if let Some(label) = &self.positive {
                let mut classes = tasks.iter().filter_map(|(train, _)| Some(&train.labels()?.classes));
                let is_known = classes
                    .any(|classes| classes.len() == 2 && classes[1].to_lowercase() == label.to_lowercase());
                ensure!(is_known, "--positive is `{label}`, which is not one of a file's two labels");
            }
            let base = self.base(&tasks[0].0, callbacks)?;
            Ok(self.training.run(&tasks, base.as_ref(), Some(checkpoints), callbacks)?)
        })?;
        let Some(model) = model else { return Ok(Vec::new()) };
        let model = AnyModel::Neural(model.into());
        tasks.into_iter().map(|(_, valid)| Measured::new("", &model, valid, None, callbacks)).collect()
    }

    fn read_task(
        &self,
        index: usize,
        teach: Option<Teach>,
        callbacks: &mut dyn Callbacks,
    ) -> Result<(Dataset, Dataset)> {
        let seed = self.training.optimiser.seed;
        let mut rows = models::read_rows(&self.data[index], self.column, &mut |row| callbacks.skipped(row))?;
        rows.name = self.task.get(index).cloned().unwrap_or(rows.name);
        rows.drop_strays(&mut |row| callbacks.skipped(row))?;
        self.positive.iter().for_each(|label| rows.make_positive(label));
        if let Some([negative, positive]) =
            rows.labels().filter(|labels| !labels.is_multi_label).map(|labels| &labels.classes[..])
        {
            callbacks.note(&format!(
                "{}: `{positive}` is the positive class and `{negative}` the negative; --positive changes that",
                rows.name
            ));
        }
        let (mut train, mut valid) = match self.valid.get(index) {
            Some(path) => {
                let valid = models::read_rows(path, Some(rows.kind), &mut |row| callbacks.skipped(row))?;
                (rows, valid)
            }
            None => rows.split(seed)?,
        };
        train = train.sample(self.max_rows.map_or(usize::MAX, |rows| rows as usize), seed);
        if let Some(teach) = teach {
            teach(index, &mut train, callbacks)?;
        }
        // With one class, training gives the better message.
        if let Some(labels) = train.labels().filter(|labels| labels.classes.len() > 1) {
            valid.conform(&labels.classes, labels.is_multi_label, &mut |row| callbacks.skipped(row))?;
        }
        valid.name.clone_from(&train.name);
        Ok((train, valid))
    }

    fn base(&self, rows: &Dataset, callbacks: &mut dyn Callbacks) -> Result<Option<Model>> {
        let Training { architecture, preset, head, .. } = &self.training;
        Ok(match &self.base {
            Some(name) if name == "none" => None,
            Some(name) => Some(models::open(name, Precision::Int8)?),
            None if architecture.needs_random_weights() || head.is_some_and(|head| head.is_baseline()) => {
                None
            }
            None if *preset == Some(Preset::Filter) => {
                Some(models::open(Path::new(BERT_BASE), Precision::Int8)?)
            }
            None => {
                let encoder = models::encoder(rows.kind)?;
                let sample = rows.inputs.iter().step_by(rows.inputs.len().div_ceil(2000).max(1));
                let can_read =
                    rows.kind == Kind::Url || encoder.tokenizer().unknown_share(sample) < MOST_UNKNOWN_WORDS;
                if !can_read {
                    callbacks.note(
                        "the built-in encoder cannot spell this language; starting from random weights. A multilingual --base would learn more",
                    );
                }
                can_read.then_some(encoder)
            }
        })
    }
}
