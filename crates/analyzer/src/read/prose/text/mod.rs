//! A text as blocks, sentences and tokens. A token is a word, a mark or a term of the lexicon, such as "prior to".

mod blocks;
mod lexicon;
mod split;

use std::ops::Range;

pub(crate) use blocks::{Block, Shape};
pub(crate) use lexicon::{Class, class};

const ABBREVIATIONS: [&str; 14] =
    ["no", "ver", "inc", "ltd", "co", "corp", "e.g", "i.e", "vs", "auth", "unauth", "incl", "approx", "u.s"];
/// Evidence reaches as many of these tokens to each side of what it is about as keeps it short.
const QUOTE_REACHES: [usize; 4] = [90, 45, 20, 5];
const LONGEST_QUOTE_BYTES: usize = 600;
/// A run of text with no full stop is cut here, which bounds the work on each sentence.
const LONGEST_SENTENCE: usize = 400;

struct Token {
    start: u32,
    end: u32,
    sentence: u32,
    block: u32,
    class: Class,
}

/// Any index may be asked for: one outside the text gives an empty word.
pub(crate) struct Text<'a> {
    pub source: &'a str,
    pub blocks: Vec<Block>,
    pub sentences: Vec<Range<usize>>,
    lower: String,
    tokens: Vec<Token>,
}

impl<'a> Text<'a> {
    pub fn new(source: &'a str) -> Self {
        let source = &source[..source.floor_char_boundary(u32::MAX as usize)];
        let (blocks, lower) = (blocks::blocks(source), source.to_ascii_lowercase());
        let mut text = Self { source, blocks, sentences: Vec::new(), lower, tokens: Vec::new() };
        (0..text.blocks.len()).for_each(|block| text.add_tokens(block));
        text
    }

    fn add_tokens(&mut self, block: usize) {
        let (bytes, first) = (self.blocks[block].bytes.clone(), self.len());
        let words: Vec<_> = split::split(&self.source[bytes.clone()]).collect();
        let mut next = 0;
        while next < words.len() {
            let lower = &self.lower[bytes.clone()];
            let (length, mut class) =
                lexicon::term(|at| words.get(next + at).map_or("", |word| &lower[word.clone()]));
            let (start, end) = (bytes.start + words[next].start, bytes.start + words[next + length - 1].end);
            let word = &self.lower[start..end];
            let is_id = word.len() > 12 && (word.starts_with("cve") || word.starts_with("ghsa-"));
            // Chinese and Japanese are not cut into words.
            if is_id
                || !word.is_ascii() && ["漏洞", "脆弱性", "취약점"].iter().any(|flaw| word.contains(flaw))
            {
                class |= class::FLAW | class::SECURITY;
            }
            let at = self.len();
            let is_stop = self.ends_sentence(start);
            match self.sentences.last_mut() {
                Some(open) if at > first && !is_stop && open.len() < LONGEST_SENTENCE => open.end += 1,
                _ => self.sentences.push(at..at + 1),
            }
            let sentence = self.sentences.len() as u32 - 1;
            self.tokens.push(Token {
                start: start as u32,
                end: end as u32,
                sentence,
                block: block as u32,
                class,
            });
            next += length;
        }
        self.blocks[block].tokens = first..self.len();
    }

    /// Whether the last token ends a sentence, where the next one starts at this byte.
    fn ends_sentence(&self, next: usize) -> bool {
        let at = self.len();
        let is_quoted = matches!(self.back(at, 1), "\"" | "”") && self.is_glued(at - 1);
        let stop = 1 + usize::from(is_quoted);
        if !matches!(self.back(at, stop), "." | "!" | "?" | "。")
            || ABBREVIATIONS.contains(&self.back(at, stop + 1))
        {
            return false;
        }
        let is_capital =
            self.source[next..].starts_with(|c: char| !c.is_ascii_lowercase() && c.is_alphabetic());
        is_capital || !is_quoted && self.tokens[at - 1].end < next as u32
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// A token in lower case.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &self.lower[token.start as usize..token.end as usize])
    }

    /// The token `steps` before `at`, in lower case.
    pub fn back(&self, at: usize, steps: usize) -> &str {
        self.word(at.wrapping_sub(steps))
    }

    /// A token as written.
    pub fn raw(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.source[token.start as usize..token.end as usize])
    }

    /// Whether a token is in one of some classes.
    pub fn is(&self, at: usize, class: Class) -> bool {
        self.tokens.get(at).is_some_and(|token| token.class & class != 0)
    }

    /// Whether the token before `at` is in one of some classes, and in the same sentence.
    pub fn follows(&self, at: usize, class: Class) -> bool {
        self.sentence(at).start < at && self.is(at - 1, class)
    }

    pub fn has(&self, tokens: &Range<usize>, class: Class) -> bool {
        tokens.clone().any(|at| self.is(at, class))
    }

    /// Whether one of some tokens is one of some words.
    pub fn has_word(&self, tokens: &Range<usize>, words: &[&str]) -> bool {
        tokens.clone().any(|at| words.contains(&self.word(at)))
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.word(at).starts_with(char::is_alphanumeric)
    }

    pub fn has_capital(&self, at: usize) -> bool {
        self.raw(at).contains(char::is_uppercase)
    }

    /// Whether no space stands between this token and the one before.
    pub fn is_glued(&self, at: usize) -> bool {
        at > 0 && at < self.len() && self.tokens[at - 1].end == self.tokens[at].start
    }

    /// The first index from `at` that `skips` refuses, or else the end of the sentence that holds the token before.
    pub fn skip(&self, at: usize, skips: impl Fn(usize) -> bool) -> usize {
        let end = self.sentence(at.saturating_sub(1)).end.clamp(at, at + 48);
        (at..end).find(|&at| !skips(at)).unwrap_or(end)
    }

    /// The start of the tokens just before `at`, in its sentence, that `skips` accepts.
    pub fn skip_back(&self, at: usize, skips: impl Fn(usize) -> bool) -> usize {
        at - self.before(at, 24).rev().take_while(|&at| skips(at)).count()
    }

    /// The tokens of the sentence before `at`, up to `reach` of them.
    pub fn before(&self, at: usize, reach: usize) -> Range<usize> {
        self.sentence(at).start.max(at.saturating_sub(reach))..at
    }

    /// The tokens of the sentence from `at` on, up to `reach` of them.
    pub fn ahead(&self, at: usize, reach: usize) -> Range<usize> {
        at..self.sentence(at).end.min(at + reach)
    }

    /// The title and the two sentences after it, which say what a text is about.
    pub fn opening(&self) -> Range<usize> {
        0..self.sentences.iter().take(3).next_back().map_or(0, |last| last.end)
    }

    /// The tokens of the sentence that holds a token.
    pub fn sentence(&self, at: usize) -> Range<usize> {
        self.tokens.get(at).map_or(at..at, |token| self.sentences[token.sentence as usize].clone())
    }

    /// The block that holds a token, which must exist.
    pub fn block(&self, at: usize) -> &Block {
        &self.blocks[self.tokens[at].block as usize]
    }

    /// The cells of the table row that holds a token. There are none outside a table.
    pub fn row(&self, at: usize) -> &[Block] {
        let Shape::Cell(row, _) = self.block(at).shape else { return &[] };
        let cells = self.blocks[row..].iter().take(64);
        &self.blocks[row..row
            + cells.take_while(|cell| matches!(cell.shape, Shape::Cell(its, _) if its == row)).count()]
    }

    /// What a token stands under, the nearest first: its row's label and its column's heading, then the last
    /// sentence of each lead-in and heading.
    pub fn context(&self, at: usize) -> impl Iterator<Item = Range<usize>> {
        let block = self.block(at);
        let cells = match block.shape {
            Shape::Cell(row, column) => [Some(row).filter(|_| self.row(at).len() == 2), column],
            _ => [None, None],
        };
        let parents = std::iter::successors(block.parent, |&parent| self.blocks[parent].parent);
        let above = cells.into_iter().flatten().chain(parents).map(|block| &self.blocks[block].tokens);
        above
            .filter(move |tokens| !tokens.is_empty() && !tokens.contains(&at))
            .map(|tokens| self.sentence(tokens.end - 1))
    }

    /// Whether it is in another language than English.
    pub fn is_foreign(&self) -> bool {
        let is_other_script = |at: usize| self.word(at).starts_with(|c: char| c.is_alphabetic() && c > 'ɏ');
        let foreign = (0..self.len())
            .filter(|&at| self.is(at, class::FOREIGN) && !self.has_capital(at) || is_other_script(at));
        foreign.count() > (0..self.len()).filter(|&at| self.is(at, class::FUNCTION)).count()
    }

    /// The bytes of some tokens, of which there must be one at least.
    pub fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start as usize..self.tokens[tokens.end - 1].end as usize
    }

    pub fn slice(&self, tokens: &Range<usize>) -> &'a str {
        &self.source[self.bytes(tokens)]
    }

    /// The tokens that some bytes touch.
    pub fn tokens_of(&self, bytes: &Range<usize>) -> Range<usize> {
        self.tokens.partition_point(|token| token.end as usize <= bytes.start)
            ..self.tokens.partition_point(|token| (token.start as usize) < bytes.end)
    }

    /// The sentence or table row that holds a token.
    pub fn unit(&self, at: usize) -> Range<usize> {
        match self.row(at) {
            [first, .., last] if last.tokens.end > at => first.tokens.start..last.tokens.end,
            _ => self.sentence(at),
        }
    }

    /// The sentence or row that holds a token, as written; only the nearest part of a very long one.
    pub fn quote(&self, at: usize) -> &'a str {
        let unit = self.unit(at);
        let near =
            |reach: usize| self.slice(&(unit.start.max(at.saturating_sub(reach))..unit.end.min(at + reach)));
        QUOTE_REACHES
            .into_iter()
            .map(near)
            .find(|quote| quote.len() <= LONGEST_QUOTE_BYTES)
            .unwrap_or(self.raw(at))
    }
}
