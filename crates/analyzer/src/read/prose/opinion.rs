//! The model's opinion of versions' roles. It never clears an asset by itself.

use super::model::{Model, Passage};
use super::ranges::{Phrase, is_version};
use super::text::class::SECURITY;
use super::text::{Shape, Text};
use crate::Role;

/// The model is asked about this many phrases of a text at most.
const MOST_ASKED: usize = 8;
/// Where it gives a fix or a denial less than this, that clears nothing.
const DISBELIEF: f32 = 0.05;
/// Where the rules find no role, it must be this sure of one.
const BELIEF: f32 = 0.95;

/// The role of each span of a phrase, and whether that is tentative.
pub(super) type Roles = Vec<Option<(Role, bool)>>;

/// Makes tentative the fixes and denials that the model disbelieves, and gives a tentative role to versions of which
/// the rules say nothing.
pub(super) fn apply(model: &dyn Model, text: &Text<'_>, phrases: &[Phrase], roles: &mut [Roles]) {
    if !text.has(&(0..text.len()), SECURITY) {
        return;
    }
    // It learnt on sentences, and misjudges a heading or a cell.
    let is_sentence = |index: usize| {
        matches!(text.block(phrases[index].tokens.start).shape, Shape::Paragraph | Shape::Item(_))
    };
    let clears = |&index: &usize| matches!(roles[index][0], Some((Role::Fixed | Role::Unaffected, false)));
    let is_open = |&index: &usize| roles[index][0].is_none() && phrases[index].spans[0].is_single();
    let mut wanted: Vec<usize> = (0..phrases.len()).filter(clears).collect();
    // Beside a fix that the rules found, a stray version is seldom another.
    if wanted.is_empty() {
        wanted.extend((0..phrases.len()).filter(is_open));
    } else {
        wanted.retain(|&index| is_sentence(index));
    }
    let passages = wanted.into_iter().filter_map(|index| Some((index, passage(text, &phrases[index])?)));
    let (asked, passages): (Vec<usize>, Vec<Passage>) = passages.take(MOST_ASKED).unzip();
    if asked.is_empty() {
        return;
    }
    for (index, [affected, fixed, unaffected, _]) in asked.into_iter().zip(model.roles(&passages)) {
        for role in &mut roles[index] {
            match role {
                Some((_, tentative)) => *tentative |= fixed + unaffected < DISBELIEF,
                None if fixed > BELIEF => *role = Some((Role::Fixed, true)),
                None if affected > BELIEF => *role = Some((Role::Affected, true)),
                None => {}
            }
        }
    }
}

fn passage(text: &Text<'_>, phrase: &Phrase) -> Option<Passage> {
    let at = phrase.tokens.clone().find(|&at| is_version(text, at))?;
    let above =
        text.context(at).next().map_or(String::new(), |above| format!("{}\n", text.quote(above.start)));
    let quote = text.quote(at);
    let start = above.len() + (text.raw(at).as_ptr().addr() - quote.as_ptr().addr());
    Some(Passage { text: above + quote, version: start..start + text.raw(at).len() })
}
