//! BERT's WordPiece. ASCII words take a fast path; the `tokenizers` crate normalises the rest.

use std::ops::Range;

use foldhash::HashMap;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer};

use super::{Tokens, Word};

pub(super) const SPECIAL_PIECES: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];
pub(super) const CONTINUATION: &str = "##";
/// A longer word is `[UNK]`, as in BERT.
pub(super) const MAX_WORD_CHARS: usize = 100;

#[derive(Clone)]
pub(super) struct WordPiece {
    pub normalizer: BertNormalizer,
    trie: Trie,
}

impl WordPiece {
    pub fn new(pieces: &[String], normalizer: BertNormalizer) -> Self {
        Self { normalizer, trie: Trie::new(pieces) }
    }

    pub fn tokenize(&self, text: &str, limit: usize, unknown: u32, tokens: &mut Tokens) {
        for_each_word(text, &self.normalizer, |word, bytes| {
            let has_room = tokens.ids.len() < limit;
            if has_room {
                tokens.words.push(Word { first_piece: tokens.ids.len(), bytes });
                self.split(word, unknown, &mut tokens.ids);
            } else {
                tokens.unread_from = Some(bytes.start);
            }
            has_room
        });
        tokens.ids.truncate(limit);
    }

    fn split(&self, word: &str, unknown: u32, ids: &mut Vec<u32>) {
        let (before, mut rest, mut root) = (ids.len(), word.as_bytes(), Trie::WORD_START);
        let is_too_long = word.len() > MAX_WORD_CHARS && word.chars().count() > MAX_WORD_CHARS;
        while !rest.is_empty() {
            let Some((id, length)) = self.trie.longest(root, rest).filter(|_| !is_too_long) else {
                ids.truncate(before);
                return ids.push(unknown);
            };
            ids.push(id);
            (rest, root) = (&rest[length..], Trie::INSIDE_WORD);
        }
    }
}

/// Hands `take` each normalised word and its place in `text`, until it returns false.
pub(super) fn for_each_word(
    text: &str,
    normalizer: &BertNormalizer,
    mut take: impl FnMut(&str, Range<usize>) -> bool,
) {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
    let (bytes, mut word, mut start) = (text.as_bytes(), String::new(), 0);
    while start < bytes.len() {
        if is_blank(&bytes[start]) {
            start += 1;
            continue;
        }
        let length =
            bytes[start..].iter().take_while(|byte| !is_blank(byte) && !byte.is_ascii_punctuation()).count();
        let end = start + length.max(1);
        let run = &text[start..end];
        let goes_on = if run.bytes().all(|byte| byte.is_ascii_graphic()) {
            run.clone_into(&mut word);
            if normalizer.lowercase {
                word.make_ascii_lowercase();
            }
            take(&word, start..end)
        } else {
            let mut words = PreTokenizedString::from(run);
            let split = words.normalize(|run| normalizer.normalize(run));
            split
                .and_then(|()| BertPreTokenizer.pre_tokenize(&mut words))
                .expect("BERT's rules take any text");
            let words = words.get_splits(OffsetReferential::Original, OffsetType::Byte);
            words.into_iter().all(|(word, (from, to), _)| take(word, start + from..start + to))
        };
        if !goes_on {
            return;
        }
        start = end;
    }
}

/// The pieces, byte by byte.
#[derive(Clone)]
struct Trie {
    children: HashMap<(u32, u8), u32>,
    /// The piece that ends at each node.
    ids: Vec<Option<u32>>,
}

impl Trie {
    const WORD_START: u32 = 0;
    const INSIDE_WORD: u32 = 1;

    fn new(pieces: &[String]) -> Self {
        let (mut children, mut ids) = (HashMap::default(), vec![None; 2]);
        children.reserve(3 * pieces.len());
        for (id, piece) in (0..).zip(pieces) {
            let (root, letters) = match piece.strip_prefix(CONTINUATION) {
                Some(letters) => (Self::INSIDE_WORD, letters),
                None => (Self::WORD_START, piece.as_str()),
            };
            let end = letters.bytes().fold(root, |node, byte| {
                *children.entry((node, byte)).or_insert_with(|| {
                    ids.push(None);
                    ids.len() as u32 - 1
                })
            });
            ids[end as usize] = Some(id);
        }
        Self { children, ids }
    }

    fn longest(&self, mut node: u32, bytes: &[u8]) -> Option<(u32, usize)> {
        let mut found = None;
        for (length, &byte) in (1..).zip(bytes) {
            let Some(&child) = self.children.get(&(node, byte)) else { break };
            node = child;
            found = self.ids[node as usize].map(|id| (id, length)).or(found);
        }
        found
    }
}
