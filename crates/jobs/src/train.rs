//! `train` and `distill`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use learn::{Dataset, Distillation, Kind, Model, Precision, Preset, Sample, Stages, Training, Watcher};

use crate::Measured;
use crate::models::{self, AnyModel};
use crate::output::Output;

const MOST_UNKNOWN_WORDS: f32 = 0.1;
/// The base of the text filter's paper.
const BERT_BASE: &str = "google-bert/bert-base-uncased";

/// Train a classifier, or a span tagger, on labelled rows
#[derive(clap::Args)]
pub struct Train {
    /// A table with the columns `url` or `text`, and `label` or `spans`. Repeat it to train several tasks at once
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
    #[arg(long)]
    column: Option<Kind>,
    /// Which of two classes is the positive one [default: the one whose name says so, else the rarer]
    #[arg(long, value_name = "LABEL")]
    positive: Option<String>,
    /// Train on a sample of this many rows of each file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    max_rows: Option<u32>,
    #[command(flatten)]
    training: Training,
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
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "unlabelled")]
    unlabelled_rows: Vec<usize>,
    #[command(flatten)]
    train: Train,
    #[command(flatten)]
    distillation: Distillation,
}

/// Changes a task's training rows, given the task's index.
type Teach<'a> = &'a dyn Fn(usize, &mut Dataset, &mut dyn Watcher) -> Result<()>;

impl Distill {
    /// Writes the student, and returns its figures on the validation rows.
    pub fn run(&self, watcher: &mut dyn Watcher) -> Result<Vec<Measured>> {
        self.train.check_count("--unlabelled-rows", self.unlabelled_rows.len())?;
        let teacher = models::open(&self.teacher, Precision::Int8)?.with_stages(Stages::Joined);
        let teach = |index: usize, rows: &mut Dataset, watcher: &mut dyn Watcher| {
            let seed = self.train.training.optimiser.seed + index as u64;
            let mut sample =
                Sample::of_size(self.unlabelled_rows.get(index).copied().unwrap_or(usize::MAX), seed);
            if !self.unlabelled.is_empty() && rows.labels().is_some() {
                sample.read(&self.unlabelled, Some(rows.kind), &mut |row| watcher.skipped(row))?;
            }
            let unlabelled = links::as_judged(rows.kind, &sample.inputs).into_owned();
            Ok(self.distillation.teach(&teacher, rows, unlabelled, seed, &mut |row| watcher.skipped(row))?)
        };
        self.train.run_taught(Some(&teach), watcher)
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
    pub fn run(&self, watcher: &mut dyn Watcher) -> Result<Vec<Measured>> {
        self.run_taught(None, watcher)
    }

    fn run_taught(&self, teach: Option<Teach>, watcher: &mut dyn Watcher) -> Result<Vec<Measured>> {
        self.check_count("--valid", self.valid.len())?;
        self.check_count("--task", self.task.len())?;
        let mut tasks = Vec::new();
        let model = self.output.produce(watcher, |checkpoints, watcher| {
            tasks = (0..self.data.len())
                .map(|index| self.read_task(index, teach, watcher))
                .collect::<Result<_>>()?;
            if let Some(label) = &self.positive {
                let mut classes = tasks.iter().filter_map(|(train, _)| Some(&train.labels()?.classes));
                let is_known = classes
                    .any(|classes| classes.len() == 2 && classes[1].to_lowercase() == label.to_lowercase());
                ensure!(is_known, "--positive is `{label}`, which is not one of a file's two labels");
            }
            let base = self.base(&tasks[0].0, watcher)?;
            Ok(self.training.run(&tasks, base.as_ref(), Some(checkpoints), watcher)?)
        })?;
        let Some(model) = model else { return Ok(Vec::new()) };
        let model = AnyModel::Neural(model.into());
        tasks.into_iter().map(|(_, valid)| Measured::new("", &model, valid, watcher)).collect()
    }

    fn read_task(
        &self,
        index: usize,
        teach: Option<Teach>,
        watcher: &mut dyn Watcher,
    ) -> Result<(Dataset, Dataset)> {
        let seed = self.training.optimiser.seed;
        let mut rows = models::read_rows(&self.data[index], self.column, &mut |row| watcher.skipped(row))?;
        rows.name = self.task.get(index).cloned().unwrap_or(rows.name);
        rows.drop_strays(&mut |row| watcher.skipped(row))?;
        self.positive.iter().for_each(|label| rows.make_positive(label));
        if let Some([negative, positive]) = rows.labels().map(|labels| &labels.classes[..]) {
            watcher.note(&format!(
                "{}: `{positive}` is the positive class and `{negative}` the negative; --positive changes that",
                rows.name
            ));
        }
        let (mut train, mut valid) = match self.valid.get(index) {
            Some(path) => {
                let valid = models::read_rows(path, Some(rows.kind), &mut |row| watcher.skipped(row))?;
                (rows, valid)
            }
            None => rows.split(seed)?,
        };
        train = train.sample(self.max_rows.map_or(usize::MAX, |rows| rows as usize), seed);
        if let Some(teach) = teach {
            teach(index, &mut train, watcher)?;
        }
        // With one class, training gives the better message.
        if let Some(labels) = train.labels().filter(|labels| labels.classes.len() > 1) {
            valid.conform(&labels.classes, &mut |row| watcher.skipped(row))?;
        }
        valid.name.clone_from(&train.name);
        Ok((train, valid))
    }

    fn base(&self, rows: &Dataset, watcher: &mut dyn Watcher) -> Result<Option<Model>> {
        let Training { design, preset, head, .. } = &self.training;
        Ok(match &self.base {
            Some(name) if name == "none" => None,
            Some(name) => Some(models::open(name, Precision::Int8)?),
            None if design.needs_random_weights() || head.is_some_and(|head| head.is_baseline()) => None,
            None if *preset == Some(Preset::Filter) => {
                Some(models::open(Path::new(BERT_BASE), Precision::Int8)?)
            }
            None => {
                let encoder = models::encoder(rows.kind)?;
                let sample = rows.inputs.iter().step_by(rows.inputs.len().div_ceil(2000).max(1));
                let can_read =
                    rows.kind == Kind::Url || encoder.tokenizer().unknown_share(sample) < MOST_UNKNOWN_WORDS;
                if !can_read {
                    watcher.note(
                        "the built-in encoder cannot spell this language; starting from random weights. A multilingual --base would learn more",
                    );
                }
                can_read.then_some(encoder)
            }
        })
    }
}
