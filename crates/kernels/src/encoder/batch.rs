//! Sequences laid end to end, without padding.

use std::iter::once;
use std::ops::Range;

/// Token sequences, and the tokens whose final states are wanted. The last layer computes only those and `[CLS]`.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(super) ids: Vec<u32>,
    pub(super) wanted: Vec<usize>,
    /// Where each sequence ends in `ids` and in `wanted`.
    ends: Vec<(usize, usize)>,
}

impl Batch {
    /// Adds a sequence that starts with `[CLS]`, and the positions in it whose states are wanted.
    ///
    /// # Panics
    /// If the sequence is empty or a position lies outside it.
    pub fn push(&mut self, ids: &[u32], wanted: impl IntoIterator<Item = usize>) {
        assert!(!ids.is_empty(), "a sequence needs at least its [CLS] token");
        for position in wanted {
            assert!(position < ids.len());
            self.wanted.push(self.ids.len() + position);
        }
        self.ids.extend(ids);
        self.ends.push((self.ids.len(), self.wanted.len()));
    }

    /// The number of sequences.
    pub fn sequences(&self) -> usize {
        self.ends.len()
    }

    /// All the tokens.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The wanted tokens, as indices into [`Self::ids`].
    pub fn wanted(&self) -> &[usize] {
        &self.wanted
    }

    /// The part of [`Self::ids`] that a sequence takes.
    pub fn tokens_of(&self, sequence: usize) -> Range<usize> {
        self.start(sequence).0..self.ends[sequence].0
    }

    /// The part of [`Self::wanted`] that a sequence takes.
    pub fn wanted_of(&self, sequence: usize) -> Range<usize> {
        self.start(sequence).1..self.ends[sequence].1
    }

    fn start(&self, sequence: usize) -> (usize, usize) {
        sequence.checked_sub(1).map_or((0, 0), |previous| self.ends[previous])
    }

    /// The position and the id of each token of some sequences.
    pub(super) fn placed_ids(&self, sequences: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        sequences
            .flat_map(|sequence| self.ids[self.tokens_of(sequence)].iter().map(|&id| id as usize).enumerate())
    }

    /// At most `count` runs of sequences, with about the same number of tokens.
    pub(super) fn chunks(&self, count: usize) -> Vec<Range<usize>> {
        let chunk_of = |&sequence: &usize| {
            let tokens = self.tokens_of(sequence);
            tokens.start.midpoint(tokens.end) * count / self.ids.len()
        };
        let sequences: Vec<usize> = (0..self.sequences()).collect();
        sequences
            .chunk_by(|left, right| chunk_of(left) == chunk_of(right))
            .map(|run| run[0]..run[0] + run.len())
            .collect()
    }
}

/// The rows that a layer computes for a chunk.
#[derive(Default)]
pub(super) struct Rows {
    /// Each row's token, as an index into the whole batch.
    pub tokens: Vec<usize>,
    /// Each sequence's rows. The first is its `[CLS]`.
    pub sequences: Vec<Range<usize>>,
}

impl Rows {
    pub fn set_all(&mut self, batch: &Batch, sequences: Range<usize>) {
        self.set(sequences.map(|sequence| batch.tokens_of(sequence)));
    }

    /// Only the rows that are read from the last layer: each sequence's `[CLS]` and wanted tokens.
    pub fn set_read(&mut self, batch: &Batch, sequences: Range<usize>) {
        self.set(sequences.map(|sequence| {
            once(batch.tokens_of(sequence).start)
                .chain(batch.wanted[batch.wanted_of(sequence)].iter().copied())
        }));
    }

    fn set<T: IntoIterator<Item = usize>>(&mut self, sequences: impl Iterator<Item = T>) {
        self.tokens.clear();
        self.sequences.clear();
        for tokens in sequences {
            let start = self.tokens.len();
            self.tokens.extend(tokens);
            self.sequences.push(start..self.tokens.len());
        }
    }
}
