//! What a text says of a product without giving versions: that none has the flaw, or all, or some.

use std::ops::Range;

use super::cues::{CONDITIONS, cue_after};
use super::vocabulary::{HURT, HURTS, before, is_name_like, is_negated, is_proper};
use crate::read::range::Role;
use crate::read::text::{Text, Words};

/// Any other word before a name may narrow it, as "hosted" and "patched" do.
static OPENERS: Words = Words::new(
    "that the and or nor neither but while whereas however said says confirmed confirms , : ; ( - – — * • | \" “",
);
static BULLETS: Words = Words::new("- – * • |");

/// What the text says of a product as a whole. `list_end` is the end of the list of names that it stands in.
pub(super) fn role_of_every_version(text: &Text<'_>, name: &Range<usize>, list_end: usize) -> Option<Role> {
    if is_denied(text, name, list_end) {
        Some(Role::Unaffected)
    } else {
        is_all_versions(text, name).then_some(Role::Affected)
    }
}

/// Whether the text says outright that the product named by these tokens is not affected.
fn is_denied(text: &Text<'_>, name: &Range<usize>, list_end: usize) -> bool {
    let is_listed =
        |at: usize| is_proper(text, at) || matches!(text.word(at), "the" | "," | "and" | "or" | "nor");
    let verb = before(text, name.start, 14).rev().find(|&at| !is_listed(at));
    let is_object = verb.is_some_and(|verb| HURTS.has(text.word(verb)) && is_negated(text, verb))
        && matches!(text.word(list_end), "." | "");
    let lead_in = name.start.wrapping_sub(1);
    let is_part = !(is_object
        || text.starts_line(name.start)
        || text.sentence(name.start).start == name.start
        || OPENERS.has(text.word(lead_in))
        || is_proper(text, lead_in));
    let rest = list_end..text.sentence(name.start).end.min(list_end + 30);
    let turns_away =
        |at: usize| matches!(text.word(at), "but" | "while" | "whereas") && is_name_like(text, at + 1);
    let is_conditional = rest.take_while(|&at| !turns_away(at)).any(|at| {
        CONDITIONS.has(text.word(at))
            || matches!(text.word(at), "in" | "on" | "for" | "since" | "after" | "but")
    });
    let is_reported_doubt = !is_object
        && before(text, name.start, 8)
            .any(|at| matches!(text.word(at), "not" | "whether" | "if" | "unclear"));
    !is_part
        && !is_reported_doubt
        && !is_conditional
        && (is_object || cue_after(text, list_end) == Some(Role::Unaffected))
}

/// Whether the text says "all versions of Foo" or "Foo (all versions)", and sets no limit.
fn is_all_versions(text: &Text<'_>, name: &Range<usize>) -> bool {
    let next = name.end + usize::from(matches!(text.word(name.end), "(" | "," | ":"));
    let end = text
        .after(next, "all versions")
        .or_else(|| text.after(name.start.checked_sub(3)?, "all versions of").map(|_| name.end));
    let rest = |end: usize| end..text.sentence(name.start).end.min(end + 25);
    let sets_limit = |at: usize| {
        matches!(
            text.word(at),
            "before"
                | "prior"
                | "<"
                | "up"
                | "through"
                | "until"
                | "not"
                | "below"
                | "from"
                | "since"
                | "except"
        )
    };
    end.is_some_and(|end| !rest(end).any(sets_limit) && cue_after(text, end) != Some(Role::Fixed))
}

/// Whether a name opens a line of a list whose heading says that what follows is affected, or may be.
pub(super) fn is_listed_as_affected(text: &Text<'_>, name: usize) -> bool {
    let start = text.skip_back(name, &BULLETS);
    if !(start..=name).any(|at| text.starts_line(at)) {
        return false;
    }
    let mut above = (name.saturating_sub(200)..name).rev().take_while(|&at| text.word(at) != ".");
    let accuses = |at: usize| HURT.has(text.word(at)) || text.word(at) == "investigation";
    let heading = above.find(|&at| accuses(at) || text.word(at) == "unaffected");
    heading.is_some_and(|at| accuses(at) && !is_negated(text, at))
}
