//! Text into word pieces: BERT's WordPiece, which we can also learn, or the tokenizer of a RoBERTa or an XLM-R.

mod file;
mod subword;
mod vocabulary;
mod wordpiece;

use std::ops::Range;

use tokenizers::normalizers::BertNormalizer;

use self::subword::Subword;
use self::wordpiece::WordPiece;

/// Bounds the work on a text with few word pieces for its length.
const MAX_BYTES_PER_PIECE: usize = 32;

/// A vocabulary, and how text is cut into its pieces. `[SEP]` and its kin are ordinary text when an input spells them.
#[derive(Clone)]
pub struct Tokenizer {
    pieces: Vec<String>,
    splitter: Splitter,
    unknown: u32,
    cls: u32,
    sep: u32,
}

#[derive(Clone)]
enum Splitter {
    WordPiece(WordPiece),
    Subword(Box<Subword>),
}

impl Splitter {
    /// Its names for padding, an unknown word, the start, the end and the mask.
    fn special_pieces(&self) -> [&'static str; 5] {
        match self {
            Self::WordPiece(_) => wordpiece::SPECIAL_PIECES,
            Self::Subword(_) => subword::SPECIAL_PIECES,
        }
    }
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
    fn word_piece(pieces: Vec<String>, normalizer: BertNormalizer) -> Result<Self, String> {
        let splitter = Splitter::WordPiece(WordPiece::new(&pieces, normalizer));
        Self::new(pieces, splitter)
    }

    fn subword(opened: tokenizers::Result<Subword>) -> Result<Self, String> {
        let splitter = opened.map_err(|error| error.to_string())?;
        Self::new(splitter.pieces(), Splitter::Subword(splitter.into()))
    }

    fn new(pieces: Vec<String>, splitter: Splitter) -> Result<Self, String> {
        let id = |name: &str| {
            let index = pieces.iter().position(|piece| piece == name);
            index.map(|index| index as u32).ok_or_else(|| format!("the vocabulary has no {name}"))
        };
        let [_, unknown, cls, sep, _] = splitter.special_pieces().map(id);
        Ok(Self { unknown: unknown?, cls: cls?, sep: sep?, pieces, splitter })
    }

    /// The names of padding, an unknown word, the start, the end and the mask.
    pub(crate) fn special_pieces(&self) -> [&'static str; 5] {
        self.splitter.special_pieces()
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
        match &self.splitter {
            Splitter::WordPiece(splitter) => {
                splitter.tokenize(within_reach, limit, self.unknown, &mut tokens)
            }
            Splitter::Subword(splitter) => splitter.tokenize(within_reach, limit, &mut tokens),
        }
        tokens
    }
}
