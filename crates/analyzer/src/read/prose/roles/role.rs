//! From a cue to a role, which the rest of the sentence may hedge or take back.

use std::ops::Range;

use super::{Cue, Cues};
use crate::read::prose::ranges::{Phrase, is_version};
use crate::read::prose::text::Shape;
use crate::read::prose::text::class::*;
use crate::{Role, Versions};

impl Cues<'_> {
    /// The role of one span of a phrase, and whether it is only tentative.
    pub fn role(&self, phrase: &Phrase, span: &Versions, cue: Option<Cue>) -> Option<(Role, bool)> {
        let (text, at) = (self.text, phrase.tokens.start);
        let sentence = text.sentence(at);
        let is_hedged = self.is_hedged(&phrase.tokens);
        let is_comparison = ["differ", "change"].iter().any(|stem| text.back(at, 1).starts_with(stem));
        Some(match (span, cue) {
            (_, Some(Cue::Unaffected)) if is_hedged || self.is_conditional(at) => (Role::Unclear, false),
            (_, Some(Cue::Unaffected)) => (Role::Unaffected, false),
            (Versions::Between(Some(_), Some(_)), Some(Cue::Fixed))
                if matches!(text.word(at), ">=" | "≥") =>
            {
                (Role::Fixed, is_hedged)
            }
            (_, Some(Cue::Affected)) => (Role::Affected, false),
            // "The differences between 1.2 and 1.3".
            (Versions::Between(..), None) if is_comparison => return None,
            // A range with a ceiling is the flaw's, unless it tells what is supported.
            (Versions::Between(_, Some(_)), _) => {
                let near = text.before(at, 6).start..sentence.end.min(phrase.tokens.end + 5);
                return (!text.has(&near, SUPPORT)).then_some((Role::Affected, false));
            }
            // "Make sure that you run 1.2 or later".
            (Versions::Between(Some(_), None) | Versions::One(_), None | Some(Cue::Named))
                if self.is_advised(at, span) =>
            {
                (Role::Fixed, is_hedged)
            }
            (_, Some(Cue::Named)) => (Role::Affected, true),
            (Versions::Between(None, None), _) | (_, Some(Cue::Unclear)) => (Role::Unclear, false),
            (_, Some(Cue::Fixed)) | (Versions::Between(..), Some(Cue::MaybeFixed)) => {
                (Role::Fixed, is_hedged)
            }
            (_, Some(Cue::MaybeFixed)) => (Role::Fixed, is_hedged || !self.is_remedy(at)),
            (_, Some(Cue::Released)) if self.is_security_release(at) => (Role::Fixed, is_hedged),
            (_, Some(Cue::Released)) => (Role::Unclear, true),
            (Versions::Between(..), None) if self.is_remedy(at) && !text.has(&sentence, SUPPORT) => {
                (Role::Fixed, true)
            }
            (_, None) => return None,
        })
    }

    /// Whether the sentence asks, doubts or takes back what it says of some versions.
    fn is_hedged(&self, subject: &Range<usize>) -> bool {
        let (text, sentence) = (self.text, self.text.sentence(subject.start));
        let is_exception = text.has(&text.before(subject.start, 4), EXCEPT) && !text.has(&sentence, NOT);
        text.has(&sentence, HEDGE | EXCEPT) && !is_exception
            || text.word(sentence.end - 1) == "?"
            || text.slice(&sentence).starts_with("~~")
            || self.is_disowned(subject.start)
            || self.is_confined(subject.end)
            || self.is_retracted(subject)
    }

    /// Whether it stands in a clause that the text does not vouch for: "We cannot confirm that…", "We said earlier that…".
    fn is_disowned(&self, at: usize) -> bool {
        let text = self.text;
        let reports = |&at: &usize| text.word(at) == "that" && !text.follows(at, FLAW | FIX | KIND | LABEL);
        let Some(that) = text.before(at, 12).rfind(reports) else { return false };
        let report = text.before(that, 5);
        let is_refuted = text.is(text.sentence(at).end.saturating_sub(2), WRONG);
        is_refuted
            || text.has(&report, NOT | RECALL | EARLIER | WRONG)
            || text.has_word(&report, &["originally", "first", "appears", "seems"])
    }

    /// "1.2 fixes it only on Linux", and "mitigated in 1.2 by setting an option".
    fn is_confined(&self, at: usize) -> bool {
        let text = self.text;
        text.ahead(at - 1, 12).any(|at| match text.word(at) {
            "only" => matches!(text.word(at + 1), "on" | "for" | "if" | "when"),
            "by" => matches!(text.word(at + 1), "setting" | "enabling" | "configuring"),
            _ => false,
        })
    }

    /// Whether readers are told to have some versions. A single one may also be what they should remove.
    fn is_advised(&self, at: usize, span: &Versions) -> bool {
        let text = self.text;
        let is_least = text.has_word(&text.before(at, 4), &["least"]);
        let is_advice = |&at: &usize| match span {
            Versions::One(_) if !is_least => matches!(text.word(at), "make sure" | "ensure"),
            _ => text.is(at, ADVICE),
        };
        // "The server must run 2.0 or later to be exploitable" is no advice.
        let is_of_attack = |at: usize| {
            text.is(at, HURT) || ["exploit", "attack"].iter().any(|stem| text.word(at).contains(stem))
        };
        let advice = text.before(at, 12).rfind(is_advice).filter(|_| !text.sentence(at).any(is_of_attack));
        advice.is_some_and(|advice| !text.has(&(advice..text.sentence(at).end), SUPPORT | NOT | CONDITION))
    }

    /// Whether a denial holds only on some systems or under some condition, or is itself denied.
    fn is_conditional(&self, at: usize) -> bool {
        let (text, sentence) = (self.text, self.text.sentence(at));
        let names_system = |at: usize| matches!(text.word(at), "on" | "for") && text.is(at + 1, SYSTEM);
        let denies_more = |at: usize| text.word(at) == "not" && !text.has(&(at..at + 3), HURT);
        text.has(&sentence, CONDITION)
            || sentence.clone().any(names_system)
            || text.before(at, 12).any(denies_more)
    }

    /// Whether a clause goes on to say that its subject is affected after all.
    fn is_retracted(&self, subject: &Range<usize>) -> bool {
        let text = self.text;
        let keeps_subject = |contrast: usize| {
            (text.is(contrast + 1, AUX | HURT | HOLDS) || text.word(contrast + 1) == "it")
                && !text.has(&(contrast..contrast + 4), NOT)
        };
        (subject.end..text.sentence(subject.start).end).any(|at| {
            text.is(at, CONTRAST) && (keeps_subject(at) || self.is_accused_after(subject, at))
                || text.is(at, HOLDS) && text.word(at + 2) == "new"
        })
    }

    /// Whether the rest of a sentence calls something affected, and names nothing but the subject that it could be.
    fn is_accused_after(&self, subject: &Range<usize>, contrast: usize) -> bool {
        let (text, names) = (self.text, self.names);
        let earlier = &names.names[..names.names.partition_point(|name| name.tokens.start < subject.end)];
        let own = earlier.last().map(|name| name.product);
        let is_other = |at: usize| {
            let is_other_product = names
                .at(at)
                .is_some_and(|name| Some(name.product) != own && !names.products[name.product].is_vendor);
            // "Older releases" and "unpatched servers" are other versions too.
            let is_rest = text.is(at, EARLIER) || matches!(text.word(at), "other" | "unpatched");
            is_other_product
                || is_version(text, at)
                || is_rest && (text.is(at + 1, LABEL | KIND) || text.word(at + 1) == "ones")
        };
        // In "but the flaw affects 1.0" the victim comes after the verb.
        let has_other_object = |verb: usize| {
            let is_link = |at| self.is_filler(at) || text.is(at, BEFORE | UP_TO) || text.word(at) == "in";
            let object = text.skip(verb + 1, |at| is_link(at) && !is_other(at));
            object < text.sentence(verb).end && is_other(object)
        };
        (contrast + 1..text.sentence(contrast).end)
            .take_while(|&at| !is_other(at))
            .any(|at| text.is(at, HURT) && !self.is_negated(at) && !has_other_object(at))
    }

    fn is_remedy(&self, at: usize) -> bool {
        let text = self.text;
        text.has(&text.sentence(at), REMEDY | RELEASE)
            || text.context(at).take(2).any(|above| text.has(&above, REMEDY | FIX))
    }

    /// Whether a release is announced for a fix: in its own sentence, or at the top of the text or of a section.
    fn is_security_release(&self, at: usize) -> bool {
        let (text, sentence) = (self.text, self.text.sentence(at));
        if text.has(&sentence, MALICIOUS | MALWARE) && !text.has(&sentence, FIX | FIXED) {
            return false;
        }
        let is_top = text.opening().contains(&at) || matches!(text.block(at).shape, Shape::Heading(_));
        let near = if is_top {
            at.saturating_sub(200)..text.len().min(at + 3000)
        } else {
            sentence.start..text.sentence(sentence.end).end
        };
        let is_listed = text.context(at).take(2).any(|above| text.has(&above, REMEDY | FIX | RELEASE));
        let is_update = text.before(at, 16).any(|at| text.word(at).starts_with("update"));
        is_listed
            || is_update
            || text.has_word(&sentence, &["mitigate", "clean"])
            || text.has(&near, SECURITY | FLAW) && text.has(&near, FIX | FIXED)
            || is_top && text.has(&near, SECURITY) && text.has(&sentence, RELEASE)
    }
}
