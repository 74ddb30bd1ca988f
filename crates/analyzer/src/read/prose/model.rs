//! What the reader may ask of a model. It asks only about the few passages that matter, and works without one.

use std::ops::Range;

use crate::Event;

/// A second opinion on prose. An empty answer means that the model has none.
pub trait Model: Sync + std::fmt::Debug {
    /// For each passage, the probabilities that its version is affected, fixed, unaffected, or none of these.
    /// The X of "before X" is fixed.
    fn roles(&self, _passages: &[Passage]) -> Vec<[f32; 4]> {
        Vec::new()
    }

    /// For each sentence, the probability that it says that a flaw is or was exploited in attacks.
    fn exploited(&self, _sentences: &[&str]) -> Vec<f32> {
        Vec::new()
    }

    /// What the start of a text, with its title first, says has happened.
    fn events(&self, _text: &str) -> Option<Events> {
        None
    }
}

/// A version in its sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    /// The heading, lead-in or column heading if there is one, a line break, and the sentence or row.
    pub text: String,
    /// The version's bytes in `text`.
    pub version: Range<usize>,
}

/// The events that a text reports.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Events {
    /// The probability that it is a round-up of unrelated events.
    pub roundup: f32,
    /// The bytes that name each victim, with what happened to it and the probability of that.
    pub victims: Vec<(Event, Range<usize>, f32)>,
}
