//! The operating systems that a sentence confines a flaw to.

use std::ops::Range;

use super::vocabulary::{before, is_name_like, is_negated};
use crate::matching::exposure::system;
use crate::read::text::{Text, Words, starts_numeric};

/// Before "only on Windows", these words confine something other than the flaw.
static OTHER_MATTERS: Words = Words::new(
    "not tested confirmed verified reproduced observed seen demonstrated available released fixed patched exploited",
);
static AMONG_SYSTEMS: Words = Words::new(", and or / os x");
static INSTALLS: Words =
    Words::new("version versions build builds edition installations installs deployments");

/// The operating systems to which a sentence confines a phrase's versions, and whether it says "only".
pub(super) fn platforms<'a>(text: &'a Text<'_>, phrase: &Range<usize>) -> (Vec<&'a str>, bool) {
    let earlier = before(text, phrase.start, 30);
    let later = phrase.end..text.sentence(phrase.start).end.min(phrase.end + 40);
    // A platform beyond other versions, or beyond the end of a clause, is theirs.
    let is_ours = |&at: &usize| !starts_numeric(text.word(at));
    let same_clause = |&at: &usize| is_ours(&at) && !matches!(text.word(at), "and" | "," | ";");
    let near = later.clone().take_while(is_ours).chain(earlier.clone().rev().take_while(same_clause));
    let exclusive = earlier.chain(later).filter_map(|at| platforms_at(text, at)).filter(|&(_, only)| only);
    near.filter_map(|at| platforms_at(text, at)).chain(exclusive).next().unwrap_or_default()
}

/// Reads "on Windows and Linux", "for macOS only" or "the Windows version", from the first system's name.
fn platforms_at<'a>(text: &'a Text<'_>, at: usize) -> Option<(Vec<&'a str>, bool)> {
    system(text.word(at)).filter(|_| system(text.back(at, 2)).is_none())?;
    let end = at
        + (at..at + 14)
            .take_while(|&at| system(text.word(at)).is_some() || AMONG_SYSTEMS.has(text.word(at)))
            .count();
    let names = (at..end).map(|at| text.word(at)).filter(|word| system(word).is_some()).collect();
    let is_placed =
        matches!(text.back(at, 1), "on" | "for") && !matches!(text.back(at, 2), "tested" | "except");
    let is_kind = INSTALLS.has(text.word(end)) && text.word(end + 1) == "of";
    let only = (text.word(end) == "only" || (1..=4).any(|steps| text.back(at, steps) == "only"))
        && !before(text, at, 5).any(|at| OTHER_MATTERS.has(text.word(at)));
    // In "on Windows and Unix" the list goes on with a system that is not known here.
    let is_whole = !is_name_like(text, end) && !is_negated(text, at);
    (is_whole && (is_placed || is_kind)).then_some((names, only))
}
