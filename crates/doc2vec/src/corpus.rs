//! Training documents, held as word numbers.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::tokens::{stable_hash, tokenize};

/// How much of a document a model keeps, to show it as a reason.
const EXCERPT_CHARACTERS: usize = 100;

/// One document to train on.
#[derive(Clone, Debug)]
pub struct Example {
    /// Where the document can be found again, such as `reports.csv:12`.
    pub name: String,
    /// Its text.
    pub text: String,
    /// Whether it is of the kind that the filter should keep.
    pub relevant: bool,
}

impl Example {
    /// A relevant document without a name.
    pub fn unlabelled(text: impl Into<String>) -> Self {
        Self { name: String::new(), text: text.into(), relevant: true }
    }
}

/// How many examples preprocessing left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    /// Those with too few words.
    pub short: usize,
    /// Those with the same words as an earlier one.
    pub duplicate: usize,
}

pub(crate) struct Document {
    pub words: Vec<u32>,
    /// The name, a tab and the excerpt.
    pub caption: String,
    pub relevant: bool,
}

/// The documents that a model is trained on.
#[derive(Default)]
pub struct Corpus {
    pub(crate) documents: Vec<Document>,
    pub(crate) spellings: HashMap<String, u32>,
    min_words: usize,
    seen: HashSet<u64>,
    skipped: Skipped,
}

impl Corpus {
    /// An empty corpus that takes documents of `min_words` words or more. The paper's figure is 7.
    pub fn new(min_words: usize) -> Self {
        Self { min_words: min_words.max(1), ..Self::default() }
    }

    /// Preprocesses and adds examples, on all cores.
    pub fn extend(&mut self, examples: &[Example]) {
        let prepared: Vec<_> = examples
            .par_iter()
            .map(|example| (tokenize(&example.text), caption(example), example.relevant))
            .collect();
        for (words, caption, relevant) in prepared {
            if words.split_ascii_whitespace().nth(self.min_words - 1).is_none() {
                self.skipped.short += 1;
            } else if !self.seen.insert(stable_hash(&words)) {
                self.skipped.duplicate += 1;
            } else {
                let words = words.split(' ').map(|word| self.number(word)).collect();
                self.documents.push(Document { words, caption, relevant });
            }
        }
    }

    fn number(&mut self, word: &str) -> u32 {
        if let Some(&number) = self.spellings.get(word) {
            return number;
        }
        let number = self.spellings.len() as u32;
        self.spellings.insert(word.to_owned(), number);
        number
    }

    /// Marks every document as relevant, for when the labels turn out to say nothing about relevance.
    pub fn forget_labels(&mut self) {
        self.documents.iter_mut().for_each(|document| document.relevant = true);
    }

    /// The number of documents.
    pub fn len(&self) -> usize {
        self.documents.len()
    }

    /// Whether there is no document.
    pub fn is_empty(&self) -> bool {
        self.documents.is_empty()
    }

    /// The number of words in all documents together.
    pub fn words(&self) -> usize {
        self.documents.iter().map(|document| document.words.len()).sum()
    }

    /// How many examples were left out.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    pub(crate) fn has_both_classes(&self) -> bool {
        [true, false].iter().all(|&class| self.documents.iter().any(|document| document.relevant == class))
    }
}

fn caption(example: &Example) -> String {
    let flat = |c: char| if c.is_control() { ' ' } else { c };
    let excerpt = example.text.trim().chars().take(EXCERPT_CHARACTERS).map(flat);
    example.name.chars().map(flat).chain(['\t']).chain(excerpt).collect()
}
