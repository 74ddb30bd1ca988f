//! What a text says of some versions: that they are affected, fixed or unaffected.
//!
//! The verb after them decides, then the nearest cue before them in their clause, then the list that they are
//! in, then the column, lead-in or heading that they stand under.

use std::ops::Range;

use super::names::Names;
use super::ranges::{Phrase, is_version};
use super::text::class::*;
use super::text::{Shape, Text};
use crate::{Role, Versions};

/// Words that may stand between the versions of one list.
const LIST_WORDS: [&str; 12] =
    ["and", "or", "nor", "in", "for", "on", "as", "well", "to", "of", "including", "respectively"];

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

impl Cues<'_> {
    /// The cue of each phrase.
    pub fn of(&self, phrases: &[Phrase]) -> Vec<Option<Cue>> {
        let text = self.text;
        let mut cues: Vec<Option<Cue>> = Vec::new();
        // A cue serves one phrase, so the search back stops at the last one that was used.
        let mut used = 0;
        for (index, phrase) in phrases.iter().enumerate() {
            let earlier = self.before(phrase, used);
            let (later, end) = self.after(&phrase.tokens).unzip();
            let own = match (earlier, later) {
                (Some(Cue::Released) | None, Some(_)) | (_, Some(Cue::Affected | Cue::Unaffected)) => later,
                (Some(Cue::Named | Cue::MaybeFixed | Cue::Unclear), Some(Cue::Fixed)) => later,
                _ => earlier,
            };
            used = end.filter(|_| own == later).unwrap_or(phrase.tokens.end);
            let listed =
                (index.saturating_sub(3)..index).rev().find(|&at| self.is_list(&phrases[at], phrase));
            let is_joined = |at: usize| {
                let gap = phrases[at].tokens.end..phrases[at + 1].tokens.start;
                let words = || gap.clone().map(|at| text.word(at));
                words().any(|word| matches!(word, "," | "and" | "or" | "nor" | "/"))
                    && !words().any(|word| word == "(")
            };
            cues.push(own.or_else(|| cues[listed?]));
            if own.is_some() && own == later {
                let open = (0..index).rev().take_while(|&at| {
                    cues[at].is_none() && is_joined(at) && self.is_list(&phrases[at], &phrases[at + 1])
                });
                let first = index - open.count();
                cues[first..index].fill(own);
            }
        }
        let inherit = |(phrase, cue): (&Phrase, Option<Cue>)| match cue {
            None | Some(Cue::Named) if self.is_bare(&text.sentence(phrase.tokens.start)) => {
                self.above(phrase.tokens.start).or(cue)
            }
            _ => cue,
        };
        phrases.iter().zip(cues).map(inherit).collect()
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

    /// Whether a sentence is a line of a list: little but names and versions.
    pub fn is_bare(&self, sentence: &Range<usize>) -> bool {
        let is_other = |&at: &usize| {
            self.text.word(at).starts_with(char::is_alphabetic)
                && !self.is_filler(at)
                && !self.text.is(
                    at,
                    UP_TO | BEFORE | FROM | AFTER | TO | EARLIER | LATER | ALL | STAGE | FUNCTION | FOREIGN,
                )
                && !is_version(self.text, at)
        };
        sentence.clone().filter(is_other).count() <= 3
    }

    /// Whether "not", or the like, governs a token. "Not only" denies nothing.
    pub fn is_negated(&self, at: usize) -> bool {
        let text = self.text;
        let mut reach = text
            .before(at, 4)
            .rev()
            .take_while(|&at| !text.is(at, CONTRAST) && !matches!(text.word(at), "," | "and" | ":" | "("));
        reach.any(|at| {
            text.is(at, NOT) && !matches!(text.word(at + 1), "only" | "just") && text.word(at + 2) != "only"
        }) || text.before(at, 16).any(|at| text.word(at) == "neither")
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
        let mut after = fix + 2..text.sentence(fix).end.min(fix + 9);
        let is_its_verb = |at: usize| text.is(at, UNDO) && is_version(text, at - 1);
        let is_subject = text.is(fix, FIX) && after.any(is_its_verb);
        !text.is(fix, FIXED) && (is_subject || text.before(fix, 8).any(|at| text.is(at, UNDO) && governs(at)))
    }

    /// The cue of the verb whose subject some tokens are, and the index after that verb.
    pub fn after(&self, subject: &Range<usize>) -> Option<(Cue, usize)> {
        let text = self.text;
        // The verb after "all but 2.0" or "not yet updated to 2.0" is about the other versions.
        let is_left_out = |at: usize| text.is(at, EXCEPT) || text.is(at, MOVE) && self.is_negated(at);
        if text.before(subject.start, 5).any(is_left_out) && text.word(subject.end) != "," {
            return None;
        }
        let start = text.skip(subject.end, |at| {
            self.is_filler(at) && !text.is(at, RELEASE)
                || matches!(text.word(at), "of" | "for" | "on" | "users" | "customers")
        });
        let is_relative = |at: usize| {
            matches!(text.word(at), "which" | "that" | "(" | ":" | "-" | "–")
                || text.word(at) == "," && matches!(text.word(at + 1), "which" | "are" | "is")
        };
        let verb = text.skip(start, |at| {
            is_relative(at)
                || text.is(at, AUX | NOT | HOLDS)
                || matches!(text.word(at), "a" | "an" | "the" | "to" | "should" | "must")
        });
        if verb >= text.sentence(subject.start).end {
            return (text.is(verb - 1, NOT) && verb > start).then_some((Cue::Unclear, verb));
        }
        // "12.1 is end of life and is vulnerable".
        let and = (verb..text.sentence(verb).end)
            .take(10)
            .find(|&at| text.word(at) == "and" && text.is(at + 1, AUX) && text.is(at + 2, HURT));
        if let Some(and) = and
            .filter(|&and| verb > start && !(verb..and).any(|at| is_version(text, at) || text.is(at, FLAW)))
        {
            return Some((Cue::Affected, and + 3));
        }
        let between = start..verb;
        let is_denied = text.has(&between, NOT) && text.back(verb, 1) != "only"
            || text.before(subject.start, 12).any(|at| text.word(at) == "neither")
            // "No version before 1.2 is affected" is left alone, since this denial must not clear.
            || !text.is(verb, HURT) && self.is_ruled_out(subject.start);
        let is_passive =
            between.clone().any(|at| matches!(text.word(at), "is" | "are" | "was" | "were" | "been" | "be"));
        // In "1.2 (fixed in 1.3)" the cue belongs to the next phrase.
        let next = text.skip(verb + 1, |at| {
            self.is_filler(at)
                || text.is(at, FROM | BEFORE | UP_TO)
                || matches!(text.word(at), "in" | "with" | ":" | "to" | "by")
        });
        let leads_on = is_version(text, next) && text.sentence(next).start <= verb;
        let is_active = text.word(verb).ends_with('s') && text.word(verb) != "address"
            || !between.is_empty()
            || subject.len() > 2;
        let cue = match () {
            _ if text.is(verb, HURT | SAFE) && leads_on && !is_passive => return None,
            _ if text.is(verb, HURT | SAFE) && text.is(verb, SAFE) != is_denied => Cue::Unaffected,
            _ if text.is(verb, HURT | SAFE)
                || text.is(verb, FIX | FIXED | FAILED) && (is_denied || text.is(verb, FAILED)) =>
            {
                Cue::Affected
            }
            _ if text.is(verb, FIXED | FIX | MOVE) && leads_on => return Some((Cue::Named, subject.end)),
            _ if text.is(verb, FIXED) && between.clone().any(|at| text.word(at) == "be") => Cue::Named,
            _ if text.is(verb, FIX | FIXED) && text.word(start) == "to" => Cue::MaybeFixed,
            _ if text.is(verb, FIXED)
                || text.is(verb, FIX) && (is_active || text.word(verb).contains(' ')) =>
            {
                // What it fixes may be a mere bug, or "two of the flaws".
                let object = verb + 1..text.sentence(verb).end;
                let is_flaw = object.len() < 5
                    || text.has(&(verb..object.end), FLAW | SECURITY)
                    || text.word(verb + 1).starts_with("th") && text.word(verb + 1) != "the";
                let is_part = text.word(verb + 2) == "of" && !text.is(verb + 1, LABEL);
                if (is_flaw || text.is(verb + 1, LABEL)) && !is_part { Cue::Fixed } else { Cue::Unclear }
            }
            _ if text.is(verb, RELEASE)
                && !is_denied
                && (!text.is(verb, LABEL) || matches!(text.block(verb).shape, Shape::Heading(_))) =>
            {
                Cue::Released
            }
            _ if is_denied => return None,
            _ if text.is(verb, FLAW | HARM | MALICIOUS) && (is_passive || text.has(&between, HOLDS)) => {
                Cue::Affected
            }
            _ if text.is(verb, FLAW) && text.follows(verb, AUX) => return None,
            _ if text.is(verb, FLAW | HARM | MOVE) => Cue::Named,
            _ => return None,
        };
        Some((cue, verb + 1))
    }

    /// The nearest cue before a phrase in its clause, from the token `limit` on.
    pub fn before(&self, phrase: &Phrase, limit: usize) -> Option<Cue> {
        let (text, start) = (self.text, phrase.tokens.start);
        let lead = text.skip_back(start, |at| {
            at >= limit
                && (self.is_filler(at)
                    || matches!(text.word(at), "(" | "and" | "," | "either" | "least" | "at")
                    || self.names.at(at + 1).is_some_and(|name| name.is_host))
        });
        let link = if text.is(start, FROM) { text.word(start) } else { text.back(lead, 1) };
        let mut flaw = None;
        let first = text.before(start, 30).start.max(limit);
        for at in
            (first..start + usize::from(text.is(start, HURT))).rev().filter(|&at| self.names.at(at).is_none())
        {
            let is_negated = || self.is_negated(at);
            return Some(match () {
                _ if text.is(at, EXCEPT) && at + 1 >= lead => Cue::Unaffected,
                _ if text.is(at, NOT)
                    && at + 2 >= lead
                    && !text.is(at + 1, FIX | FIXED)
                    && text.word(at) != "neither" =>
                {
                    Cue::Unclear
                }
                _ if text.is(at, CONTRAST | SUPPORT) => break,
                _ if text.is(at, HURT | SAFE) && text.is(at, SAFE) != is_negated() => Cue::Unaffected,
                _ if text.is(at, HURT | SAFE) || text.is(at, MALICIOUS) && at + 3 >= lead => Cue::Affected,
                _ if text.is(at, FIX | MOVE) && self.is_undone(at) && !is_negated() => Cue::Unclear,
                // "Not yet updated to 2.0" names a fix, and "do not update to 2.0" none.
                _ if text.is(at, MOVE) && link == "to" && is_negated() && !text.word(at).ends_with("ed") => {
                    Cue::Unclear
                }
                _ if text.is(at, MOVE) && link == "to" => Cue::Fixed,
                _ if text.is(at, FIX | FIXED | FAILED) && (is_negated() || text.is(at, FAILED)) => {
                    Cue::Affected
                }
                _ if text.is(at, FIX | FIXED) => match link {
                    "for" | "to" | "on" | "of"
                        if !text.has(&(at..start), RELEASE) || text.word(at + 1) != "in" =>
                    {
                        Cue::Unclear
                    }
                    "in" if flaw.is_some()
                        && !text.is(at, FIXED)
                        && !text.has(&(at..start), RELEASE | INCLUDED) =>
                    {
                        Cue::MaybeFixed
                    }
                    _ if at + 1 == lead && self.names.at(lead).is_some() => Cue::Unclear,

                    _ => Cue::Fixed,
                },
                _ if text.is(at, INSTALL) && at + 1 == lead && !is_negated() => Cue::MaybeFixed,
                _ if text.is(at, MOVE)
                    && at + 2 >= lead
                    && (matches!(link, "in" | "with" | ":") || text.word(lead) == "(") =>
                {
                    Cue::Released
                }
                _ if text.is(at, MOVE) && (at + 1 == lead || link == "from")
                    || matches!(text.word(at), "running" | "using") && at + 1 == lead =>
                {
                    Cue::Named
                }
                _ if text.is(at, RELEASE)
                    && (!text.is(at, LABEL)
                        || text.word(at + 1) == "of"
                        || self.names.at(at + 1).is_some())
                    && flaw.is_none() =>
                {
                    let fix = (first..at).rfind(|&at| text.is(at, FIX | FIXED | MOVE));
                    match (text.has(&(first..at), FIX | FIXED), link) {
                        _ if fix.is_some_and(|fix| self.is_undone(fix)) => Cue::Unclear,
                        (true, "for") => Cue::Unclear,
                        (true, _) => Cue::Fixed,
                        (false, _) => Cue::Released,
                    }
                }
                _ => {
                    let is_linked = matches!(link, "in" | "within" | "of" | "on" | "for" | ":" | "-")
                        || text.is(start, FROM | BEFORE | UP_TO)
                        || at + 1 == lead;
                    flaw = flaw.or((text.is(at, FLAW) && is_linked).then_some(Cue::Named));
                    continue;
                }
            });
        }
        flaw
    }

    /// The cue of a table's row or column, or of the nearest lead-in or heading that has one.
    pub fn above(&self, at: usize) -> Option<Cue> {
        let text = self.text;
        let is_value = |tokens: &Range<usize>| tokens.clone().any(|at| is_version(text, at));
        // A paragraph speaks of the list after it only if it points there.
        let leads_in = |tokens: &Range<usize>| match text.block(tokens.start).shape {
            Shape::Heading(0) => false,
            Shape::Paragraph if text.word(tokens.end - 1) == "." => {
                tokens.clone().any(|at| matches!(text.word(at), "following" | "below" | "these"))
            }
            _ => true,
        };
        let mut above = text.context(at).filter(leads_in);
        let found = above.find_map(|tokens| Some((self.label(&tokens)?, text.row(tokens.start).is_empty())));
        if let Some((cue, false)) = found {
            return Some(cue);
        }
        // A row may give its status in a cell of its own.
        let mut cells = text
            .row(at)
            .iter()
            .map(|cell| &cell.tokens)
            .filter(|cell| cell.start > at && !cell.is_empty() && cell.len() < 4 && !is_value(cell));
        let status = cells.find_map(|cell| {
            let column = text.context(cell.start).next().and_then(|heading| self.label(&heading));
            match (text.word(cell.start), column) {
                ("yes", Some(Cue::Affected)) => column,
                ("no" | "none", Some(Cue::Affected)) => Some(Cue::Unaffected),
                _ => self.label(cell),
            }
        });
        // "12.5 | 12.5.4" under "Release | Fixed in" names a branch, whatever the lead-in says.
        let has_cued_column = text.row(at).iter().any(|cell| {
            matches!(cell.shape, Shape::Cell(_, Some(column)) if self.label(&text.blocks[column].tokens).is_some())
        });
        status.or(has_cued_column.then_some(Cue::Named)).or(found.map(|(cue, _)| cue))
    }

    /// The cue that a heading, a lead-in or a cell gives to what stands under it.
    fn label(&self, tokens: &Range<usize>) -> Option<Cue> {
        let text = self.text;
        let is_sentence = tokens.len() > 8 || text.has(tokens, AUX);
        let cue_of = |at: usize| match () {
            _ if self.names.at(at).is_some() => None,
            _ if text.is(at, HEDGE | SUPPORT) && !is_sentence => Some(Cue::Unclear),
            _ if text.is(at, HURT | SAFE) && text.is(at, SAFE) != self.is_negated(at) => {
                Some(Cue::Unaffected)
            }
            _ if text.is(at, HURT) && text.is(at + 1, BEFORE) => Some(Cue::Fixed),
            _ if text.is(at, HURT | MALICIOUS) && text.word(at) != "exposed" => Some(Cue::Affected),
            _ if text.is(at, FIX | FIXED | MOVE | REMEDY) => {
                Some(if self.is_negated(at) { Cue::Unclear } else { Cue::Fixed })
            }
            _ => (text.is(at, RELEASE) && !text.is(at, LABEL)).then_some(Cue::Released),
        };
        let cues: Vec<Cue> = tokens.clone().filter_map(cue_of).collect();
        let last = *cues.iter().rfind(|&&cue| cue != Cue::Released).or(cues.last())?;
        // "Affected and fixed versions" may stand over either, whereas a sentence ends with what it introduces.
        Some(if is_sentence || cues.iter().all(|&cue| cue == last || cue == Cue::Released) {
            last
        } else {
            Cue::Unclear
        })
    }

    /// The role of one span of a phrase, and whether it is only tentative.
    pub fn role(&self, phrase: &Phrase, span: &Versions, cue: Option<Cue>) -> Option<(Role, bool)> {
        let (text, at) = (self.text, phrase.tokens.start);
        let sentence = text.sentence(at);
        let is_exception = text.before(at, 4).any(|at| text.is(at, EXCEPT)) && !text.has(&sentence, NOT);
        let is_hedged = text.has(&sentence, HEDGE | EXCEPT) && !is_exception
            || text.word(sentence.end - 1) == "?"
            || self.is_retracted(&phrase.tokens);
        Some(match (span, cue) {
            (_, Some(Cue::Unaffected)) => {
                let is_placed = sentence
                    .clone()
                    .any(|at| matches!(text.word(at), "on" | "for") && text.is(at + 1, SYSTEM));
                let is_sure = !is_hedged
                    && !is_placed
                    && !text.has(&sentence, CONDITION)
                    && !text
                        .before(at, 12)
                        .any(|at| text.word(at) == "not" && !text.has(&(at..at + 3), HURT));
                (if is_sure { Role::Unaffected } else { Role::Unclear }, false)
            }
            (Versions::Between(Some(_), Some(_)), Some(Cue::Fixed))
                if matches!(text.word(at), ">=" | "≥") =>
            {
                (Role::Fixed, is_hedged)
            }
            (Versions::Between(_, Some(_)), _) => {
                let is_lifecycle = cue != Some(Cue::Affected)
                    && text
                        .has(&(text.before(at, 6).start..sentence.end.min(phrase.tokens.end + 5)), SUPPORT);
                return (!is_lifecycle).then_some((Role::Affected, false));
            }
            (_, Some(Cue::Affected)) => (Role::Affected, false),
            (Versions::Between(None, None), Some(Cue::Named)) => (Role::Affected, true),
            (Versions::Between(None, None), _) => (Role::Unclear, false),

            (_, Some(Cue::Fixed)) => (Role::Fixed, is_hedged),
            (Versions::Between(..), Some(Cue::MaybeFixed)) => (Role::Fixed, is_hedged),
            (_, Some(Cue::MaybeFixed)) => (Role::Fixed, is_hedged || !self.is_remedy(at)),
            (_, Some(Cue::Released)) if self.is_security_release(at) => (Role::Fixed, is_hedged),
            (_, Some(Cue::Named)) => (Role::Affected, true),
            (_, Some(Cue::Released)) => (Role::Unclear, true),
            (_, Some(Cue::Unclear)) => (Role::Unclear, false),
            (Versions::Between(..), None) if self.is_remedy(at) && !text.has(&sentence, SUPPORT) => {
                (Role::Fixed, true)
            }
            (_, None) => return None,
        })
    }

    /// Whether a clause goes on to say that its subject is affected after all.
    fn is_retracted(&self, subject: &Range<usize>) -> bool {
        let text = self.text;
        let mut rest = subject.end..text.sentence(subject.start).end;
        rest.any(|at| {
            text.is(at, CONTRAST)
                && (text.is(at + 1, AUX | HURT | HOLDS) || text.word(at + 1) == "it")
                && !text.has(&(at..at + 4), NOT)
                || text.is(at, CONTRAST) && self.is_accused_after(subject, at)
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
        let text = self.text;
        let sentence = text.sentence(at);
        if text.has(&sentence, MALICIOUS | MALWARE) && !text.has(&sentence, FIX | FIXED) {
            return false;
        }
        let is_top = text.sentences.iter().take(3).any(|first| *first == sentence)
            || matches!(text.block(at).shape, Shape::Heading(_));
        let near = if is_top {
            at.saturating_sub(200)..text.len().min(at + 3000)
        } else {
            sentence.start..text.sentence(sentence.end).end
        };

        let is_listed = text.context(at).take(2).any(|above| text.has(&above, REMEDY | FIX | RELEASE));
        let is_update = text.before(at, 16).any(|at| text.word(at).starts_with("update"));
        is_listed
            || is_update
            || text.has(&near, SECURITY | FLAW) && text.has(&near, FIX | FIXED)
            || is_top && text.has(&near, SECURITY) && text.has(&sentence, RELEASE)
    }
}
