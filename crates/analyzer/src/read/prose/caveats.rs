//! The remarks with which a text takes back what it says.

use super::ranges::is_version;
use super::setbacks;
use super::text::Text;
use super::text::class::*;
use crate::{Bound, Role, Versions};

/// Among more flaws than this, a word such as "incomplete" describes one of them and not the fix for all.
const MOST_FLAWS: usize = 4;

pub(super) struct Caveats {
    /// The last token that says that a fix is missing or does not hold.
    failure: Option<usize>,
    /// The last token that takes back what was said before it.
    retraction: Option<usize>,
    /// Whether it leaves open that later versions are affected too.
    later: bool,
    /// The role of the versions below its ranges, if it says that they are or may be affected too.
    older: Option<Role>,
    /// Whether it says that a fix was made and does not hold.
    pub is_fix_broken: bool,
}

impl Caveats {
    /// `flaws` is the number of flaws that the text names.
    pub fn of(text: &Text<'_>, flaws: usize) -> Self {
        let all = 0..text.len();
        let mut about_all_flaws = if flaws > MOST_FLAWS { text.sentences[0].clone() } else { all.clone() };
        let failure = about_all_flaws.rfind(|&at| setbacks::is_failure(text, at));
        let is_broken = |at: usize| {
            let is_missing = text.word(at).starts_with("no ") || text.word(at).starts_with("yet");
            !is_missing
                && text.has(&text.sentence(at), FIX | FIXED)
                && !text.has(&text.sentence(at), CONDITION)
        };
        let is_later = |at: usize| {
            text.is(at, LATER) && text.word(at) != "after"
                || text.word(at) == "other" && !text.has(&text.sentence(at), EARLIER)
        };
        let is_earlier = |at: usize| text.is(at, EARLIER) || text.word(at) == "other";
        let older = if all.clone().any(|at| are_older_affected(text, at)) {
            Some(Role::Affected)
        } else {
            all.clone().any(|at| is_earlier(at) && is_left_open(text, at)).then_some(Role::Unclear)
        };
        Self {
            failure,
            retraction: all.clone().rfind(|&at| setbacks::is_retraction(text, at)),
            later: all.clone().any(|at| is_later(at) && is_left_open(text, at)),
            older,
            is_fix_broken: failure.is_some_and(is_broken),
        }
    }

    /// The versions below an affected range and their role, where the text does not rule them out.
    pub fn older(&self, span: &Versions, role: Role) -> Option<(Versions, Role)> {
        let (Versions::Between(Some(low), _), Role::Affected) = (span, role) else { return None };
        Some((Versions::Between(None, Some(Bound::new(&low.version, false))), self.older?))
    }

    /// Whether the text takes back the versions at a token as a place where the flaw ends.
    pub fn doubt(&self, text: &Text<'_>, at: usize, span: &Versions, role: Role) -> bool {
        let follows = |place: Option<usize>| place.is_some_and(|place| place >= text.sentence(at).start);
        match (role, span) {
            (Role::Affected, Versions::Between(_, Some(high))) => {
                follows(self.failure) || self.later && high.included
            }
            (Role::Fixed, _) => {
                follows(self.failure) || follows(self.retraction) || setbacks::is_turned_against(text, at)
            }
            (Role::Unaffected, _) => follows(self.retraction) || setbacks::is_turned_against(text, at),
            _ => false,
        }
    }
}

/// "Later versions may be affected", and "other releases were not tested".
fn is_left_open(text: &Text<'_>, at: usize) -> bool {
    let is_untested = || {
        text.has(&(at + 1..text.sentence(at).end), UNTESTED) || matches!(text.back(at, 1), "possibly" | "as")
    };
    text.has(&(at + 1..at + 5), LABEL) && is_untested()
}

/// "Older, unsupported versions are also affected".
fn are_older_affected(text: &Text<'_>, at: usize) -> bool {
    let sentence = text.sentence(at);
    if !text.is(at, EARLIER) || at > sentence.start + 1 || sentence.clone().any(|at| is_version(text, at)) {
        return false;
    }
    let verb = text.skip(at + 1, |at| {
        text.is(at, LABEL | AUX | SUPPORT) || matches!(text.word(at), "," | "unsupported")
    });
    text.is(verb, HURT) && text.has(&(at..verb), LABEL)
}
