//! Reads prose into claims: which products it accuses, of which flaws or events, and in which versions.

mod caveats;
mod claims;
mod events;
mod flaws;
mod groups;
mod kin;
mod model;
mod names;
mod opinion;
mod pairing;
mod ranges;
mod roles;
mod setbacks;
mod statements;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use caveats::Caveats;
use claims::Subject;
use flaws::Flaws;
use groups::Group;
pub use model::{Events, Model, Passage};
use names::Names;
use roles::Cues;
use statements::Said;
use text::class::*;
use text::{Shape, Text};

use crate::{Kind, Mention, NameIndex, Reading, Role, Source, Versions};

/// How plainly a text is about a flaw.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tone {
    Neutral,
    /// It tells of some harm, or is as short as a CVE's description. A range then makes a flaw.
    Troubled,
    Security,
}

/// Reads a document's prose. The spans are the bytes of the names and versions that the claims rest on.
pub(crate) fn read(source: &Source<'_>, index: &NameIndex) -> (Reading, Vec<(Kind, Range<usize>)>) {
    let model = source.model;
    let text = &Text::new(source.text);
    let mut flaws = Flaws::new(text);
    let (exploited, severity) = (flaws.read_exploitation(model), flaws.read_severity());
    let judged = model.and_then(|model| model.events(source.text)).unwrap_or_default();
    let roundup = events::is_roundup(text, &judged);
    let mut reading =
        Reading { flaws: flaws.flaws.clone(), exploited, severity, roundup, ..Reading::default() };
    let tone = if source.record.is_some() { Tone::Security } else { tone(text) };
    if text.len() == 0 || tone == Tone::Neutral && !events::may_have_victims(text, &judged) {
        return (reading, Vec::new());
    }

    let spans = Mention::to_spans(source.text, source.mentions).into_iter();
    let marked: Vec<_> = spans.filter(|(kind, _)| *kind == Kind::Product).map(|(_, bytes)| bytes).collect();
    let names = Names::new(text, index, &marked);
    let cues = Cues { text, names: &names };
    let groups = groups::groups(&cues);
    let victims = if roundup { BTreeMap::new() } else { events::victims(&cues, &groups, &judged) };
    reading.roundup |= tone == Tone::Security && events::lists_flaws(&cues, &groups);
    let is_titled = !roundup && victims.is_empty();
    let accused = if tone == Tone::Security {
        accused(&cues, &groups, is_titled, !flaws.flaws.is_empty())
    } else {
        BTreeMap::new()
    };
    let caveats = Caveats::of(text, flaws.flaws.len());
    let mut said = statements::read(&cues, &groups, &flaws, &caveats, model);
    said.retain(|product, said| {
        victims.contains_key(product) || accused.contains_key(product) || is_of_flaw(text, said, tone)
    });
    if !reading.roundup && victims.is_empty() {
        kin::share_versions(&cues, &groups, &accused, &mut said);
    }

    let products: BTreeSet<usize> =
        said.keys().chain(accused.keys()).chain(victims.keys()).copied().collect();
    let mut spans = Vec::new();
    let writer = claims::Writer::new(text, &groups, &flaws, &products, &caveats);
    for &product in &products {
        let said = said.remove(&product).unwrap_or_default();
        let phrases = said.iter().filter(|said| said.statement.versions != Versions::ALL);
        spans.extend(phrases.map(|said| (Kind::Version, text.bytes(&said.tokens))));
        let (accused_at, event) = (accused.get(&product).copied(), victims.get(&product).copied());
        let subject = Subject { product, name: &names.products[product].name, accused_at, event, said };
        reading.claims.extend(writer.claims(subject));
    }
    let named = names.names.iter().filter(|name| products.contains(&name.product) && !name.is_host);
    spans.extend(named.map(|name| (Kind::Product, text.bytes(&name.tokens))));
    (reading, spans)
}

fn tone(text: &Text<'_>) -> Tone {
    let whole = 0..text.len();
    let is_bug = |at: usize| text.word(at).starts_with("bug");
    let has_trouble = whole.clone().any(|at| text.is(at, HARM | FLAW) && !is_bug(at));
    let is_terse = text.sentences.len() < 5 && text.has(&whole, BEFORE | UP_TO | EARLIER);
    match text.has(&whole, SECURITY)
        || whole.clone().any(|at| text.word(at).contains("exploit") && text.is(at, EXPLOITED))
    {
        true => Tone::Security,
        false if has_trouble || text.has(&whole, FIXED) || is_terse && !whole.clone().any(is_bug) => {
            Tone::Troubled
        }
        false => Tone::Neutral,
    }
}

/// Whether what is said of a product's versions is about a flaw, though nothing accuses the product by name.
fn is_of_flaw(text: &Text<'_>, said: &[Said], tone: Tone) -> bool {
    let has_range = said.iter().any(|said| matches!(said.statement.versions, Versions::Between(_, Some(_))));
    let is_told = |class| {
        said.iter().any(|Said { statement, tokens, .. }| {
            statement.role != Role::Unclear
                || !statement.tentative
                || text.has(&text.sentence(tokens.start), class)
        })
    };
    match tone {
        Tone::Security => is_told(SECURITY),
        // Several words of harm stand for one of security, but a release's number is no victim.
        Tone::Troubled => {
            let has_dots = said
                .iter()
                .flat_map(|said| said.statement.versions.ends())
                .any(|version| version.contains('.'));
            let has_fix = said.iter().any(|said| said.statement.role == Role::Fixed);
            let harms = (0..text.len()).filter(|&at| text.is(at, HARM | FLAW)).take(3).count();
            has_range || has_dots && is_told(0) && harms + usize::from(has_fix) > 2
        }
        Tone::Neutral => false,
    }
}

/// The products that a text accuses of a flaw, each with the token that names it. `is_titled` lets the title's
/// products count as well, wherever they stand in it.
fn accused(cues: &Cues<'_>, groups: &[Group], is_titled: bool, has_ids: bool) -> BTreeMap<usize, usize> {
    let (text, products) = (cues.text, &cues.names.products);
    let (title, is_foreign) = (&text.sentences[0], text.is_foreign());
    let is_flaw = |at: usize| text.is(at, FLAW | HURT) && !text.is(at, MALWARE);
    let is_titled = is_titled && (has_ids || title.clone().any(is_flaw));
    // A description opens with its product: "Foo is a forum. It lets attackers…".
    let is_description = text.block(0).shape == Shape::Paragraph;
    let mut accused = BTreeMap::new();
    for Group { tokens, products: named, is_accused } in groups {
        let is_subject = is_titled && tokens.start < title.end || is_description && tokens.start < 2;
        for &product in named {
            let is_named = is_subject && products[product].is_distinct && !products[product].is_vendor;
            if *is_accused || is_named || is_foreign && products[product].is_known {
                accused.entry(product).or_insert(tokens.start);
            }
        }
    }
    // "Acme flaws" are those of the Acme products that the text names.
    if accused.keys().any(|&product| products[product].is_known && !products[product].is_vendor) {
        accused.retain(|&product, _| !products[product].is_vendor);
    }
    accused
}

/// The versions in a record's field that holds prose, such as "7.2.0 through 7.2.6".
pub(crate) fn versions(field: &str) -> Vec<Versions> {
    let text = Text::new(field);
    ranges::phrases(&text, &vec![false; text.len()]).into_iter().flat_map(|phrase| phrase.spans).collect()
}
