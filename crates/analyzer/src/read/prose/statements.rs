//! Joins versions, their roles and their owners into statements, and weakens those that the text takes back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::caveats::Caveats;
use super::flaws::Flaws;
use super::model::Model;
use super::opinion::{self, Roles};
use super::owners::{Group, Pairing};
use super::ranges::{Phrase, is_version, phrases};
use super::roles::{Cue, Cues};
use super::text::Text;
use super::text::class::*;
use crate::{Bound, Role, Statement, Versions};

/// This many statements about one product are kept.
const MOST_STATEMENTS: usize = 2000;

/// A statement, with where it stands and what it holds for.
pub(super) struct Said {
    pub statement: Statement,
    pub tokens: Range<usize>,
    /// The flaws of its passage. There are none if it speaks for the whole text.
    pub flaws: Vec<usize>,
    /// The systems that it is confined to, and whether the text rules out the others.
    pub platforms: (Vec<String>, bool),
}

/// What the text says of each product's versions, by the product's index.
pub(super) fn read(
    cues: &Cues<'_>,
    groups: &[Group],
    flaws: &Flaws<'_>,
    caveats: &Caveats,
    model: Option<&dyn Model>,
) -> BTreeMap<usize, Vec<Said>> {
    let text = cues.text;
    let mut phrases = phrases(text, &cues.names.named);
    // In "all versions of Foo before 2.0" the range takes the place of "all".
    phrases.dedup_by(|next, all| {
        let is_narrowed = all.spans == [Versions::ALL]
            && text.sentence(all.tokens.start).contains(&next.tokens.start)
            && matches!(next.spans[0], Versions::Between(..))
            && next.spans[0] != Versions::ALL;
        if is_narrowed {
            std::mem::swap(all, next);
        }
        is_narrowed
    });
    phrases.retain(|phrase| {
        phrase.is_plain || text.before(phrase.tokens.start, 1).any(|at| cues.names.named[at])
    });
    phrases.retain(|phrase| {
        text.row(phrase.tokens.start).is_empty()
            || !text.context(phrase.tokens.start).take(1).any(|column| text.has(&column, SCORE))
    });
    let found = cues.of(&phrases);
    let mut roles: Vec<Roles> = (phrases.iter().zip(&found))
        .map(|(phrase, &cue)| phrase.spans.iter().map(|span| cues.role(phrase, span, cue)).collect())
        .collect();
    if let Some(model) = model {
        opinion::apply(model, text, &phrases, &mut roles);
    }
    let has_role: Vec<bool> = roles.iter().map(|roles| roles.iter().any(Option::is_some)).collect();
    let owners = Pairing { text, names: cues.names, groups }.owners(&phrases, &has_role);
    // The reader does not know the denials and caveats of other languages.
    let is_foreign = text.is_foreign();

    let mut said: BTreeMap<usize, Vec<Said>> = BTreeMap::new();
    let mut add = |product: usize, tokens: &Range<usize>, versions: Versions, role, tentative| {
        let evidence = Some(text.quote(tokens.start).to_owned());
        let platforms = if role == Role::Affected { platforms(text, tokens) } else { Default::default() };
        let statement = Statement { versions, role, evidence, tentative: is_foreign || tentative };
        let all = said.entry(product).or_default();
        if all.len() < MOST_STATEMENTS {
            all.push(Said { statement, tokens: tokens.clone(), flaws: flaws.scope(tokens.start), platforms });
        }
    };
    for (index, phrase) in phrases.iter().enumerate() {
        let ((products, is_certain), at) = (&owners[index], phrase.tokens.start);
        for (span, role) in phrase.spans.iter().zip(&roles[index]) {
            let (role, is_tentative) = role.unwrap_or_else(|| uncued(cues, phrase));
            let span = match span {
                // "Upgrade from 1.0 to 1.1".
                Versions::Between(Some(low), Some(high))
                    if text.word(at) == "from" && text.before(at, 4).any(|at| text.is(at, MOVE)) =>
                {
                    Versions::Between(Some(low.clone()), Some(Bound { included: false, ..high.clone() }))
                }
                _ => span.clone(),
            };
            let is_doubted = caveats.doubt(text, at, &span, role);
            for &product in products.iter().take(20).filter(|_| phrase.is_plain || role != Role::Unclear) {
                add(product, &phrase.tokens, span.clone(), role, is_tentative || !is_certain || is_doubted);
                if let (true, Versions::Between(Some(low), _), Role::Affected) =
                    (caveats.earlier, &span, role)
                {
                    let older = Versions::Between(None, Some(Bound::new(&low.version, false)));
                    add(product, &phrase.tokens, older, Role::Unclear, true);
                }
            }
        }
    }
    // A denial of a whole product cannot stand beside an accusation.
    let accused: BTreeSet<&usize> =
        groups.iter().filter(|group| group.is_accused).flat_map(|group| &group.products).collect();
    for group in groups {
        let whole = Phrase { tokens: group.tokens.clone(), spans: Vec::new(), is_plain: false };
        let unit = text.unit(group.tokens.start);
        let next = &phrases[phrases.partition_point(|phrase| phrase.tokens.end <= unit.start)..];
        let is_near = |phrase: &Phrase| {
            phrase.tokens.start < unit.end
                && !text.has(
                    &(phrase.tokens.start.min(group.tokens.end)..phrase.tokens.start.max(group.tokens.start)),
                    CONTRAST | NOT,
                )
        };
        let is_bare = || cues.is_bare(&text.sentence(group.tokens.start));
        let object = || cues.before(&whole, text.before(group.tokens.start, 2).start);
        let cue = cues
            .after(&group.tokens)
            .map(|(cue, _)| cue)
            .or_else(object)
            .or_else(|| cues.above(group.tokens.start).filter(|_| is_bare()));
        if cue == Some(Cue::Unaffected)
            && !next.iter().take(4).any(is_near)
            && !text.follows(group.tokens.start, EXCEPT)
        {
            let is_qualified = cues.names.at(group.tokens.end - 1).is_some_and(|name| name.is_host);
            let (role, _) = cues
                .role(&whole, &Versions::ALL, cue)
                .filter(|_| !is_qualified)
                .unwrap_or((Role::Unclear, false));
            group
                .products
                .iter()
                .filter(|product| !accused.contains(product))
                .for_each(|&product| add(product, &group.tokens, Versions::ALL, role, false));
        }
    }
    // What was left out may take back any fix.
    let cut = said.values_mut().filter(|all| all.len() == MOST_STATEMENTS);
    cut.flatten().for_each(|said| said.statement.tentative = true);
    said
}

/// The role of a single version or a floor with no cue: a victim if its sentence tells of a flaw and no fix.
fn uncued(cues: &Cues<'_>, phrase: &Phrase) -> (Role, bool) {
    let (text, at) = (cues.text, phrase.tokens.start);
    let (sentence, is_title) = (text.sentence(at), at < text.sentences[0].end && text.sentences.len() > 1);
    let rest = sentence.end..text.len().min(sentence.end + 3000);
    let is_placed = text.before(at, 2).any(|at| cues.is_filler(at) && text.word(at) != "the");
    if is_placed
        && text.has(&(phrase.tokens.end..sentence.end), FLAW | HARM | SECURITY)
        && !text.has(&sentence, FIX | FIXED | SUPPORT)
    {
        (Role::Affected, true)
    } else if is_title
        && text.word(at).contains('.')
        && cues.is_bare(&sentence)
        && text.has(&rest, SECURITY)
        && text.has(&rest, FIX | FIXED)
    {
        // Release notes are headed by their version.
        (Role::Fixed, false)
    } else {
        (Role::Unclear, true)
    }
}

/// The operating systems to which a sentence confines some versions, and whether it says "only".
fn platforms(text: &Text<'_>, phrase: &Range<usize>) -> (Vec<String>, bool) {
    let sentence = text.sentence(phrase.start);
    let later = (phrase.end..sentence.end)
        .take(12)
        .take_while(|&at| !is_version(text, at) && !text.is(at, AUX | NOT));
    let is_kind = |at: usize| text.is(at + 1, LABEL | KIND) && text.word(at + 2) == "of";
    let is_placed =
        |&at: &usize| text.is(at, SYSTEM) && (matches!(text.back(at, 1), "on" | "for") || is_kind(at));
    let Some(start) = later
        .chain(text.before(phrase.start, 6).rev().take_while(|&at| !matches!(text.word(at), "and" | ",")))
        .find(is_placed)
    else {
        return Default::default();
    };
    let end = text.skip(start, |at| text.is(at, SYSTEM) || matches!(text.word(at), "," | "and" | "or" | "/"));
    let systems = (start..end).filter(|&at| text.is(at, SYSTEM)).map(|at| text.word(at).to_owned()).collect();
    (systems, text.word(end) == "only" && sentence.contains(&end))
}
