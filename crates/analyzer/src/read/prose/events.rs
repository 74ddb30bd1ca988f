//! Events that have no CVE: breaches, malicious releases and campaigns. The title and the opening tell them.

use std::ops::Range;

use super::owners::Group;
use super::text::Text;
use super::text::class::*;
use crate::Event;

/// The title and the sentences after it that say what a text is about.
pub(super) fn lead(text: &Text<'_>) -> Range<usize> {
    0..text.sentences.iter().take(3).next_back().map_or(0, |last| last.end)
}

pub(super) fn is_roundup(text: &Text<'_>) -> bool {
    text.sentences.first().is_some_and(|first| text.has(&text.block(first.start).tokens, ROUND_UP))
}

/// Whether the text is about malicious code in something that its users install.
pub(super) fn is_supply_chain(text: &Text<'_>) -> bool {
    let is_shipped = |at: usize| {
        text.is(at, ADD_ON | LABEL)
            || matches!(text.word(at), "npm" | "pypi" | "installer" | "installers" | "update")
    };
    lead(text).any(|at| {
        let sentence = text.sentence(at);
        let near = sentence.start.max(at.saturating_sub(5))..sentence.end.min(at + 6);
        text.is(at, MALICIOUS)
            && (text.word(at).starts_with("supply")
                || near.into_iter().any(is_shipped) && !text.has(&sentence, SECURITY & !FLAW))
    })
}

/// What happened to some names in the lead, by the words beside them.
pub(super) fn event(text: &Text<'_>, group: &Group, is_supply_chain: bool) -> Option<Event> {
    let Range { start, end } = group.tokens;
    let sentence = text.sentence(start);
    let next = text.skip(end, |at| {
        text.is(at, AUX | LABEL)
            || text.word(at).starts_with(char::is_numeric)
            || matches!(text.word(at), "data" | "users" | "accounts" | "customers" | "’" | "'" | "s")
    });
    let is_next = |class| sentence.contains(&next) && text.is(next, class);
    let lead_in = text.skip_back(start, |at| {
        matches!(text.word(at), "the" | "popular" | "official" | "at" | "of" | "on" | "in")
            || text.is(at, LABEL | ADD_ON)
    });
    let is_after = |class| text.follows(lead_in, class);
    let discloses = matches!(
        text.word(next),
        "confirms"
            | "confirmed"
            | "discloses"
            | "disclosed"
            | "suffers"
            | "suffered"
            | "investigating"
            | "investigates"
            | "notifies"
            | "admits"
    );
    if is_supply_chain && (is_next(MALICIOUS | BREACH) || is_after(MALICIOUS | BREACH | TARGET)) {
        Some(Event::MaliciousRelease)
    } else if is_next(BREACH) || is_after(BREACH) || discloses && text.has(&(next..sentence.end), BREACH) {
        Some(Event::Breach)
    } else {
        let is_aimed_at = is_after(TARGET)
            || is_next(TARGET)
                && text.word(next).ends_with("ed")
                && !text.is_word(next + 1) | text.is(next + 1, FUNCTION);
        (is_aimed_at && text.has(&lead(text), ATTACK)).then_some(Event::Campaign)
    }
}
