//! Whose each version is: the product's beside it, or else that of its sentence, its row, its section or the text.

use std::collections::BTreeSet;
use std::ops::Range;

use super::groups::{Group, is_labelled};
use super::names::Names;
use super::ranges::{Phrase, is_version};
use super::text::class::*;
use super::text::{Shape, Text};
use crate::Versions;

/// The products that a phrase is about.
#[derive(Clone, Default)]
pub(super) struct Owners {
    pub products: Vec<usize>,
    pub is_certain: bool,
}

impl Owners {
    fn of(group: &Group, is_certain: bool) -> Self {
        Self { products: group.products.clone(), is_certain }
    }
}

/// The owners of each phrase. `has_role` tells the phrases of which the text says something.
pub(super) fn owners(
    text: &Text<'_>,
    names: &Names,
    groups: &[Group],
    phrases: &[Phrase],
    has_role: &[bool],
) -> Vec<Owners> {
    let beside: Vec<Option<&Group>> =
        phrases.iter().map(|phrase| beside(text, names, groups, phrase)).collect();
    let told = (0..phrases.len()).filter(|&at| has_role[at] && phrases[at].is_plain);
    let subjects =
        Subjects::new(text, names, groups, told.filter_map(|at| Some((beside[at]?, &phrases[at]))));

    let mut owners: Vec<Owners> = Vec::new();
    for (index, phrase) in phrases.iter().enumerate() {
        let at = phrase.tokens.start;
        let is_certain = !text.has_word(&text.sentence(at), &["respectively"]);
        let in_unit = subjects.in_unit(at);
        let goes_on = |&previous: &usize| {
            let start = phrases[previous].tokens.start;
            start >= text.unit(at).start
                && in_unit.is_none_or(|group| group.tokens.start < start)
                && !owners[previous].products.is_empty()
        };
        owners.push(if let Some(group) = beside[index] {
            Owners::of(group, is_certain || group.products.len() == 1)
        } else if !phrase.is_plain {
            Owners::default()
        } else if let Some(previous) = index.checked_sub(1).filter(goes_on) {
            owners[previous].clone()
        } else if let Some(group) =
            in_unit.or_else(|| subjects.announcer(at)).or_else(|| subjects.in_label(at))
        {
            // In "Foo uses Bar, in versions before 2" they may be either's.
            let is_used = |other: &Group| {
                text.has_word(&text.before(other.tokens.start, 2), &["uses", "bundles", "embeds"])
            };
            Owners::of(group, is_certain && !within(groups, &text.before(at, 5)).iter().any(is_used))
        } else {
            subjects.of_section(phrase).unwrap_or_else(|| subjects.of_text(phrase))
        });
    }
    owners
}

/// The products that a text accuses, or whose versions it speaks of.
struct Subjects<'a> {
    text: &'a Text<'a>,
    names: &'a Names,
    groups: &'a [Group],
    /// How much the text is about each product.
    weights: Vec<usize>,
    /// The first numbers of the versions that stand beside each product.
    majors: Vec<BTreeSet<&'a str>>,
    /// The product that the text is most about.
    topic: Option<usize>,
    /// The groups that hold a subject.
    places: Vec<&'a Group>,
}

impl<'a> Subjects<'a> {
    fn new(
        text: &'a Text<'a>,
        names: &'a Names,
        groups: &'a [Group],
        versioned: impl Iterator<Item = (&'a Group, &'a Phrase)>,
    ) -> Self {
        let products = &names.products;
        let mut weights = vec![0; products.len()];
        let mut majors = vec![BTreeSet::new(); products.len()];
        for (group, phrase) in versioned {
            for &product in &group.products {
                weights[product] += 2;
                majors[product].extend(majors_of(phrase));
            }
        }
        for group in groups {
            group
                .products
                .iter()
                .for_each(|&product| weights[product] += weight(text, names, group, product));
        }
        let prominence = |&product: &usize| {
            let is_known = products[product].is_known && !products[product].is_vendor;
            (weights[product] + products[product].mentions) * if is_known { 3 } else { 1 }
        };
        let topic = (0..products.len()).rev().filter(|&product| weights[product] > 0).max_by_key(prominence);

        // Release notes may name their product only beside its version.
        let topic = topic.or_else(|| {
            let is_numbered = |group: &&Group| is_version(text, group.tokens.end);
            let mut numbered = groups.iter().filter(is_numbered).flat_map(|group| &group.products);
            numbered.find(|&&product| products[product].is_known).copied().filter(|_| is_version(text, 0))
        });

        // A bulletin of fields may accuse nothing in words, and name only one product.
        let topic = topic.or_else(|| {
            let is_named = |&product: &usize| products[product].is_well_known && products[product].is_known;
            let named: BTreeSet<usize> =
                groups.iter().flat_map(|group| &group.products).copied().filter(is_named).collect();
            named.first().copied().filter(|_| named.len() == 1 && text.has(&(0..text.len()), HURT))
        });

        let mut subjects = Self { text, names, groups, weights, majors, topic, places: Vec::new() };
        let is_place =
            |group: &&Group| subjects.has_subject(group) && text.back(group.tokens.start, 1) != "by";
        subjects.places = groups.iter().filter(is_place).collect();
        subjects
    }

    fn is_subject(&self, product: usize) -> bool {
        let is_real = self.names.products[product].is_known || !self.majors[product].is_empty();
        Some(product) == self.topic || self.weights[product] > 1 && is_real
    }

    fn has_subject(&self, group: &Group) -> bool {
        group.products.iter().any(|&product| self.is_subject(product))
    }

    fn has_topic(&self, group: &Group) -> bool {
        self.topic.is_some_and(|topic| group.products.contains(&topic))
    }

    /// Whether a phrase is numbered like other versions of one of these products.
    fn is_numbered_like(&self, phrase: &Phrase, products: &[usize]) -> bool {
        products.iter().any(|&product| majors_of(phrase).any(|major| self.majors[product].contains(major)))
    }

    fn before(&self, at: usize) -> &[&'a Group] {
        &self.places[..self.places.partition_point(|group| group.tokens.start < at)]
    }

    /// The subject before a token in its own sentence or row.
    fn in_unit(&self, at: usize) -> Option<&'a Group> {
        let (text, unit) = (self.text, self.text.unit(at));
        let mut earlier =
            self.before(at).iter().rev().copied().take_while(|group| group.tokens.start >= unit.start);
        // In "Foo is vulnerable through its Bar block in versions before 2" the versions are Foo's.
        let describes_flaw = text.has(&unit, HARM | FLAW) && !text.has(&unit, FIX | FIXED);
        let is_main = |group: &&Group| {
            self.has_topic(group) || group.products.iter().any(|&product| !self.majors[product].is_empty())
        };
        earlier.clone().find(is_main).filter(|_| describes_flaw).or(earlier.next())
    }

    /// The product that a sentence opens with, though the text says nothing else of it: "Zed has released version 1.2",
    /// or a list's line such as "Frob Gateway - Fixed in 1.2".
    fn announcer(&self, at: usize) -> Option<&'a Group> {
        let text = self.text;
        within(self.groups, &text.before(at, 24)).iter().rfind(|group| {
            let (Range { start, end }, &[product]) = (group.tokens.clone(), &group.products[..]) else {
                return false;
            };
            let is_accused = self.weights[product] > 1;
            let (product, verb) = (&self.names.products[product], text.skip(end, |at| text.is(at, AUX)));
            let releases = (product.is_well_known || is_accused)
                && text.is(verb, RELEASE)
                && text.is(verb + 1, LABEL)
                && verb + 2 == at;
            let heads_line = start == text.block(at).tokens.start
                && end - start > 1
                && !product.is_plain
                && text.before(at, 4).any(|at| matches!(text.word(at), "-" | "–") && text.is(at + 1, FIXED));
            !product.is_vendor && (releases || heads_line)
        })
    }

    /// The product in an earlier cell of a token's row, or in what it stands under.
    fn in_label(&self, at: usize) -> Option<&'a Group> {
        let text = self.text;
        let cells = text.row(at).iter().map(|cell| cell.tokens.clone()).filter(|cell| cell.start < at);
        // An item of a digest accuses its own product, whatever its section is called.
        let has_own = self
            .before(at)
            .last()
            .is_some_and(|last| last.is_accused && text.block(at).tokens.contains(&last.tokens.start));
        let is_name = |&product: &usize| !has_own || !self.names.products[product].is_plain;
        cells.chain(text.context(at).filter(|above| above.start > 0)).find_map(|label| {
            // A name that is all of a heading or of a row's first cell need not be a subject.
            let is_title = match text.row(label.start) {
                [first, _, _, ..] => first.tokens == label || is_labelled(text, label.start),
                _ => [label.start, at].iter().all(|&at| text.block(at).shape != Shape::Paragraph),
            };
            let fills = |group: &Group| {
                is_title && group.products.iter().any(is_name) && group.tokens.len() + 2 > label.len()
            };
            within(self.groups, &label).iter().rfind(|group| self.has_subject(group) || fills(group))
        })
    }

    /// The last subject of a phrase's section that is accused, or numbered like it.
    fn of_section(&self, phrase: &Phrase) -> Option<Owners> {
        let (text, at) = (self.text, phrase.tokens.start);
        let heading =
            text.context(at).find(|above| matches!(text.block(above.start).shape, Shape::Heading(_)));
        let section = heading.map_or(0, |heading| heading.start);
        let mut recent =
            self.before(at).iter().rev().take(40).copied().filter(|group| group.tokens.start >= section);
        let alike = recent.clone().find(|group| self.is_numbered_like(phrase, &group.products));
        let accused = recent.find(|group| group.is_accused || self.has_topic(group));
        let is_near = |group: &Group| text.block(at).tokens.contains(&group.tokens.start);
        let group = accused.filter(|group| is_near(group)).or(alike).or(accused)?;

        // "A flaw in Foo, a part of Bar" gives its versions later, and they may be either's.
        let fellows = within(self.groups, &text.sentence(group.tokens.start)).iter();
        let fellows = fellows.filter(|other| other.is_accused).flat_map(|other| &other.products);
        let mut owners = Owners::of(group, self.has_topic(group) || is_near(group) || alike.is_some());
        owners
            .products
            .extend(fellows.filter(|&&other| self.is_subject(other) && !group.products.contains(&other)));
        owners.is_certain |= owners.products.len() > group.products.len();
        Some(owners)
    }

    /// The topic, unless the phrase is numbered like another subject and not like the topic.
    fn of_text(&self, phrase: &Phrase) -> Owners {
        let fits_topic = self.topic.is_some_and(|topic| {
            self.is_numbered_like(phrase, &[topic])
                || self.majors[topic].is_empty() && self.names.products[topic].is_known
        });
        let mut earlier = self.before(phrase.tokens.start).iter().take(200);
        match earlier.find(|group| self.is_numbered_like(phrase, &group.products)) {
            Some(group) if !fits_topic => Owners::of(group, true),
            _ => Owners { products: self.topic_and_fellows(), is_certain: true },
        }
    }

    /// The topic, and the products with no versions of their own that the title lists with it.
    fn topic_and_fellows(&self) -> Vec<usize> {
        let title = within(self.groups, &self.text.sentences[0]).iter().find(|group| self.has_topic(group));
        let fellows = title.into_iter().flat_map(|group| &group.products).copied();
        let is_fellow = |&product: &usize| {
            Some(product) != self.topic
                && self.majors[product].is_empty()
                && !self.names.products[product].is_vendor
        };
        self.topic.into_iter().chain(fellows.filter(is_fellow)).collect()
    }
}

/// How much one mention shows that the text is about a product.
fn weight(text: &Text<'_>, names: &Names, group: &Group, product: usize) -> usize {
    let (start, product) = (group.tokens.start, &names.products[product]);
    let is_first = start < text.sentences[0].end;
    let is_titled = is_first && !product.is_vendor && (product.is_known || start < 2);
    // "Foo is a forum" opens a description of Foo.
    let is_defined = start == 0 && text.word(group.tokens.end) == "is";
    let is_field =
        text.back(start, 1) == ":" && text.block(start).tokens.start + 4 > start && is_labelled(text, start);
    let counts = group.is_accused || is_titled;
    let points =
        [(is_defined, 12), (group.is_accused, 4), (counts && is_first, 1), (counts && is_field, 100)];
    points.iter().filter(|(applies, _)| *applies).map(|(_, points)| points).sum()
}

/// The groups that some tokens touch.
fn within<'a>(groups: &'a [Group], tokens: &Range<usize>) -> &'a [Group] {
    let rest = &groups[groups.partition_point(|group| group.tokens.end <= tokens.start)..];
    &rest[..rest.partition_point(|group| group.tokens.start < tokens.end)]
}

/// The names that stand after a phrase's "of", inside it, or just before it.
fn beside<'a>(text: &Text<'_>, names: &Names, groups: &'a [Group], phrase: &Phrase) -> Option<&'a Group> {
    let Range { start, end } = phrase.tokens;
    let sentence = text.sentence(start);
    let first = |tokens: Range<usize>| within(groups, &tokens).first();

    let of = text.skip(end, |at| text.is(at, LABEL));
    let named = text.skip(of + 1, |at| matches!(text.word(at), "the" | "\"" | "its"));
    let after = first(named..named + 1).filter(|_| text.word(of) == "of" && sentence.contains(&named));
    let inside = first(start..end).filter(|group| !text.has_word(&(start..group.tokens.start), &["("]));

    let is_label = |at: usize| {
        text.is(at, LABEL | KIND | ADD_ON | CHANNEL | ALL) || !text.is_word(at) && text.word(at) != ";"
    };
    let lead = text.skip_back(start, |at| !names.named[at] && is_label(at));
    // "Update Foo to 1.2".
    let is_updated =
        |group: &&Group| text.back(lead, 1) == "to" && text.has(&text.before(group.tokens.start, 20), MOVE);
    let lead = first(text.before(lead, 2)).filter(is_updated).map_or(lead, |group| group.tokens.end);
    let before = first(text.before(lead, 1)).filter(|_| lead > sentence.start);
    // "Foo's scheduler in versions before 2.0 is…" has the product at the head of its sentence.
    let opening = first(sentence.start..start.min(sentence.start + 2))
        .filter(|group| text.back(lead, 1) == "in" && lead < group.tokens.end + 3);
    after.or(inside).or(before.or(opening).filter(|_| lead == start || phrase.is_plain))
}

/// The first number of each version of a phrase.
fn majors_of(phrase: &Phrase) -> impl Iterator<Item = &str> {
    let versions = phrase.spans.iter().flat_map(Versions::ends);
    versions.filter_map(|version| version.trim_start_matches('v').split('.').next())
}
