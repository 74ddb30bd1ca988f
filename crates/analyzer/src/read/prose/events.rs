//! Events that have no CVE: breaches, malicious releases and campaigns. The title and the opening tell them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::groups::Group;
use foldhash::HashSet;

use super::model::Events;
use super::roles::Cues;
use super::statements::Said;
use super::text::class::*;
use super::text::{Class, Shape, Text};
use crate::{Event, Role, Statement, Versions};

/// Above this, the model's word for a victim or a round-up is taken.
const LIKELY: f32 = 0.8;

pub(super) fn is_roundup(text: &Text<'_>, judged: &Events) -> bool {
    let Some(title) = text.sentences.first().map(|first| &text.block(first.start).tokens) else {
        return false;
    };
    // "…, and 15 More Stories".
    let is_counted = title.len() > 8 && matches!(text.back(title.end, 1), "more" | "stories");
    judged.roundup > LIKELY || title.len() < 40 && (text.has(title, ROUND_UP) || is_counted)
}

/// Whether the title lists several vendors' flaws, or counts those that were added to a catalogue.
pub(super) fn lists_flaws(cues: &Cues<'_>, groups: &[Group]) -> bool {
    let (text, title) = (cues.text, &cues.text.sentences[0]);
    let has_several = title.clone().any(|at| text.is(at, FLAW) && text.word(at).ends_with('s'));
    let is_catalogue = title.clone().any(|at| text.word(at) == "kev" || text.word(at).starts_with("catalog"));
    let count_vendors = |group: &Group| {
        group.products.iter().filter(|&&product| cues.names.products[product].is_vendor).count()
    };
    let mut in_title = groups.iter().take_while(|group| group.tokens.start < title.end);
    text.block(0).shape == Shape::Heading(0)
        && (has_several && is_catalogue || in_title.any(|group| count_vendors(group) > 1))
}

pub(super) fn may_have_victims(text: &Text<'_>, judged: &Events) -> bool {
    !judged.victims.is_empty() || text.has(&text.opening(), MALICIOUS | BREACH | ATTACK)
}

/// Whether the text is about malicious code in something that its users install.
pub(super) fn is_supply_chain(text: &Text<'_>) -> bool {
    let is_poisoned = |at: usize| {
        let near = text.before(at, 4).start..text.sentence(at).end.min(at + 7);
        text.is(at, MALICIOUS) && (text.word(at).starts_with("supply") || text.has(&near, SHIPPED))
    };
    // A flaw that "a malicious package" can exploit is no such event.
    let is_flaw =
        |at: usize| text.is(at, FLAW) && !text.is(at, MALWARE) || text.word(at).starts_with("allow");
    text.opening().any(is_poisoned) && !text.sentences[0].clone().any(is_flaw)
}

/// The products that an event befell, each with the token that names it.
pub(super) fn victims(cues: &Cues<'_>, groups: &[Group], judged: &Events) -> BTreeMap<usize, (Event, usize)> {
    let (text, lead) = (cues.text, cues.text.opening());
    let is_supply_chain = is_supply_chain(text);
    // "Foo patches data leak flaws" tells of what could have happened.
    let describes_flaw =
        |at: usize| text.is(at, BREACH) && text.is(at + 1, FLAW) && !text.is(at + 1, MALWARE);
    let is_averted = text.sentences[0].clone().any(describes_flaw);
    let mut victims = BTreeMap::new();
    for group in groups.iter().take_while(|group| group.tokens.start < lead.end) {
        let (start, bytes) = (group.tokens.start, text.bytes(&group.tokens));
        let mut marked = judged.victims.iter().filter(|(.., score)| *score > LIKELY);
        let marked = marked.find(|(_, victim, _)| victim.start < bytes.end && bytes.start < victim.end);
        let event = event(text, group, is_supply_chain).or(marked.map(|&(event, ..)| event));
        let Some(event) = event.filter(|&event| event != Event::Breach || !is_averted) else { continue };
        // Malware "for Windows" and a worm "on npm" name where the attack takes place.
        let is_place = event != Event::Breach
            && text.is(start, SYSTEM | HOST)
            && (text.sentence(start).end == start + 1
                || !text.has_capital(start + 1)
                || text.is(start + 1, ADD_ON | KIND | MALWARE | FUNCTION | BELONGING));
        for &product in group.products.iter().filter(|_| !is_place) {
            if event == Event::Breach || !cues.names.products[product].is_vendor {
                victims.entry(product).or_insert((event, start));
            }
        }
    }
    // "Foo resets passwords after portal hack" names no other victim.
    let title = &text.sentences[0];
    let is_aftermath = title
        .clone()
        .any(|at| matches!(text.word(at), "after" | "following") && text.has(&(at..title.end), BREACH));
    if let Some(group) =
        groups.first().filter(|group| group.tokens.start == 0 && is_aftermath && victims.is_empty())
    {
        let companies = group.products.iter().filter(|&&product| !cues.names.products[product].is_plain);
        victims.extend(companies.map(|&product| (product, (Event::Breach, 0))));
    }
    victims
}

/// What happened to some names in the lead, by the words beside them.
fn event(text: &Text<'_>, group: &Group, is_supply_chain: bool) -> Option<Event> {
    let Range { start, end } = group.tokens;
    let sentence = text.sentence(start);
    // Between a victim and its verb stand only the words that describe it: "Foo careers platform was hacked".
    let is_told = BREACH | MALICIOUS | TARGET | ATTACK | DISCLOSE;
    let describes = |at: usize| {
        text.is(at, AUX | BELONGING)
            || at < end + 3 && !text.is(at, FUNCTION | is_told) && text.word(at) != ","
    };
    let next = text.skip(end, describes);
    let is_next = |class: Class| sentence.contains(&next) && text.is(next, class);
    let is_passive = is_next(TARGET)
        && !text.word(next).ends_with('s')
        && (text.is(next + 1, FUNCTION) || next + 1 == sentence.end);
    let lead_in = text.skip_back(start, |at| {
        text.is(at, LABEL | ADD_ON | HOST)
            || matches!(text.word(at), "the" | "popular" | "official" | "at" | "of" | "on" | "in")
    });
    // What an attacker is able "to compromise" has not been compromised.
    let is_after = |class: Class| {
        text.follows(lead_in, class) && (text.back(lead_in, 2), text.back(lead_in, 1)) != ("to", "compromise")
    };
    let has_users = matches!(text.word(end), "users" | "developers" | "customers" | "accounts");
    let is_attack = text.has(&text.opening(), ATTACK | MALWARE);

    let is_hit = is_after(TARGET) && text.has(&(sentence.start..start), MALICIOUS | BREACH) && !has_users;
    let is_suffered =
        (is_next(DISCLOSE) || is_passive) && text.has(&(next..sentence.end.min(next + 7)), BREACH);
    let is_robbed = text.back(start, 1) == "from" && text.has(&text.before(start, 8), BREACH);
    if is_next(BREACH | MALICIOUS) && !text.is(next, SHIPPED)
        || is_after(BREACH | MALICIOUS)
        || is_hit
        || is_suffered
        || is_robbed
    {
        let is_release = is_supply_chain && !is_suffered && !is_robbed;
        let is_fake = text.back(lead_in, 1) == "malicious" || text.word(next) == "malicious";
        if is_release { Some(Event::MaliciousRelease) } else { (!is_fake).then_some(Event::Breach) }
    } else {
        // "Foo phishing campaign", "attacks on Foo", and "phishing via Foo".
        let is_vector = match text.back(start, 1) {
            "via" => text.has(&text.before(start, 6), ATTACK | TARGET),
            word => word == "on" && text.follows(start - 1, ATTACK),
        };
        let is_aimed_at = is_after(TARGET)
            || is_passive
            || is_vector
            || next <= end + 1 && is_next(ATTACK) && text.word(next).contains("ish");
        let is_attacked = is_next(DISCLOSE) && text.has(&(next..next + 4), ATTACK);
        (is_aimed_at && is_attack || is_attacked).then_some(Event::Campaign)
    }
}

/// The versions of a malicious release. Those that were published are the malicious ones, and one that
/// reads as a fix may be among them, unless it is plainly the remedy for versions that the text names.
pub(super) fn malicious_versions(text: &Text<'_>, said: Vec<Said>) -> Vec<Statement> {
    let names_victims =
        said.iter().any(|said| said.statement.role == Role::Affected && !said.statement.tentative);
    let is_remedy = |said: &Said| {
        let sentence = text.sentence(said.tokens.start);
        let is_advice = text.has(&sentence, FIXED | ADVICE) || text.is(sentence.start, MOVE);
        names_victims && is_advice && !text.has(&sentence, MALICIOUS | MALWARE | ATTACK)
    };
    let remedies: Vec<bool> = said.iter().map(is_remedy).collect();
    let mut statements: Vec<Statement> = said.into_iter().map(|said| said.statement).collect();
    let fixes = statements.iter().filter(|statement| statement.role == Role::Fixed);
    let fixes: HashSet<Versions> = fixes.map(|statement| statement.versions.clone()).collect();
    for (statement, is_remedy) in statements.iter_mut().zip(remedies) {
        statement.role = match statement.role {
            Role::Fixed if !is_remedy => Role::Unclear,
            Role::Fixed => Role::Fixed,
            _ if statement.tentative && fixes.contains(&statement.versions) => Role::Unclear,
            Role::Unclear if statement.tentative && statement.versions.is_single() => Role::Affected,
            role => role,
        };
    }
    statements
}
