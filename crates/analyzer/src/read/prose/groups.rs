//! The lists in which names stand, and whether the text accuses them of a flaw.

use std::ops::Range;

use super::names::Name;
use super::roles::{Cue, Cues};
use super::text::class::*;
use super::text::{Class, Shape, Text};

/// Words that are no part of what describes a product, as "the popular" does.
const NO_MODIFIER: Class = FUNCTION | FLAW | HURT | FIX | FIXED | MOVE | SECURITY | EXPLOITED;

/// Names that are joined by commas or "and", and so share what is said of them.
pub(super) struct Group {
    pub tokens: Range<usize>,
    pub products: Vec<usize>,
    /// Whether the text says that they have a flaw.
    pub is_accused: bool,
}

pub(super) fn groups(cues: &Cues<'_>) -> Vec<Group> {
    let text = cues.text;
    let mut groups: Vec<Group> = Vec::new();
    for name @ Name { tokens, product, is_host } in &cues.names.names {
        match groups.last_mut().filter(|last| joins(text, last, name)) {
            Some(last) => {
                last.tokens.end = tokens.end;
                // In "Acme's Widgetron" only the second name is the product.
                if text.back(tokens.start, 1) == "s" {
                    last.products.pop();
                }
                last.products.extend((!is_host).then_some(*product));
            }
            None if *is_host => {}
            None => {
                groups.push(Group { tokens: tokens.clone(), products: vec![*product], is_accused: false })
            }
        }
    }
    for at in 0..groups.len() {
        let holds_accused = at > 0 && groups[at - 1].is_accused && holds(text, &groups[at], &groups[at - 1]);
        groups[at].is_accused = holds_accused || is_accused(cues, &groups[at]);
    }
    groups
}

/// Whether a name goes on with a list, or says what its products run on.
fn joins(text: &Text<'_>, list: &Group, name: &Name) -> bool {
    let next = text.skip(list.tokens.end, |at| match text.word(at) {
        "," | "and" | "et" | "und" | "/" | "the" | "(" => true,
        "for" | "on" => name.is_host,
        "or" | "nor" | "&" | "’" | "'" | "s" | ")" => !name.is_host,
        _ => name.is_host && text.is(at, KIND | ADD_ON),
    });
    next == name.tokens.start
        && text.back(list.tokens.start, 1) != "unlike"
        && text.sentence(next).start < next
}

/// "A flaw in the Parser of Widgetron" accuses the whole with its part.
fn holds(text: &Text<'_>, whole: &Group, part: &Group) -> bool {
    let lead = text.skip_back(whole.tokens.start, |at| text.word(at) == "the");
    matches!(text.back(lead, 1), "in" | "of")
        && text.before(lead, 4).start <= part.tokens.end
        && text.sentence(whole.tokens.start).start < part.tokens.end
}

fn is_accused(cues: &Cues<'_>, group: &Group) -> bool {
    let (text, start) = (cues.text, group.tokens.start);
    let sentence = text.sentence(start);
    let is_asked = text.word(sentence.end - 1) == "?" && text.block(start).shape != Shape::Heading(0);
    let is_listed =
        || cues.is_bare(&sentence) && (is_labelled(text, start) || cues.above(start) == Some(Cue::Affected));
    !is_asked
        && (is_object(cues, start) || is_compound(cues, group) || is_subject(cues, group) || is_listed())
}

/// "A flaw in Foo", "a patch for Foo" and "it affects Foo".
fn is_object(cues: &Cues<'_>, start: usize) -> bool {
    let text = cues.text;
    let is_modifier = |at: usize| match text.word(at) {
        "\"" | "[" | "@" => true,
        _ if at + 4 <= start => false,
        "using" | "like" | "from" | "including" => false,
        "the" | "its" | "their" | "some" | "multiple" | "several" => true,
        _ => text.is_word(at) && !text.is(at, NO_MODIFIER),
    };
    let lead = text.skip_back(start, is_modifier);
    let Some(link) = text.before(lead, 1).next() else { return false };
    match text.word(link) {
        word @ ("in" | "within" | "of" | "on") => {
            let is_own = |&at: &usize| {
                !matches!(text.word(at), "to" | "that" | "by" | "and" | "with") || text.is(at + 1, FLAW)
            };
            let reaches =
                |at: usize| word == "in" || at + 3 > link || text.has(&(at..link), LABEL | KIND | ADD_ON);
            text.before(link, 10).rev().take_while(is_own).any(|at| text.is(at, FLAW | HURT) && reaches(at))
        }
        "for" | "to" => {
            // "Security updates are available for Foo".
            let noun = text.skip_back(link, |at| text.is(at, AUX) || text.word(at) == "available");
            text.follows(noun, FIX | FLAW) && !text.follows(noun, MALWARE)
        }
        _ if text.is(link, HURT) && !cues.is_negated(link) => true,
        _ => {
            text.is(link, FIX | FIXED | EXPLOITED | SECURITY)
                && !text.is(link, ATTACK | FLAW)
                && lead + 1 >= start
        }
    }
}

/// "The Foo login flaw".
fn is_compound(cues: &Cues<'_>, group: &Group) -> bool {
    let (text, Range { start, end }) = (cues.text, group.tokens.clone());
    let is_modifier = |at: usize| {
        text.is_word(at) && !text.is(at, FUNCTION | FLAW | FIX | FIXED | AUX) && !text.word(at).ends_with('s')
    };
    let noun = text.skip(end, |at| at < end + 3 && is_modifier(at));
    let is_flaw = match text.word(noun) {
        "exploit" => true,
        "issues" => false,
        _ => text.is(noun, FLAW) && !text.is(noun, MALWARE),
    };
    let is_name = group.products.iter().any(|&product| !cues.names.products[product].is_plain);
    is_flaw && is_name && text.sentence(noun).start <= start
}

/// "Foo is vulnerable", "Foo allows…" and "Foo contains a flaw".
fn is_subject(cues: &Cues<'_>, group: &Group) -> bool {
    let (text, end) = (cues.text, group.tokens.end);
    match cues.after(&group.tokens) {
        Some((cue, verb_end)) => cue == Cue::Affected || cue == Cue::Named && text.is(verb_end - 1, HARM),
        None => {
            (text.is(end, HOLDS) || text.word(end) == "suffers") && text.has(&text.ahead(end - 1, 9), FLAW)
        }
    }
}

/// Whether a name is the value of a field such as "Package:", or stands in such a column.
pub(super) fn is_labelled(text: &Text<'_>, at: usize) -> bool {
    let is_label = |label: Range<usize>| {
        // "Product & release notes".
        let is_pair = label.len() < 6
            && text.is(label.start, NAMING)
            && matches!(text.word(label.start + 1), "&" | "/");
        is_pair || label.len() < 4 && text.has(&label, NAMING)
    };
    text.back(at, 1) == ":" && is_label(text.before(at, 4)) || text.context(at).next().is_some_and(is_label)
}
