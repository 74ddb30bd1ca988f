//! The ways in which a text says that a fix does not hold, or that it was wrong.
//!
//! The plain ways are few. The others cannot be listed, but the words with which a text turns against what it has
//! just said can: "but", "however", "it turns out". Such a turn keeps a fix from clearing an asset, and says no more.

use std::ops::Range;

use super::ranges::is_version;
use super::text::Text;
use super::text::class::*;

/// A turn in the next sentence stands among this many of its first tokens.
const TURN_REACH: usize = 5;
const DETERMINERS: [&str; 6] = ["the", "that", "this", "its", "their", "s"];

/// Whether a token says that the fix which the text has named is missing or does not hold.
pub(super) fn is_failure(text: &Text<'_>, at: usize) -> bool {
    let names_fix =
        || text.word(at).contains(' ') || text.has(&(text.before(at, 14).start..at + 3), FIX | FIXED | MOVE);
    let fails = text.is(at, FAILED) && names_fix()
        || is_the_fix(text, at) && is_faulted(text, at)
        || goes_on(text, at)
        || is_patched_victim(text, at);
    fails && !is_of_other(text, at) && !is_of_laggards(text, at)
}

/// "Many servers are still vulnerable" tells of those that lack the fix.
fn is_of_laggards(text: &Text<'_>, at: usize) -> bool {
    let is_plural = |at: usize| text.word(at).ends_with('s') && (text.is(at, KIND | BELONGING));
    text.word(at).ends_with(" vulnerable")
        && text.before(at, 3).any(is_plural)
        && !text.has_word(&text.before(at, 8), &["patched", "updated", "fixed", "even"])
}

/// Whether the sentence that names a fix or a denial at a token, or the next one, turns against it.
pub(super) fn is_turned_against(text: &Text<'_>, at: usize) -> bool {
    let own = text.sentence(at);
    let next = text.sentence(own.end);
    let in_next = next.clone().take(TURN_REACH).filter(|_| text.block(at).tokens.contains(&next.start));
    // "Not yet" is no turn.
    let is_turn = |at: usize| text.is(at, TURN) && (text.word(at) != "yet" || !text.follows(at, NOT | AUX));
    let mut turns = (at..own.end).chain(in_next).filter(|&at| is_turn(at)).take(3);
    turns.any(|turn| !is_practical(text, &if turn < own.end { turn..own.end } else { next.clone() }))
}

/// That a fix must be installed, was not announced or is for some versions only is nothing against it. Nor is
/// what the text says of another product.
fn is_practical(text: &Text<'_>, clause: &Range<usize>) -> bool {
    const STEMS: [&str; 9] =
        ["instal", "appl", "availab", "disclos", "mention", "announc", "detail", "report", "cve"];
    clause.clone().any(|at| {
        let is_circumstance = text.is(at, MOVE | ADVICE | EXPLOITED | EARLIER | BEFORE | SUPPORT | CONDITION);
        is_circumstance && !is_the_fix(text, at) && text.word(at) != "only"
            || is_version(text, at)
            || text.has_capital(at)
                && text.word(at) != "i"
                && text.sentence(at).start < at
                && text.is(at + 1, AUX)
            || STEMS.iter().any(|stem| text.word(at).starts_with(stem))
    })
}

/// "That was wrong", and "the vendor has retracted this".
pub(super) fn is_retraction(text: &Text<'_>, at: usize) -> bool {
    if is_correction(text, at) {
        return true;
    }
    let is_denied_truth =
        matches!(text.word(at), "true" | "correct" | "case") && text.has(&text.before(at, 2), NOT);
    if !text.is(at, WRONG) && !is_denied_truth {
        return false;
    }
    let is_link = |at: usize| {
        text.is(at, AUX | NOT)
            || matches!(text.word(at), "a" | "an" | "the" | "to" | "turned" | "out" | "proved")
    };
    let verb = text.skip_back(at, is_link);
    let is_statement = matches!(
        text.back(verb, 1),
        "statement" | "claim" | "assessment" | "information" | "advice" | "which"
    );
    let points_back = matches!(text.back(verb, 1), "that" | "this") && text.sentence(at).end <= at + 2;
    text.word(at).starts_with("retract") || text.has(&(verb..at), AUX) && (is_statement || points_back)
}

/// Whether a later note starts here that finds more to be affected: "Correction: …", "Update, 5 May: it is".
fn is_correction(text: &Text<'_>, at: usize) -> bool {
    let note = text.sentence(at);
    if note.start != at || !matches!(text.word(at), "update" | "correction" | "edit") {
        return false;
    }
    let is_date =
        |at: usize| !text.is_word(at) || text.is(at, FUNCTION) || text.word(at).parse::<u16>().is_ok();
    let Some(colon) =
        text.ahead(at, 9).skip(1).take_while(|&at| is_date(at)).find(|&at| text.word(at) == ":")
    else {
        return false;
    };
    let rest = colon..note.end;
    let accuses = text.has(&rest, HURT) && !text.has(&rest, NOT) || text.is(note.end.saturating_sub(2), AUX);
    accuses && !has_version(text, &rest)
}

/// "An incomplete fix for CVE-1" tells how this flaw came about, and "no patch for 1.x" is about that branch.
fn is_of_other(text: &Text<'_>, at: usize) -> bool {
    text.ahead(at, 14).any(|at| {
        text.word(at).starts_with("cve")
            || text.is(at, EARLIER | BEFORE | SUPPORT)
            || text.back(at, 1) == "for" && is_version(text, at)
    })
}

fn has_version(text: &Text<'_>, tokens: &Range<usize>) -> bool {
    tokens.clone().any(|at| is_version(text, at))
}

/// Whether a token is a noun that points back to a fix: "the patch", "that security fix", or "a patch bypass".
fn is_the_fix(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    let is_noun =
        text.is(at, FIX) && (word.contains("fix") || word.contains("patch")) && !word.ends_with("ing")
            || matches!(word, "update" | "mitigation" | "release");
    is_noun && (DETERMINERS.contains(&text.back(at, 1)) || word == "patch" && text.is(at + 1, FAULTY))
}

/// "Attackers sidestep the fix", "the fix is flawed", and "the fix does not stop it".
fn is_faulted(text: &Text<'_>, fix: usize) -> bool {
    let is_object = text.follows(fix.saturating_sub(1), FAULTY) && !text.has(&text.before(fix, 6), NOT);
    let ends_clause =
        |at: usize| text.is(at, CONTRAST) || matches!(text.word(at), "that" | "which" | "," | "and" | "by");
    let mut clause = text.ahead(fix, 12).skip(1).take_while(|&at| !ends_clause(at));
    let faults = |at: usize| {
        let helpers = text.skip_back(at, |at| {
            text.is(at, AUX | NOT) || text.word(at).ends_with("ly") || text.word(at) == "to"
        });
        let is_denied = text.has(&(helpers..at), NOT);
        let is_said =
            at == fix + 1 || helpers < at && (fix..at).any(|at| text.is(at, AUX) && text.word(at) != "being");
        text.is(at, FAULTY) && is_said && !is_denied
            || is_denied && (text.is(at, FIX | WORKS) || text.is(at, HOLDS) && is_the_fix(text, at + 2))
    };
    is_object || clause.any(faults)
}

/// "The flaw persists", and "it can still be triggered".
fn goes_on(text: &Text<'_>, at: usize) -> bool {
    let is_still = || {
        let helpers = text.skip_back(at, |at| text.is(at, AUX));
        text.has_word(&(helpers..at), &["still"]) && !text.has(&text.before(at, 12), NOT | CONDITION)
    };
    let goes_on =
        text.word(at) == "persists" || text.is(at, WORKS) && text.word(at) != "working" && is_still();
    goes_on && text.has(&text.before(at, 6), FLAW)
}

/// "Fully patched servers are being compromised", and "the patched build can be exploited".
fn is_patched_victim(text: &Text<'_>, at: usize) -> bool {
    let is_victim = |at: usize| text.is(at, BREACH | HURT | EXPLOITED) || text.word(at) == "exploited";
    let mut rest =
        text.ahead(at, 7).take_while(|&at| text.is_word(at) && !matches!(text.word(at), "of" | "for" | "to"));
    text.word(at) == "patched"
        && matches!(text.back(at, 1), "fully" | "even" | "the")
        && text.is(at + 1, KIND | LABEL)
        && rest.any(|at| is_victim(at) && text.follows(at, AUX) || text.is(at, EXPLOITED))
        && !text.has(&text.sentence(at), NOT)
}
