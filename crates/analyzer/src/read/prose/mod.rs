//! Reads prose into claims: which products it accuses, of which flaws or events, and in which versions.

mod events;
mod flaws;
mod model;
mod names;
mod owners;
mod ranges;
mod roles;
mod statements;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use flaws::Flaws;
pub use model::{Events, Model, Passage};
use names::Names;
use owners::Group;
use roles::Cues;
use statements::Said;

use crate::{Claim, Event, Kind, NameIndex, Reading, Role, Source, Versions};
use text::Text;
use text::class::*;

/// Above this, the model's word for a victim or a round-up is taken.
const LIKELY: f32 = 0.5;
/// A product's flaws beyond these many share one claim, which keeps a reading's size in step with its text.
const MOST_CLAIMS: usize = 100;

/// Reads a document's prose. The spans are the bytes of the names and versions that the claims rest on.
pub(crate) fn read(
    source: &Source<'_>,
    index: &NameIndex,
    model: Option<&dyn Model>,
) -> (Reading, Vec<(Kind, Range<usize>)>) {
    let text = &Text::new(source.text);
    let mut flaws = Flaws::new(text);
    let (exploited, severity) = (flaws.read_exploitation(model), flaws.read_severity());
    let judged = model.and_then(|model| model.events(source.text));
    let roundup = events::is_roundup(text) || judged.as_ref().is_some_and(|events| events.roundup > LIKELY);
    let mut reading =
        Reading { flaws: flaws.flaws.clone(), exploited, severity, roundup, ..Reading::default() };
    let whole = 0..text.len();
    let has_victims = judged.as_ref().is_some_and(|events| !events.victims.is_empty());
    if !text.has(&whole, SECURITY | HARM | FLAW | MALICIOUS | BREACH | ATTACK)
        && !has_victims
        && source.record.is_none()
        || whole.is_empty()
    {
        return (reading, Vec::new());
    }

    let names = Names::new(text, index);
    let cues = Cues { text, names: &names };
    let groups = owners::groups(&cues);
    let is_foreign = is_foreign(text);
    let mut said = statements::read(&cues, &groups, &flaws, model);
    let victims = victims(text, &groups, judged);
    let is_security = text.has(&whole, SECURITY) || source.record.is_some();
    let mut accused: BTreeMap<usize, usize> = BTreeMap::new();
    for group in groups.iter().filter(|_| is_security) {
        for &product in &group.products {
            let is_opening = group.tokens.start < text.sentences[0].end
                && names.products[product].is_distinct
                && !roundup
                && victims.is_empty();
            let is_titled = is_opening
                && (text.has(&text.sentences[0], FLAW | HURT)
                    || !flaws.flaws.is_empty()
                    || text.sentences.len() < 6 && group.tokens.start < 2);
            if group.is_accused || is_titled || is_foreign && names.products[product].is_known {
                accused.entry(product).or_insert(group.tokens.start);
            }
        }
    }
    // With no word of security, only a range and some harm make a flaw.
    said.retain(|product, said| {
        let has_range =
            said.iter().any(|said| matches!(said.statement.versions, Versions::Between(_, Some(_))));
        let is_told = said.iter().any(|said| {
            said.statement.role != Role::Unclear || text.has(&text.sentence(said.tokens.start), SECURITY)
        });
        victims.contains_key(product)
            || accused.contains_key(product)
            || is_security && is_told
            || text.has(&whole, HARM)
                && (has_range
                    || is_told && whole.clone().filter(|&at| text.is(at, HARM | FLAW)).nth(2).is_some())
    });

    let products: BTreeSet<usize> =
        said.keys().chain(accused.keys()).chain(victims.keys()).copied().collect();
    let ties = ties(&groups, &flaws, &products);
    let is_supply_chain = events::is_supply_chain(text);
    let mut spans = Vec::new();
    for &product in &products {
        let mut said = said.remove(&product).unwrap_or_default();
        // A denial of the whole product cannot stand beside an accusation.
        if accused.contains_key(&product) {
            said.retain(|said| {
                said.statement.versions != Versions::ALL || said.statement.role != Role::Unaffected
            });
        }
        said.iter_mut().for_each(|said| said.statement.tentative |= is_foreign);
        spans.extend(
            said.iter()
                .filter(|said| said.statement.versions != Versions::ALL)
                .map(|said| (Kind::Version, text.bytes(&said.tokens))),
        );
        let victim = victims.get(&product);
        let at = accused
            .get(&product)
            .or(victim.map(|(_, at)| at))
            .or(said.first().map(|said| &said.tokens.start));
        let evidence = at.map_or("", |&at| text.quote(at)).to_owned();
        let base = Claim { product: names.products[product].name.clone(), evidence, ..Claim::default() };
        let is_malicious =
            is_supply_chain && !said.is_empty() && !ties.iter().any(|tied| tied.contains(&product));
        match victim.map(|&(event, _)| event).or(is_malicious.then_some(Event::MaliciousRelease)) {
            Some(Event::MaliciousRelease) => {
                // The releases before a clean one are not malicious for that.
                said.iter_mut()
                    .filter(|said| said.statement.role == Role::Fixed)
                    .for_each(|said| said.statement.role = Role::Unclear);
                let statements = said.into_iter().map(|said| said.statement).collect();
                reading.claims.push(Claim { event: Event::MaliciousRelease, statements, ..base });
                continue;
            }
            Some(event) => reading.claims.push(Claim { event, ..base.clone() }),
            None => {}
        }
        if !said.is_empty() || accused.contains_key(&product) {
            reading.claims.extend(claims(&base, &said, &flaws, &own_flaws(product, &ties, &flaws)));
        }
    }
    let named = names.names.iter().filter(|name| products.contains(&name.product) && !name.is_host);
    spans.extend(named.map(|name| (Kind::Product, text.bytes(&name.tokens))));
    (reading, spans)
}

/// Whether a text is in another language, whose denials and caveats the reader does not know.
fn is_foreign(text: &Text<'_>) -> bool {
    let is_other = |&at: &usize| {
        text.is(at, FOREIGN) && !text.has_capital(at)
            || text.word(at).starts_with(|c: char| c.is_alphabetic() && c > 'ɏ')
    };
    (0..text.len()).filter(is_other).count() > (0..text.len()).filter(|&at| text.is(at, FUNCTION)).count()
}

/// The products that an event befell, each with the token that names it. The model's word is taken where it has one.
fn victims(text: &Text<'_>, groups: &[Group], judged: Option<Events>) -> BTreeMap<usize, (Event, usize)> {
    let (lead, is_supply_chain) = (events::lead(text), events::is_supply_chain(text));
    let mut victims = BTreeMap::new();
    for group in groups.iter().take_while(|group| group.tokens.start < lead.end) {
        let bytes = text.bytes(&group.tokens);
        let marked = judged.iter().flat_map(|events| &events.victims).find(|(_, victim, score)| {
            *score > LIKELY && victim.start < bytes.end && bytes.start < victim.end
        });
        if let Some(event) =
            marked.map(|&(event, ..)| event).or_else(|| events::event(text, group, is_supply_chain))
        {
            for &product in &group.products {
                victims.entry(product).or_insert((event, group.tokens.start));
            }
        }
    }
    victims
}

/// For each flaw, the products that are named with it in a sentence, a row or an item.
fn ties(groups: &[Group], flaws: &Flaws<'_>, products: &BTreeSet<usize>) -> Vec<BTreeSet<usize>> {
    let mut ties = vec![BTreeSet::new(); flaws.flaws.len()];
    for group in groups {
        for flaw in flaws.scope(group.tokens.start) {
            ties[flaw].extend(group.products.iter().filter(|product| products.contains(product)));
        }
    }
    ties
}

/// The flaws for which what is said of a product in general holds.
fn own_flaws(product: usize, ties: &[BTreeSet<usize>], flaws: &Flaws<'_>) -> Vec<usize> {
    let subjects = || (0..ties.len()).filter(|&flaw| flaws.flaws[flaw].is_subject);
    let is_tied = (0..ties.len()).any(|flaw| ties[flaw].contains(&product));
    let own: Vec<usize> =
        subjects().filter(|&flaw| ties[flaw].contains(&product) || ties[flaw].is_empty()).collect();
    match (own.is_empty(), is_tied) {
        (true, true) => (0..ties.len()).filter(|&flaw| ties[flaw].contains(&product)).collect(),
        (true, false) => subjects().collect(),
        (false, _) => own,
    }
}

/// One claim for each set of flaws of which the same is said, on each set of platforms.
fn claims(base: &Claim, said: &[Said], flaws: &Flaws<'_>, own: &[usize]) -> Vec<Claim> {
    let general: Vec<usize> = (0..said.len()).filter(|&at| said[at].flaws.is_empty()).collect();
    let mut by_flaw: BTreeMap<usize, Vec<usize>> = own.iter().map(|&flaw| (flaw, Vec::new())).collect();
    for (at, said) in said.iter().enumerate() {
        said.flaws.iter().for_each(|&flaw| by_flaw.entry(flaw).or_default().push(at));
    }
    let mut alike: BTreeMap<(bool, Vec<usize>), Vec<String>> = BTreeMap::new();
    if own.is_empty() && (!general.is_empty() || said.is_empty()) {
        alike.insert((true, Vec::new()), Vec::new());
    }
    for (flaw, specific) in by_flaw {
        let takes_general = flaws.flaws[flaw].is_subject && alike.len() < MOST_CLAIMS || specific.is_empty();
        alike.entry((takes_general, specific)).or_default().push(flaws.flaws[flaw].id.clone());
    }
    let mut claims = Vec::new();
    for ((takes_general, specific), flaws) in alike {
        let mut by_platform: BTreeMap<&(Vec<String>, bool), Vec<_>> = BTreeMap::new();
        for &at in specific.iter().chain(general.iter().filter(|_| takes_general)) {
            by_platform.entry(&said[at].platforms).or_default().push(said[at].statement.clone());
        }
        if by_platform.is_empty() {
            claims.push(Claim { flaws: flaws.clone(), ..base.clone() });
        }
        for ((platforms, only_there), statements) in by_platform {
            let (flaws, platforms, only_there) = (flaws.clone(), platforms.clone(), *only_there);
            claims.push(Claim { flaws, platforms, only_there, statements, ..base.clone() });
        }
    }
    claims
}

/// The versions in a record's field that holds prose, such as "7.2.0 through 7.2.6".
pub(crate) fn versions(field: &str) -> Vec<Versions> {
    let text = Text::new(field);
    ranges::phrases(&text, &vec![false; text.len()]).into_iter().flat_map(|phrase| phrase.spans).collect()
}
