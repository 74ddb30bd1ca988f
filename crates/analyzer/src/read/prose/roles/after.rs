//! The cue of the verb after some versions: "1.26.2 closes a vulnerability".

use std::ops::Range;

use super::{Cue, Cues};
use crate::read::prose::ranges::is_version;
use crate::read::prose::text::Shape;
use crate::read::prose::text::class::*;

/// What follows a subject, up to its verb.
struct Predicate {
    /// The auxiliaries and denials: "is not".
    helpers: Range<usize>,
    verb: usize,
    is_denied: bool,
    is_passive: bool,
    /// Whether other versions follow the verb, and may be what it is about: "1.2 (fixed in 1.3)".
    leads_on: bool,
}

impl Cues<'_> {
    /// The cue of the verb whose subject some tokens are, and the index after that verb.
    pub fn after(&self, subject: &Range<usize>) -> Option<(Cue, usize)> {
        let text = self.text;
        // The verb after "all but 2.0" or "not yet updated to 2.0" is about the other versions.
        let is_left_out = |at: usize| text.is(at, EXCEPT) || text.is(at, MOVE) && self.is_negated(at);
        if text.before(subject.start, 5).any(is_left_out) && text.word(subject.end) != "," {
            return None;
        }
        let helpers = self.helpers(subject.end);
        let verb = helpers.end;
        if verb >= text.sentence(subject.start).end {
            // "…, but 2.0 is not."
            return (!helpers.is_empty() && text.is(verb - 1, NOT)).then_some((Cue::Unclear, verb));
        }
        if let Some(found) = self.second_verb(verb) {
            return Some(found);
        }
        let predicate = self.predicate(subject, helpers);
        let cue = self.of_verb(subject, &predicate)?;
        // A fix that leads on is left for the next phrase.
        let is_left = predicate.leads_on && cue == Cue::Named && text.is(verb, FIXED | FIX | MOVE);
        Some((cue, if is_left { subject.end } else { verb + 1 }))
    }

    /// The words that stand between a subject, with the names that follow it, and its verb.
    fn helpers(&self, subject_end: usize) -> Range<usize> {
        let text = self.text;
        let start = text.skip(subject_end, |at| {
            self.is_filler(at) && !text.is(at, RELEASE)
                || matches!(text.word(at), "of" | "for" | "on" | "users" | "customers")
        });
        // "The 1.2 update fixes it".
        let is_noun = text.is(start, MOVE | FIX) && !text.word(start).ends_with('s');
        let start =
            start + usize::from(is_noun && text.is(start + 1, FIX) && text.word(start + 1).ends_with('s'));
        // "1.2, released today, fixes it".
        let close = text.ahead(start, 9).skip(1).find(|&at| text.word(at) == "," || is_version(text, at));
        let has_aside = text.word(start) == "," && text.is(start + 1, RELEASE) && !text.is(start + 1, LABEL);
        let start =
            close.filter(|&close| has_aside && text.word(close) == ",").map_or(start, |close| close + 1);
        let is_helper = |at: usize| match text.word(at) {
            "which" | "that" | "(" | ":" | "-" | "–" | "a" | "an" | "the" | "to" | "should" | "must" => {
                true
            }
            "," => matches!(text.word(at + 1), "which" | "are" | "is"),
            _ => text.is(at, AUX | NOT | HOLDS),
        };
        start..text.skip(start, is_helper)
    }

    /// The cue of the second verb of "12.1 is end of life and is vulnerable", and the index after it.
    fn second_verb(&self, first: usize) -> Option<(Cue, usize)> {
        let text = self.text;
        let has_other_subject = |at: usize| {
            is_version(text, at)
                || text.is(at, FLAW | CONTRAST | EARLIER | LATER)
                || matches!(text.word(at), "that" | "which" | "who" | "they" | "it")
        };
        let mut clause = text.ahead(first, 12).take_while(|&at| !has_other_subject(at));
        let and = clause.find(|&at| at > first && text.word(at) == "and" && text.is(at + 1, AUX))?;
        let verb = text.skip(and + 1, |at| text.is(at, AUX | NOT));
        let cue = if text.has(&(and..verb), NOT) { Cue::Unaffected } else { Cue::Affected };
        text.is(verb, HURT).then_some((cue, verb + 1))
    }

    fn predicate(&self, subject: &Range<usize>, helpers: Range<usize>) -> Predicate {
        let (text, verb) = (self.text, helpers.end);
        let is_denied = text.has(&helpers, NOT) && text.back(verb, 1) != "only"
            || text.has_word(&text.before(subject.start, 12), &["neither"])
            // "No version before 1.2 is affected" is left alone, since this denial must not clear.
            || !text.is(verb, HURT) && self.is_ruled_out(subject.start);
        let object = text.skip(verb + 1, |at| {
            self.is_filler(at)
                || text.is(at, FROM | BEFORE | UP_TO)
                || matches!(text.word(at), "in" | "with" | ":" | "to" | "by")
        });
        Predicate {
            is_denied,
            is_passive: text.has_word(&helpers, &["is", "are", "was", "were", "been", "be"]),
            leads_on: is_version(text, object) && text.sentence(object).start <= verb,
            helpers,
            verb,
        }
    }

    /// Whether "no" or "none" governs a subject, as in "no version before 1.2" or "none of 1.2, 1.3 and 1.4".
    fn is_ruled_out(&self, subject: usize) -> bool {
        let text = self.text;
        let start = text.skip_back(subject, |at| {
            self.is_filler(at)
                || is_version(text, at)
                || text.word(at) == "of"
                || text.is(at, SUPPORT | EARLIER | LATER)
                || matches!(text.word(at), "," | "and" | "or") && is_version(text, at.wrapping_sub(1))
        });
        text.follows(start, NOT) && matches!(text.back(start, 1), "no" | "none")
    }

    fn of_verb(&self, subject: &Range<usize>, predicate: &Predicate) -> Option<Cue> {
        let text = self.text;
        let &Predicate { ref helpers, verb, is_denied, is_passive, leads_on } = predicate;
        let is = |class| text.is(verb, class);
        // It is a flaw that "is present in" something.
        if text.word(verb) == "present" && is_passive && is_version(text, subject.end - 1) {
            return None;
        }
        if is(HURT | SAFE) {
            let cue = if is(SAFE) != is_denied { Cue::Unaffected } else { Cue::Affected };
            return (is_passive || !leads_on).then_some(cue);
        }
        if is(FAILED) || is(FIX | FIXED) && is_denied {
            return Some(Cue::Affected);
        }
        if is(FIXED | FIX | MOVE) && leads_on {
            return Some(Cue::Named);
        }
        if let Some(cue) = self.of_fixing(subject, predicate) {
            return Some(cue);
        }
        if is_denied {
            return None;
        }
        // Outside a heading, "1.2 releases" is a noun.
        if is(RELEASE) && (!is(LABEL) || matches!(text.block(verb).shape, Shape::Heading(_))) {
            return Some(Cue::Released);
        }
        if is(FLAW | HARM | MALICIOUS) && (is_passive || text.has(helpers, HOLDS)) {
            return Some(Cue::Affected);
        }
        // "1.2: Security release".
        if text.word(verb) == "security" && text.back(verb, 1) == ":" {
            return None;
        }
        (is(FLAW | HARM | MOVE) && !(is(FLAW) && text.follows(verb, AUX))).then_some(Cue::Named)
    }

    /// The cue of a verb such as "fixes" or "is patched".
    fn of_fixing(&self, subject: &Range<usize>, predicate: &Predicate) -> Option<Cue> {
        let (text, Predicate { helpers, verb, .. }) = (self.text, predicate);
        let (verb, word) = (*verb, text.word(*verb));
        if !text.is(verb, FIX | FIXED) {
            return None;
        }
        // "1.2 should be patched".
        if text.is(verb, FIXED) && text.has_word(helpers, &["be"]) {
            return Some(Cue::Named);
        }
        // "Install 1.2 to fix it".
        if text.word(helpers.start) == "to" {
            return Some(Cue::MaybeFixed);
        }
        // "The 1.2 patch" is a noun.
        let is_verb = word.ends_with('s') && word != "address" || !helpers.is_empty() || subject.len() > 2;
        if !text.is(verb, FIXED) && !is_verb && !word.contains(' ') {
            return None;
        }
        // What it fixes may be a mere bug, or "two of the flaws".
        let (rest, next) = (verb..text.sentence(verb).end, text.word(verb + 1));
        let is_flaw =
            rest.len() < 6 || text.has(&rest, FLAW | SECURITY) || next.starts_with("th") && next != "the";
        // "1.2 (fixed on May 5)" has no object.
        let is_whole = text.is(verb + 1, LABEL)
            || text.is(verb, FIXED) && next == "on" && text.back(verb, 1) == "("
            || is_flaw && text.word(verb + 2) != "of";
        Some(if is_whole { Cue::Fixed } else { Cue::Unclear })
    }
}
