//! Reads what prose says about an inventory: which products it names, and what it claims of their versions.

mod cues;
mod dossier;
mod owner;
mod sighting;
mod vocabulary;

use std::collections::BTreeMap;
use std::ops::Range;

use dossier::{Dossier, Statement};
use owner::{Leads, Pairing};
use sighting::{Scene, Sighting};
use vocabulary::{is_flaw_talk, is_harm};

use crate::exposure::Installed;
use crate::finding::Verdict;
use crate::range::{Role, Span, phrases};
use crate::text::Text;
use crate::{Inventory, Kind};

/// What one text says of each product of an inventory that it names in a flaw.
pub(crate) struct Reading<'a> {
    text: &'a Text<'a>,
    inventory: &'a Inventory,
    dossiers: BTreeMap<usize, Dossier<'a>>,
    /// Whether it covers several flaws, so that the fix for one says nothing of the others.
    has_several_flaws: bool,
}

impl<'a> Reading<'a> {
    /// `spans` are the span head's, in bytes. `cves` is the number of CVE ids in the text.
    pub fn new(
        text: &'a Text<'a>,
        inventory: &'a Inventory,
        spans: &[(Kind, Range<usize>)],
        cves: usize,
    ) -> Self {
        let mut reading = Self { text, inventory, dossiers: BTreeMap::new(), has_several_flaws: false };
        let candidates = sighting::candidates(text, inventory);
        if candidates.is_empty() {
            return reading;
        }
        let names = candidates.iter().filter(|candidate| candidate.looks_like_name(text));
        let named = mask(text, names.map(|candidate| candidate.tokens.clone()));
        let products = spans.iter().filter(|(kind, _)| *kind == Kind::Product);
        let marked = mask(text, products.map(|(_, bytes)| text.tokens_of(bytes)));
        let is_marked = |at: usize| marked.get(at) == Some(&true);

        let phrases = phrases(text, &|at| named.get(at) == Some(&true));
        let leads = Leads::new(text, &phrases);
        let has_versions = |end: usize| {
            leads.phrase_after(end).is_some_and(|at| phrases[at].is_plain || phrases[at].dots() > 0)
        };
        let vocabulary = (0..text.len()).map(|at| text.word(at)).collect();
        let scene = Scene {
            text,
            inventory,
            has_versions: &has_versions,
            is_marked: &is_marked,
            vocabulary: &vocabulary,
        };
        let sightings = scene.sightings(&candidates);
        if sightings.is_empty() {
            return reading;
        }

        let owners =
            Pairing { text, phrases: &phrases, sightings: &sightings, leads: &leads, is_marked: &is_marked }
                .owners();
        for (phrase, owners) in phrases.iter().zip(owners) {
            let Some(mut owners) = owners.filter(|owners| !owners.is_empty()) else { continue };
            owners.sort_by_key(|&(at, is_certain)| {
                (sightings[at].product, !sightings[at].is_sure, !is_certain)
            });
            owners.dedup_by_key(|(at, _)| sightings[*at].product);
            let (platforms, only_there) = cues::platforms(text, &phrase.tokens);
            let is_hedged = cues::is_hedged(text, &phrase.tokens);
            for ((span, _), role) in phrase.spans.iter().zip(cues::roles(text, phrase)) {
                for &(sighting, is_certain) in &owners {
                    let Sighting { product, is_sure, .. } = sightings[sighting];
                    reading.dossiers.entry(product).or_default().statements.push(Statement {
                        role,
                        span: span.clone(),
                        tokens: phrase.tokens.clone(),
                        is_about_it: is_sure,
                        can_clear: is_certain && !is_hedged,
                        platforms: platforms.clone(),
                        only_there,
                    });
                }
            }
        }
        reading.add_sightings(&sightings, &leads);
        let turns = ["another", "second", "separate", "separately", "unrelated"];
        let says_another = |at: usize| {
            turns.contains(&text.word(at))
                && (at + 1..at + 4).any(|at| vocabulary::FLAWS.has(text.word(at)) || text.word(at) == "issue")
        };
        reading.has_several_flaws = cves > 1 || (0..text.len()).any(says_another);
        reading
    }

    /// Files where each product is named and what is said of it as a whole, then drops the products that are not
    /// named in a flaw.
    fn add_sightings(&mut self, sightings: &[Sighting], leads: &Leads) {
        let text = self.text;
        let talk: Vec<bool> = text
            .sentences()
            .iter()
            .map(|tokens| tokens.clone().any(|at| is_flaw_talk(text.word(at))))
            .collect();
        let has_harm = (0..text.len()).any(|at| is_harm(text.word(at)));
        for sighting in sightings {
            let dossier = self.dossiers.entry(sighting.product).or_default();
            let name = sighting.tokens.start..sighting.end;
            let list_end = owner::list_end(text, sighting.end).unwrap_or(sighting.end);
            let has_versions =
                leads.phrase_after(list_end).is_some() || leads.phrase_after(sighting.tokens.end).is_some();
            let role = match () {
                () if has_versions => None,
                () if cues::is_denied(text, &name, list_end) => Some(Role::Unaffected),
                () => cues::is_all_versions(text, &name).then_some(Role::Affected),
            };
            if role.is_some() {
                dossier.statements.push(Statement {
                    role,
                    span: Span::ALL,
                    tokens: name.clone(),
                    is_about_it: sighting.is_sure,
                    can_clear: true,
                    platforms: Vec::new(),
                    only_there: false,
                });
            }
            let sentence = text.sentence_number(name.start);
            let is_near_talk = sighting.is_subject
                && talk[sentence.saturating_sub(1)
                    ..talk.len().min(sentence + if name.start == 0 { 12 } else { 3 })]
                    .contains(&true);
            let is_in_flaw = talk[sentence] || is_near_talk;
            if is_in_flaw && role.is_none() {
                dossier.accused.get_or_insert(name);
            }
            dossier.names.push(sighting.tokens.clone());
        }
        self.dossiers.retain(|_, dossier| {
            let is_telling = |statement: &Statement<'_>| match statement.role {
                Some(Role::Affected) if !statement.span.is_single() && statement.can_clear => {
                    has_harm || statement.span.ends().any(|end| end.contains('.'))
                }
                Some(Role::Fixed) => {
                    has_harm || statement.span.ends().any(|end| end.matches('.').count() > 1)
                }
                Some(_) => has_harm,
                None => talk.contains(&true),
            };
            dossier.accused.is_some() || dossier.statements.iter().any(is_telling)
        });
    }

    /// The verdict for each asset that the text concerns, by the asset's index.
    pub fn verdicts(&self) -> BTreeMap<usize, Verdict> {
        let mut verdicts = BTreeMap::new();
        for (&product, dossier) in &self.dossiers {
            for &asset in self.inventory.assets_of(product) {
                let installed = Installed::of(&self.inventory.assets()[asset]);
                verdicts.insert(asset, dossier.verdict(self.text, &installed, self.has_several_flaws));
            }
        }
        verdicts
    }

    /// The bytes of the names and versions that the verdicts rest on.
    pub fn spans(&self) -> Vec<(Kind, Range<usize>)> {
        let spans = self.dossiers.values().flat_map(|dossier| {
            let versions = dossier.statements.iter().filter(|statement| statement.span != Span::ALL);
            let names = dossier.names.iter().map(|name| (Kind::Product, name));
            names.chain(versions.map(|statement| (Kind::Version, &statement.tokens)))
        });
        spans.map(|(kind, tokens)| (kind, self.text.bytes(tokens))).collect()
    }
}

/// Whether each token lies in one of the runs.
fn mask(text: &Text<'_>, runs: impl Iterator<Item = Range<usize>>) -> Vec<bool> {
    let mut mask = vec![false; text.len()];
    runs.flatten().for_each(|at| mask[at] = true);
    mask
}
