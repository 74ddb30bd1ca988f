//! What a sentence says of the versions in it: flawed, fixed or untouched.

use std::ops::Range;

use super::table::Cell;
use super::vocabulary::{
    FLAWS, HURT, HURTS, MENDED, MENDS, NEGATIONS, before, is_harm, is_lead, is_name_like, is_negated,
    is_proper,
};
use crate::read::range::{LABELS, Phrase, Role, Span};
use crate::read::text::{Text, Words, starts_numeric};

static MOVES: Words =
    Words::new("upgrade upgrades upgrading upgraded update updates updating updated migrate move");
static SHOWS: Words = Words::new(
    "found discovered exists exist existed present identified introduced tested confirmed reported",
);
static SUFFERS: Words = Words::new("allow allows allowed suffer suffers lets let permits enables does");
static AUXILIARIES: Words = Words::new(
    "is are was were has have had been be being will also now all both which that , ) ] ( | : - – isn aren doesn don does \
     do ' ’ already still fully currently therefore release releases version versions of the it this and longer remain remains",
);
static FAILED: Words =
    Words::new("incomplete insufficient incompletely partially partial bypassed reintroduced regression");
static TURNS: Words = Words::new("but however while whereas ; by to only");
static BEFORE_ADJECTIVES: Words = Words::new("a an the of use uses using with to on against fully");
static DELIVERED: Words = Words::new("available included released shipped landed backported issued");
static RELEASED: Words = Words::new("released releases shipped ships issued published pushed");
static REMEDIES: Words = Words::new("patch patches hotfix hotfixes fix fixes update updates workaround");
static OBJECTS: Words =
    Words::new("the this these that it them a an all both several multiple two three four five");
static PLANNED: Words = Words::new("planned scheduled expected slated");
static CONTRASTS: Words = Words::new("but while whereas unlike however although though");
static SETBACKS: Words = Words::new("but yet failed fails forgot unable plans not without before");
static LIFECYCLE: Words = Words::new("support supported unsupported end-of-life eol compatible discontinued");
static HEADING_END: Words = Words::new("in version versions release releases :");
pub(super) static CONDITIONS: Words = Words::new("if when unless provided except where default");

/// The role of each span of a phrase. `None` where the text gives a version without saying why.
pub(super) fn roles(text: &Text<'_>, phrase: &Phrase, cell: Option<Cell>) -> Vec<Option<Role>> {
    let tokens = &phrase.tokens;
    let (earlier, later) = match cell {
        None => (cue_before(text, phrase, 0), cue_after(text, subject_end(text, tokens))),
        Some(Cell::Says(role)) => (Some(role), None),
        Some(Cell::Alone) => (None, cue_after(text, tokens.end)),
        Some(Cell::Silent) => (None, None),
        Some(Cell::Unplaced(start)) => (cue_before(text, phrase, start), None),
    };
    let sentence = text.sentence(tokens.start);
    let near = || sentence.start.max(tokens.start.saturating_sub(40))..sentence.end.min(tokens.end + 40);
    let is_failed = near().any(|at| {
        FAILED.has(text.word(at))
            && (at.saturating_sub(8)..at + 3).any(|at| MENDS.has(text.word(at)) || MENDED.has(text.word(at)))
    });
    let is_conditional = (tokens.end..near().end).any(|at| CONDITIONS.has(text.word(at)));
    let has_harm = near().any(|at| is_harm(text.word(at)));
    let is_lifecycle = cell.is_none() && !has_harm && near().any(|at| LIFECYCLE.has(text.word(at)));
    let is_open_to_doubt = cell.is_none() && later != Some(Role::Affected) && is_ambiguous(text, tokens);
    // "patches Foo 1.2 flaw".
    let names_flaw = FLAWS.has(text.word(tokens.end))
        && !text.starts_cell(tokens.end)
        && !MENDS.has(text.word(tokens.end + 1))
        && !follows_fix_closely(text, tokens.start);
    let count = phrase.spans.len();
    let role = |at: usize, span: &Span| {
        let cue = match (earlier, later) {
            // "affects 1.2 through 1.4; 2.0 is not affected".
            (Some(Role::Affected), Some(Role::Fixed | Role::Unaffected)) if at + 1 < count => earlier,
            (Some(Role::Affected), Some(Role::Fixed)) if count == 1 => earlier,
            (Some(Role::Unaffected), _) => earlier,
            (Some(Role::Fixed), _) if names_flaw => Some(Role::Named),
            (Some(Role::Fixed), Some(Role::Named)) if follows_fix_closely(text, tokens.start) => earlier,
            _ => later.or(earlier),
        };
        match (cue, span) {
            (Some(Role::Unaffected), _) if is_conditional => None,
            (Some(Role::Unaffected), Span::Between(Some(_), None)) => Some(Role::Fixed),
            (Some(Role::Unaffected), _) => cue,
            (None | Some(Role::Named), _) if is_lifecycle => None,
            (_, Span::Between(_, Some(_))) => Some(Role::Affected),
            _ if is_open_to_doubt => None,
            (Some(Role::Fixed), _) if is_failed && !follows_fix_closely(text, tokens.start) => None,
            (Some(_), _) => cue,
            (None, _) => match cell {
                None => has_harm,
                Some(Cell::Unplaced(_)) => span.ends().any(|version| version.ends_with(".x")),
                Some(_) => false,
            }
            .then_some(Role::Named),
        }
    };
    phrase.spans.iter().enumerate().map(|(at, (span, _))| role(at, span)).collect()
}

/// The word that leads up to the versions at `at`, past their product's name.
fn governor(text: &Text<'_>, at: usize) -> usize {
    let is_passed = |at: usize| {
        let word = text.word(at);
        word != "," && (is_lead(word) || is_name_like(text, at) || word == "the")
    };
    before(text, at, 10).rev().find(|&at| !is_passed(at)).unwrap_or(at)
}

/// Whether some versions may as well hold the fix as need it: "a patch for 1.2", "affects 1.2 but not 1.3".
fn is_ambiguous(text: &Text<'_>, phrase: &Range<usize>) -> bool {
    let lead = governor(text, phrase.start);
    let earlier = text.back(lead, 1);
    let is_ruled_out =
        text.after_any(phrase.end, &["is not", "are not"]).is_some_and(|end| !text.is_word(end));
    is_ruled_out
        || match text.word(lead) {
            "for" => REMEDIES.has(earlier) || DELIVERED.has(earlier) || PLANNED.has(earlier),
            "on" => REMEDIES.has(earlier),
            "to" => {
                matches!(earlier, "patch" | "hotfix" | "fix")
                    && matches!(text.back(lead, 2), "the" | "a" | "this")
            }
            "update" | "upgrade" | "patch" => text.word(phrase.end) == "to",
            "in" => PLANNED.has(earlier),
            "not" => matches!(earlier, "but" | ","),
            "with" => earlier == "along",
            _ => false,
        }
}

fn is_listing(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    starts_numeric(word) || is_lead(word) || is_name_like(text, at) || matches!(word, "and" | "or" | "nor")
}

/// The end of the last version in "Foo 1.0 and Bar 2.0", where a sentence opens with such a list.
fn subject_end(text: &Text<'_>, phrase: &Range<usize>) -> usize {
    let sentence = text.sentence(phrase.start);
    let opens = phrase.start - sentence.start < 20
        && (sentence.start + 1..phrase.start).all(|at| is_listing(text, at));
    if !opens || !matches!(text.word(phrase.end), "and" | "or" | "nor") || !is_name_like(text, phrase.end + 1)
    {
        return phrase.end;
    }
    let rest = (phrase.end..sentence.end.min(phrase.end + 12))
        .take_while(|&at| is_listing(text, at) && !text.starts_line(at) && text.word(at) != ",");
    rest.filter(|&at| starts_numeric(text.word(at))).last().map_or(phrase.end, |at| at + 1)
}

/// "fixed in Foo 1.2", as against "fixed a flaw in Foo 1.2" or "the fix in 1.2".
fn follows_fix_closely(text: &Text<'_>, at: usize) -> bool {
    let preposition = (1..=6).find(|&steps| matches!(text.back(at, steps), "in" | "to" | "with"));
    preposition.is_some_and(|steps| {
        let verb = text.back(at, steps + 1);
        (MENDED.has(verb) || MOVES.has(verb)) && !FAILED.has(text.back(at, steps + 2))
    })
}

/// The nearest cue before a phrase, from the token `floor` on.
fn cue_before(text: &Text<'_>, phrase: &Phrase, floor: usize) -> Option<Role> {
    let (start, end) = (phrase.tokens.start, phrase.tokens.end);
    let first = text.sentence(start).start;
    // A line that holds only a name and versions takes its cue from the heading above it.
    let is_listed =
        text.starts_line(end + usize::from(matches!(text.word(end), ";" | ","))) && start - first <= 6;
    let reach = (floor.max(start.saturating_sub(80))..start).rev();
    let mut place = None;
    for at in reach
        .take_while(|&at| !SUFFERS.has(text.word(at)) && (at >= first || is_listed && text.word(at) != "."))
    {
        let word = text.word(at);
        let mut between = (at + 1..start).map(|at| text.word(at));
        let clearing = |role| reaches(text, at, start).then_some(role);
        let excepts = matches!(word, "except" | "excluding") || text.after(at, "other than").is_some();
        if word == "unaffected" || excepts && between.len() <= 3 {
            return clearing(Role::Unaffected);
        }
        // "1.2 is vulnerable, and 1.3 …" has finished with that word.
        if HURT.has(word) && matches!(text.word(at + 1), "," | ";" | "but") {
            return place;
        }
        if HURT.has(word) || HURTS.has(word) {
            return match is_negated(text, at) {
                // "A is not affected, but B 1.2" has left that denial behind.
                true => clearing(Role::Unaffected).filter(|_| !between.any(|word| TURNS.has(word))),
                false => Some(Role::Affected),
            };
        }
        if SHOWS.has(word) && matches!(text.word(at + 1), "in" | "on" | "with" | "against") {
            // It may be a check that "is not present in" the flawed versions.
            let lacks_flaw = matches!(word, "exist" | "present")
                && (3..=4).any(|steps| FLAWS.has(text.back(at, steps)) || text.back(at, steps) == "issue");
            return match is_negated(text, at) {
                true => clearing(Role::Unaffected).filter(|_| lacks_flaw),
                false => Some(Role::Affected),
            };
        }
        if announces_fix(text, at, &phrase.tokens) {
            return if is_negated(text, at) { place } else { clearing(Role::Fixed) };
        }
        if word == "in" && FLAWS.has(text.back(at, 1)) {
            place = Some(Role::Named);
        }
    }
    place
}

/// Whether a fix or a denial at `cue` still holds for the versions that start at `phrase`.
fn reaches(text: &Text<'_>, cue: usize, phrase: usize) -> bool {
    let is_version = |at: usize| starts_numeric(text.word(at)) && text.word(at).contains('.');
    if text.after(text.skip(cue + 1, &HEADING_END), "none").is_some() || is_among_headings(text, cue, phrase)
    {
        return false;
    }
    let Some(first) = (cue..phrase).find(|&at| is_version(at)) else { return true };
    // The cue has had its versions, and these may be in a clause of their own.
    let lead = governor(text, phrase);
    let earlier = text.back(lead, 1);
    let is_own_clause = match text.word(lead) {
        "for" => !is_proper(text, lead - 1),
        "running" | "using" | "run" | "use" => true,
        "of" => matches!(earlier, "users" | "owners" | "installations" | "instances"),
        "in" => {
            let goes_on = matches!(earlier, "and" | "or" | "also" | "as" | "later") || DELIVERED.has(earlier);
            earlier.bytes().all(|byte| byte.is_ascii_lowercase())
                && !goes_on
                && !is_lead(earlier)
                && !text.has_capital(lead - 1)
        }
        _ => false,
    };
    !(is_own_clause && lead > first || (first..phrase).any(|at| CONTRASTS.has(text.word(at))))
}

/// Whether a heading that holds `cue` has another beside it, as where each cell of a table is on its own line.
fn is_among_headings(text: &Text<'_>, cue: usize, phrase: usize) -> bool {
    let breaks: Vec<usize> = (cue + 1..=phrase).filter(|&at| text.starts_line(at)).collect();
    let is_heading = |line: &[usize]| {
        text.is_word(line[0])
            && (line[0]..line[1]).all(|at| !starts_numeric(text.word(at)))
            && (line[0]..line[1])
                .any(|at| text.is_word(at) && !is_name_like(text, at) && !is_lead(text.word(at)))
    };
    let start = (cue.saturating_sub(3)..=cue).rev().find(|&at| text.starts_line(at));
    let follows_heading = start.is_some_and(|start| {
        let last = text.skip_back(start, &LABELS).wrapping_sub(1);
        HURT.has(text.word(last)) && (last.saturating_sub(1)..=last).any(|at| text.starts_line(at))
    });
    !breaks.is_empty() && (follows_heading || breaks.windows(2).any(is_heading))
}

/// Whether the word at `at` says that the versions at `tokens` hold the fix.
fn announces_fix(text: &Text<'_>, at: usize, tokens: &Range<usize>) -> bool {
    let (word, next, phrase) = (text.word(at), text.word(at + 1), tokens.start);
    match word {
        // "released Foo 1.2 on Monday to fix a flaw".
        _ if RELEASED.has(word) && (at + 1..phrase).all(|at| is_listing(text, at)) => {
            let rest = tokens.end..text.sentence(phrase).end.min(tokens.end + 20);
            rest.take_while(|&at| !SETBACKS.has(text.word(at))).any(|at| {
                MENDS.has(text.word(at)) && matches!(text.back(at, 1), "to" | "which" | "that" | "," | "with")
            })
        }
        // "a fixed seed" is no fix, but "the fixed version" is.
        _ if MENDED.has(word) => is_lead(next) || next == "in" || !BEFORE_ADJECTIVES.has(text.back(at, 1)),
        "fix" | "fixes" | "patch" | "patches" | "solution" => {
            let is_headline_verb = word.ends_with('s') && is_name_like(text, at.wrapping_sub(1));
            let is_shipped = RELEASED.has(text.back(at, 1)) && next == "in";
            let opens_list =
                next == ":" || LABELS.has(text.back(at, 1)) && text.after(at + 1, "this :").is_some();
            opens_list
                || is_headline_verb
                || is_shipped
                || (at + 1..phrase).any(|at| DELIVERED.has(text.word(at)))
        }
        "to" => {
            let advises = |steps: usize| {
                let is_past = text.back(at, steps).ends_with("ed")
                    && (1..=2).any(|more| text.back(at, steps + more) == "who");
                MOVES.has(text.back(at, steps))
                    && !is_past
                    && !matches!(text.back(at, steps + 1), "after" | "since")
            };
            phrase - at < 10 && (1..=7).any(advises)
        }
        "removed" => next == "in" && (2..=3).any(|steps| FLAWS.has(text.back(at, steps))),
        "install" => phrase - at < 5,
        _ => false,
    }
}

/// The verb that follows a phrase, or a name, which ends at `end`.
pub(super) fn cue_after(text: &Text<'_>, end: usize) -> Option<Role> {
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
    let subject = before(text, end, 16).rev().find(|&at| text.word(at) == "neither" || !is_listing(text, at));
    let negated = (end..verb).any(|at| NEGATIONS.has(text.word(at)))
        || subject.is_some_and(|at| text.word(at) == "neither");
    let is_safe = !negated
        && matches!(text.back(verb, 1), "is" | "are")
        && match word {
            "immune" => true,
            "safe" | "fine" => !text.is_word(verb + 1) || next == "from",
            _ => false,
        };
    let lacks_flaw = negated
        && matches!(word, "contain" | "include")
        && matches!(next, "the" | "this")
        && (FLAWS.has(text.word(verb + 2)) || HURT.has(text.word(verb + 2)));
    let holds_fix =
        matches!(word, "contain" | "contains" | "include" | "includes" | "a" | "carry" | "carries")
            && (verb + 1..verb + 4).any(|at| matches!(text.word(at), "fix" | "fixes" | "patch" | "patches"));
    let purpose = (verb..verb + 5)
        .take_while(|&at| text.word(at) != ".")
        .any(|at| text.word(at) == "to" && MENDS.has(text.word(at + 1)))
        && matches!(word, "to" | "released" | "available" | "out" | "with" | "on" | "today");
    // In "1.2 address parsing" and "1.2 patch for" the word is a noun.
    let has_object = word.ends_with(['s', 'g']) && word != "address"
        || !text.is_word(verb + 1)
        || OBJECTS.has(next)
        || is_harm(next);
    let mends = MENDS.has(word) && (negated || has_object && next != "for");
    let is_mended = MENDED.has(word)
        && text.back(verb, 1) != "be"
        && !matches!(next, "in" | "by" | "with" | ":" | "version" | "versions");
    if word == "unaffected" || is_safe || lacks_flaw || negated && (HURT.has(word) || HURTS.has(word)) {
        Some(Role::Unaffected)
    } else if HURT.has(word) && !LABELS.has(next) || matches!(word, "introduced" | "introduces") {
        Some(Role::Affected)
    } else if mends || holds_fix || purpose || is_mended {
        Some(if negated { Role::Affected } else { Role::Fixed })
    } else {
        (SUFFERS.has(word) || matches!(word, "contain" | "contains" | "a" | "an")).then_some(Role::Named)
    }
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
