//! What keeps a passage from being proof: a question, a hedge, a condition, or what the text goes on to say.

use std::ops::Range;

use foldhash::HashSet;

use super::vocabulary::{
    FLAWS, HURT, MENDS, NEGATIONS, before, is_accusing, is_harm, is_name_like, is_negated,
};
use crate::matching::exposure::system;
use crate::read::range::{LABELS, Role};
use crate::read::text::{Text, Words, starts_numeric};

static HEDGES: Words = Words::new(
    "probably supposedly allegedly purportedly apparently presumably likely maybe perhaps believe believes believed \
     think thinks thought claims claimed initially originally seem seems appear appears whether partially partly",
);
static CONDITIONS: Words = Words::new("if when unless provided where default with without");
/// After a version, these say that it is not all that is needed.
const RIDERS: &[&str] = &[
    "not enough",
    "not sufficient",
    "then apply",
    "then install",
    "and apply",
    "with hotfix",
    "with the hotfix",
    "plus hotfix",
    "by setting",
    "by configuring",
    "but introduces",
    "but introduced",
    "has a new",
    "except on",
    "except for",
];
static FIXES: Words = Words::new("patch patches fix fixes hotfix");
static FAILURES: Words = Words::new("incomplete insufficient ineffective bypassed bypassable circumvented");
static OLDER: Words = Words::new("older earlier previous prior unsupported end-of-life eol");
static CHECKED: Words = Words::new("tested evaluated checked verified assessed investigated");

/// Why the sentence in which some tokens have this role does not clear an asset.
pub(super) fn in_sentence(text: &Text<'_>, tokens: &Range<usize>, role: Role) -> Option<&'static str> {
    let sentence = text.sentence(tokens.start);
    let (earlier, later) = (before(text, tokens.start, 20), tokens.end..sentence.end.min(tokens.end + 12));
    let joins_names = |at: usize| {
        text.word(at) == "and" && is_name_like(text, at.wrapping_sub(1)) && is_name_like(text, at + 1)
    };
    if text.word(sentence.end - 1) == "?" {
        return Some("the source asks, and does not answer");
    }
    if later.clone().any(|at| text.word(at) == "respectively") && earlier.clone().any(joins_names) {
        return Some("the source gives one list of versions for several products");
    }
    if matches!(role, Role::Affected | Role::Named) {
        return None;
    }
    if earlier.clone().chain(later.clone().take(4)).any(|at| HEDGES.has(text.word(at))) {
        return Some("the source is not sure of it");
    }
    let around = earlier.start..later.end;
    let has = |at: usize, words: &[&str]| text.after_any(at, words).is_some();
    let is_partial = |at: usize| MENDS.has(text.back(at, 2)) && has(at, &["of the", "of these"]);
    if later.clone().any(|at| has(at, RIDERS) || is_partial(at)) {
        return Some("the version alone may not fix the flaw");
    }
    let mends_something = |at: usize| MENDS.has(text.word(at)) && matches!(text.word(at + 1), "a" | "an");
    let is_security =
        |at: usize| is_harm(text.word(at)) && !FIXES.has(text.word(at)) && text.word(at) != "crash";
    if around.clone().any(mends_something)
        && !(earlier.start..sentence.end.min(tokens.end + 40)).any(is_security)
    {
        return Some("the fix may be for something else");
    }
    // "Products other than Foo are not affected" accuses Foo.
    let excepts =
        before(text, tokens.start, 5).any(|at| has(at, &["except", "other than", "apart from", "besides"]));
    if excepts && around.clone().any(|at| NEGATIONS.has(text.word(at)))
        || earlier.clone().any(|at| has(at, &["not true"]))
    {
        return Some("the denial can be read in two ways");
    }
    let is_conditional = (sentence.start..tokens.start).take(2).any(|at| CONDITIONS.has(text.word(at)))
        || earlier.clone().any(|at| text.word(at) == "who")
        || around
            .clone()
            .any(|at| matches!(text.word(at), "on" | "for") && system(text.word(at + 1)).is_some());
    (role == Role::Unaffected && is_conditional).then_some("the denial has a condition")
}

/// What a whole text says that reaches beyond its versions.
#[derive(Default)]
pub(super) struct Caveats {
    /// The last place where it says that a fix has failed, or that none exists at all.
    pub unfixed: Option<usize>,
    /// Whether it says that a fix is lacking, if only for some versions.
    pub lacks_fix: bool,
    /// Whether it suspects versions below those that it gives.
    pub older: bool,
    /// Whether it suspects versions above them.
    pub later: bool,
    /// Where it brings up a further flaw, in a sentence that accuses something of it.
    further_flaws: Vec<usize>,
}

impl Caveats {
    pub fn of(text: &Text<'_>) -> Self {
        let mut caveats = Self::default();
        let mut ids = HashSet::default();
        for at in 0..text.len() {
            let word = text.word(at);
            let rest = || at + 1..text.sentence(at).end.min(at + 14);
            if denies_fix(text, at) {
                caveats.lacks_fix = true;
                let narrows = |at: usize| text.word(at) == "for" || starts_numeric(text.word(at));
                if !before(text, at, 14).chain(rest()).any(narrows) {
                    caveats.unfixed = Some(at);
                }
            } else if reports_failed_fix(text, at) || accuses_all(text, at) {
                caveats.unfixed = Some(at);
            }
            let is_older = OLDER.has(word);
            if (is_older || matches!(word, "other" | "later" | "newer")) && suspects_versions(text, at) {
                caveats.older |= is_older || word == "other";
                caveats.later |= !is_older;
            }
            let is_further = word.starts_with("cve-") && ids.insert(word) && ids.len() > 1
                || turns_to_another_flaw(text, at)
                || word == "new" && FLAWS.has(text.word(at + 1));
            let accuses = |at: usize| is_accusing(text, at) || text.word(at).starts_with("exploit");
            if is_further && before(text, at, 14).chain(rest()).any(accuses) {
                caveats.further_flaws.push(at);
            }
        }
        caveats
    }

    /// Whether a product, named at `names`, is accused of a further flaw after the last word on its versions.
    pub fn leaves_flaw_open(&self, text: &Text<'_>, last: usize, names: &[Range<usize>]) -> bool {
        let from = |start: usize| {
            self.further_flaws.get(self.further_flaws.partition_point(|&at| at < start)).copied()
        };
        let goes_on =
            from(last).is_some_and(|at| match text.sentence_number(at) - text.sentence_number(last - 1) {
                0 => (last..at).any(|at| text.word(at) == "but"),
                1 => text.word(text.sentence(at).start) == "it",
                _ => false,
            });
        let mut later =
            names.iter().map(|name| text.sentence(name.start)).filter(|sentence| sentence.start >= last);
        goes_on || later.any(|sentence| from(sentence.start).is_some_and(|at| at < sentence.end))
    }
}

pub(super) fn turns_to_another_flaw(text: &Text<'_>, at: usize) -> bool {
    matches!(text.word(at), "another" | "second" | "separate" | "unrelated")
        && (at + 1..at + 4).any(|at| FLAWS.has(text.word(at)) || text.word(at) == "issue")
}

/// "no patch", "no official fix".
fn denies_fix(text: &Text<'_>, at: usize) -> bool {
    text.word(at) == "no"
        && (at + 1..at + 3).any(|at| FIXES.has(text.word(at)))
        && !(at + 2..at + 6).any(|at| matches!(text.word(at), "needed" | "required" | "necessary"))
}

/// A sentence that ends with "all versions are affected".
fn accuses_all(text: &Text<'_>, at: usize) -> bool {
    text.after(at, "all versions are")
        .is_some_and(|end| HURT.has(text.word(end)) && matches!(text.word(end + 1), "." | ""))
}

/// "the patch is incomplete", "bypassed the fix", "the exploit still works". An "incomplete fix" is the
/// flaw's past, not its fix's.
fn reports_failed_fix(text: &Text<'_>, at: usize) -> bool {
    let (word, next) = (text.word(at), text.word(at + 1));
    let lasts =
        |word| matches!(word, "works" | "unpatched" | "unfixed" | "exploitable" | "present" | "exists");
    FAILURES.has(word)
        && (next == "the" && FIXES.has(text.word(at + 2))
            || !FIXES.has(next) && before(text, at, 5).any(|at| FIXES.has(text.word(at))))
        || matches!(word, "still" | "remains" | "remain")
            && lasts(next)
            && before(text, at, 2).any(|at| FLAWS.has(text.word(at)))
}

/// "Later versions may also be affected", "other releases were not tested", from their first word.
fn suspects_versions(text: &Text<'_>, at: usize) -> bool {
    let end = text.sentence(at).end;
    let is_range_word = before(text, at, 3).any(|at| starts_numeric(text.word(at)))
        && matches!(text.back(at, 1), "and" | "or" | "&" | "all");
    let Some(noun) = (at + 1..end.min(at + 5)).find(|&at| LABELS.has(text.word(at))) else { return false };
    let suspects = |at: usize| {
        let word = text.word(at);
        word == "unknown"
            || (HURT.has(word) || CHECKED.has(word)) && is_negated(text, at) == CHECKED.has(word)
    };
    let mut rest = (noun..end.min(noun + 10)).take_while(|&at| !starts_numeric(text.word(at)));
    !is_range_word
        && !matches!(text.word(at + 1), "to" | "than")
        && (text.after(at.saturating_sub(3), "as well as") == Some(at) || rest.any(suspects))
}
