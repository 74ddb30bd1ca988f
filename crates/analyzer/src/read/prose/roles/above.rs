//! The cue of what some versions stand under: a table's column or row, a lead-in or a heading.

use std::ops::Range;

use super::{Cue, Cues};
use crate::read::prose::ranges::is_version;
use crate::read::prose::text::class::*;
use crate::read::prose::text::{Block, Shape};

impl Cues<'_> {
    /// The cue of a table's row or column, or of the nearest lead-in or heading that has one.
    pub fn above(&self, at: usize) -> Option<Cue> {
        let text = self.text;
        let mut labels = text.context(at).filter(|tokens| self.leads_in(tokens));
        let nearest = labels.find_map(|tokens| Some((self.label(&tokens)?, tokens.start)));
        if let Some((cue, _)) = nearest.filter(|&(_, start)| !text.row(start).is_empty()) {
            return Some(cue);
        }
        // "12.5 | 12.5.4" under "Release | Fixed in" names a branch, whatever the lead-in says.
        let cued = text.row(at).iter().rfind(|cell| self.column_label(cell).is_some());
        match cued {
            Some(cell) if cell.tokens.end > at => self.row_status(at).or(Some(Cue::Named)),
            Some(_) => self.row_status(at),
            None => self.row_status(at).or(nearest.map(|(cue, _)| cue)),
        }
    }

    /// A paragraph speaks of the list after it only if it points there.
    fn leads_in(&self, tokens: &Range<usize>) -> bool {
        let text = self.text;
        match text.block(tokens.start).shape {
            Shape::Heading(0) => false,
            Shape::Paragraph if text.word(tokens.end - 1) == "." => {
                text.has_word(tokens, &["following", "below", "these"])
            }
            _ => true,
        }
    }

    fn column_label(&self, cell: &Block) -> Option<Cue> {
        let Shape::Cell(_, Some(column)) = cell.shape else { return None };
        self.label(&self.text.blocks[column].tokens)
    }

    /// The status that a row gives in a later cell of its own: "Not affected", or "Yes" under "Affected".
    fn row_status(&self, at: usize) -> Option<Cue> {
        let text = self.text;
        let is_status = |cell: &&Block| {
            let mut tokens = cell.tokens.clone();
            tokens.start > at && (1..9).contains(&tokens.len()) && !tokens.any(|at| is_version(text, at))
        };
        text.row(at).iter().filter(is_status).find_map(|cell| {
            let Range { start, end } = cell.tokens;
            let column = self.column_label(cell);
            // A branch with no fix of its own: "Migrate to a fixed release", "No fix planned".
            let lacks_fix =
                text.is(start, MOVE | FAILED) || text.is(start, NOT) && text.has(&cell.tokens, FIX | FIXED);
            match (text.word(start), column) {
                (_, Some(Cue::Fixed)) if lacks_fix && end - start > 1 => Some(Cue::Affected),
                _ if end - start > 3 => None,
                ("yes", Some(Cue::Affected)) => column,
                ("no" | "none", Some(Cue::Affected)) => Some(Cue::Unaffected),
                _ => self.label(&cell.tokens),
            }
        })
    }

    /// The cue that a heading, a lead-in or a cell gives to what stands under it.
    fn label(&self, tokens: &Range<usize>) -> Option<Cue> {
        // Under "Versions prior to:" stand the first that are not affected.
        if self.ends_with_ceiling(tokens) {
            return Some(Cue::Fixed);
        }
        if self.ends_with_flaw_in(tokens) {
            return Some(Cue::Named);
        }
        let is_sentence = tokens.len() > 8 || self.text.has(tokens, AUX);
        let words = tokens.clone().filter(|&at| self.names.at(at).is_none());
        let cues: Vec<Cue> = words.filter_map(|at| self.of_label_word(at, is_sentence)).collect();
        let last = *cues.iter().rfind(|&&cue| cue != Cue::Released).or(cues.last())?;
        // "Affected and fixed versions" may stand over either, whereas a sentence ends with what it introduces.
        let is_mixed = cues.iter().any(|&cue| cue != last && cue != Cue::Released);
        Some(if is_mixed && !is_sentence { Cue::Unclear } else { last })
    }

    fn ends_with_ceiling(&self, tokens: &Range<usize>) -> bool {
        let (text, end) = (self.text, tokens.end);
        tokens.len() >= 3
            && text.word(end - 1) == ":"
            && text.is(end - 2, BEFORE)
            && text.is(end - 3, LABEL)
            && !text.has(tokens, SAFE | NOT | SUPPORT)
    }

    /// Under "Updates fix flaws in:" stands what is patched.
    fn ends_with_flaw_in(&self, tokens: &Range<usize>) -> bool {
        let (text, end) = (self.text, tokens.end);
        tokens.len() >= 4
            && (text.word(end - 2), text.word(end - 1)) == ("in", ":")
            && text.is(end - 3, FLAW)
            && text.has(tokens, FIX)
            && !text.has(tokens, FIXED | HURT)
    }

    fn of_label_word(&self, at: usize, is_in_sentence: bool) -> Option<Cue> {
        let text = self.text;
        let is = |class| text.is(at, class);
        if is(HEDGE | SUPPORT) && !is_in_sentence {
            Some(Cue::Unclear)
        } else if is(HURT | SAFE) && is(SAFE) != self.is_negated(at) {
            Some(Cue::Unaffected)
        } else if is(HURT) && (text.is(at + 1, BEFORE) || is(UNDO) && text.follows(at, FIX)) {
            // "Affected before", and "Fixes introduced in".
            Some(Cue::Fixed)
        } else if is(HURT | MALICIOUS) && text.word(at) != "exposed" {
            Some(Cue::Affected)
        } else if is(FIX | FIXED | MOVE | REMEDY) {
            Some(if self.is_negated(at) { Cue::Unclear } else { Cue::Fixed })
        } else {
            (is(RELEASE) && !is(LABEL)).then_some(Cue::Released)
        }
    }
}
