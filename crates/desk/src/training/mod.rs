//! Retraining: a candidate is tested beside the model in use, and takes its place only if it is no worse.

mod examples;
mod fit;

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

pub use examples::{Example, Origin};
use learn::{Model, Precision};
use links::{Link, Verdict};
use serde::{Deserialize, Serialize};

use crate::home::Job;
use crate::{Desk, Error, ModelRecord, Result, Target};

/// With fewer held-out marks, the held-out documents of labelled sources must vouch for the candidate too.
const ENOUGH_MARKS: usize = 10;
const LEAST_TESTS: usize = 3;
const LEAST_LESSONS: usize = 8;
/// The share of the built-in model's sure answers that a candidate may change.
const MOST_FORGOTTEN: f32 = 0.05;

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
        let (tests, lessons): (Vec<&Example>, Vec<&Example>) =
            examples.iter().partition(|example| example.held_out);
        check_enough(method, &lessons, &tests)?;

        let (id, folder) = self.next_model()?;
        // A run that died may have left it.
        discard(&folder)?;
        match method {
            Method::Doc2Vec => fit::doc2vec(&lessons, &folder, &mut progress)?,
            Method::Bert | Method::Url => fit::bert(method, &built_in, &lessons, &folder, &mut progress)?,
        }
        let target = method.target();
        let before = self.answers(target, self.model_folder(target)?.as_deref(), &tests)?;
        let report = report(method, &lessons, &tests, &before, &self.answers(target, Some(&folder), &tests)?);
        if !report.promoted {
            discard(&folder)?;
        }
        self.record_model(id, target, &report)?;
        Ok(self.models()?.swap_remove(0))
    }

    /// Which of `tests` a model takes for positive, as the desk would use it.
    fn answers(&self, target: Target, folder: Option<&Path>, tests: &[&Example]) -> Result<Vec<bool>> {
        let inputs: Vec<&str> = tests.iter().map(|example| example.input.as_str()).collect();
        Ok(match target {
            Target::Filter => {
                self.filter(folder)?.judge(&inputs).iter().map(|answer| answer.relevant).collect()
            }
            Target::Url => {
                let links: Vec<Link> = inputs.into_iter().map(Link::from).collect();
                let judgements = self.judge_with(folder)?.judge(&links);
                judgements.iter().map(|judgement| judgement.verdict >= Verdict::Suspicious).collect()
            }
        })
    }
}

fn discard(folder: &Path) -> Result<()> {
    if folder.exists() { fs::remove_dir_all(folder).map_err(Error::at(folder)) } else { Ok(()) }
}

fn check_enough(method: Method, lessons: &[&Example], tests: &[&Example]) -> Result<()> {
    let own =
        |examples: &[&Example]| examples.iter().filter(|example| example.origin != Origin::BuiltIn).count();
    let (lessons, tests) = (own(lessons), own(tests));
    if lessons >= LEAST_LESSONS && tests >= LEAST_TESTS {
        return Ok(());
    }
    let remedy = match method {
        Method::Url => "mark more links with `threatsift mark link`",
        _ => "mark more documents as confirmed or not-security, or label a source",
    };
    Err(Error::Refused(format!(
        "too little to learn from: {lessons} examples to train on and {tests} to test with, \
         where {LEAST_LESSONS} and {LEAST_TESTS} are the least; {remedy}"
    )))
}

fn report(
    method: Method,
    lessons: &[&Example],
    tests: &[&Example],
    before: &[bool],
    after: &[bool],
) -> TrainingReport {
    let [mut marks, mut labelled, mut built_in] = [Comparison::default(); 3];
    for ((example, &before), &after) in tests.iter().zip(before).zip(after) {
        let comparison = match example.origin {
            Origin::Mark => &mut marks,
            Origin::Analyzer | Origin::Source => &mut labelled,
            Origin::BuiltIn => &mut built_in,
        };
        comparison.examples += 1;
        comparison.errors_before += usize::from(before != example.is_positive());
        comparison.errors_after += usize::from(after != example.is_positive());
    }
    let mut trained_on = BTreeMap::new();
    lessons.iter().for_each(|example| *trained_on.entry(example.origin).or_default() += 1);
    let objection = objection(marks, labelled, built_in);
    let reason = objection.unwrap_or("it is no worse than the model in use").to_owned();
    TrainingReport { method, promoted: objection.is_none(), reason, trained_on, marks, labelled, built_in }
}

fn objection(marks: Comparison, labelled: Comparison, built_in: Comparison) -> Option<&'static str> {
    let may_forget = (built_in.examples as f32 * MOST_FORGOTTEN).ceil() as usize;
    if marks.errors_after > marks.errors_before {
        Some("it makes more mistakes on held-out marks")
    } else if marks.examples < ENOUGH_MARKS && labelled.errors_after > labelled.errors_before {
        Some("it makes more mistakes on held-out documents of labelled sources")
    } else if built_in.errors_after > built_in.errors_before.max(may_forget) {
        Some("it forgets too much of what the built-in model knew")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_candidate_is_promoted_only_when_no_worse() {
        let cases = [
            ([(20, 3, 3), (50, 1, 9), (100, 0, 5)], true),
            ([(20, 3, 4), (50, 9, 1), (100, 0, 0)], false),
            ([(2, 1, 0), (50, 1, 2), (100, 0, 0)], false),
            ([(20, 9, 0), (0, 0, 0), (100, 0, 6)], false),
            ([(20, 9, 0), (0, 0, 0), (100, 8, 8)], true),
        ];
        for (figures, promoted) in cases {
            let [marks, labelled, built_in] = figures.map(|(examples, errors_before, errors_after)| {
                Comparison { examples, errors_before, errors_after }
            });
            assert_eq!(objection(marks, labelled, built_in).is_none(), promoted, "{figures:?}");
        }
    }
}
