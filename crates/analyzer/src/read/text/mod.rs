//! A text as numbered tokens, in sentences.

mod split;
mod words;

use std::ops::Range;

pub(crate) use split::{split, starts_numeric};
pub(crate) use words::Words;

static ABBREVIATIONS: Words =
    Words::new("v ver rev no inc ltd co corp e.g i.e vs auth unauth incl approx u.s");
/// Evidence reaches this many tokens to each side of what it is about.
const QUOTE_REACH: usize = 45;

/// Kept small, since a long text has a million.
struct Token {
    start: u32,
    end: u32,
    sentence: u32,
    starts_line: bool,
}

impl Token {
    fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Any index may be asked for: one outside the text gives an empty word.
pub(crate) struct Text<'a> {
    source: &'a str,
    lower: String,
    tokens: Vec<Token>,
    sentences: Vec<Range<usize>>,
}

impl<'a> Text<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut text =
            Self { source, lower: source.to_ascii_lowercase(), tokens: Vec::new(), sentences: Vec::new() };
        for bytes in split(&source[..source.floor_char_boundary(u32::MAX as usize)]) {
            let at = text.len();
            let gap = &source[text.tokens.last().map_or(0, |last| last.bytes().end)..bytes.start];
            let starts_line = at == 0 || gap.contains('\n');
            if at == 0 || text.opens_sentence(&source[bytes.clone()], gap) {
                text.sentences.push(at..at);
            }
            let sentence = text.sentences.len() - 1;
            text.sentences[sentence].end = at + 1;
            text.tokens.push(Token {
                start: bytes.start as u32,
                end: bytes.end as u32,
                sentence: sentence as u32,
                starts_line,
            });
        }
        text
    }

    /// Whether the next token opens a sentence. A list stays in the sentence that introduces it.
    fn opens_sentence(&self, next: &str, gap: &str) -> bool {
        let at = self.len();
        let is_capital = next.starts_with(char::is_uppercase);
        match self.back(at, 1) {
            "." | "!" | "?" | "。" => {
                !ABBREVIATIONS.has(self.back(at, 2)) && (is_capital || !gap.is_empty())
            }
            ":" | "," | "and" | "or" | "in" | "of" | "the" | "to" | "before" | "through" => false,
            _ => gap.contains('\n') && (is_capital || next == "|"),
        }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// A token in lower case.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &self.lower[token.bytes()])
    }

    /// The token `steps` before `at`, in lower case.
    pub fn back(&self, at: usize, steps: usize) -> &str {
        self.word(at.wrapping_sub(steps))
    }

    /// A token as written.
    pub fn raw(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.source[token.bytes()])
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.word(at).starts_with(char::is_alphanumeric)
    }

    pub fn has_capital(&self, at: usize) -> bool {
        self.raw(at).contains(char::is_uppercase)
    }

    pub fn starts_line(&self, at: usize) -> bool {
        self.tokens.get(at).is_none_or(|token| token.starts_line)
    }

    /// The tokens of each line that has any.
    pub fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.len()).filter(|&at| self.starts_line(at));
        starts.map(|start| start..(start + 1..).find(|&at| self.starts_line(at)).unwrap_or(start))
    }

    /// What stands before a token on its line, as written.
    pub fn line_before(&self, at: usize) -> &'a str {
        let before = &self.source[..self.tokens[at].bytes().start];
        before.rsplit('\n').next().unwrap_or(before)
    }

    /// Whether a line break, a tab or `|` stands before a token.
    pub fn starts_cell(&self, at: usize) -> bool {
        self.starts_line(at)
            || self.back(at, 1) == "|"
            || self.source[self.tokens[at - 1].bytes().end..self.tokens[at].bytes().start].contains('\t')
    }

    /// Whether no space stands between this token and the one before.
    pub fn is_glued(&self, at: usize) -> bool {
        at > 0 && at < self.len() && self.tokens[at - 1].bytes().end == self.tokens[at].bytes().start
    }

    /// The index after `words`, if they stand at `at`.
    pub fn after(&self, at: usize, words: &str) -> Option<usize> {
        words.split(' ').try_fold(at, |at, word| (self.word(at) == word).then_some(at + 1))
    }

    /// The index after the first of `choices` that stands at `at`.
    pub fn after_any(&self, at: usize, choices: &[&str]) -> Option<usize> {
        let word = self.word(at);
        choices.iter().filter(|words| words.starts_with(word)).find_map(|words| self.after(at, words))
    }

    /// The first index from `at` whose token is not in `words`.
    pub fn skip(&self, at: usize, words: &Words) -> usize {
        (at..at + 12).find(|&at| !words.has(self.word(at))).unwrap_or(at)
    }

    /// The index of the first of the tokens in `words` that stand just before `at`.
    pub fn skip_back(&self, at: usize, words: &Words) -> usize {
        at - (1..=12).take_while(|&steps| words.has(self.back(at, steps))).count()
    }

    /// The number of the sentence that holds a token.
    pub fn sentence_number(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(self.sentences.len(), |token| token.sentence as usize)
    }

    /// The tokens of the sentence that holds a token.
    pub fn sentence(&self, at: usize) -> Range<usize> {
        self.sentences.get(self.sentence_number(at)).cloned().unwrap_or(at..at)
    }

    pub fn sentences(&self) -> &[Range<usize>] {
        &self.sentences
    }

    /// The bytes of some tokens, of which there must be one at least.
    pub fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].bytes().start..self.tokens[tokens.end - 1].bytes().end
    }

    pub fn slice(&self, tokens: &Range<usize>) -> &'a str {
        &self.source[self.bytes(tokens)]
    }

    /// The tokens that some bytes touch.
    pub fn tokens_of(&self, bytes: &Range<usize>) -> Range<usize> {
        self.tokens.partition_point(|token| token.bytes().end <= bytes.start)
            ..self.tokens.partition_point(|token| token.bytes().start < bytes.end)
    }

    /// The sentence around some tokens, as written; only the nearest part of a very long one.
    pub fn quote(&self, tokens: &Range<usize>) -> &'a str {
        let start = self.sentence(tokens.start).start.max(tokens.start.saturating_sub(QUOTE_REACH));
        let end = self.sentence(tokens.end - 1).end.min(tokens.end + QUOTE_REACH);
        self.slice(&(start..end))
    }
}
