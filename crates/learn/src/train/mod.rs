//! Fine-tuning, and the training loop that pre-training shares.

mod architecture;
mod checkpoint;
mod fine_tuning;
mod finish;
mod first_stage;
mod pruning;
pub(crate) mod settings;
mod task_data;
pub(crate) mod trainer;

use std::hash::{DefaultHasher, Hash};

use rayon::prelude::*;

pub(crate) use self::architecture::InitialModel;
pub use self::architecture::{Architecture, Arithmetic, Size};
use self::fine_tuning::FineTuning;
pub use self::settings::{ClassWeights, Optimiser, Preset, Training};
use self::task_data::TaskData;
pub use self::trainer::{Callbacks, Checkpoints, Progress};
use self::trainer::{Trainer, generator};
use crate::heads::{self, TAGGER, classifier};
use crate::model::Manifest;
use crate::ngrams::Ngrams;
use crate::{Dataset, Error, Model, Result, Stages, Task};

impl Training {
    /// Trains one model on every task, each a pair of training and validation rows with the same classes.
    ///
    /// A task that `base` already has, by name and classes, goes on from its head and keeps its n-grams.
    pub fn run(
        &self,
        tasks: &[(Dataset, Dataset)],
        base: Option<&Model>,
        checkpoints: Option<&Checkpoints>,
        callbacks: &mut dyn Callbacks,
    ) -> Result<Model> {
        self.check()?;
        check(tasks)?;
        let seed = self.optimiser.seed;
        let model = self.untrained(tasks, base)?.with_stages(Stages::Encoder);
        let data =
            |(train, valid)| TaskData::new(&model, train, valid, self.windows.into(), self.class_weights);
        let task_data: Vec<TaskData> = tasks.iter().map(|(train, valid)| data((train, valid))).collect();
        let plan = self.plan(tasks.iter().map(|(train, _)| train.inputs.len()).sum(), &model, base.is_some());

        let mut identity = DefaultHasher::new();
        format!("{self:?}").hash(&mut identity);
        tasks
            .iter()
            .flat_map(|(train, valid)| [train, valid])
            .for_each(|rows| rows.fingerprint(&mut identity));
        let mut trainer = Trainer::new(model, identity, callbacks)?;
        let patience = self.patience.into();
        trainer.run(
            &mut FineTuning {
                task_data: &task_data,
                plan: &plan,
                seed,
                patience,
                tape: <_>::default(),
                order: None,
            },
            checkpoints,
        )?;
        let best = std::mem::take(&mut trainer.best);
        trainer.set_parameters(&best)?;

        let mut model = trainer.model;
        model.refresh()?;
        let lacks_ngrams = |task: &usize| {
            self.learns_ngrams(model.kind())
                && model.ngrams[*task].is_none()
                && !model.tasks()[*task].is_multi_label
        };
        let learners: Vec<_> =
            task_data.iter().filter_map(|data| Some((data.task.filter(lacks_ngrams)?, data))).collect();
        for (_, data) in &learners {
            trainer.callbacks.note(&format!("training the n-grams of {}", data.train.name));
        }
        let learn = |&(task, data): &(usize, &TaskData)| {
            (task, train_ngrams(&model, task, (data.train, data.valid), seed))
        };
        for (task, ngrams) in learners.par_iter().map(learn).collect::<Vec<_>>() {
            model.ngrams[task] = ngrams;
        }
        for data in &task_data {
            let has_thresholds = data.task.is_some_and(|task| model.tasks()[task].thresholds.is_some());
            if !(self.keeps_calibration && has_thresholds) {
                finish::finish_task(&mut model, data, trainer.callbacks);
            }
        }
        model.refresh()?;
        Ok(model.with_stages(Stages::All))
    }

    fn untrained(&self, tasks: &[(Dataset, Dataset)], base: Option<&Model>) -> Result<Model> {
        let (pooling, generator) = (self.pooling(base), &mut generator(self.optimiser.seed, "weights", 0));
        let training = || tasks.iter().map(|(train, _)| train);
        let corpus = training().flat_map(|train| &train.inputs).map(String::as_str);
        let InitialModel { family, reading, tokenizer, backbone } = self.resolved_architecture().start(
            tasks[0].0.kind,
            base,
            pooling.is_baseline(),
            corpus,
            generator,
        )?;
        let mut manifest = Manifest::new(family, reading, pooling);
        manifest.tasks = training()
            .filter_map(|train| Some((&train.name, train.labels()?)))
            .map(|(name, labels)| Task::new(name, labels.classes.clone(), labels.is_multi_label))
            .collect();
        manifest.spans = training().flat_map(Dataset::span_labels).collect();
        if !pooling.fits(backbone.shape()) {
            return Err(Error::Settings(format!(
                "the head `{pooling}` does not fit an encoder of {} layers",
                backbone.shape().layers
            )));
        }
        if !manifest.spans.is_empty() && !manifest.can_tag() {
            return Err(Error::Settings(
                "spans need a `text` column, and a head other than cnn, textcnn and bilstm".into(),
            ));
        }

        let mut heads = heads::declare(&manifest, backbone.shape()).initialised(generator);
        let mut ngrams = vec![None; manifest.tasks.len()];
        if let Some(base) = base.filter(|base| base.manifest.pooling == pooling) {
            let pooling_tensors =
                heads::declare(&Manifest::new(family, reading, pooling), backbone.shape()).tensors;
            pooling_tensors.iter().for_each(|tensor| heads.adopt(&tensor.name, &base.heads, &tensor.name));
            let mut adopt_layer = |own: &str, theirs: &str| {
                ["weight", "bias"].iter().for_each(|part| {
                    heads.adopt(&format!("{own}.{part}"), &base.heads, &format!("{theirs}.{part}"))
                });
            };
            for (index, task) in manifest.tasks.iter_mut().enumerate() {
                let same = |&theirs: &usize| {
                    let theirs = &base.tasks()[theirs];
                    (&theirs.classes, theirs.is_multi_label) == (&task.classes, task.is_multi_label)
                        && base.kind() == reading.kind
                };
                if let Some(theirs) = base.task(&task.name).filter(same) {
                    adopt_layer(&classifier(index), &classifier(theirs));
                    ngrams[index].clone_from(&base.ngrams[theirs]);
                    task.clone_from(&base.tasks()[theirs]);
                }
            }
            if base.span_labels() == manifest.spans {
                adopt_layer(TAGGER, TAGGER);
            }
        }
        Model::new(manifest, tokenizer, backbone, heads, ngrams)
    }
}

impl Model {
    /// Gives the task that `train` names new n-grams, and calibrates it anew. The encoder learns nothing.
    pub fn with_new_ngrams(
        self,
        (train, valid): (&Dataset, &Dataset),
        seed: u64,
        callbacks: &mut dyn Callbacks,
    ) -> Result<Self> {
        let mut model = self.with_stages(Stages::Encoder);
        let task =
            model.task(&train.name).ok_or_else(|| train.fault("the model has no task of that name"))?;
        let own = &model.tasks()[task];
        let fits = |rows: &Dataset| rows.labels().is_some_and(|labels| labels.classes == own.classes);
        if own.is_multi_label || !fits(train) || !fits(valid) {
            return Err(train.fault("n-grams need one of the task's classes for each row"));
        }
        model.ngrams[task] = train_ngrams(&model, task, (train, valid), seed);
        let data = TaskData::for_calibration(task, valid);
        finish::finish_task(&mut model, &data, callbacks);
        model.refresh()?;
        Ok(model.with_stages(Stages::All))
    }
}

/// `None` for spans.
fn train_ngrams(
    model: &Model,
    task: usize,
    (train, valid): (&Dataset, &Dataset),
    seed: u64,
) -> Option<Ngrams> {
    let [train, valid] = [train, valid].map(|rows| Some((&rows.inputs[..], rows.labels()?)));
    Some(Ngrams::train(&model.manifest.reading, train?, valid?, &mut generator(seed, "ngrams", task)))
}

fn check(tasks: &[(Dataset, Dataset)]) -> Result<()> {
    if tasks.is_empty() {
        return Err(Error::Settings("there is no data to train on".into()));
    }
    for (index, (train, valid)) in tasks.iter().enumerate() {
        let earlier = || tasks[..index].iter().map(|(other, _)| other);
        let classes = |rows: &Dataset| rows.labels().map(|labels| labels.classes.clone());
        let problem = match classes(train) {
            _ if train.inputs.is_empty() || valid.inputs.is_empty() => {
                "there are no rows to train or to validate on".into()
            }
            Some(classes) if classes.len() < 2 => {
                format!("every row has the label `{}`; training needs at least two classes", classes.concat())
            }
            None if train.span_labels().is_empty() => "no row has a span".into(),
            None if earlier().any(|other| other.labels().is_none()) => {
                "only one file may hold spans; join them".into()
            }
            own if own != classes(valid) => "its validation rows have other kinds of label".into(),
            _ if earlier().any(|other| other.kind != train.kind) => {
                "one model cannot read both URLs and text".into()
            }
            _ if earlier().any(|other| other.name.eq_ignore_ascii_case(&train.name)) => {
                format!("two tasks are named `{}`; name them with --task", train.name)
            }
            _ => continue,
        };
        return Err(train.fault(problem));
    }
    Ok(())
}
