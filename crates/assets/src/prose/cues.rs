//! What a sentence says of the versions in it: flawed, fixed or untouched, and on which platforms.

use std::ops::Range;

use super::vocabulary::{FLAWS, before, is_harm, is_lead, is_name_like};
use crate::exposure::system;
use crate::range::{LABELS, Phrase, Role, Span};
use crate::text::{Text, Words, starts_numeric};

static MENDED: Words =
    Words::new("fixed patched resolved addressed corrected remediated mitigated solved remedied repaired");
static MENDS: Words = Words::new(
    "fix fixes patch patches resolve resolves address addresses correct corrects remediate remediates mitigate \
     mitigates solve solves fixing addressing patching resolving",
);
static MOVES: Words =
    Words::new("upgrade upgrades upgrading upgraded update updates updating updated migrate move");
static HURT: Words = Words::new("affected vulnerable impacted susceptible exploitable");
static HURTS: Words = Words::new("affect affects affecting impact impacts impacting");
static SHOWS: Words = Words::new(
    "found discovered exists exist existed present identified introduced tested confirmed reported",
);
static SUFFERS: Words = Words::new("allow allows allowed suffer suffers lets let permits enables does");
static NEGATIONS: Words = Words::new("not t never no neither nor without");
static AUXILIARIES: Words = Words::new(
    "is are was were has have had been be being will also now all both which that , ) ] ( | : - – isn aren doesn don does \
     do ' ’ already still fully currently therefore release releases version versions of the it this and",
);
static FAILED: Words =
    Words::new("incomplete insufficient incompletely partially partial bypassed reintroduced regression");
static TURNS: Words = Words::new("but however while whereas ; by to only");
static BEFORE_ADJECTIVES: Words = Words::new("a an the of use uses using with to on against fully");
static DELIVERED: Words = Words::new("available included released shipped landed backported issued");
static AMONG_SYSTEMS: Words = Words::new(", and or / os x");
static INSTALLS: Words =
    Words::new("version versions build builds edition installations installs deployments");
static CONDITIONS: Words = Words::new("if when unless provided except where default");

/// The role of each span of a phrase. `None` where the text gives a version without saying why.
pub(super) fn roles(text: &Text<'_>, phrase: &Phrase) -> Vec<Option<Role>> {
    let (earlier, later) = (cue_before(text, &phrase.tokens), cue_after(text, phrase.tokens.end));
    let sentence = text.sentence(phrase.tokens.start);
    let near = || {
        sentence.start.max(phrase.tokens.start.saturating_sub(40))..sentence.end.min(phrase.tokens.end + 40)
    };
    let is_failed = near().any(|at| {
        FAILED.has(text.word(at))
            && (at.saturating_sub(8)..at + 3).any(|at| MENDS.has(text.word(at)) || MENDED.has(text.word(at)))
    });
    let is_conditional = (phrase.tokens.end..near().end).any(|at| CONDITIONS.has(text.word(at)));
    let count = phrase.spans.len();
    let role = |at: usize, span: &Span| {
        let cue = match (earlier, later) {
            // "affects 1.2 through 1.4; 2.0 is not affected".
            (Some(Role::Affected), Some(Role::Fixed | Role::Unaffected)) if at + 1 < count => earlier,
            (Some(Role::Affected), Some(Role::Fixed)) if count == 1 => earlier,
            (Some(Role::Unaffected), _) => earlier,
            (Some(Role::Fixed), Some(Role::Named)) if follows_fix_closely(text, phrase.tokens.start) => {
                earlier
            }
            _ => later.or(earlier),
        };
        match (cue, span) {
            (Some(Role::Unaffected), _) if is_conditional => None,
            (Some(Role::Unaffected), Span::Between(Some(_), None)) => Some(Role::Fixed),
            (Some(Role::Unaffected), _) => cue,
            (_, Span::Between(_, Some(_))) => Some(Role::Affected),
            (Some(Role::Fixed), _) if is_failed && !follows_fix_closely(text, phrase.tokens.start) => None,
            (Some(_), _) => cue,
            (None, _) => near().any(|at| is_harm(text.word(at))).then_some(Role::Named),
        }
    };
    phrase.spans.iter().enumerate().map(|(at, (span, _))| role(at, span)).collect()
}

/// "fixed in Foo 1.2", as against "fixed a flaw in Foo 1.2" or "the fix in 1.2".
fn follows_fix_closely(text: &Text<'_>, at: usize) -> bool {
    let preposition = (1..=6).find(|&steps| matches!(text.back(at, steps), "in" | "to" | "with"));
    preposition.is_some_and(|steps| {
        let verb = text.back(at, steps + 1);
        (MENDED.has(verb) || MOVES.has(verb)) && !FAILED.has(text.back(at, steps + 2))
    })
}

fn is_negated(text: &Text<'_>, at: usize) -> bool {
    (1..=3)
        .map(|steps| text.back(at, steps))
        .take_while(|word| !matches!(*word, "." | "," | ";" | "and" | "but"))
        .any(|word| NEGATIONS.has(word))
}

/// The nearest cue before a phrase.
fn cue_before(text: &Text<'_>, phrase: &Range<usize>) -> Option<Role> {
    let first = text.sentence(phrase.start).start;
    // A line that holds only a name and versions takes its cue from the heading above it.
    let is_listed = text.starts_line(phrase.end) && phrase.start - first <= 6;
    let reach = (phrase.start.saturating_sub(80)..phrase.start).rev();
    let mut place = None;
    for at in reach
        .take_while(|&at| !SUFFERS.has(text.word(at)) && (at >= first || is_listed && text.word(at) != "."))
    {
        let word = text.word(at);
        let mut between = (at + 1..phrase.start).map(|at| text.word(at));
        if word == "unaffected" || matches!(word, "except" | "excluding") && between.len() <= 3 {
            return Some(Role::Unaffected);
        }
        // "1.2 is vulnerable, and 1.3 …" has finished with that word.
        if HURT.has(word) && matches!(text.word(at + 1), "," | ";" | "but") {
            return place;
        }
        if HURT.has(word) || HURTS.has(word) {
            return match is_negated(text, at) {
                // "A is not affected, but B 1.2" has left that denial behind.
                true => (!between.any(|word| TURNS.has(word))).then_some(Role::Unaffected),
                false => Some(Role::Affected),
            };
        }
        if SHOWS.has(word) && matches!(text.word(at + 1), "in" | "on" | "with" | "against") {
            return (!is_negated(text, at)).then_some(Role::Affected);
        }
        if announces_fix(text, at, phrase.start) {
            return if is_negated(text, at) { place } else { Some(Role::Fixed) };
        }
        if word == "in" && FLAWS.has(text.back(at, 1)) {
            place = Some(Role::Named);
        }
    }
    place
}

/// Whether the word at `at` says that the versions which start at `phrase` hold the fix.
fn announces_fix(text: &Text<'_>, at: usize, phrase: usize) -> bool {
    let (word, next) = (text.word(at), text.word(at + 1));
    match word {
        // "a fixed seed" is no fix, but "the fixed version" is.
        _ if MENDED.has(word) => is_lead(next) || !BEFORE_ADJECTIVES.has(text.back(at, 1)),
        "fix" | "fixes" | "patch" | "patches" | "solution" => {
            let is_headline_verb = word.ends_with('s') && is_name_like(text, at.wrapping_sub(1));
            next == ":" || is_headline_verb || (at + 1..phrase).any(|at| DELIVERED.has(text.word(at)))
        }
        "to" => {
            let advises = |steps: usize| {
                MOVES.has(text.back(at, steps)) && !matches!(text.back(at, steps + 1), "after" | "since")
            };
            phrase - at < 10 && (1..=7).any(advises)
        }
        "install" => phrase - at < 5,
        _ => false,
    }
}

/// The verb that follows a phrase, or a name, which ends at `end`.
fn cue_after(text: &Text<'_>, end: usize) -> Option<Role> {
    let is_filler = |at: usize| {
        let word = text.word(at);
        let is_aside =
            word.contains("://") || is_lead(word) || is_name_like(text, at) && text.has_capital(at);
        !HURT.has(word)
            && !MENDED.has(word)
            && !MENDS.has(word)
            && (AUXILIARIES.has(word) || NEGATIONS.has(word) || is_aside || word == "for")
    };
    let verb = (end..end + 10).find(|&at| text.starts_line(at) && text.has_capital(at) || !is_filler(at))?;
    if text.sentence_number(verb) != text.sentence_number(end - 1)
        || (end..verb).any(|at| text.word(at) == "and")
    {
        return None;
    }
    let (word, next) = (text.word(verb), text.word(verb + 1));
    let negated = (end..verb).any(|at| NEGATIONS.has(text.word(at)));
    let holds_fix =
        matches!(word, "contain" | "contains" | "include" | "includes" | "a" | "carry" | "carries")
            && (verb + 1..verb + 4).any(|at| matches!(text.word(at), "fix" | "fixes" | "patch" | "patches"));
    let purpose = (verb..verb + 5)
        .take_while(|&at| text.word(at) != ".")
        .any(|at| text.word(at) == "to" && MENDS.has(text.word(at + 1)))
        && matches!(word, "to" | "released" | "available" | "out" | "with" | "on" | "today");
    if word == "unaffected" || negated && (HURT.has(word) || HURTS.has(word)) {
        Some(Role::Unaffected)
    } else if HURT.has(word) && !LABELS.has(next) || matches!(word, "introduced" | "introduces") {
        Some(Role::Affected)
    } else if MENDS.has(word)
        || holds_fix
        || purpose
        || MENDED.has(word) && !matches!(next, "in" | "by" | "with" | ":" | "version" | "versions")
    {
        Some(if negated { Role::Affected } else { Role::Fixed })
    } else {
        (SUFFERS.has(word) || matches!(word, "contain" | "contains" | "a" | "an")).then_some(Role::Named)
    }
}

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
    let verb = name.start.wrapping_sub(1 + usize::from(text.back(name.start, 1) == "the"));
    let is_object =
        HURTS.has(text.word(verb)) && is_negated(text, verb) && matches!(text.word(list_end), "." | "");
    let is_part = matches!(
        text.back(name.start, 1),
        "of" | "other" | "later" | "newer" | "older" | "patched" | "in" | "with" | "on"
    );
    let rest = list_end..text.sentence(name.start).end.min(list_end + 30);
    let turns_away =
        |at: usize| matches!(text.word(at), "but" | "while" | "whereas") && is_name_like(text, at + 1);
    let is_conditional = rest.take_while(|&at| !turns_away(at)).any(|at| {
        CONDITIONS.has(text.word(at)) || matches!(text.word(at), "in" | "on" | "since" | "after" | "but")
    });
    let is_reported_doubt = !is_object
        && before(text, name.start, 8)
            .any(|at| matches!(text.word(at), "not" | "whether" | "if" | "unclear"));
    !is_part
        && !is_reported_doubt
        && !is_conditional
        && (is_object || cue_after(text, list_end) == Some(Role::Unaffected))
}

/// Whether a sentence leaves its list of versions open: "and possibly others", "at least 2.1".
pub(super) fn is_hedged(text: &Text<'_>, phrase: &Range<usize>) -> bool {
    let after = phrase.end..text.sentence(phrase.start).end.min(phrase.end + 7);
    let is_open = |at: usize| {
        matches!(text.word(at), "possibly" | "probably" | "likely" | "potentially" | "perhaps" | "maybe")
            && (at + 1..at + 3)
                .any(|at| matches!(text.word(at), "other" | "others" | "later" | "newer" | "more"))
    };
    after.clone().any(is_open)
        || (phrase.start.saturating_sub(4)..phrase.end)
            .any(|at| text.after(at, "at least").is_some() && !text.back(at, 1).eq("to"))
}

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
    let only = text.word(end) == "only" || (1..=4).any(|steps| text.back(at, steps) == "only");
    // In "on Windows and Unix" the list goes on with a system that is not known here.
    let is_whole = !is_name_like(text, end) && !is_negated(text, at);
    (is_whole && (is_placed || is_kind)).then_some((names, only))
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
