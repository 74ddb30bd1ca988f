//! The remarks with which a text takes back what it says.

use super::ranges::is_version;
use super::text::Text;
use super::text::class::*;
use crate::{Bound, Role, Versions};

pub(super) struct Caveats {
    /// The last token that says that a fix is missing or does not hold.
    failure: Option<usize>,
    /// Whether it leaves open that later versions are affected too.
    later: bool,
    /// The same, for earlier ones.
    earlier: bool,
    /// Whether it says that a fix was made and does not hold.
    pub is_fix_broken: bool,
}

impl Caveats {
    /// `flaws` is the number of flaws that the text names.
    pub fn of(text: &Text<'_>, flaws: usize) -> Self {
        // "An incomplete fix for CVE-1" tells how this flaw came about, and "no patch for 1.x" is about that branch.
        let is_of_this_fix = |&at: &usize| {
            let sentence = text.sentence(at);
            let is_of_other = |at| {
                text.word(at).starts_with("cve")
                    || text.is(at, EARLIER | BEFORE | SUPPORT)
                    || text.back(at, 1) == "for" && is_version(text, at)
            };
            let names_fix = || {
                text.word(at).contains(' ')
                    || text.has(&(text.before(at, 14).start..at + 3), FIX | FIXED | MOVE)
            };
            text.is(at, FAILED) && names_fix() && !(at..sentence.end).take(14).any(is_of_other)
        };
        let is_open = |at: usize| {
            let is_untested = || {
                text.has(&(at + 1..text.sentence(at).end), UNTESTED)
                    || matches!(text.back(at, 1), "possibly" | "as")
            };
            text.has(&(at + 1..at + 5), LABEL) && is_untested()
        };
        let is_later = |at: usize| {
            text.is(at, LATER) && text.word(at) != "after"
                || text.word(at) == "other" && !text.has(&text.sentence(at), EARLIER)
        };
        // Among many flaws, such a word describes one of them and not the fix for all.
        let failure = (0..if flaws > 4 { text.sentences[0].end } else { text.len() }).rfind(is_of_this_fix);
        let is_broken = |at: usize| {
            !text.word(at).starts_with("no ")
                && !text.word(at).starts_with("yet")
                && text.has(&text.sentence(at), FIX | FIXED)
                && !text.has(&text.sentence(at), CONDITION)
        };
        Self {
            failure,
            is_fix_broken: failure.is_some_and(is_broken),
            later: (0..text.len()).any(|at| is_later(at) && is_open(at)),
            earlier: (0..text.len())
                .any(|at| (text.is(at, EARLIER) || text.word(at) == "other") && is_open(at)),
        }
    }

    /// The versions below an affected range, where the text leaves open that they are affected too.
    pub fn untested_older(&self, span: &Versions, role: Role) -> Option<Versions> {
        let Versions::Between(Some(low), _) = span else { return None };
        (self.earlier && role == Role::Affected)
            .then(|| Versions::Between(None, Some(Bound::new(&low.version, false))))
    }

    /// Whether the text takes back the versions at a token as a place where the flaw ends.
    pub fn doubt(&self, text: &Text<'_>, at: usize, span: &Versions, role: Role) -> bool {
        let has_failed = self.failure.is_some_and(|failure| failure >= text.sentence(at).start);
        match span {
            Versions::Between(_, Some(high)) if role == Role::Affected => {
                has_failed || self.later && high.included
            }
            _ => role == Role::Fixed && has_failed,
        }
    }
}
