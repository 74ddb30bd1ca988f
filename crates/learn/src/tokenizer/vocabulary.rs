//! Learning a vocabulary from a corpus, and cutting one down to the pieces that a corpus uses.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;
use tokenizers::AddedToken;
use tokenizers::models::bpe::{BPE, BpeTrainer};
use tokenizers::normalizers::BertNormalizer;

use super::wordpiece::{CONTINUATION, MAX_WORD_CHARS, SPECIAL_PIECES, for_each_word};
use super::{Splitter, Tokenizer};
use crate::{Error, Kind, MAX_PIECES, Result};

/// With more distinct words than this, the rarest are forgotten, which bounds memory on any corpus.
const MAX_WORDS: usize = 2_000_000;
const SENTENCEPIECE_SPACE: &str = "\u{2581}";

impl Tokenizer {
    /// The special pieces, and printable ASCII at the start of a word and inside it.
    pub const SMALLEST_VOCABULARY: usize = 128;

    /// Learns a lower-case vocabulary of at most `size` pieces. The same corpus gives the same vocabulary.
    pub fn train(corpus: impl IntoIterator<Item = impl AsRef<str>>, kind: Kind, size: usize) -> Result<Self> {
        check_size(size)?;
        let normalizer = BertNormalizer::default();
        let counts = count_words(corpus, kind, &normalizer);
        let alphabet = alphabet(&counts, (size - Self::SMALLEST_VOCABULARY) / 32);
        // The trainer numbers `##x` in hash order and breaks ties by number, so those are numbered here first.
        let inner = alphabet.iter().filter(|letter| !letter.is_ascii_punctuation());
        let fixed =
            SPECIAL_PIECES.map(String::from).into_iter().chain(inner.map(|c| format!("{CONTINUATION}{c}")));
        let trainer = BpeTrainer::builder()
            .show_progress(false)
            .vocab_size(size)
            .min_frequency(2)
            .continuing_subword_prefix(CONTINUATION.into())
            .special_tokens(fixed.map(|piece| AddedToken::from(piece, true)).collect())
            .initial_alphabet(alphabet.iter().copied().collect())
            .build();
        let spellable =
            counts.into_iter().filter(|(word, _)| word.chars().all(|letter| alphabet.contains(&letter)));
        let mut merges = BPE::default();
        trainer
            .do_train(&spellable.map(|(word, count)| (word.into(), count)).collect(), &mut merges)
            .map_err(|error| Error::unusable("the corpus", error))?;
        let mut pieces: Vec<(String, u32)> = merges.get_vocab().into_iter().collect();
        pieces.sort_by_key(|&(_, id)| id);
        Self::word_piece(pieces.into_iter().map(|(piece, _)| piece).collect(), normalizer)
            .map_err(Error::Settings)
    }

    /// The `size` pieces that a corpus uses most, and the old id of each. Any ASCII word can still be spelt.
    pub(crate) fn pruned<'a>(
        &self,
        corpus: impl Iterator<Item = &'a str>,
        kind: Kind,
        size: usize,
    ) -> Result<(Self, Vec<usize>)> {
        check_size(size)?;
        let mut uses = vec![0_u64; self.pieces.len()];
        for input in corpus {
            self.tokenize(&kind.prepare(input), MAX_PIECES).ids.iter().for_each(|&id| uses[id as usize] += 1);
        }
        let is_essential = |piece: &str| {
            let letters = piece.strip_prefix(CONTINUATION).unwrap_or(piece);
            self.special_pieces().contains(&piece) || letters.len() == 1 || piece == SENTENCEPIECE_SPACE
        };
        let mut kept: Vec<usize> = (0..self.pieces.len()).collect();
        kept.sort_by_key(|&id| Reverse((is_essential(&self.pieces[id]), uses[id])));
        kept.truncate(size);
        kept.sort_unstable();
        let pruned = match &self.splitter {
            Splitter::WordPiece(splitter) => Self::word_piece(
                kept.iter().map(|&id| self.pieces[id].clone()).collect(),
                splitter.normalizer,
            ),
            Splitter::Subword(splitter) => Self::subword(splitter.pruned(&kept)),
        };
        Ok((pruned.map_err(Error::Settings)?, kept))
    }
}

fn check_size(size: usize) -> Result<()> {
    if (Tokenizer::SMALLEST_VOCABULARY..=1_000_000).contains(&size) {
        return Ok(());
    }
    Err(Error::Settings(format!("a vocabulary takes {} to 1,000,000 pieces", Tokenizer::SMALLEST_VOCABULARY)))
}

fn count_words(
    corpus: impl IntoIterator<Item = impl AsRef<str>>,
    kind: Kind,
    normalizer: &BertNormalizer,
) -> HashMap<String, u64> {
    let mut counts: HashMap<String, u64> = HashMap::default();
    for input in corpus {
        for_each_word(&kind.prepare(input.as_ref()), normalizer, |word, _| {
            match counts.get_mut(word) {
                Some(count) => *count += 1,
                None if word.len() <= MAX_WORD_CHARS => drop(counts.insert(word.to_owned(), 1)),
                None => {}
            }
            true
        });
        if counts.len() > MAX_WORDS {
            let mut all: Vec<u64> = counts.values().copied().collect();
            let median = *all.select_nth_unstable(MAX_WORDS / 2).1;
            counts.retain(|_, count| *count > median);
        }
    }
    counts
}

/// Printable ASCII, and the `extra` most frequent other letters.
fn alphabet(counts: &HashMap<String, u64>, extra: usize) -> BTreeSet<char> {
    let mut others: HashMap<char, u64> = HashMap::default();
    for (word, count) in counts {
        word.chars()
            .filter(|letter| !letter.is_ascii())
            .for_each(|letter| *others.entry(letter).or_default() += count);
    }
    let mut others: Vec<(char, u64)> = others.into_iter().collect();
    others.sort_unstable_by_key(|&(letter, count)| (Reverse(count), letter));
    let ascii = ('!'..='~').filter(|letter| !letter.is_ascii_uppercase());
    ascii.chain(others.into_iter().take(extra).map(|(letter, _)| letter)).collect()
}
