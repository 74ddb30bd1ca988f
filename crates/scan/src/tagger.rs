//! Chooses the models that help to read a text: the filter's own where it can, and otherwise the built-in one.

use std::mem::take;

use learn::Model;

use crate::bert::{self, Tagged};
use crate::filter::{self, judged_part};
use crate::heads::Heads;
use crate::{Filter, Result};

pub(crate) struct Tagger {
    /// Loaded only when the filter's model lacks the spans or a head.
    built_in: Option<Model>,
}

impl Tagger {
    pub fn new(filter: &Filter) -> Result<Self> {
        let is_complete =
            filter.bert().is_some_and(|model| bert::finds_spans(model) && Heads::of(model).is_some());
        Ok(Self { built_in: (!is_complete).then(filter::built_in).transpose()? })
    }

    /// Each text's score, products and versions.
    pub fn judge_and_tag(&self, filter: &Filter, texts: &[&str]) -> Vec<Tagged> {
        let filter_finds_spans = filter.bert().is_some_and(bert::finds_spans);
        let mut tagged = filter.judge_and_tag(texts, filter_finds_spans);
        if let Some(model) = self.built_in.as_ref().filter(|_| !filter_finds_spans) {
            let starts: Vec<&str> = texts.iter().copied().map(judged_part).collect();
            for ((tagged, prediction), text) in tagged.iter_mut().zip(model.predict(&starts)).zip(starts) {
                *tagged = Tagged::new(take(&mut tagged.relevance), model, text, prediction);
            }
        }
        tagged
    }

    /// The heads for the reader. A text that is known to report no event is not asked about again.
    pub fn heads<'a>(&'a self, filter: &'a Filter, has_no_event: bool) -> Option<Heads<'a>> {
        let heads = Heads::of(self.built_in.as_ref().or(filter.bert())?)?;
        Some(if has_no_event { heads.without_events() } else { heads })
    }
}
