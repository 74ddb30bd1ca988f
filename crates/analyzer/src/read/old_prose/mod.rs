//! Reads what prose says about an inventory: which products it names, and what it claims of their versions.

mod bystander;
mod caveat;
mod cues;
mod dossier;
mod owner;
mod platform;
mod sighting;
mod spot;
mod table;
mod vocabulary;
mod whole;

use std::collections::BTreeMap;
use std::ops::Range;

use caveat::{Caveats, turns_to_another_flaw};
use dossier::{Dossier, Statement};
use owner::{Leads, Owners, Pairing};
use sighting::{Scene, Sighting};
use table::{Cell, Tables};
use vocabulary::{Tone, is_accusing, is_flaw_talk};

use crate::matching::finding::Verdict;
use crate::read::range::{Phrase, Span, phrases};
use crate::read::text::Text;
use crate::{Inventory, Kind};

/// What one text says of each product of an inventory that it names in a flaw.
pub(crate) struct Reading<'a> {
    text: &'a Text<'a>,
    inventory: &'a Inventory,
    dossiers: BTreeMap<usize, Dossier<'a>>,
    /// Whether it covers several flaws, so that the fix for one says nothing of the others.
    has_several_flaws: bool,
    caveats: Caveats,
}

impl<'a> Reading<'a> {
    /// `spans` are the span head's, in bytes. `cves` is the number of CVE ids in the text.
    pub fn new(
        text: &'a Text<'a>,
        inventory: &'a Inventory,
        spans: &[(Kind, Range<usize>)],
        cves: usize,
    ) -> Self {
        let mut reading = Self {
            text,
            inventory,
            dossiers: BTreeMap::new(),
            has_several_flaws: false,
            caveats: Caveats::default(),
        };
        let candidates = sighting::candidates(text, inventory);
        if candidates.is_empty() {
            return reading;
        }
        let names = candidates.iter().filter(|candidate| candidate.looks_like_name(text));
        let named = mask(text, names.map(|candidate| candidate.tokens.clone()));
        let products = spans.iter().filter(|(kind, _)| *kind == Kind::Product);
        let marked = mask(text, products.map(|(_, bytes)| text.tokens_of(bytes)));
        let is_marked = |at: usize| marked.get(at) == Some(&true);

        let tables = Tables::new(text);
        let phrases = phrases(text, &|at| named.get(at) == Some(&true), &|at| tables.row(at).is_some());
        let leads = Leads::new(text, &phrases);
        let has_versions = |end: usize| {
            leads.phrase_after(end).is_some_and(|at| phrases[at].is_plain || phrases[at].dots() > 0)
        };
        let vocabulary = (0..text.len()).map(|at| text.word(at)).collect();
        let ecosystems = bystander::ecosystems(&vocabulary);
        let scene = Scene {
            text,
            inventory,
            has_versions: &has_versions,
            is_marked: &is_marked,
            vocabulary,
            ecosystems,
        };
        let sightings = scene.sightings(&candidates);
        if sightings.is_empty() {
            return reading;
        }

        let pairing = Pairing {
            text,
            phrases: &phrases,
            sightings: &sightings,
            leads: &leads,
            tables: &tables,
            is_marked: &is_marked,
        };
        for (index, owners) in pairing.owners().into_iter().enumerate() {
            if let Some(owners) = owners.filter(|owners| !owners.is_empty()) {
                reading.add_phrase(&phrases[index], tables.cell(text, &phrases, index), owners, &sightings);
            }
        }
        reading.add_sightings(&sightings, &leads);
        let tone = Tone::of(text);
        reading.dossiers.retain(|_, dossier| dossier.is_about_flaw(tone));
        reading.has_several_flaws = cves > 1 || (0..text.len()).any(|at| turns_to_another_flaw(text, at));
        if reading.dossiers.values().any(|dossier| !dossier.statements.is_empty()) {
            reading.caveats = Caveats::of(text);
        }
        reading
    }

    fn add_phrase(
        &mut self,
        phrase: &Phrase,
        cell: Option<Cell>,
        mut owners: Owners,
        sightings: &[Sighting],
    ) {
        owners.sort_by_key(|&(at, is_certain)| (sightings[at].product, !sightings[at].is_sure, !is_certain));
        owners.dedup_by_key(|(at, _)| sightings[*at].product);
        let (platforms, only_there) = platform::platforms(self.text, &phrase.tokens);
        let is_hedged = cues::is_hedged(self.text, &phrase.tokens);
        for ((span, _), role) in phrase.spans.iter().zip(cues::roles(self.text, phrase, cell)) {
            for &(sighting, is_certain) in &owners {
                let Sighting { product, is_sure, .. } = sightings[sighting];
                self.dossiers.entry(product).or_default().statements.push(Statement {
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

    /// Files where each product is named, and what is said of it as a whole.
    fn add_sightings(&mut self, sightings: &[Sighting], leads: &Leads) {
        let text = self.text;
        let has_talk = |tokens: &Range<usize>| {
            tokens.clone().any(|at| is_flaw_talk(text.word(at)) || is_accusing(text, at))
        };
        let talk: Vec<bool> = text.sentences().iter().map(has_talk).collect();
        for sighting in sightings {
            let dossier = self.dossiers.entry(sighting.product).or_default();
            dossier.names.push(sighting.tokens.clone());
            let name = sighting.tokens.start..sighting.end;
            let list_end = owner::list_end(text, sighting.end).unwrap_or(sighting.end);
            let has_versions =
                [list_end, sighting.tokens.end].iter().any(|&end| leads.phrase_after(end).is_some());
            if let Some(role) = whole::role_of_every_version(text, &name, list_end).filter(|_| !has_versions)
            {
                dossier.statements.push(Statement {
                    role: Some(role),
                    span: Span::ALL,
                    tokens: name,
                    is_about_it: sighting.is_sure,
                    can_clear: true,
                    platforms: Vec::new(),
                    only_there: false,
                });
                continue;
            }
            // The talk may be a few sentences from a subject, and further from the name that opens the text.
            let sentence = text.sentence_number(name.start);
            let reach = if name.start == 0 { 12 } else { 3 };
            let near = &talk[sentence.saturating_sub(1)..talk.len().min(sentence + reach)];
            if talk[sentence]
                || sighting.is_subject && near.contains(&true)
                || whole::is_listed_as_affected(text, name.start)
            {
                dossier.accused.get_or_insert(name);
            }
        }
    }

    /// The verdict for each asset that the text concerns, by the asset's index.
    pub fn verdicts(&self) -> BTreeMap<usize, Verdict> {
        let mut verdicts = BTreeMap::new();
        for (&product, dossier) in &self.dossiers {
            verdicts.extend(self.inventory.answers(product, |installed| dossier.verdict(self, installed)));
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
