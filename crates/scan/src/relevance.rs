//! The result of `text`.

use doc2vec::Neighbour;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The filter's answer for one text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Relevance {
    /// From 0 to 1, that the text is about security; 0.5 where the model cannot tell.
    pub security: f32,
    /// Whether to keep the text.
    pub relevant: bool,
    /// Why the score is not the whole answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The part of a long text that scored highest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passage: Option<String>,
    /// A Doc2Vec filter's reason: the nearest training documents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<Neighbour>,
}

const CANNOT_TELL: &str = "cannot tell: ";

impl Relevance {
    /// The answer for a text that the model cannot judge, and so keeps.
    pub fn cannot_tell(why: &str) -> Self {
        Self { security: 0.5, relevant: true, note: Some(format!("{CANNOT_TELL}{why}")), ..Self::default() }
    }

    /// Whether the text was kept only because the model could not judge it.
    pub fn is_undecided(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.starts_with(CANNOT_TELL))
    }
}
