//! What a text says of some versions: that they are affected, fixed or unaffected.
//!
//! The verb after them decides, then the nearest cue before them in their clause, then the list that they are
//! in, then the column, lead-in or heading that they stand under.

mod above;
mod after;
mod before;
mod role;

use std::ops::Range;

use super::names::Names;
use super::ranges::{Phrase, is_version};
use super::text::class::*;
use super::text::{Class, Text};

/// Words that may stand between the versions of one list.
const LIST_WORDS: [&str; 12] =
    ["and", "or", "nor", "in", "for", "on", "as", "well", "to", "of", "including", "respectively"];
const RANGE_WORDS: Class = UP_TO | BEFORE | FROM | AFTER | TO | EARLIER | LATER | ALL | STAGE;

/// What the words around a phrase say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cue {
    Affected,
    /// It stands where a victim would, as in "a flaw in 1.2" or "users of 1.2 should upgrade".
    Named,
    Fixed,
    /// It reads as a fix, but could be the version that was patched.
    MaybeFixed,
    /// It is announced, which makes it a fix where the announcement is about security.
    Released,
    Unaffected,
    Unclear,
}

pub(super) struct Cues<'a> {
    pub text: &'a Text<'a>,
    pub names: &'a Names,
}

/// The cue that counts, of the one before a phrase and the one after it.
fn stronger(earlier: Option<Cue>, later: Option<Cue>) -> Option<Cue> {
    match (earlier, later) {
        (Some(Cue::Released) | None, Some(_)) | (_, Some(Cue::Affected | Cue::Unaffected)) => later,
        (Some(Cue::Named | Cue::MaybeFixed | Cue::Unclear), Some(Cue::Fixed)) => later,
        _ => earlier,
    }
}

impl Cues<'_> {
    /// The cue of each phrase.
    pub fn of(&self, phrases: &[Phrase]) -> Vec<Option<Cue>> {
        let mut cues = self.in_sentences(phrases);
        for (phrase, cue) in phrases.iter().zip(&mut cues) {
            let at = phrase.tokens.start;
            // Under "Affected", "1.2 (released in May)" is no announcement.
            if matches!(cue, None | Some(Cue::Named | Cue::Released)) && self.is_bare(&self.text.sentence(at))
            {
                // Under "Solution", "1.2 is end-of-life" names no fix.
                let is_retired = self.text.has(&self.text.sentence(at), RETIRED);
                *cue = match self.above(at) {
                    Some(Cue::Fixed) if is_retired => Some(Cue::Unclear),
                    above => above.or(*cue),
                };
            }
        }
        cues
    }

    /// The cue that each phrase gets from its own sentence.
    fn in_sentences(&self, phrases: &[Phrase]) -> Vec<Option<Cue>> {
        let mut cues: Vec<Option<Cue>> = Vec::new();
        // A cue serves one phrase, so the search back stops at the last one that was used.
        let mut used = 0;
        for (index, phrase) in phrases.iter().enumerate() {
            let (later, verb_end) = self.after(&phrase.tokens).unzip();
            let own = stronger(self.before(phrase, used), later);
            let is_by_verb = own.is_some() && own == later;
            used = verb_end.filter(|_| is_by_verb).unwrap_or(phrase.tokens.end);

            let listed =
                (index.saturating_sub(3)..index).rev().find(|&at| self.is_list(&phrases[at], phrase));
            cues.push(own.or_else(|| cues[listed?]));
            // The verb after a list is that of all its members.
            if is_by_verb {
                let is_open =
                    |&at: &usize| cues[at].is_none() && self.is_joined(&phrases[at], &phrases[at + 1]);
                let first = index - (0..index).rev().take_while(is_open).count();
                cues[first..index].fill(own);
            }
        }
        cues
    }

    /// Whether a token is part of a name, or a word that may stand between a name and its versions.
    pub fn is_filler(&self, at: usize) -> bool {
        self.names.at(at).is_some()
            || self.text.is(at, LABEL | KIND | ADD_ON | CHANNEL)
            || matches!(
                self.text.word(at),
                "the" | "@" | "*" | "\"" | "'" | "[" | "]" | "=" | "latest" | "new" | "its" | "’" | "s"
            )
    }

    /// Whether only names, commas and closed brackets stand between two phrases of a sentence.
    fn is_list(&self, first: &Phrase, second: &Phrase) -> bool {
        let mut depth = 0;
        let is_plain = (first.tokens.end..second.tokens.start).all(|at| {
            let word = self.text.word(at);
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth > 0
                || depth == 0 && (self.is_filler(at) || !self.text.is_word(at))
                || LIST_WORDS.contains(&word)
        });
        is_plain && self.text.sentence(first.tokens.start).contains(&second.tokens.start)
    }

    /// Whether two phrases are equal members of a list, and neither is a remark on the other.
    pub fn is_joined(&self, first: &Phrase, second: &Phrase) -> bool {
        let gap = first.tokens.end..second.tokens.start;
        self.text.has_word(&gap, &[",", "and", "or", "nor", "/"])
            && !self.text.has_word(&gap, &["("])
            && self.is_list(first, second)
    }

    /// Whether a sentence is a line of a list: little but names and versions.
    pub fn is_bare(&self, sentence: &Range<usize>) -> bool {
        let text = self.text;
        let is_other = |&at: &usize| {
            text.word(at).starts_with(char::is_alphabetic)
                && !self.is_filler(at)
                && !text.is(at, RANGE_WORDS | FUNCTION | FOREIGN)
                && !is_version(text, at)
        };
        sentence.clone().filter(is_other).count() <= 3
    }

    /// Whether "not", or the like, governs a token. "Not only" denies nothing.
    pub fn is_negated(&self, at: usize) -> bool {
        let text = self.text;
        let ends_clause =
            |at: usize| text.is(at, CONTRAST) || matches!(text.word(at), "," | "and" | ":" | "(" | ")");
        let denies = |at: usize| {
            text.is(at, NOT) && !matches!(text.word(at + 1), "only" | "just") && text.word(at + 2) != "only"
        };
        text.before(at, 4).rev().take_while(|&at| !ends_clause(at)).any(denies)
            || text.has_word(&text.before(at, 16), &["neither"])
    }
}
