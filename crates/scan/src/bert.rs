//! A BERT model as a filter.

use std::ops::Range;
use std::path::Path;

use analyzer::Mention;
use learn::{Model, Prediction};
use rayon::prelude::*;

use crate::heads::Heads;
use crate::{Error, Relevance, Result, skim};

/// The name of the built-in model's task, and of the class that is kept.
pub const SECURITY: &str = "security";

/// What one pass of the encoder tells of a text.
#[derive(Default)]
pub(crate) struct Tagged {
    pub relevance: Relevance,
    pub mentions: Vec<Mention>,
    pub has_no_event: bool,
}

impl Tagged {
    /// `prediction` answers all of the model's tasks.
    pub fn new(relevance: Relevance, model: &Model, text: &str, prediction: Prediction) -> Self {
        let has_no_event = Heads::of(model).is_some_and(|heads| heads.rules_out_events(text, &prediction));
        Self { relevance, mentions: mentions(text, prediction), has_no_event }
    }
}

pub(crate) struct Bert {
    pub model: Model,
    task: usize,
    kept: usize,
}

impl Bert {
    pub fn new(model: Model, folder: &Path) -> Result<Self> {
        let refuse = |problem: String| Error::NotAFilter { folder: folder.into(), problem };
        if model.kind() != learn::Kind::Text {
            return Err(refuse("it reads URLs; give it to `url`, or to `scan --url-model`".into()));
        }
        let task = model.task(SECURITY).unwrap_or(0);
        let Some(question) = model.tasks().get(task) else {
            return Err(refuse("it has no classifier; fine-tune it with `train --base`".into()));
        };
        let named = question.classes.iter().position(|class| class.eq_ignore_ascii_case(SECURITY));
        let kept = named.or(question.positive()).ok_or_else(|| {
            refuse(format!("none of its classes ({}) is `{SECURITY}`", question.classes.join(", ")))
        })?;
        Ok(Self { model, task, kept })
    }

    /// The threshold that `calibrate` gave the kept class.
    pub fn threshold(&self) -> Option<f32> {
        let task = &self.model.tasks()[self.task];
        task.threshold().filter(|_| task.positive() == Some(self.kept))
    }

    pub fn classes(&self) -> [&str; 2] {
        let classes = &self.model.tasks()[self.task].classes;
        [if classes.len() == 2 { &classes[1 - self.kept] } else { "other" }, &classes[self.kept]]
    }

    /// The answer for a text that is plainly not about security. Only the built-in model may be asked.
    pub fn skim(&self, text: &str) -> Option<Relevance> {
        skim::skim(&self.model, self.task, self.kept, text)
    }

    pub fn judge(&self, texts: &[&str], finds_spans: bool) -> Vec<Tagged> {
        let predictions =
            if finds_spans { self.model.predict(texts) } else { self.model.predict_task(self.task, texts) };
        let tagged = |(prediction, &text): (Prediction, &&str)| {
            let security = prediction.probabilities(self.task)[self.kept];
            let passage = prediction.passage(self.task, self.kept).and_then(|bytes| text.get(bytes));
            let relevance =
                Relevance { security, passage: passage.map(str::to_owned), ..Relevance::default() };
            match finds_spans {
                true => Tagged::new(relevance, &self.model, text, prediction),
                false => Tagged { relevance, ..Tagged::default() },
            }
        };
        predictions.into_par_iter().zip(texts).map(tagged).collect()
    }
}

pub(crate) fn finds_spans(model: &Model) -> bool {
    model.span_labels().iter().any(|label| analyzer::Kind::from_label(label).is_some())
}

fn mentions(text: &str, prediction: Prediction) -> Vec<Mention> {
    let known = |span: learn::Span| Some((analyzer::Kind::from_label(&span.label)?, span.range));
    let spans = prediction.spans.into_iter().filter_map(known);
    Mention::from_spans(
        text,
        spans.filter(|(kind, range)| *kind != analyzer::Kind::Version || may_be_version(text, range)),
    )
}

/// In news, the head also tags stray words and the digits of a CVE id.
fn may_be_version(text: &str, range: &Range<usize>) -> bool {
    let (before, span) =
        (text.get(..range.start).unwrap_or_default(), text.get(range.clone()).unwrap_or_default());
    let is_in_cve_id =
        before.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-').ends_with("CVE");
    !is_in_cve_id && (span.contains(|letter: char| letter.is_ascii_digit()) || span.contains("version"))
}
