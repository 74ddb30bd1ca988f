//! Labelled rows for one task.

mod classes;
mod corpus;
mod distillation;
mod labels;
mod read;
mod sample;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::quality::FixedState;

pub(crate) use self::classes::order_classes;
use self::classes::{class_of, classes_of};
pub(crate) use self::corpus::Corpus;
pub use self::distillation::Distillation;
pub use self::labels::Labels;
pub use self::read::{TEXT_HEADINGS, URL_HEADINGS, has_labels};
pub use self::sample::Sample;
use crate::{Error, Kind, Model, Result, Span};

const VALIDATION_SHARE: f64 = 0.1;
const MOST_VALIDATION_ROWS: f64 = 30_000.0;

/// One task's inputs and their answers.
#[derive(Clone)]
pub struct Dataset {
    /// The task's name.
    pub name: String,
    /// What the inputs are.
    pub kind: Kind,
    /// The inputs, as given.
    pub inputs: Vec<String>,
    /// The answers.
    pub truth: Truth,
    file: String,
    lines: Vec<u64>,
    /// In a workbook, each row's sheet, unless it is the first.
    sheets: Vec<Option<Arc<str>>>,
}

/// The answers to a data set's inputs.
#[derive(Clone)]
pub enum Truth {
    /// A class for each.
    Classes(Labels),
    /// The spans in each.
    Spans(Vec<Vec<Span>>),
}

impl Dataset {
    /// A data set from memory.
    ///
    /// # Panics
    /// Unless there is one answer for each input.
    pub fn new(name: &str, kind: Kind, inputs: Vec<String>, truth: Truth) -> Self {
        match &truth {
            Truth::Classes(labels) => assert_eq!(labels.targets.len(), inputs.len() * labels.classes.len()),
            Truth::Spans(spans) => assert_eq!(spans.len(), inputs.len()),
        }
        Self {
            name: name.to_owned(),
            kind,
            lines: (1..=inputs.len() as u64).collect(),
            sheets: vec![None; inputs.len()],
            inputs,
            truth,
            file: name.to_owned(),
        }
    }

    /// A teacher's answers to `inputs`: a data set for each of its tasks, then one of spans if it finds them.
    pub fn taught_by(teacher: &Model, inputs: &[String]) -> Vec<Self> {
        let predictions = teacher.predict(inputs);
        let of = |name: &str, truth| Self::new(name, teacher.kind(), inputs.to_vec(), truth);
        let tasks = teacher.tasks().iter().enumerate().map(|(index, task)| {
            let targets =
                predictions.iter().flat_map(|prediction| prediction.probabilities(index)).copied().collect();
            of(
                &task.name,
                Truth::Classes(Labels {
                    classes: task.classes.clone(),
                    targets,
                    is_multi_label: task.is_multi_label,
                }),
            )
        });
        let spans = (!teacher.span_labels().is_empty()).then(|| {
            of("spans", Truth::Spans(predictions.iter().map(|prediction| prediction.spans.clone()).collect()))
        });
        tasks.chain(spans).collect()
    }

    /// The classes and targets, unless the answers are spans.
    pub fn labels(&self) -> Option<&Labels> {
        if let Truth::Classes(labels) = &self.truth { Some(labels) } else { None }
    }

    pub(crate) fn span_labels(&self) -> Vec<String> {
        let Truth::Spans(spans) = &self.truth else { return Vec::new() };
        spans.iter().flatten().map(|span| &span.label).collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }

    /// The model's task that has this name, or else the most of these labels; `None` for spans.
    pub fn task_in(&self, model: &Model) -> Result<Option<usize>> {
        let Some(labels) = self.labels() else {
            return if model.span_labels().is_empty() {
                Err(self.fault("it holds spans, which the model does not find"))
            } else {
                Ok(None)
            };
        };
        let fit = |&task: &usize| {
            let classes = &model.tasks()[task].classes;
            let shared = labels
                .classes
                .iter()
                .filter(|label| classes.iter().any(|class| class.eq_ignore_ascii_case(label)));
            (model.task(&self.name) == Some(task), shared.count())
        };
        let best = (0..model.tasks().len()).rev().max_by_key(fit);
        best.map(Some).ok_or_else(|| {
            Error::Settings("the model is a bare encoder; fine-tune it with `train --base`".into())
        })
    }

    /// Each row's line in its file.
    pub fn lines(&self) -> &[u64] {
        &self.lines
    }

    /// Takes on a task's classes, of which a row may have several if it `is_multi_label`. Rows with other labels go
    /// to `skip`.
    pub fn conform(
        &mut self,
        classes: &[String],
        is_multi_label: bool,
        skip: &mut dyn FnMut(Error),
    ) -> Result<()> {
        let Some(labels) = self.labels() else { return Ok(()) };
        if labels.is_multi_label && !is_multi_label {
            return Err(
                self.fault("its rows have lists of labels, but the task takes exactly one label a row")
            );
        }
        let places: Vec<Option<usize>> =
            labels.classes.iter().map(|label| class_of(label, classes)).collect();
        let complaint = |class: usize| {
            format!("the label `{}` is not one of: {}", labels.classes[class], classes.join(", "))
        };
        if places.iter().all(Option::is_none) {
            return Err(self.fault(complaint(0)));
        }
        let mut kept = Vec::new();
        for row in 0..self.inputs.len() {
            match labels.of_row(row).into_iter().find(|&class| places[class].is_none()) {
                Some(class) => skip(Error::unusable(self.place(row), complaint(class))),
                None => kept.push(row),
            }
        }
        self.truth = Truth::Classes(Labels { is_multi_label, ..labels.moved(classes, &places) });
        if kept.len() < self.inputs.len() {
            *self = self.subset(&kept);
        }
        Ok(())
    }

    /// A label on a single row is a slip, such as `#N/A` or a total, and could not be validated. Its row goes to `skip`.
    pub fn drop_strays(&mut self, skip: &mut dyn FnMut(Error)) -> Result<()> {
        let Some(labels) = self.labels().filter(|labels| !labels.is_multi_label) else { return Ok(()) };
        let (hard, mut rows) = (labels.hard(), vec![0; labels.classes.len()]);
        hard.iter().for_each(|&class| rows[class] += 1);
        let classes =
            classes_of(hard.iter().filter(|&&class| rows[class] > 1).map(|&class| &labels.classes[class]));
        if (2..rows.len()).contains(&classes.len()) { self.conform(&classes, false, skip) } else { Ok(()) }
    }

    /// Makes `label` the positive one of two classes; does nothing if it is not one of two.
    pub fn make_positive(&mut self, label: &str) {
        if let Truth::Classes(labels) = &mut self.truth
            && !labels.is_multi_label
            && let [first, second] = &labels.classes[..]
            && first.to_lowercase() == label.to_lowercase()
        {
            *labels = labels.moved(&[second.clone(), first.clone()], &[Some(1), Some(0)]);
        }
    }

    fn place(&self, row: usize) -> String {
        let sheet = self.sheets[row].as_ref().map(|sheet| format!("sheet {sheet}, ")).unwrap_or_default();
        format!("{}, {sheet}line {}", self.file, self.lines[row])
    }

    pub(crate) fn fault(&self, problem: impl ToString) -> Error {
        Error::unusable(&self.file, problem)
    }

    fn subset(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row].clone()).collect()
        }
        let truth = match &self.truth {
            Truth::Spans(spans) => Truth::Spans(pick(spans, rows)),
            Truth::Classes(labels) => Truth::Classes(Labels {
                classes: labels.classes.clone(),
                targets: rows.iter().flat_map(|&row| labels.target(row)).copied().collect(),
                is_multi_label: labels.is_multi_label,
            }),
        };
        let (name, file) = (self.name.clone(), self.file.clone());
        Self {
            name,
            kind: self.kind,
            inputs: pick(&self.inputs, rows),
            truth,
            file,
            lines: pick(&self.lines, rows),
            sheets: pick(&self.sheets, rows),
        }
    }

    /// Cuts a seeded share off each class, rounded up. Rows that read alike stay together, and the rest keeps
    /// at least `spared` distinct rows of each class.
    fn cut(&self, share: f64, spared: usize, seed: u64) -> (Self, Self) {
        let classes = self.labels().map_or_else(|| vec![0; self.inputs.len()], Labels::hard);
        let key = |row: usize| {
            (classes[row], FixedState::with_seed(seed).hash_one(self.kind.prepare(&self.inputs[row])), row)
        };
        let mut keyed: Vec<(usize, u64, usize)> = (0..self.inputs.len()).map(key).collect();
        keyed.sort_unstable();
        let (mut taken, mut rest) = (Vec::new(), Vec::new());
        for class in keyed.chunk_by(|left, right| left.0 == right.0) {
            let distinct: Vec<_> = class.chunk_by(|left, right| left.1 == right.1).collect();
            let count = ((distinct.len() as f64 * share).ceil() as usize).min(distinct.len() - spared);
            taken.extend(distinct[..count].concat().iter().map(|key| key.2));
            rest.extend(distinct[count..].concat().iter().map(|key| key.2));
        }
        taken.sort_unstable();
        rest.sort_unstable();
        (self.subset(&taken), self.subset(&rest))
    }

    /// About `rows` rows, with the classes in the same proportions.
    pub fn sample(self, rows: usize, seed: u64) -> Self {
        if rows >= self.inputs.len() {
            self
        } else {
            self.cut(rows as f64 / self.inputs.len() as f64, 0, !seed).0
        }
    }

    /// The rows to train on, and a tenth to validate on.
    pub fn split(&self, seed: u64) -> Result<(Self, Self)> {
        let (valid, train) =
            self.cut(VALIDATION_SHARE.min(MOST_VALIDATION_ROWS / self.inputs.len() as f64), 1, seed);
        if valid.inputs.is_empty() {
            return Err(self.fault("too few different rows to train on: a class needs at least two"));
        }
        Ok((train, valid))
    }

    pub(crate) fn fingerprint(&self, hasher: &mut impl Hasher) {
        (&self.name, &self.inputs).hash(hasher);
        match &self.truth {
            Truth::Classes(labels) => {
                (&labels.classes, bytemuck::cast_slice::<f32, u8>(&labels.targets)).hash(hasher)
            }
            Truth::Spans(spans) => spans.hash(hasher),
        }
    }
}
