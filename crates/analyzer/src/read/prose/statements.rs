//! Joins versions, their roles and their owners into statements, and weakens those that the text takes back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::caveats::Caveats;
use super::flaws::Flaws;
use super::groups::Group;
use super::model::Model;
use super::opinion::{self, Roles};
use super::pairing::{Owners, owners};
use super::ranges::{Phrase, is_version, phrases};
use super::roles::{Cue, Cues};
use super::text::Text;
use super::text::class::*;
use crate::{Bound, Role, Statement, Versions};

/// This many statements about one product are kept.
const MOST_STATEMENTS: usize = 2000;
/// One version is given to this many products at most.
const MOST_OWNERS: usize = 20;

/// A statement, with where it stands and what it holds for.
#[derive(Clone)]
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
    let phrases = version_phrases(cues);
    let mut roles: Vec<Roles> = Vec::new();
    for (phrase, cue) in phrases.iter().zip(cues.of(&phrases)) {
        roles.push(phrase.spans.iter().map(|span| cues.role(phrase, span, cue)).collect());
    }
    if let Some(model) = model {
        opinion::apply(model, text, &phrases, &mut roles);
    }
    let has_role: Vec<bool> = roles.iter().map(|roles| roles.iter().any(Option::is_some)).collect();
    let owners = owners(text, cues.names, groups, &phrases, &has_role);

    let mut found = Statements { text, flaws, is_foreign: text.is_foreign(), said: BTreeMap::new() };
    for ((phrase, roles), Owners { products, is_certain }) in phrases.iter().zip(roles).zip(owners) {
        for (span, role) in phrase.spans.iter().zip(roles) {
            let (role, is_tentative) = role.unwrap_or_else(|| uncued(cues, phrase));
            if !phrase.is_plain && role == Role::Unclear {
                continue;
            }
            let span = without_target(text, phrase.tokens.start, span);
            let is_doubted = caveats.doubt(text, phrase.tokens.start, &span, role);
            for &product in products.iter().take(MOST_OWNERS) {
                found.add(
                    product,
                    &phrase.tokens,
                    span.clone(),
                    role,
                    is_tentative || !is_certain || is_doubted,
                );
                if let Some((older, role)) = caveats.older(&span, role) {
                    found.add(product, &phrase.tokens, older, role, true);
                }
            }
        }
    }
    // A denial of a whole product cannot stand beside an accusation.
    let accused: BTreeSet<&usize> =
        groups.iter().filter(|group| group.is_accused).flat_map(|group| &group.products).collect();
    for group in groups {
        let Some(role) = denial(cues, group, &phrases) else { continue };
        for &product in group.products.iter().filter(|product| !accused.contains(product)) {
            let is_doubted = caveats.doubt(text, group.tokens.start, &Versions::ALL, role);
            found.add(product, &group.tokens, Versions::ALL, role, is_doubted);
        }
    }
    found.finish()
}

struct Statements<'a> {
    text: &'a Text<'a>,
    flaws: &'a Flaws<'a>,
    /// The reader does not know the denials and caveats of other languages.
    is_foreign: bool,
    said: BTreeMap<usize, Vec<Said>>,
}

impl Statements<'_> {
    fn add(
        &mut self,
        product: usize,
        tokens: &Range<usize>,
        versions: Versions,
        role: Role,
        tentative: bool,
    ) {
        let all = self.said.entry(product).or_default();
        if all.len() == MOST_STATEMENTS {
            return;
        }
        let evidence = Some(self.text.quote(tokens.start).to_owned());
        all.push(Said {
            statement: Statement { versions, role, evidence, tentative: self.is_foreign || tentative },
            tokens: tokens.clone(),
            flaws: self.flaws.scope(tokens.start),
            platforms: if role == Role::Affected { platforms(self.text, tokens) } else { Default::default() },
        });
    }

    fn finish(mut self) -> BTreeMap<usize, Vec<Said>> {
        // What was left out may take back any fix.
        let cut = self.said.values_mut().filter(|all| all.len() == MOST_STATEMENTS);
        cut.flatten().for_each(|said| said.statement.tentative = true);
        self.said
    }
}

/// The phrases that may be some product's versions.
fn version_phrases(cues: &Cues<'_>) -> Vec<Phrase> {
    let (text, named) = (cues.text, &cues.names.named);
    let mut phrases = phrases(text, named);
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
    for at in 1..phrases.len() {
        if let Some(span) = under_last_ceiling(cues, &phrases[at - 1], &phrases[at]) {
            phrases[at].spans = vec![span];
        }
    }
    phrases.retain(|phrase| {
        let at = phrase.tokens.start;
        let column = text.context(at).next().filter(|_| !text.row(at).is_empty());
        let is_score = column.is_some_and(|column| text.has(&column, SCORE));
        !is_score
            && !is_of_platform(cues, phrase)
            && (phrase.is_plain || text.before(at, 1).any(|at| named[at]))
    });
    phrases
}

/// In "Foo before 2.5.3, Foo Business 2.5.4" the range word serves the next product too, if that is numbered alike.
fn under_last_ceiling(cues: &Cues<'_>, last: &Phrase, next: &Phrase) -> Option<Versions> {
    let ([Versions::Between(None, Some(ceiling))], [Versions::One(version)]) =
        (&last.spans[..], &next.spans[..])
    else {
        return None;
    };
    let branch = |version: &str| version.match_indices('.').nth(1).map(|(end, _)| version[..end].to_owned());
    let is_alike = branch(version).is_some() && branch(version) == branch(&ceiling.version);
    let is_member = cues.is_joined(last, next) && cues.after(&next.tokens).is_none();
    (is_alike && is_member && !ceiling.included)
        .then(|| Versions::Between(None, Some(Bound::new(version, false))))
}

/// Whether versions only say what another product runs on: Bar's in "Foo 1.2 for Bar 3.4" and in "Bar 3.4: Foo 1.2".
fn is_of_platform(cues: &Cues<'_>, phrase: &Phrase) -> bool {
    let (text, Range { start, end }) = (cues.text, phrase.tokens.clone());
    let Some(name) = text.before(start, 1).find_map(|at| cues.names.at(at)) else { return false };
    if name.is_host {
        return is_version(text, start) && is_version(text, name.tokens.start.wrapping_sub(2));
    }
    let is_label = text.block(start).tokens.start == name.tokens.start && text.word(end) == ":";
    let other = cues.names.at(end + 1).filter(|other| other.product != name.product);
    is_label
        && other.is_some_and(|other| {
            is_version(text, other.tokens.end) && text.sentence(start).contains(&other.tokens.end)
        })
}

/// "Upgrade from 1.0 to 1.1" leaves out 1.1.
fn without_target(text: &Text<'_>, at: usize, span: &Versions) -> Versions {
    let mut span = span.clone();
    if let Versions::Between(Some(_), Some(high)) = &mut span {
        let is_step = text.word(at) == "from" || matches!(text.word(at + 1), "->" | "→");
        high.included &= !is_step || !text.has(&text.before(at, 4), MOVE);
    }
    span
}

/// The role of all versions of some products, if the text says that they are not affected and gives no versions.
fn denial(cues: &Cues<'_>, group: &Group, phrases: &[Phrase]) -> Option<Role> {
    let (text, Range { start, end }) = (cues.text, group.tokens.clone());
    let whole = Phrase { tokens: start..end, spans: Vec::new(), is_plain: false };
    let cue = (cues.after(&whole.tokens).map(|(cue, _)| cue))
        .or_else(|| cues.before(&whole, text.before(start, 2).start))
        .or_else(|| cues.is_bare(&text.sentence(start)).then(|| cues.above(start))?);
    if cue != Some(Cue::Unaffected) || text.follows(start, EXCEPT) {
        return None;
    }
    let unit = text.unit(start);
    let narrows = |phrase: &Phrase| {
        let at = phrase.tokens.start;
        at < unit.end && !text.has(&(at.min(end)..at.max(start)), CONTRAST | NOT)
    };
    let first = phrases.partition_point(|phrase| phrase.tokens.end <= unit.start);
    if phrases[first..].iter().take(4).any(narrows) {
        return None;
    }
    // "Foo on Windows is not affected" is about one platform, and "Foo VM-Series" about some models.
    let is_qualified = cues.names.at(end - 1).is_some_and(|name| name.is_host)
        || (start..end).any(|at| text.word(at).ends_with("series"));
    cues.role(&whole, &Versions::ALL, cue).map(|(role, _)| if is_qualified { Role::Unclear } else { role })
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
        && !text.has_word(&sentence, &["prevent", "prevents", "mitigate", "mitigates"])
    {
        (Role::Affected, true)
    } else if is_title
        && text.word(at).contains('.')
        && cues.is_bare(&sentence)
        && text.has(&rest, SECURITY)
        && (text.has(&rest, FIX | FIXED) || text.has_word(&sentence, &["changes", "changelog", "notes"]))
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
