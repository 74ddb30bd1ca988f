//! The nearest cue before some versions, in their clause: "upgrade to 1.26.2".

use super::{Cue, Cues};
use crate::read::prose::ranges::{Phrase, is_version};
use crate::read::prose::text::class::*;

/// How many tokens before a phrase its cue may stand.
const REACH: usize = 30;

/// What leads up to a phrase: "[fixed in] [Widgetron version] [1.2]".
struct LeadUp<'a> {
    /// The first token that may hold its cue.
    first: usize,
    /// The word before its names and labels, such as "in".
    link: &'a str,
    /// The first of its names and labels.
    names: usize,
    /// The phrase's own first token.
    phrase: usize,
    /// Whether a flaw has been passed on the way back, as in "fixes a flaw in 1.2".
    has_flaw: bool,
}

impl LeadUp<'_> {
    /// Whether a token stands at most `steps` before the names.
    fn is_within(&self, at: usize, steps: usize) -> bool {
        at + steps >= self.names
    }

    fn follows(&self, at: usize) -> bool {
        at + 1 == self.names
    }
}

impl Cues<'_> {
    /// The nearest cue before a phrase in its clause, from the token `limit` on.
    pub fn before(&self, phrase: &Phrase, limit: usize) -> Option<Cue> {
        let (text, start) = (self.text, phrase.tokens.start);
        let mut lead = self.lead_up(start, limit);
        // "Introduced in" is both a range word and a cue.
        let end = start + usize::from(text.is(start, HURT));
        for at in (lead.first..end).rev().filter(|&at| self.names.at(at).is_none()) {
            if let Some(cue) = self.of_exclusion(at, &lead) {
                return Some(cue);
            }
            if text.is(at, CONTRAST | SUPPORT) {
                break;
            }
            if let Some(cue) = self.of_word(at, &lead) {
                return Some(cue);
            }
            let is_linked = matches!(lead.link, "in" | "within" | "of" | "on" | "for" | ":" | "-")
                || text.is(start, FROM | BEFORE | UP_TO)
                || lead.follows(at);
            lead.has_flaw |= text.is(at, FLAW) && is_linked;
        }
        lead.has_flaw.then_some(Cue::Named)
    }

    fn lead_up(&self, phrase: usize, limit: usize) -> LeadUp<'_> {
        let text = self.text;
        let is_name = |at: usize| {
            self.is_filler(at)
                || matches!(text.word(at), "(" | "and" | "," | "either" | "least" | "at")
                || self.names.at(at + 1).is_some_and(|name| name.is_host)
        };
        let names = text.skip_back(phrase, |at| at >= limit && is_name(at));
        let link = if text.is(phrase, FROM) { text.word(phrase) } else { text.back(names, 1) };
        LeadUp { first: text.before(phrase, REACH).start.max(limit), link, names, phrase, has_flaw: false }
    }

    /// "Except 1.2" and "but not 1.2".
    fn of_exclusion(&self, at: usize, lead: &LeadUp<'_>) -> Option<Cue> {
        let text = self.text;
        if text.is(at, EXCEPT) && lead.is_within(at, 1) {
            return Some(Cue::Unaffected);
        }
        let is_denial = text.is(at, NOT) && !text.is(at + 1, FIX | FIXED) && text.word(at) != "neither";
        (is_denial && lead.is_within(at, 2)).then_some(Cue::Unclear)
    }

    fn of_word(&self, at: usize, lead: &LeadUp<'_>) -> Option<Cue> {
        let text = self.text;
        let is = |class| text.is(at, class);
        // "The fix was introduced in 1.2".
        if is(UNDO)
            && text.word(at).starts_with("intro")
            && text.follows(text.skip_back(at, |at| text.is(at, AUX)), FIX)
        {
            return Some(Cue::Fixed);
        }
        // "Upgrade the affected servers to 1.2".
        let is_moved = lead.link == "to"
            && text.has(&(lead.first.max(at.saturating_sub(5))..at), MOVE)
            && !lead.is_within(at, 2);
        if is(HURT | SAFE) && !is_moved {
            return Some(if is(SAFE) != self.is_negated(at) { Cue::Unaffected } else { Cue::Affected });
        }
        if is(MALICIOUS) && lead.is_within(at, 3) {
            return Some(Cue::Affected);
        }
        if is(FIX | MOVE) && self.is_undone(at) && !self.is_negated(at) {
            return Some(Cue::Unclear);
        }
        if is(MOVE) && lead.link == "to" {
            // "Not yet updated to 2.0" names a fix, and "do not update to 2.0" none.
            let is_warning = self.is_negated(at) && !text.word(at).ends_with("ed");
            return Some(if is_warning { Cue::Unclear } else { Cue::Fixed });
        }
        if is(FAILED) || is(FIX | FIXED) && self.is_negated(at) {
            return Some(Cue::Affected);
        }
        if is(FIX | FIXED) {
            return Some(self.of_fix(at, lead));
        }
        if is(INSTALL) && lead.follows(at) && !self.is_negated(at) {
            return Some(Cue::MaybeFixed);
        }
        // "An update (1.2)".
        let is_given = matches!(lead.link, "in" | "with" | ":") || text.word(lead.names) == "(";
        if is(MOVE) && lead.is_within(at, 2) && is_given {
            return Some(Cue::Released);
        }
        let is_run = is(MOVE) || matches!(text.word(at), "running" | "using");
        if self.is_done_to_flaw(at, lead) {
            return Some(Cue::MaybeFixed);
        }
        if is_run && lead.follows(at) || is(MOVE) && lead.link == "from" {
            return Some(Cue::Named);
        }
        self.of_release(at, lead)
    }

    /// Whatever is done to a flaw in a version, other than finding it, is likely to be its fix: "was sorted in 1.2".
    fn is_done_to_flaw(&self, verb: usize, lead: &LeadUp<'_>) -> bool {
        let text = self.text;
        let helpers = text.skip_back(verb, |at| text.is(at, AUX) || text.word(at).ends_with("ly"));
        let is_passive = text.word(verb).ends_with("ed") && text.has(&(helpers..verb), AUX);
        let is_flaw = text.follows(helpers, FLAW) || text.back(helpers, 1) == "problem";
        is_passive
            && is_flaw
            && lead.link == "in"
            && lead.is_within(verb, 3)
            && !text.is(verb, FOUND | AUX | UNDO | RELEASE)
    }

    /// "Fixed in 1.2" names a fix, "a patch for 1.2" what is patched, and "fixes a flaw in 1.2" either.
    fn of_fix(&self, fix: usize, lead: &LeadUp<'_>) -> Cue {
        let (text, between) = (self.text, fix..lead.phrase);
        match lead.link {
            "of" if text.word(fix).contains("release") && fix + 2 == lead.names => Cue::Fixed,
            "for" | "to" | "on" | "of" if !text.has(&between, RELEASE) || text.word(fix + 1) != "in" => {
                Cue::Unclear
            }
            // "A fix for a flaw in 1.2".
            "in" if text.word(fix + 1) == "for"
                && text.is(lead.names.wrapping_sub(2), FLAW)
                && !text.has(&between, AUX | RELEASE) =>
            {
                Cue::Named
            }
            "in" if lead.has_flaw && !text.is(fix, FIXED) && !text.has(&between, RELEASE | INCLUDED) => {
                // "The patch will fix a flaw in 1.2" tells what is patched.
                let subject = text.skip_back(fix, |at| text.is(at, AUX) || text.word(at) == "that");
                if text.follows(subject, FIX | MOVE) { Cue::Named } else { Cue::MaybeFixed }
            }
            // "Acme patches Widgetron 1.2".
            _ if lead.follows(fix) && self.names.at(lead.names).is_some() => Cue::Unclear,
            _ => Cue::Fixed,
        }
    }

    /// "Released 1.2", and "fixed with the release of 1.2".
    fn of_release(&self, at: usize, lead: &LeadUp<'_>) -> Option<Cue> {
        let text = self.text;
        let is_label = text.is(at, LABEL) && text.word(at + 1) != "of" && self.names.at(at + 1).is_none();
        if !text.is(at, RELEASE) || is_label || lead.has_flaw {
            return None;
        }
        let earlier = lead.first..at;
        let fix = earlier.clone().rfind(|&at| text.is(at, FIX | FIXED | MOVE));
        Some(match (text.has(&earlier, FIX | FIXED), lead.link) {
            _ if fix.is_some_and(|fix| self.is_undone(fix)) => Cue::Unclear,
            (true, "for") => Cue::Unclear,
            (true, _) => Cue::Fixed,
            // "After the release of 1.2" only tells the time.
            (false, "of") if text.has(&text.before(at, 2), AFTER | BEFORE | FROM) => Cue::Unclear,
            (false, _) => Cue::Released,
        })
    }

    /// Whether a fix is what gets bypassed or what brings the flaw in, as in "caused by the patch".
    fn is_undone(&self, fix: usize) -> bool {
        let text = self.text;
        let is_modifier = |at: usize| {
            self.is_filler(at) || text.is_word(at) && !text.is(at, FUNCTION | AUX | CONTRAST | FIX | FIXED)
        };
        let governs = |verb: usize| {
            // "Closes the bypass with a patch" names the cure.
            let is_linked = matches!(text.word(verb + 1), "by" | "in" | "of" | "from" | "through")
                || text.word(verb + 1) == "with" && text.word(verb).ends_with("ed");
            let object = verb + 1 + usize::from(is_linked);
            let has_article = matches!(text.word(object), "the" | "a" | "an" | "this" | "its" | "their");
            // With no article, "update" may be advice.
            (has_article || text.is(fix, FIX)) && (object + usize::from(has_article)..fix).all(is_modifier)
        };
        // The verb may also come after, as in "the fix in 1.2 caused".
        let is_its_verb = |at: usize| text.is(at, UNDO) && is_version(text, at - 1);
        let is_subject = text.is(fix, FIX) && text.ahead(fix, 9).skip(2).any(is_its_verb);
        !text.is(fix, FIXED) && (is_subject || text.before(fix, 8).any(|at| text.is(at, UNDO) && governs(at)))
    }
}
