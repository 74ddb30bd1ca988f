//! BERT's WordPiece tokenizer. ASCII words take a fast path; the `tokenizers` crate normalises the rest.

mod file;
mod vocabulary;

use std::ops::Range;

use foldhash::HashMap;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer};

pub(crate) const SPECIAL_PIECES: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];
const CONTINUATION: &str = "##";
/// A longer word is `[UNK]`, as in BERT.
const MAX_WORD_CHARS: usize = 100;
/// Bounds the work on a text with few word pieces for its length.
const MAX_BYTES_PER_PIECE: usize = 32;

/// A WordPiece vocabulary. `[SEP]` and its kin are ordinary text when an input spells them.
#[derive(Clone)]
pub struct Tokenizer {
    pieces: Vec<String>,
    normalizer: BertNormalizer,
    trie: Trie,
    unknown: u32,
    cls: u32,
    sep: u32,
}

/// An input's word pieces, without `[CLS]` and `[SEP]`.
#[derive(Default)]
pub(crate) struct Tokens {
    pub ids: Vec<u32>,
    pub words: Vec<Word>,
    /// Where reading stopped, if before the end.
    pub unread_from: Option<usize>,
}

pub(crate) struct Word {
    pub first_piece: usize,
    pub bytes: Range<usize>,
}

impl Tokens {
    /// The words that start in a run of pieces.
    pub fn words_in(&self, pieces: &Range<usize>) -> &[Word] {
        let before = |piece| self.words.partition_point(|word| word.first_piece < piece);
        &self.words[before(pieces.start)..before(pieces.end)]
    }
}

impl Tokenizer {
    fn new(pieces: Vec<String>, normalizer: BertNormalizer) -> Result<Self, String> {
        let id = |name: &str| {
            let index = pieces.iter().position(|piece| piece == name);
            index.map(|index| index as u32).ok_or_else(|| format!("the vocabulary has no {name}"))
        };
        let (unknown, cls, sep) = (id("[UNK]")?, id("[CLS]")?, id("[SEP]")?);
        Ok(Self { trie: Trie::new(&pieces), pieces, normalizer, unknown, cls, sep })
    }

    /// The word pieces, by id.
    pub fn pieces(&self) -> &[String] {
        &self.pieces
    }

    /// The ids of a text, between `[CLS]` and `[SEP]`.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        self.sequence(&self.tokenize(text, usize::MAX).ids)
    }

    /// The share of the words of some texts that the vocabulary cannot spell.
    pub fn unknown_share<'a>(&self, texts: impl Iterator<Item = &'a String>) -> f32 {
        let (mut unknown, mut words) = (0, 0);
        for tokens in texts.map(|text| self.tokenize(text, 256)) {
            unknown += tokens.ids.iter().filter(|&&id| id == self.unknown).count();
            words += tokens.words.len();
        }
        unknown as f32 / words.max(1) as f32
    }

    pub(crate) fn sequence(&self, ids: &[u32]) -> Vec<u32> {
        [&[self.cls], ids, &[self.sep]].concat()
    }

    /// The first `limit` pieces of a text.
    pub(crate) fn tokenize(&self, text: &str, limit: usize) -> Tokens {
        let within_reach = &text[..text.floor_char_boundary(limit.saturating_mul(MAX_BYTES_PER_PIECE))];
        let mut tokens = Tokens {
            unread_from: Some(within_reach.len()).filter(|&end| end < text.len()),
            ..Tokens::default()
        };
        for_each_word(within_reach, &self.normalizer, |word, bytes| {
            let has_room = tokens.ids.len() < limit;
            if has_room {
                tokens.words.push(Word { first_piece: tokens.ids.len(), bytes });
                self.split(word, &mut tokens.ids);
            } else {
                tokens.unread_from = Some(bytes.start);
            }
            has_room
        });
        tokens.ids.truncate(limit);
        tokens
    }

    fn split(&self, word: &str, ids: &mut Vec<u32>) {
        let (before, mut rest, mut root) = (ids.len(), word.as_bytes(), Trie::WORD_START);
        let is_too_long = word.len() > MAX_WORD_CHARS && word.chars().count() > MAX_WORD_CHARS;
        while !rest.is_empty() {
            let Some((id, length)) = self.trie.longest(root, rest).filter(|_| !is_too_long) else {
                ids.truncate(before);
                return ids.push(self.unknown);
            };
            ids.push(id);
            (rest, root) = (&rest[length..], Trie::INSIDE_WORD);
        }
    }
}

/// Hands `take` each normalised word and its place in `text`, until it returns false.
fn for_each_word(text: &str, normalizer: &BertNormalizer, mut take: impl FnMut(&str, Range<usize>) -> bool) {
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
