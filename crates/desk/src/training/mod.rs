//! Retraining: a candidate is tested beside the model in use, and takes its place only if it is no worse.

mod examples;
mod fit;
mod gate;
mod models;
mod review;

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

pub use examples::{Example, Origin};
use learn::{Model, Precision};
use links::{Link, Verdict};
pub use models::ModelRecord;
use serde::{Deserialize, Serialize};

use self::gate::Trial;
use crate::home::Job;
use crate::{Desk, Error, ModelStatus, Result, Target};

const LEAST_TO_TEST_WITH: usize = 3;
const LEAST_TO_TRAIN_ON: usize = 8;

/// Which model to train.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The filter, by fine-tuning the built-in one.
    Bert,
    /// The filter, as Doc2Vec with logistic regression.
    Doc2Vec,
    /// The URL model, by fine-tuning the built-in one.
    Url,
}

impl Method {
    /// What the model does.
    pub fn target(self) -> Target {
        if self == Self::Url { Target::Url } else { Target::Filter }
    }

    fn built_in(self) -> Result<Model> {
        let files = if self == Self::Url { &links::BUILT_IN } else { &scan::BUILT_IN };
        Ok(Model::from_files(files, Precision::Int8)?)
    }

    fn task_in(self, model: &Model) -> Result<usize> {
        let name = if self == Self::Url { "phishing" } else { "security" };
        model.task(name).ok_or_else(|| Error::Refused(format!("the built-in model has no task `{name}`")))
    }

    /// Of each origin, so that training takes minutes however large the desk is.
    fn most_examples(self) -> i64 {
        if self == Self::Doc2Vec { 20_000 } else { 1000 }
    }
}

/// The mistakes of the model in use and of the candidate, on the same held-out examples.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    /// The examples.
    pub examples: usize,
    /// The mistakes of the model that was in use.
    pub errors_before: usize,
    /// The candidate's.
    pub errors_after: usize,
}

/// What a candidate learnt from, and how it did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainingReport {
    /// How it was trained.
    pub method: Method,
    /// Whether it took the place of the model in use.
    pub promoted: bool,
    /// Why, in plain words.
    pub reason: String,
    /// The examples that it was trained on, by origin.
    pub trained_on: BTreeMap<Origin, usize>,
    /// On held-out marks.
    pub marks: Comparison,
    /// On held-out documents of labelled sources, and the Analyzer's positives.
    pub labelled: Comparison,
    /// On held-out examples of which the built-in model is sure, taking its answer as right.
    pub built_in: Comparison,
}

impl Desk {
    /// Trains a model on [`Desk::training_examples`], and promotes it if it is no worse. `progress` gets the share
    /// done, and can stop the fine-tuning. Documents that are already stored keep their scores.
    pub fn retrain(
        &self,
        method: Method,
        mut progress: impl FnMut(f32) -> ControlFlow<()> + Send,
    ) -> Result<ModelRecord> {
        let _lock = self.home.lock(Job::Retrain, || ())?;
        let built_in = method.built_in()?;
        let examples = self.examples(method, &built_in)?;
        let (tests, training): (Vec<&Example>, Vec<&Example>) =
            examples.iter().partition(|example| example.held_out);
        check_enough(method, &training, &tests)?;

        let (id, folder) = self.next_model()?;
        // A run that died may have left it.
        discard(&folder)?;
        let refused = self.models()?.into_iter().filter(|model| model.status == ModelStatus::Refused);
        refused.filter_map(|model| model.folder).try_for_each(|folder| discard(&folder))?;
        match method {
            Method::Doc2Vec => fit::doc2vec(&training, &folder, &mut progress)?,
            Method::Bert | Method::Url => fit::bert(method, &built_in, &training, &folder, &mut progress)?,
        }
        let target = method.target();
        let before = self.predictions(target, self.model_folder(target)?.as_deref(), &tests)?;
        let report =
            report(method, &training, &tests, &before, &self.predictions(target, Some(&folder), &tests)?);
        self.record_model(id, target, &report)?;
        Ok(self.models()?.swap_remove(0))
    }

    /// Which of `tests` a model takes for positive, as the desk would use it.
    fn predictions(&self, target: Target, folder: Option<&Path>, tests: &[&Example]) -> Result<Vec<bool>> {
        let inputs: Vec<&str> = tests.iter().map(|example| example.input.as_str()).collect();
        let folder = folder.map(Path::to_owned);
        let config = scan::Config { link_marks: Vec::new(), ..self.scan_config()? };
        Ok(match target {
            Target::Filter => {
                let filter = scan::Config { filter: folder, ..config }.filter()?;
                filter.judge(&inputs).iter().map(|answer| answer.relevant).collect()
            }
            Target::Url => {
                let links: Vec<Link> = inputs.into_iter().map(Link::from).collect();
                let judgements = scan::Config { url_model: folder, ..config }.judge()?.judge(&links);
                judgements.iter().map(|judgement| judgement.verdict >= Verdict::Suspicious).collect()
            }
        })
    }
}

fn discard(folder: &Path) -> Result<()> {
    if folder.exists() { fs::remove_dir_all(folder).map_err(Error::at(folder)) } else { Ok(()) }
}

fn check_enough(method: Method, training: &[&Example], tests: &[&Example]) -> Result<()> {
    let own =
        |examples: &[&Example]| examples.iter().filter(|example| example.origin != Origin::BuiltIn).count();
    let (training, tests) = (own(training), own(tests));
    if training >= LEAST_TO_TRAIN_ON && tests >= LEAST_TO_TEST_WITH {
        return Ok(());
    }
    let remedy = match method {
        Method::Url => "mark more links as phishing or benign",
        _ => "mark more documents as confirmed or not-security, or label a source",
    };
    Err(Error::Refused(format!(
        "too little to learn from: the examples number {training} to train on and {tests} to test with, \
         where {LEAST_TO_TRAIN_ON} and {LEAST_TO_TEST_WITH} are the least; {remedy}"
    )))
}

fn report(
    method: Method,
    training: &[&Example],
    tests: &[&Example],
    before: &[bool],
    after: &[bool],
) -> TrainingReport {
    let trial = |((example, &before), &after): ((&&Example, &bool), &bool)| {
        let (origin, is_positive, is_sure) = (example.origin, example.is_positive(), example.is_sure());
        Trial {
            origin,
            is_positive,
            is_sure,
            wrong_before: before != is_positive,
            wrong_after: after != is_positive,
        }
    };
    let trials: Vec<Trial> = tests.iter().zip(before).zip(after).map(trial).collect();
    let [marks, labelled, built_in] =
        [Trial::is_mark, Trial::is_labelled, Trial::is_built_in].map(|among| gate::compare(&trials, among));
    let mut trained_on = BTreeMap::new();
    training.iter().for_each(|example| *trained_on.entry(example.origin).or_default() += 1);
    let objection = gate::objection(&trials);
    let reason = objection.unwrap_or("it is no worse than the model in use").to_owned();
    TrainingReport { method, promoted: objection.is_none(), reason, trained_on, marks, labelled, built_in }
}
